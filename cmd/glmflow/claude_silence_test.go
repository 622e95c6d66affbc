//go:build unix

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestWhatCannotBeResolvedIsNoCleanExit(t *testing.T) {
	u := newUser(t, echo(t).URL, "mkdir -p .claude/agents; printf -- '---\\nmaxTurns: many\\n---\\n' > .claude/agents/broken.md")
	for call, cause := range map[string]string{
		`agent("a", {agentType: "nobody"})`:    `"nobody"`,
		`agent("a", {agentType: "broken"})`:    "maxTurns must be a whole number",
		`agent("a", {effort: "extreme"})`:      `no effort "extreme"`,
		`workflow("absent")`:                   `"absent"`,
		`workflow("ab" + String("sent"))`:      `"absent"`,
		`agent("a", {schema: {type: "text"}})`: "the schema cannot be used",
	} {
		u.write("s.js", meta+"return pipeline([1], () => parallel([() => "+call+`, () => agent("other")]))`)
		if isInText := !strings.Contains(call, "String") && !strings.Contains(call, "schema"); isInText {
			contains(t, u.sh("glmflow check s.js 2>&1"), "warning", cause)
		}
		got := u.glmflow(1, "run", "s.js")
		contains(t, got.Error.Message, cause)
		if got.Usage.OutputTokens != 7 {
			t.Errorf("%s: the other agent did not finish: %+v", call, got)
		}
		u.rehearse(1, "run", "s.js")
		u.write("s.js", meta+"const all = await parallel([() => "+call+"]).catch(() => 1); return [all, await parallel([() => "+call+".catch(() => 2)])]")
		if got := compact(u.glmflow(0, "run", "s.js").Result); got != "[1,[2]]" {
			t.Errorf("%s: a catch gives %s", call, got)
		}
	}
}

func TestNorIsWhatNothingAwaitsOrCannotBePassedOn(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	u.write("typed.ts", "/* zcode-workflow\ndescription: d\nargs:\n  n: {type: number}\n*/\nreturn 1")
	for script, cause := range map[string]string{
		`parallel([() => agent("a", {agentType: "nobody"})]); return agent("b")`: `"nobody"`,
		`return parallel([() => workflow({scriptPath: "typed.ts"}, {n: "x"})])`:  "must be of type number",
		`return parallel([() => agent("a", {schema: '{"type": "object"}'})])`:    "the schema cannot be used",
	} {
		u.write("s.js", meta+script)
		contains(t, u.glmflow(1, "run", "s.js").Error.Message, cause)
	}
}

func TestTheCheckWarnsOfWhatHasNoEffect(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	u.write("s.js", meta+"const usual = {timeout: 5}\nawait agent('a', {...usual, agent_type: 'x', effort: 'High', stallMs: 1}) // args\n")
	contains(t, u.sh("glmflow check s.js --json 2>/dev/null"), "s.js:3:16: agent has no option timeout", "no option agent_type")
	contains(t, u.sh("glmflow run s.js --args text 2>&1"), "never reads args")
	u.write("s.js", meta+"return args.files")
	if said := u.sh(`glmflow run s.js --args '{"file": 1, "files": 2}' 2>&1`); !strings.Contains(said, `never names the argument "file", `) {
		t.Errorf("got %s", said)
	}
	u.write("s.js", "export const meta = { name: 'a' + String(1) }\nreturn 1")
	contains(t, u.sh("glmflow run s.js 2>&1"), "s.js:1:29: meta is not a literal")
	u.write("s.js", "const NAME = 'a'\nexport const meta = { name: NAME }\nreturn parallel([])")
	var reply struct{ Diagnostics []facade.Diagnostic }
	if u.start("check", "s.js").wait(2, &reply); len(reply.Diagnostics) != 1 || reply.Diagnostics[0].Line != 2 {
		t.Fatalf("got %+v", reply)
	}
	contains(t, reply.Diagnostics[0].Hint, "start the script with export const meta")
}

