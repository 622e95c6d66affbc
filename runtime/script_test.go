package runtime_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/compile"
	"github.com/glmflow/glmflow/runtime"
)

// TestMain moves the process out of UTC, which scripts must not notice.
func TestMain(m *testing.M) {
	time.Local = time.FixedZone("far", 9*3600)
	m.Run()
}

func load(t *testing.T, source string) *runtime.Script {
	t.Helper()
	program, diagnostics, err := compile.Compile(t.Context(), source, compile.Options{Name: "t.ts"})
	if err != nil || len(diagnostics) > 0 {
		t.Fatalf("%v %+v", err, diagnostics)
	}
	script, err := runtime.New(program, runtime.Options{RunID: "dwfrun-1", Args: json.RawMessage(`{"n":2}`)})
	if err != nil {
		t.Fatal(err)
	}
	return script
}

// play runs a script to its end. It settles the oldest call first: a read of "bad" fails, and
// every other call gets its node as its value.
func play(t *testing.T, source string) (last runtime.Step, calls []facade.Call) {
	t.Helper()
	script := load(t, source)
	step, err := script.Start()
	for next := 0; ; next++ {
		if err != nil {
			t.Fatal(err)
		}
		if calls = append(calls, step.Calls...); step.Done {
			return step, calls
		}
		for !calls[next].Op.IsAwaited() {
			next++
		}
		outcome := facade.Outcome{Value: fmt.Appendf(nil, "%q", calls[next].Node)}
		if fmt.Sprintf("%s", calls[next].Args) == `["bad"]` {
			outcome = facade.Outcome{Failure: &facade.Failure{
				Code: facade.ValidationFailed, Message: "no", Violations: []facade.Violation{{Path: "$.a", Expected: "x", Got: "y"}},
			}}
		}
		step, err = script.Settle(calls[next].Node, outcome)
	}
}

func TestCalls(t *testing.T) {
	_, calls := play(t, `const a = agent("qa", {model: model("m")});
async function helper() { await git.diff(undefined, "p"); }
phase(" One ");
for (const n of [1, 2]) await a.ask("q" + n + await files.read("f"));
await helper();
log(String(args.n) + run.id);
report({k: args.k, v: [args.k]});
await world.run("go", [], undefined);`)
	var got strings.Builder
	for _, call := range calls {
		fmt.Fprintf(&got, "%s|%s|%s|%s|%s\n", call.Node, call.Op, call.Role, call.Phase, call.Args)
	}
	const want = `actor#1@1|agent|||["qa" {"model":"m"}]
|phase||One|[]
world-read#2@1|read||One|["f"]
ask#1@1|ask|actor#1@1|One|["q1world-read#2@1"]
world-read#2@2|read||One|["f"]
ask#1@2|ask|actor#1@1|One|["q2world-read#2@2"]
world-read#1@1|git-diff||One|[null "p"]
|log||One|["2dwfrun-1"]
report#1@1|report||One|[{"v":[null]}]
world-read#3@1|run||One|["go" []]
`
	if got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}

func TestResults(t *testing.T) {
	for source, want := range map[string]string{
		`// nothing`: ``,
		`return [Object.isFrozen(args), Object.isFrozen(run), run]`:                                                                       `[true,true,{"id":"dwfrun-1"}]`,
		`try { await files.read("bad") } catch (e: any) { return [e instanceof Error, e.name, e.code, e.message, e.violations[0].path] }`: `[true,"WorkflowError","ValidationFailed","no","$.a"]`,
		`const p = files.read("bad"); await files.read("a"); await files.read("b"); return p.catch(() => "late")`:                         `"late"`,
		`return Promise.race([files.read("a"), files.read("b")])`:                                                                         `"world-read#1@1"`,
		`JSON.stringify = () => "0"; JSON.parse = () => 0; return files.read("a")`:                                                        `"world-read#1@1"`,
		`return future<string>(() => { throw new Error("now") }).catch((e) => e.message)`:                                                 `"now"`,
		`let n = 1; return await hole<number>("h", async () => { await files.read("a"); return ++n })`:                                    `2`,
		`async function* g() { yield await files.read("a"); yield "b" } let s = ""; for await (const x of g()) s += x; return s`:          `"world-read#1@1b"`,
		`const c = channel<number>(); c.close(); c.close(); try { c.send(1) } catch (e: any) { return e.code }`:                           `"ChannelClosed"`,
		`const c = channel<number>(); c.send(1); c.send(2); c.close(); for await (const n of c) break; for await (const n of c) return n`: `2`,
		`const c = channel<number>(), got: string[] = [];
		 const workers = ["a", "b"].map((w) => future(async () => { for await (const n of c) { got.push(w + n); await files.read(w) } }));
		 for (const n of [1, 2, 3]) c.send(n);
		 c.close(); await Promise.all(workers); return got`: `["a1","b2","a3"]`,
	} {
		if step, _ := play(t, source); string(step.Result) != want || step.Failure != nil || step.Unhandled != nil {
			t.Errorf("%s\ngot %s, %v, %v", source, step.Result, step.Failure, step.Unhandled)
		}
	}
}

func TestFailuresPointAtTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"type T = 1;\n\nconst a: any = {};\nawait files.read('é'); a.b.c;":  "4:28 DriverError: TypeError: Cannot read property 'c'",
		"function f() {\n  throw new RangeError('far');\n}\nf();":           "2:9 DriverError: RangeError: far",
		"log('');\nawait  files.read('bad');":                               "2:8 DriverError: ValidationFailed: no",
		"\nDate.now();":                                                     "2:6 DriverError: the clock is not available",
		"new Date();":                                                       "1:1 DriverError: the clock is not available",
		"new Intl.DateTimeFormat().format();":                               "1:27 DriverError: the clock is not available",
		"Math.random();":                                                    "1:6 DriverError: Math.random() is not available",
		"throw {why: 1};":                                                   `0:0 DriverError: {"why":1}`,
		"\nconst f = (): number => f() + 1; f();":                           "2:25 DriverError: calls are nested",
		"const a: any = {}; a.a = a; return a;":                             "0:0 DriverError: the script's result cannot be stored as JSON",
		"let a: any = []; for (let i = 0; i < 1001; i++) a = [a]; return a": "0:0 DriverError: the script's result cannot be stored as JSON: TypeError: the value is nested",
		`await eval("world.run('true')");`:                                  "1:7 DriverError: MissingAskSpec",
		"await new Promise(() => {});":                                      "0:0 ScriptStalled",
		"for await (const n of channel('jobs'));":                           `0:0 ChannelDeadlock: the script waits on channel "jobs" (1 waiting)`,
		"const c = channel();\nfuture(async () => { await files.read('bad'); c.close() });\nfor await (const n of c);": "2:28 ChannelDeadlock",
	} {
		step, _ := play(t, source)
		if step.Failure == nil {
			t.Errorf("%s\ndid not fail", source)
		} else if got := fmt.Sprintf("%d:%d %v", step.Failure.Line, step.Failure.Column, step.Failure); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", source, got, want)
		}
	}
}

func TestABranchThatNothingAwaitedIsReported(t *testing.T) {
	step, _ := play(t, "files.read('bad');\nreturn files.read('a');")
	if step.Failure != nil || len(step.Unhandled) != 1 || step.Unhandled[0].Line != 1 {
		t.Errorf("got %+v", step)
	}
}

func TestEvalReadsNoSourceMap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "not-a-map")
	if err := os.WriteFile(path, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	if step, _ := play(t, fmt.Sprintf("return eval(%q)", "7\n//# sourceMappingURL="+path)); string(step.Result) != "7" {
		t.Errorf("got %v", step.Failure)
	}
}

func TestInterruptEndsALoop(t *testing.T) {
	script := load(t, "for (;;) try { for (;;); } catch {}")
	go script.Interrupt()
	if _, err := script.Start(); !errors.Is(err, runtime.ErrInterrupted) {
		t.Errorf("got %v", err)
	}
}

func TestBuiltinsAgreeWithNode(t *testing.T) {
	data, err := os.ReadFile("testdata/builtins.txt")
	if err != nil {
		t.Fatal(err)
	}
	var expressions, want, got []string
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		expression, value, _ := strings.Cut(line, "  ->  ")
		expressions, want = append(expressions, "String("+expression+")"), append(want, value)
	}
	step, _ := play(t, "return ["+strings.Join(expressions, ",\n")+"]")
	if err := json.Unmarshal(step.Result, &got); err != nil {
		t.Fatal(step.Failure)
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("%s: got %q, want %q", expressions[i], got[i], want[i])
		}
	}
}
