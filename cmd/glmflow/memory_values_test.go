//go:build unix

package main

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// counter adds one to a value, and returns what it found and what it left.
const counter = `const n = await memory.get<number>("n"); await memory.set("n", (n ?? 0) + 1);
	return [n === undefined ? "none" : n, await memory.get("n")];`

// gives demands the result of a command that completes a run, and returns the run's id.
func (u *user) gives(want string, args ...string) string {
	u.t.Helper()
	got := u.glmflow(0, args...)
	if compact(got.Result) != want {
		u.t.Fatalf("%v gives %s, want %s", args, got.Result, want)
	}
	return got.RunID
}

func TestValuesLastBetweenRuns(t *testing.T) {
	u := newUser(t, "", "mkdir sub")
	script := u.script(counter)
	first := u.gives(`["none",1]`, "run", script)
	second := u.gives(`[1,2]`, "amend", first, script)
	if got := u.rehearse(0, "run", script); compact(got.Result) != `[2,3]` {
		t.Errorf("the rehearsal gives %s", got.Result)
	}
	stranger := u.glmflow(0, "run", script, "--no-project-config")
	contains(t, compact(stranger.Result)+strings.Join(stranger.Warnings, ""), `["none",1]`, "keeps nothing for later ones")
	u.sh("glmflow test --export " + second + " > second.test.json; glmflow test --export " + first + " > first.test.json")
	u.sh("cp " + script + " .; glmflow test first.test.json second.test.json")
	u.prints("glmflow -C sub memory show --values n", "2\n")

	u.undoesMemory("restored n", second)
	u.prints("glmflow memory list --values", "KEY  VALUE\nn    1\n")
	u.sh("glmflow memory forget --values n")
	u.gives(`["none",1]`, "run", script)
}

func TestAResumeReplaysValues(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.ts", strings.Replace(counter, "return", `await agent().ask("wait"); return`, 1))
	u.killAt(m, "wait", "run", "s.ts")
	u.gives(`[1,2]`, "run", u.script(counter))
	u.gives(`["none",1]`, "resume")
	u.prints("glmflow memory show --values n", "2\n")
}

func TestValuesKeepTheirOrderAndTheirLimits(t *testing.T) {
	u := newUser(t, "", "mkdir -p .glmflow/workflows; echo 'const memory = new Map([[1, 2]]); return memory.get(1)' > .glmflow/workflows/own.ts")
	u.environ = append(u.environ, "OPENAI_API_KEY=0123456789abcdefgh")
	got := u.glmflow(0, "run", u.script(`
		const refused = (key: string, value: unknown) => memory.set(key, value).then(() => "kept", (e) => e.message);
		const result = [await workflow("own"), await refused("", 1), await refused("big", "x".repeat(1 << 20)),
			await refused("key", "0123456789" + "abcdefgh")];
		for (let i = 0; i <= 5; i++) memory.set("../i", i);
		memory.set("gone", 1); memory.set("gone", undefined); memory.set("null", null); memory.set("", 0);
		return result;`))
	contains(t, compact(got.Result), "[2,", "1 to 256 bytes", "may have 1048576", "a provider's key")
	contains(t, strings.Join(got.Warnings, ""), "did not wait for has failed")
	u.prints("glmflow memory list --values", "KEY   VALUE\n../i  5\nnull  null\n")
	u.gives("2", "run", "own")
	lossy := u.script(`await memory.set("any", JSON.parse("1")); await memory.set("set", args.x ? undefined : {seen: new Set([1])})`)
	contains(t, u.sh("! glmflow check "+lossy), "1 fault", "the value of memory.set has no JSON form: $.seen is a Set")

	// A value that cannot be read must not look like one that was never set.
	u.sh("for f in ~/memory/*/values/*; do echo broken > $f; done")
	contains(t, u.glmflow(3, "run", u.script(`return await memory.get("null").catch(() => "none")`)).Error.Message, "mend it or delete it")
}

func TestNightlyAuditExample(t *testing.T) {
	var night atomic.Int32
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		findings := []object{{"kind": "leak", "symbol": "Open", "problem": strings.Repeat("Bad. ", int(night.Load()))}}
		switch {
		case night.Load() == 2 && strings.HasPrefix(r.Prompt(), "Audit b"):
			return modeltest.Error(400, "1301", "filtered")
		case night.Load() >= 2 && strings.HasPrefix(r.Prompt(), "Audit a"):
			findings = append(findings, object{"kind": "race", "symbol": "Count", "problem": "No lock."})
		}
		return modeltest.Submit(object{"findings": findings})
	})
	u := newUser(t, m.URL, twoFiles)
	audit := []string{"run", example("nightly-audit.ts"), "--arg", "glob=[ab]"}
	night.Store(1)
	if got := u.glmflow(0, audit...); got.ReportCount != 2 {
		t.Errorf("the first night gives %s", got.Result)
	}
	night.Store(2)
	contains(t, u.glmflow(1, audit...).Error.Message, "1 of 2 files were not audited")
	night.Store(3)
	u.gives(`{"files":2,"new":[{"path":"a","kind":"race","problem":"No lock.","symbol":"Count"}]}`, "resume")
	u.gives(`{"files":2,"new":[]}`, audit...)
}

func TestARewindKeepsTheValuesThatLedToItsAsk(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, twoFiles)
	u.write("s.ts", strings.Replace(counter, "return", "await agent('r').ask(`read a | ${n}`); return", 1))
	id := u.gives(`["none",1]`, "run", "s.ts")
	u.gives(`["none",1]`, "rewind", id, "r", "--turn", "1")
	u.prints("glmflow memory show --values n", "1\n")
}