func TestTextForAListStartsNoAgentForEachCharacter(t *testing.T) {
	m := echo(t)
	u := newUser(t, m.URL, "")
	for script, most := range map[string]int{
		meta + "for (const f of args.files) await agent(`See ${f}`).catch(() => 0)":           0,
		meta + "await parallel([...args.files].map((f) => () => agent(`See ${f}, ${f}`)))":    0,
		meta + "for (let i = 0; i < args.files.length; i++) await agent(args.files[i] + '?')": 4,
		"for (const f of args.files as string[]) await agent().ask(f)":                        0,
	} {
		before := len(m.Requests())
		u.write("s.js", script)
		contains(t, u.glmflow(1, "run", "s.js", "--arg", "files=名a.go,b.go").Error.Message, "each character", "JSON list")
		if asked := len(m.Requests()) - before; asked > most {
			t.Errorf("%s asked %d times", script, asked)
		}
		u.glmflow(0, "run", "s.js", "--args", `"{\"files\": [\"a.go\", \"b.go\"]}"`)
	}
	u.write("s.js", meta+"const [first] = args, short = [...args].slice(0, 3).join('')\n"+
		"await parallel([...'ABCDEF'].map((label) => () => agent(`${label} ${short} ${args}`))); return first + short")
	if got := compact(u.glmflow(0, "run", "s.js", "--args", "ABC-123").Result); got != `"AABC"` {
		t.Errorf("got %s", got)
	}
	u.write("s.js", meta+"return args.length")
	u.prints(`glmflow run s.js --args '"[\"a\", \"b\"]"' 2>/dev/null`, "2\n")
}

func TestOnlyAnAgentForEachCharacterEndsAScript(t *testing.T) {
	u := newUser(t, "", "")
	for script, status := range map[string]int{
		meta + "const ask = (p) => agent(p); await ask('plan'); for (const f of [...args.files]) await ask(f)": 1,
		meta + "for (const f of args.files.split('')) for (const d of ['bugs', 'style']) await agent(d + f)":   1,
		meta + "await parallel(Array.from(args.files, (f, i) => () => agent(`${i}: ${JSON.stringify(f)}`)))":   1,
		meta + "let w = ''; for (const c of args.files) if (c === ',') { await agent(w); w = '' } else w += c": 0,
		meta + "for (const diff of ['is not', 'or two', 'ice no']) await agent(`Review ${args.dir}: ${diff}`)": 0,
		"/* zcode-workflow\ndescription: d\nargs:\n  files: {type: string}\n  dir: {type: string}\n*/\n" +
			"for (const c of args.files as string) await agent().ask(c)": 0,
	} {
		u.write("s.js", script)
		got := u.rehearse(status, "run", "s.js", "--arg", `files=["a.go","b.go"]`, "--arg", "dir=src")
		if status == 1 && (!strings.Contains(got.Error.Message, "each character") || got.Error.Line != 3) {
			t.Errorf("%s: got %+v", script, got.Error)
		}
	}
}

func TestTimersFireAsInNode(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	u.write("s.js", meta+`const seen = [], note = (word) => { seen.push(word); Promise.resolve().then(() => seen.push(word + "'")) }
		setTimeout(note, 3, "c"); for (const word of ["a", "b"]) setTimeout(note, 0, word)
		clearTimeout(setTimeout(note, 2, "never")); clearTimeout(undefined)
		let deadline
		const answer = await Promise.race([agent("a"), new Promise((_, fail) => { deadline = setTimeout(fail, 3_600_000, new Error("late")) })])
		clearTimeout(deadline)
		await new Promise((go) => setTimeout(go, 10))
		return [seen.join(" "), typeof answer]`)
	const want = `["a a' b b' c c'","string"]`
	ran := u.glmflow(0, "run", "s.js")
	if got, rehearsed := compact(ran.Result), compact(u.rehearse(0, "run", "s.js").Result); got != want || rehearsed != want {
		t.Errorf("got %s, and rehearsed %s", got, rehearsed)
	}
	if got := u.glmflow(0, "amend", ran.RunID, "s.js"); compact(got.Result) != want || got.Usage.OutputTokens != 0 {
		t.Errorf("got %+v", got)
	}
	u.write("s.js", meta+"setTimeout(() => { throw new Error('boom') }, 1)\nawait new Promise((go) => setTimeout(go, 60_000))")
	if got := u.glmflow(1, "run", "s.js").Error; got.Message != "boom" || got.Line != 3 {
		t.Errorf("got %+v", got)
	}
	u.write("s.js", meta+"await new Promise((go) => clearTimeout(setTimeout(go, 3_600_000)))")
	if got := u.glmflow(1, "run", "s.js").Error; got.Code != facade.ScriptStalled {
		t.Errorf("got %+v", got)
	}
}

