package typecheck_test

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/script/typecheck"
)

func check(t *testing.T, text string) (*typecheck.Script, []typecheck.Fault) {
	t.Helper()
	script, faults, err := typecheck.Check(t.Context(), text, "declare function log(text: string): void;")
	if err != nil {
		t.Fatal(err)
	}
	return script, faults
}

func TestFaultsComeInOrderWithTheirPlaceInTheScript(t *testing.T) {
	const text = "await log('é');\nlog(12);\n/* no types of Node */ return process;"
	script, faults := check(t, text)
	if len(faults) != 2 {
		t.Fatalf("got %+v", faults)
	}
	for i, want := range []string{"12", "process"} {
		if fault := faults[i]; text[fault.Start:fault.End] != want || fault.Message == "" || fault.Hint == "" {
			t.Errorf("got %+v, want a fault at %s", fault, want)
		}
	}
	statements := script.Body.Statements()
	if script.HasFault(statements[0]) || !script.HasFault(statements[1]) {
		t.Error("a fault is ascribed to the wrong statement")
	}
	if got := script.Text(statements[2]); got != "return process;" {
		t.Errorf("the last statement is %q", got)
	}
}

func TestTextThatIsNoFunctionBodyGivesNoScript(t *testing.T) {
	for name, text := range map[string]string{
		"a syntax error":    "const = 1;",
		"an open comment":   "/* never closed",
		"a closed wrapper":  "} async function other() {",
		"very deep nesting": strings.Repeat("(", 100_000),
	} {
		script, faults := typecheck.Parse(text)
		if script != nil || len(faults) == 0 || faults[0].End > len(text) {
			t.Errorf("%s: got %+v", name, faults)
		}
	}
}

func TestATypeGivesASchemaOrTheReasonWhyNot(t *testing.T) {
	script, faults := check(t, `type Good = { level: "low" | "high"; lines?: number[] };
		type Bad = { inner: { call: () => void } };`)
	if faults != nil {
		t.Fatal(faults)
	}
	good := script.Checker.GetTypeAtLocation(script.Body.Statements()[0].Name())
	bad := script.Checker.GetTypeAtLocation(script.Body.Statements()[1].Name())

	schema, refusal := script.Schema(good)
	for _, part := range []string{`"enum":["low","high"]`, `"items":{"type":"number"}`, `"required":["level"]`} {
		if !strings.Contains(string(schema), part) {
			t.Errorf("%s is not in %s: %v", part, schema, refusal)
		}
	}
	if _, refusal := script.Schema(bad); refusal == nil || refusal.Path != "$.inner.call" {
		t.Errorf("got %+v", refusal)
	}
	if script.CheckJSON(good) != nil || script.CheckJSON(bad) == nil {
		t.Error("only the first type is JSON")
	}
}
