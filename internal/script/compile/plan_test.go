package compile_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
)

func describeSites(plan facade.Plan) string {
	var b strings.Builder
	for _, site := range plan.Sites {
		fmt.Fprintf(&b, "\n%d %s %s %q", site.Line, site.ID, site.Op, site.Label)
		if site.Phase != "" {
			b.WriteString(" in " + site.Phase)
		}
		if site.Repeats {
			b.WriteString(" repeats")
		}
		if site.Roles != nil {
			b.WriteString(" to " + strings.Join(site.Roles, " "))
		}
		if site.Type != "" {
			b.WriteString(" gives " + site.Type)
		}
	}
	return b.String()
}

func TestPlanListsAndSites(t *testing.T) {
	plan := mustCompile(t, `artifact.table("rows", { columns: [] });
phase(" Find ");
const team = { writer: agent("writer", { model: "glm-a" }), critic: agent("critic", { model: model("glm-b") }) };
for (const path of await files.glob("**/*.go")) {
  await agent(`+"`r-${path}`"+`).ask(await files.read(path));
  await test();
}
async function test() { return world.run("go", ["test", "-run", "A B", String(1), ...[""]]); }
async function sumUp(role: Agent) { await git.diff("main"); phase("Sum up"); return role.ask(""); }
if (args.x) { phase("Maybe"); await team.critic.ask(""); }
await future(async () => { report(1, "rows"); await world.run("go"); });
await sumUp(team.writer), await sumUp(team.critic);
await artifact.markdown("notes", "");
`).Plan
	want := `
1 artifact#1 artifact-table "rows"
3 actor#1 agent "writer" in Find
3 actor#2 agent "critic" in Find
4 world-read#1 glob "**/*.go" in Find
5 actor#3 agent "r-${path}" in Find repeats
5 ask#1 ask "r-${path}" in Find repeats to actor#3
5 world-read#2 read "path" in Find repeats
8 world-read#3 run "go test -run \"A B\" …" repeats
9 world-read#4 git-diff "main"
9 ask#2 ask "writer, critic" in Sum up to actor#1 actor#2
10 ask#3 ask "critic" in Maybe to actor#2
11 report#1 report "rows" in Find
11 world-read#5 run "go" in Find
13 artifact#2 artifact-markdown "notes" in Find`
	if got := describeSites(plan); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
	plan.Sites, plan.Edges = nil, nil
	if want := (facade.Plan{
		Commands:  []string{"go"},
		Roles:     []string{"writer", "critic", "r-${path}"},
		Phases:    []string{"Find", "Sum up", "Maybe"},
		Models:    []string{"glm-a", "glm-b"},
		Artifacts: []facade.PlannedArtifact{{ID: "rows", Kind: "table"}, {ID: "notes", Kind: "markdown"}},
	}); !reflect.DeepEqual(plan, want) {
		t.Errorf("got  %+v\nwant %+v", plan, want)
	}
}

func TestFillingAHoleRenumbersNothing(t *testing.T) {
	const script = "await git.status();\nawait hole<string[]>(' k32728 ', await files.read('a')%s);\nawait git.status();"
	const around = `
1 world-read#1 git-status ""
2 hole#92c402be hole "k32728" in k32728 gives string[]
2 world-read#2 read "a"%s
3 world-read#3 git-status ""`
	for body, inside := range map[string]string{
		"": "",
		", async () => { artifact.table('t', { columns: [] }); return files.glob('*') }": `
2 hole#92c402be/artifact#1 artifact-table "t" in k32728
2 hole#92c402be/world-read#1 glob "*" in k32728`,
	} {
		if got, want := describeSites(mustCompile(t, fmt.Sprintf(script, body)).Plan), fmt.Sprintf(around, inside); got != want {
			t.Errorf("got%s\nwant%s", got, want)
		}
	}
}

