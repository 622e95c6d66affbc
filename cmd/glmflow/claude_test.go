//go:build unix

package main

import (
	"context"
	"maps"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

const meta = "// A review.\nexport const meta = { name: 'by-name', description: 'It\\'s a test', phases: [{ title: 'One' }] }\n"

// echo answers with the model's name, or submits the JSON in the prompt. It refuses a prompt that says so.
func echo(t *testing.T) *modeltest.Server {
	return modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		prompt, reply := firstLine(r.Prompt()), modeltest.Reply{Text: r.Model}
		if prompt == "refuse" {
			return modeltest.Error(400, "1301", "filtered")
		} else if prompt == "invalid" {
			return modeltest.Error(400, "", "no such thing")
		} else if strings.HasPrefix(prompt, "{") {
			reply = modeltest.Call("submit_result", object{})
			reply.ToolCalls[0].Arguments = `{"result": ` + prompt + `}`
		}
		reply.Usage = modeltest.Usage{Input: 5, Output: 7}
		return reply
	})
}

func TestClaudeCodesGlobals(t *testing.T) {
	for script, want := range map[string]string{
		`return [args === undefined, typeof setTimeout, typeof world, budget.total, budget.remaining() > 1e99, meta.name]`:                             `[true,"function","undefined",null,true,"by-name"]`,
		`return parallel([() => agent("a", {label: "same"}), () => agent("refuse", {label: "same"}), () => { throw 1 }])`:                              `["glm-5.3",null,null]`,
		`return pipeline([1, 2, 3], (n) => n == 2 ? null : n * 10, (last, item, i) => { if (i == 2) throw 1; return [last, item, i] })`:                `[[10,1,0],null,null]`,
		`return [await agent("a", {model: "opus"}), await agent("a", {model: "haiku"}), await ["a"].map((p) => (0, agent)(p))[0], budget.spent()]`:     `["glm-5.3","small","glm-5.3",21]`,
		`return [await agent("refuse"), await agent("a", {schema: {type: "text"}}).catch((e) => e.code), await pipeline(1).catch((e) => e.name)]`:      `[null,"ValidationFailed","TypeError"]`,
		`return [await agent("invalid"), await agent("a", {agentType: "nobody"}).catch((e) => e.code), await workflow("absent").catch((e) => e.code)]`: `[null,"RoleNotFound","DriverError"]`,
		`const schema = {type: "object", required: ["n"], properties: {n: {type: ["integer", "null"]}, k: {$ref: "#/definitions/k"}}, definitions: {k: {enum: ["x"]}}};
		 return Promise.all(['{"n": null, "k": "x"}', '{"n": 1.5}', '{"n": 1, "k": "y"}'].map((p) => agent(p, {schema},).catch((e) => e.code)))`: `[{"n":null,"k":"x"},"ValidationFailed","ValidationFailed"]`,
	} {
		t.Run("", func(t *testing.T) {
			u := newUser(t, echo(t).URL, "")
			u.settings("[aliases]\nhaiku = 'small'")
			u.write("s.js", meta+script)
			if got := compact(u.glmflow(0, "run", "s.js").Result); got != want {
				t.Errorf("%s\ngives %s, want %s", script, got, want)
			}
		})
	}
}

