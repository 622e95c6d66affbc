package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/journal"
)

func TestRunawayScriptsHarmNeitherServerNorJournal(t *testing.T) {
	const line = "at or just after line 2;"
	// Each limit is tried with the other out of the way, so that a slow machine changes no verdict.
	for name, group := range map[string]struct {
		limits []string
		cases  map[string]string
	}{
		"time": {[]string{"GLMFLOW_SCRIPT_SECONDS=1"}, map[string]string{
			`for (let i = 0; ; i++) Math.abs(i);`:                      "more than 1s without waiting for a call, " + line,
			`/^(a+)+(?=b)\1$/.test("a".repeat(60))`:                    "more than 1s without waiting for a call, " + line,
			`Array.prototype.indexOf.call({ length: 2 ** 52 }, 1)`:     "more than 1s without waiting for a call, " + line,
			`log(String(7n ** 9999999999n))`:                           "more than 1s without waiting for a call, " + line,
			`const f = () => { Promise.resolve().then(f) }; f()`:       "more than 1s without waiting for a call",
			`for (;;) try { await Promise.resolve() } catch { break }`: "more than 1s without waiting for a call",
		}},
		"memory": {[]string{"GLMFLOW_SCRIPT_SECONDS=300", "GLMFLOW_SCRIPT_MIB=64"}, map[string]string{
			`const a = []; for (;;) a.push({ x: [a.length] })`:      "more than 64 MiB of memory, " + line,
			`log("x".repeat(2 ** 28))`:                              "more than 64 MiB of memory",
			`log("x".repeat(2 ** 45))`:                              "more than 64 MiB of memory, after the call at line 1 returned",
			`const a: any[] = []; a.push(a); a.flat(Infinity as 1)`: "too deep for its stack of 16 MiB",
			`JSON.parse("[".repeat(2e6))`:                           "too deep for its stack of 16 MiB",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", "echo kept > a")
			u.environ = append(u.environ, group.limits...)
			c := u.connect(nil)
			calls := map[int]string{}
			for code, want := range group.cases {
				calls[c.begin("CreateWorkflow", object{"script": "report(await files.read('a'));\n" + code, "wait_seconds": 600})] = want
			}
			for call, want := range calls {
				got := c.finish(call).has("status", "errored", "error.code", facade.ScriptRunaway, "error.message", "~"+want)
				if text := got.text(""); strings.Contains(text, "goroutine") || strings.Contains(text, "fatal error") {
					t.Errorf("Go shows through: %s", text)
				}
				if kept := u.glmflow(0, "show", got.text("runId")); kept.Status != journal.Errored || kept.Nodes.Executed != 1 {
					t.Errorf("the journal has %+v", kept)
				}
			}
			c.call("CreateWorkflow", object{"script": "return files.read('a')", "wait_seconds": 600}).has("result", "kept\n")
		})
	}
}

func TestALimitThatEndsAReplayLeavesTheRunResumable(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `const big = new ArrayBuffer(2e8); for (let i = 0; i < 5e5; i++); log(String(big.byteLength)); await human.ask("Go on?")`)
	id := u.glmflow(3, "run", "s.ts", "--no-wait").RunID
	u.environ = append(u.environ, "GLMFLOW_SCRIPT_MIB=64")
	contains(t, u.glmflow(2, "resume", id, "--no-wait").Error.Message, "or raise GLMFLOW_SCRIPT_MIB")
	u.environ = append(u.environ, "GLMFLOW_SCRIPT_MIB=")
	u.glmflow(3, "resume", id, "--no-wait")
}

func TestRunawayTypesHarmNoServerAndNoRun(t *testing.T) {
	const doubling = "type Grow<S extends string, N extends 0[]> = N['length'] extends 40 ? S : Grow<`${S}${S}`, [...N, 0]>;\n" +
		"const x: Grow<'abcdefgh', []> = 'a';"
	// This one is past the limit in one step, which only the kernel can refuse.
	leaping := "type M<S extends string> = `" + strings.Repeat("${S}", 512) + "`; const x: M<M<M<M<'abc'>>>> = 'a';"
	slow := "type D = 0|1|2|3|4|5|6|7|8|9; type W = `${D}${D}${D}${D}`; type Box<T> = T extends unknown ? { v: T } : never;\n" +
		"type Is<T, U> = T extends U ? 1 : 0; type Slow<T> = T extends unknown ? Is<Box<W>, { v: T }> : never;\n"
	for i := range 200 {
		slow += fmt.Sprintf("const x%d: Slow<`%d${W}`> = 0;\n", i, i)
	}
	for want, test := range map[string]struct {
		code   string
		limits []string
	}{
		"needed more than 96 MiB of memory":  {leaping, []string{"GLMFLOW_SCRIPT_SECONDS=300", "GLMFLOW_SCRIPT_MIB=96"}},
		"took more than 1s":                  {slow, []string{"GLMFLOW_SCRIPT_SECONDS=1"}},
		"needed more than 128 MiB of memory": {doubling, []string{"GLMFLOW_SCRIPT_SECONDS=300", "GLMFLOW_SCRIPT_MIB=128"}},
	} {
		t.Run(want, func(t *testing.T) {
			u := newUser(t, modeltest.Start(t, nil).URL, "")
			u.environ = append(u.environ, test.limits...)
			u.write("s.ts", test.code)
			u.write("outer.js", "export const meta = { name: 'outer', description: 'x' }; return await workflow('s.ts').catch((e) => e.message)")
			contains(t, u.glmflow(2, "check", "s.ts").Error.Message, "the check "+want)
			contains(t, u.glmflow(2, "run", "s.ts").Error.Message, "the check "+want)
			contains(t, string(u.glmflow(0, "run", "outer.js").Result), "the check "+want)
			c := u.connect(nil)
			run := c.call("CreateWorkflow", object{"script": `return await hole<number>("h", "Say")`, "wait_seconds": 600}).has("holes.0.type", "number")
			fill := func(body string) object {
				return object{"run_id": run.text("runId"), "hole_id": run.text("holes.0.holeId"), "script": body, "wait_seconds": 600}
			}
			for _, call := range []int{
				c.begin("CreateWorkflow", object{"script": test.code}),
				c.begin("EvalWorkflowSnippet", object{"code": test.code}),
				c.begin("SaveWorkflow", object{"name": "x", "scope": "project", "description": "x", "script": test.code}),
				c.begin("FillWorkflowHole", fill(test.code+"return 1")),
			} {
				c.finish(call).has("response", "~the check "+want, "response", "~simplify its types")
			}
			c.call("FillWorkflowHole", fill("return 1")).has("result", 1)
		})
	}
}