func TestFaultyScriptStillHasAPlan(t *testing.T) {
	program, diagnostics := check(t, `phase("Build"); missing(await world.run("make"));`)
	if len(diagnostics) != 1 || !reflect.DeepEqual(program.Plan.Commands, []string{"make"}) || len(program.Plan.Sites) != 1 {
		t.Errorf("got %+v and %+v", program.Plan, diagnostics)
	}
}

// Each script reads the files a, b and c as world-read#1 to #3, and its reports take some of them.
// A case wants the files that feed each report.
func TestEdges(t *testing.T) {
	const reads = "const a = await files.read('a'), b = await files.read('b'), c = await files.read('c');\n"
	for _, test := range []struct{ name, script, want string }{
		{"variables", "const x = `${a}!`; let y = x + b.trim(); report(y); report('none')", "ab,"},
		{"conditions are not data", "report(a ? b : 'x')", "b"},
		{"assignment in a loop", "let x = ''; for (;;) { report(x); x += a; }", "a"},
		{"destructuring", "const { p, q: [r = c] } = { p: a, q: [b] }; report(p); report(r)", "a,bc"},
		{"destructuring assignment", "let p, q; [p, q] = [a, b]; report(q)", "b"},
		{"Promise.all", "const [p, q] = await Promise.all([a, b]); report(q); report(p)", "b,a"},
		{"fields", "const s = { p: [] as string[], q: [c] }; s.p.push(a); report(s.p); report(s.q); report(s)", "a,c,ac"},
		{"index", "const s: Record<string, string[]> = {}; s[b] = [a]; s[b].push(c); report(s)", "ac"},
		{"map replaces and filter keeps", "report([a].map(() => b)); report([a].map((x) => x + b)); report([a].filter((x) => x === c))", "b,ab,a"},
		{"reduce", "report([a].reduce((sum, x) => sum + x, b))", "ab"},
		{"callback and loop", "[a].forEach((x) => report(x)); for (const [, v] of new Map([[1, b]])) report(v)", "a,b"},
		{"channel", "const ch = channel<string>(); function put(to: Channel<string>) { to.send(a); } put(ch); for await (const x of ch) report(x)", "a"},
		{"future", "report(await future(async () => b))", "b"},
		{"calls do not mix", "const cut = (x: string) => inner(x); function inner(x: string) { return x.slice(1); } report(cut(a)); report(cut(b))", "a,b"},
		{"a parameter that is dropped", "function pick(x: string, y: string) { report(y); return x + c; } report(pick(a, b))", "b,ac"},
		{"through a top-level variable", "let kept = ''; function keep(x: string) { kept = x; } function get() { return kept; } keep(a); report(get())", "a"},
		{"higher order", "function each<T>(xs: T[], f: (x: T) => T) { return xs.map((x) => f(x)); } report(each([a], (x) => { report(x); return x + b; }))", "ab,a"},
		{"recursion", "function f(x: string, n: number): string { return n ? f(x, n - 1) : x; } report(f(a, 2))", "a"},
		{"generator and method", "const o = { *g(x: string) { yield x; } }; report([...o.g(c)])", "c"},
	} {
		t.Run(test.name, func(t *testing.T) {
			plan := mustCompile(t, reads+test.script).Plan
			var got []string
			for _, site := range plan.Sites[3:] {
				from := ""
				for _, edge := range plan.Edges {
					if edge.To == site.ID {
						from += string("abc"[edge.From[len(edge.From)-1]-'1'])
					}
				}
				got = append(got, from)
			}
			if got := strings.Join(got, ","); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestEdgesGrowLinearly(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles many scripts, or large ones")
	}
	const sites = 600
	plan := mustCompile(t, "const role = agent(), notes: string[] = [];\n"+strings.Repeat("notes.push(await role.ask(notes.join()));\n", sites)).Plan
	if n := len(plan.Edges); n < sites || n > 128*sites {
		t.Errorf("%d sites that all feed each other have %d edges", sites, n)
	}
}