func TestAClaudeCodeScriptIsFoundAmendedAndExplained(t *testing.T) {
	m := echo(t)
	u := newUser(t, m.URL, "mkdir -p sub .claude/workflows; echo 'test()' > .claude/workflows/a.test.js")
	const script = meta + "const first = await agent('a', {model: 'opus', agentType: 'Explore'})\nawait parallel([() => nope, () => agent('refuse')])\n"
	u.write(".claude/workflows/file.js", strings.ReplaceAll("\ufeff"+script+"return args", "\n", "\r\n"))
	contains(t, u.sh("glmflow -C sub workflows; glmflow -C sub run by-name --args '[1]' 2>&1"), "It's a test", "[\n  1\n]", "opus get the run's", "file.js:4:", "nope is not defined", "filtered")
	if strings.Contains(string(m.Requests()[0].Body), "write_file") {
		t.Error("an explorer can write")
	}
	id := u.glmflow(0, "run", "by-name", "--args", "free text").RunID
	u.write("s.js", script+"return [args, first, budget.spent()]")
	u.sh("mv s.js ~")
	if got := u.glmflow(0, "amend", id, u.env+"/s.js"); compact(got.Result) != `["free text","glm-5.3",7]` || got.Reused != 1 {
		t.Errorf("got %+v", got)
	}
	u.write("s.js", meta+`while (budget.spent() < 10) await agent('{"n": 1}', {schema: {type: "object"}}); return budget.spent()`)
	u.sh("glmflow run s.js --dry-run; glmflow check s.js | grep -c ask# | grep -x 1")
	u.sh("glmflow test --export " + u.glmflow(0, "run", "s.js").RunID + " > s.test.json; glmflow test s.test.json")
	c := u.connect(nil)
	for _, args := range []any{object{"0": "o"}, "one", []string{"o"}, `["o"]`} {
		c.call("CreateWorkflow", object{"script": meta + "return args[0]", "args": args}).has("result", "o")
	}
}

func TestAClaudeCodeScriptSeesTheTokenLimit(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	u.write("s.js", meta+`let asks = 0; for (; budget.remaining() > 0; asks++) await agent("a" + asks); return [budget.total, asks, budget.spent()]`)
	id := u.glmflow(3, "run", "s.js", "--max-tokens", "30", "--max-asks", "2").RunID
	// A replay has to see what the first launch saw.
	if got := compact(u.glmflow(0, "resume", id, "--max-tokens", "1000", "--max-asks", "100").Result); got != "[30,3,21]" {
		t.Errorf("got %s", got)
	}
	u.sh("glmflow test --export " + id + " > s.test.json; glmflow test s.test.json")
	contains(t, u.sh("glmflow run s.js --dry-run --max-tokens 25000"), "25000,", "30000")
}

func TestSwallowedErrorsAreToldOnce(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	u.write("s.js", meta+`return pipeline([1, 2], () => nope)`)
	contains(t, u.sh("glmflow run s.js 2>&1 | grep -c 'gave null for.*nope'"), "1")
	u.glmflow(1, "run", "s.js", "--strict")
	u.glmflow(1, "run", "s.js", "--strict", "--dry-run")
}

func TestThePlanOfAClaudeCodeScript(t *testing.T) {
	u := newUser(t, "", "mkdir lib; echo 'return 7' > lib/seven.ts")
	u.write("s.js", meta+strings.ReplaceAll(`const DIR = "lib", scriptPath = ~${DIR}/~ + "seven.ts"
phase("One")
const helper = () => agent("a", {label: "anywhere"})
await parallel([() => agent("a", {label: "first"}), () => agent("a", {label: "own", phase: "Own"})])
phase("Two")
const seven = await workflow({scriptPath})
if (args) { phase("Three") }
await agent("a", {label: "unsure"})
return seven`, "~", "`"))
	var plan facade.Plan
	u.start("check", "s.js").wait(0, &plan)
	phases := map[string]string{}
	for _, site := range plan.Sites {
		phases[site.Label] = site.Phase
	}
	if want := map[string]string{"": "", "anywhere": "", "first": "One", "own": "Own", "lib/seven.ts": "Two", "unsure": ""}; !maps.Equal(phases, want) {
		t.Errorf("got %v", phases)
	}
	contains(t, u.sh("glmflow run s.js --dry-run"), "placeholders: 7")
	u.write("s.js", meta+`const name = "lib/seven.ts"; return Promise.all(["other"].map((name) => workflow(name)))`)
	contains(t, u.rehearse(1, "run", "s.js").Error.Message, `"other" cannot be run`)
}