// A reused sleep ends at once, and would win any race.
func TestASleepIsNotReusedBesideWorkThatRunsAgain(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	u.write("child.js", meta+"return 1")
	const timer = meta + "await Promise.all([new Promise((go) => setTimeout(go, 20)), "
	for script, reused := range map[string]int{
		timer + "agent('a')])":                                 2,
		timer + "agent('a').then(() => agent('b'))])":          1,
		timer + "agent('b')])":                                 0,
		timer + "workflow({scriptPath: String('child.js')})])": 0,
		"await Promise.all([sleep(20), agent().ask('b')])":     0,
	} {
		u.write("s.js", meta+"await agent('a'); await new Promise((go) => setTimeout(go, 20))")
		first := u.glmflow(0, "run", "s.js")
		u.write("s.js", script)
		if got := u.glmflow(0, "amend", first.RunID, "s.js").Reused; got != reused {
			t.Errorf("%s has reused %d nodes, and should have %d", script, got, reused)
		}
	}
}

func TestADeadlineDoesNotPassWhileItsAskIsStopped(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.js", meta+`return Promise.race([agent("slow").then(() => "answered"), new Promise((go) => setTimeout(go, 3000, "late"))])`)
	u.killAt(m, "slow", "run", "s.js")
	u.sh("sleep 3")
	if got := compact(u.glmflow(0, "resume").Result); got != `"answered"` {
		t.Errorf("got %s", got)
	}
}

func TestAComputedChildIsKeptOnceItIsReached(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "mkdir -p .claude/workflows .glmflow/workflows; echo 'await world.run(\"touch\", [\"x\"])' > .glmflow/workflows/step-typed.ts")
	step := func(name, body string) {
		u.write(".claude/workflows/"+name+".js", "export const meta = { name: 'step-"+name+"' }\n"+body)
	}
	step("a", "await agent('first'); await agent('second'); return 'a' + args")
	step("b", "return (await workflow({ scriptPath: args })) + 'b'")
	step("c", "return 'c'")
	u.write("s.js", meta+"const a = await workflow(`step-${args}`, 1)\n"+
		"return [a, ...await parallel([1, 2].map(() => () => workflow(['step', 'b'].join('-'), '.claude/workflows/c.js')))]")
	u.killAt(m, "second", "run", "s.js", "--args", "a")
	step("a", "return 'edited'")
	resumed := u.glmflow(0, "resume")
	if got, asked := compact(resumed.Result), m.forget(); got != `["a1","cb","cb"]` || strings.Join(asked, " ") != "first second second" {
		t.Errorf("got %s after %v", got, asked)
	}
	u.sh("glmflow show " + resumed.RunID)
	step("a", "await agent('first'); return 'edited'")
	if got := u.glmflow(0, "amend", resumed.RunID, "s.js"); compact(got.Result) != `["edited","cb","cb"]` {
		t.Errorf("got %+v", got)
	}
	m.wasAsked(t)
	u.sh("glmflow test --export " + u.glmflow(0, "run", "s.js", "--args", "a").RunID + " > s.test.json; glmflow test s.test.json")
	if asks := u.rehearse(0, "run", "s.js", "--args", "a").Asks; len(asks) != 1 {
		t.Errorf("rehearsed %+v", asks)
	}
	contains(t, u.glmflow(1, "run", "s.js", "--args", "typed").Error.Message, "step-typed.ts is TypeScript")
	step("loop", "return workflow('step-' + String('loop'))")
	contains(t, u.glmflow(1, "run", "s.js", "--args", "loop").Error.Message, "nested more than 100 deep")
}

