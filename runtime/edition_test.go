package runtime_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/compile"
	"github.com/glmflow/glmflow/runtime"
)

const meta = `export const meta = { name: "t", description: "t" };` + "\n"

func compiled(t *testing.T, source string) *facade.Program {
	t.Helper()
	program, diagnostics, err := compile.Compile(t.Context(), source, compile.Options{Name: "t.js"})
	if err != nil || len(diagnostics) > 0 {
		t.Fatalf("%v %+v", err, diagnostics)
	}
	return program
}

// textsOf runs a program that makes no calls and returns a list of strings.
func textsOf(t *testing.T, program *facade.Program, args string) (texts []string) {
	t.Helper()
	script, err := runtime.New(program, runtime.Options{Args: json.RawMessage(args)})
	if err != nil {
		t.Fatal(err)
	}
	step, err := script.Start()
	if err != nil || json.Unmarshal(step.Result, &texts) != nil {
		t.Fatalf("%v %+v", err, step.Failure)
	}
	return texts
}

// corrections returns a script that evaluates each line of corrected.txt, and those lines as they should come out.
func corrections(t *testing.T) (source string, lines []string) {
	t.Helper()
	data, err := os.ReadFile("testdata/corrected.txt")
	if err != nil {
		t.Fatal(err)
	}
	lines = strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
	source = meta + "return [\n"
	for _, line := range lines {
		expression, _, _ := strings.Cut(line, "  ->  ")
		label, _ := json.Marshal(expression + "  ->  ")
		source += string(label) + " + JSON.stringify(" + expression + "),\n"
	}
	return source + "];", lines
}

func demandSame(t *testing.T, got, want []string) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
	const maxShown = 30
	differences := 0
	for i := range want {
		if got[i] == want[i] {
			continue
		}
		if differences++; differences <= maxShown {
			t.Errorf("\ngot  %s\nwant %s", got[i], want[i])
		}
	}
	t.Logf("%d of %d lines differ", differences, len(want))
}

func TestCorrectedBuiltIns(t *testing.T) {
	source, want := corrections(t)
	demandSame(t, textsOf(t, compiled(t, source), "{}"), want)
}

func TestTheFirstEditionKeepsItsFaults(t *testing.T) {
	program := compiled(t, meta+`return [
		["a", "b", "c"].sort(() => -0), Date.parse("Tue Mar 5 10:20:30 2024 +0100"), /[😀😎]/.test("😎"), Math.log10(0.1),
		typeof Array.fromAsync, typeof structuredClone, "a".localeCompare("A", "en", { caseFirst: "upper" }),
	].map(String);`)
	program.BuiltIns = 0
	demandSame(t, textsOf(t, program, "{}"),
		[]string{"c,b,a", "1709634030000", "false", "-0.9999999999999999", "undefined", "undefined", "-1"})
}

func TestALaterEditionIsRefused(t *testing.T) {
	program := compiled(t, meta)
	program.BuiltIns++
	if _, err := runtime.New(program, runtime.Options{}); err == nil || !strings.Contains(err.Error(), "upgrade glmflow") {
		t.Errorf("got %v", err)
	}
}

func TestTypeScriptHasTheFlagsDAndV(t *testing.T) {
	step, _ := play(t, `return [/b/d.exec("ab")?.indices, /[\w--\d]/v.test("1")];`)
	if string(step.Result) != `[[[1,2]],false]` {
		t.Errorf("got %s, %v", step.Result, step.Failure)
	}
}

// A search from each position in turn would take minutes.
func TestASplitByACorrectedPatternIsLinear(t *testing.T) {
	program := compiled(t, meta+`return ("a".repeat(200000) + "😀b").split(/[😀-]+/).map((part) => String(part.length));`)
	demandSame(t, textsOf(t, program, "{}"), []string{"200000", "1"})
}
