//go:build unix

package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/runtime"
)

// TestMain lets the test binary be its own child.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve-child" {
		ServeChild()
	}
	os.Exit(m.Run())
}

// testChild is a Child with these settings in its environment.
func testChild(settings ...string) []string {
	return append(append([]string{"env", "GORACE=atexit_sleep_ms=0"}, settings...), os.Args[0], "serve-child")
}

func loadScript(t testing.TB, command []string, source string) vm {
	t.Helper()
	program, diagnostics, err := Check(t.Context(), source, CheckOptions{})
	if err != nil || len(diagnostics) > 0 {
		t.Fatal(err, diagnostics)
	}
	script, err := newVM(command, program, runtime.Options{RunID: "r", Args: []byte(`{"a": "<"}`)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(script.Close)
	return script
}

func TestAChildTakesTheSameSteps(t *testing.T) {
	t.Parallel()
	const source = `phase("P"); log(run.id); files.read("lost").then(() => { throw new Error("late") });
		const text = await files.read("<&>\u2028\ud800" + args.a);
		try { await world.run("x", [text]) } catch (e: any) { return [e.code, e.violations, text.length, 1e21] }`
	outcomes := []facade.Outcome{{}, {Value: []byte(`"` + strings.Repeat("é", 1<<19) + `"`)},
		{Failure: &facade.Failure{Code: facade.ValidationFailed, Violations: []facade.Violation{{Path: "$"}}}}}
	var steps [2][]runtime.Step
	for i, command := range [][]string{nil, testChild()} {
		script := loadScript(t, command, source)
		step, err := script.Start()
		var nodes []string
		for _, outcome := range outcomes {
			if steps[i] = append(steps[i], step); err != nil {
				t.Fatal(err)
			}
			for _, call := range step.Calls {
				if call.Op.IsAwaited() {
					nodes = append(nodes, call.Node)
				}
			}
			step, err = script.Settle(nodes[0], outcome)
			nodes = nodes[1:]
		}
		if steps[i] = append(steps[i], step); err != nil || step.Result == nil || len(step.Unhandled) != 1 {
			t.Fatalf("got %+v, %v", step, err)
		}
		if _, err := script.Settle("none@1", facade.Outcome{}); err == nil || !strings.Contains(err.Error(), "not waiting") {
			t.Errorf("got %v", err)
		}
	}
	if !reflect.DeepEqual(steps[0], steps[1]) {
		t.Errorf("here: %.300v\nin a child: %.300v", steps[0], steps[1])
	}
}

func TestAChildChecksTheSame(t *testing.T) {
	t.Parallel()
	for _, source := range []string{
		"return 1", `return agent("a", { model: "good" }).ask<{ /** a<b */ n: number }>("x")`,
		`agent("a", { model: "good" }); agent("b", { model: "bad" }); return nope`,
	} {
		var results [2][]byte
		for i, command := range [][]string{nil, testChild()} {
			program, diagnostics, err := Check(t.Context(), source, CheckOptions{Child: command, ResolveModel: func(name string) error {
				if name == "bad" {
					return errors.New("ask for the good one")
				}
				return nil
			}})
			if err != nil {
				t.Fatal(err)
			}
			results[i], _ = json.Marshal(checkResult{program, diagnostics})
		}
		if got := string(results[1]); got != string(results[0]) || strings.Contains(source, "bad") != strings.Contains(got, "the good one") {
			t.Errorf("here: %s\nin a child: %s", results[0], got)
		}
	}
}

func TestOnlyOneStretchCountsAgainstTheTime(t *testing.T) {
	if testing.Short() {
		t.Skip("it uses up limits, or waits for processes to end")
	}
	t.Parallel()
	script := loadScript(t, testChild("GLMFLOW_SCRIPT_SECONDS=0.3"), `for (;;) { for (let i = 0; i < 5000; i++); await files.read("a") }`)
	step, err := script.Start()
	for start := time.Now(); err == nil && !step.Done && time.Since(start) < 2*time.Second; {
		step, err = script.Settle(step.Calls[0].Node, facade.Outcome{})
	}
	if err != nil || step.Done {
		t.Errorf("got %+v, %v", step.Failure, err)
	}
}

func TestMemoryCountsOverAllStretches(t *testing.T) {
	if testing.Short() {
		t.Skip("it uses up limits, or waits for processes to end")
	}
	t.Parallel()
	script := loadScript(t, testChild("GLMFLOW_SCRIPT_MIB=64"), `const kept = [];
		for (let i = 0; i < 4000; i++) kept.push("x".repeat(100000) + await files.read("a"))`)
	step, err := script.Start()
	for err == nil && !step.Done {
		step, err = script.Settle(step.Calls[0].Node, facade.Outcome{})
	}
	if err != nil || step.Failure == nil || !strings.Contains(step.Failure.Message, "more than 64 MiB of memory") {
		t.Errorf("got %+v, %v", step.Failure, err)
	}
}

func TestAChildEndsWhenItIsToldTo(t *testing.T) {
	t.Parallel()
	patient := testChild("GLMFLOW_SCRIPT_SECONDS=100000")
	script := loadScript(t, patient, `await files.read("a"); Array.prototype.indexOf.call({ length: 2 ** 52 }, 1)`)
	step, err := script.Start()
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, script.Interrupt)
	if _, err := script.Settle(step.Calls[0].Node, facade.Outcome{}); !errors.Is(err, runtime.ErrInterrupted) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, _, err = Check(ctx, `agent("a", { model: "m" })`, CheckOptions{Child: patient, ResolveModel: func(string) error {
		cancel()
		return nil
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestABrokenChildIsNotTheScriptsFault(t *testing.T) {
	if testing.Short() {
		t.Skip("it uses up limits, or waits for processes to end")
	}
	t.Parallel()
	for want, command := range map[string][]string{
		"GLMFLOW_SCRIPT_MIB is \"lots\"": testChild("GLMFLOW_SCRIPT_MIB=lots"),
		"signal: killed":                 {"sh", "-c", "kill -9 $$"},
		"failed: no library":             {"sh", "-c", "echo no library >&2; echo a trace >&2"},
		"cannot be understood":           {"yes"},
		// This announces a message of 1 GiB, and sends it.
		"more than 320 MiB": {"sh", "-c", `printf '\374\100\0\0\0'; exec cat /dev/zero`},
	} {
		step, err := loadScript(t, command, "return 1").Start()
		if step.Done || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "trace") {
			t.Errorf("got %+v, %v, want %s", step, err, want)
		}
	}
}

func BenchmarkSettle(b *testing.B) {
	for name, command := range map[string][]string{"here": nil, "child": testChild()} {
		b.Run(name, func(b *testing.B) {
			script := loadScript(b, command, `for (;;) await files.read("a")`)
			step, err := script.Start()
			for err == nil && b.Loop() {
				step, err = script.Settle(step.Calls[0].Node, facade.Outcome{Value: []byte(`"text"`)})
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