func TestTheLimitsOfARolesFileHold(t *testing.T) {
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if r.Prompt() == "loop" {
			return modeltest.Call("glob", object{"pattern": strings.Repeat("x", len(r.Messages))})
		}
		if r.Offers("write_file") {
			return modeltest.Reply{Text: "writes"}
		}
		return modeltest.Reply{Text: r.Messages[0].Content[strings.LastIndex(r.Messages[0].Content, "\n")+1:]}
	})
	u := newUser(t, m.URL, `mkdir -p .claude/agents .claude/skills/tidy
		printf -- '---\ndescription: d\n---\nKeep it tidy.\n' > .claude/skills/tidy/SKILL.md`)
	for name, keys := range map[string]string{
		"thinker": "permissionMode: plan", "spelt": "Permission-Mode: 'Plan'\ndescription: a: b", "general-purpose": "disallowedTools: Write",
		"Explore": "", "Plan": "tools: Write", "skilled": "skills:\n  - tidy\nreadonly: true", "brief": "maxTurns: 2",
	} {
		u.write(".claude/agents/"+name+".md", "---\n"+keys+"\n---\nI am "+name+".")
	}
	u.write("s.js", meta+`return parallel([...args.map((agentType) => () => agent("go", {agentType})), () => agent("go"), () => agent("loop", {agentType: "brief"})])`)
	got := compact(u.glmflow(0, "run", "s.js", "--args", `["thinker", "spelt", "general-purpose", "Explore", "Plan", "skilled"]`).Result)
	if got != `["I am thinker.","I am spelt.","I am general-purpose.","I am Explore.","writes","Keep it tidy.","I am general-purpose.",null]` {
		t.Errorf("got %s", got)
	}
	if loops := slices.DeleteFunc(m.Requests(), func(r modeltest.Request) bool { return r.Prompt() != "loop" }); len(loops) != 2 {
		t.Errorf("a role with maxTurns: 2 had %d turns", len(loops))
	}
	u.write("s.ts", `return agent("a", {role: "brief"}).ask("loop", {maxTurns: 50}).then(null, (e) => e.message)`)
	contains(t, string(u.glmflow(0, "run", "s.ts").Result), "2")
	for keys, cause := range map[string]string{
		"permissionMode: careful": "permissionMode", "skills: absent": "absent", "maxTurns: 0": "maxTurns", "tools:\n  write: false": "lists of names",
		"hooks:\n  PreToolUse: []": "PreToolUse", "permission:\n  edit: deny": "permission",
	} {
		u.write(".claude/agents/brief.md", "---\n"+keys+"\n---\n")
		contains(t, u.refusal("run", "s.ts"), "brief.md", cause)
	}
	u.write(".claude/agents/brief.md", "<!-- generated -->\n---\npermissionMode: plan\n---\n")
	contains(t, u.refusal("run", "s.ts"), "brief.md", "not at the top")
}

func TestALimitHoldsHoweverItIsTyped(t *testing.T) {
	m := echo(t)
	u := newUser(t, m.URL, "mkdir -p .claude/agents")
	spellings := []string{
		"description: d\n  permissionMode: plan", "description: d\npermissionMode：plan", "description: a: b\n\"permissionMode\" : plan",
		"  description: a: b\n  disallowedTools:\n    - Write\n  model: inherit", "readonly: yes", "disallowedTools: Edit，Write",
	}
	for i, keys := range spellings {
		u.write(fmt.Sprintf(".claude/agents/r%d.md", i), "---\n"+keys+"\n---\nI look.")
	}
	u.write("s.js", meta+"return parallel(Array.from({length: args}, (_, i) => () => agent(`${i}`, {agentType: `r${i}`})))")
	u.glmflow(0, "run", "s.js", "--args", fmt.Sprint(len(spellings)))
	for _, r := range m.Requests() {
		if r.Offers("write_file") {
			t.Errorf("the role r%s may write", r.Prompt())
		}
	}
	if asked := len(m.Requests()); asked != len(spellings) {
		t.Errorf("%d roles were asked", asked)
	}
}

func TestARehearsalTellsWhatItMissedAndCanFailCommands(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `let tries = 0;
		while ((await world.run("make", [])).exitCode !== 0 && ++tries < 3)
			await agent().ask("mend it");
		return tries;`)
	contains(t, u.sh("glmflow run s.ts --dry-run"), "asks not reached: line 3", "--fail-commands")
	for flag, want := range map[string]string{"--fail-commands": "1", "--fail-commands=all": "3"} {
		if got := u.rehearse(0, "run", "s.ts", flag); compact(got.Result) != want || got.AsksNotReached != nil {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
	contains(t, u.sh("glmflow run s.ts --fail-commands 2>&1 || true"), "add --dry-run")
}
