package testcase_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/testcase"
	"github.com/glmflow/glmflow/journal"
)

func read(t *testing.T, text string) (*testcase.Case, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a"+testcase.Suffix)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return testcase.Read(path)
}

// newExecutor serves a case with these keys. Its run has one role, named judge.
func newExecutor(t *testing.T, keys string) *testcase.Executor {
	t.Helper()
	given, err := read(t, `{"script": "s.ts", `+keys+`}`)
	if err != nil {
		t.Fatal(err)
	}
	program := &facade.Program{Name: "s.ts", Plan: facade.Plan{Sites: []facade.Site{{ID: "site#1", Line: 7}}}}
	e := testcase.NewExecutor(program, given)
	e.Observe(journal.Event{Kind: journal.RoleOpened, Node: "actor#1@1", Label: "judge"})
	return e
}

// answer returns the value of a call, or the text of its failure or its error. The arguments are JSON.
func answer(t *testing.T, e *testcase.Executor, op facade.Op, role string, args ...string) string {
	call := facade.Call{Node: "site#1@1", Op: op, Role: role}
	for _, arg := range args {
		call.Args = append(call.Args, json.RawMessage(arg))
	}
	outcome, err := e.Execute(t.Context(), facade.Task{Call: call})
	switch {
	case err != nil:
		return err.Error()
	case outcome.Failure != nil:
		return string(outcome.Failure.Code) + ": " + outcome.Failure.Message
	}
	return string(outcome.Value)
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAMalformedCaseIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"script\": 1}":           "line 2: case.script cannot be a JSON number",
		`{"script": "s"`:              "ends before",
		`{"script": "s"} {}`:          "more after the case",
		`{}`:                          `needs "script"`,
		`{"script": "s", "reslt": 1}`: `unknown key "reslt"`,
		`{"script": "s", "result": 1, "error": "e"}`:    "keep one",
		`{"script": "s", "calls": [{"call": "shout"}]}`: `calls[0]: unknown call "shout"`,
		`{"script": "s", "calls": [{"call": "ask"}]}`:   `calls[0] needs either "gives" or "fails"`,
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestACallGetsTheEntryThatSaysMostAboutIt(t *testing.T) {
	e := newExecutor(t, `"calls": [
		{"call": "ask", "gives": "any"},
		{"call": "ask", "role": "judge", "gives": "by role"},
		{"call": "ask", "prompt": "b.go", "gives": "by prompt"},
		{"call": "run", "args": ["go", "test"], "gives": {"exitCode": 1}},
		{"call": "run", "args": ["go"], "fails": {"message": "broken"}}]`)
	contains(t, answer(t, e, facade.OpAsk, "actor#1@1", `"Review b.go"`), `"by prompt"`)
	contains(t, answer(t, e, facade.OpAsk, "actor#1@1", `"Review a.go"`), `"by role"`)
	contains(t, answer(t, e, facade.OpAsk, "", `"Review a.go"`), `"any"`)
	contains(t, answer(t, e, facade.OpRun, "", `"go"`, `["vet"]`), "DriverError: broken")
	contains(t, answer(t, e, facade.OpRun, "", `"go"`, `["test", "./..."]`), `{"exitCode":1,"stdout":"","stderr":""}`)
}

func TestACaseThatCannotAnswerSaysWhy(t *testing.T) {
	e := newExecutor(t, `"calls": [
		{"call": "ask", "prompt": "a", "gives": "1"}, {"call": "ask", "prompt": "b", "gives": "2"},
		{"call": "files.glob", "gives": "no list"},
		{"call": "files.read", "gives": "one"}, {"call": "files.read", "gives": "two"}]`)
	contains(t, answer(t, e, facade.OpAsk, "", `"c"`), `s.ts:7: no answer is given for {"call":"ask","prompt":"c"}`)
	contains(t, answer(t, e, facade.OpAsk, "", `"ab"`), "equally well")
	contains(t, answer(t, e, facade.OpAsk, "", `"a"`), `"1"`)
	contains(t, answer(t, e, facade.OpAsk, "", `"a"`), "no answer is left")
	contains(t, answer(t, e, facade.OpGlob, "", `"*"`), "calls[2] misses the call's type")
	contains(t, answer(t, e, facade.OpRead, "", `"x"`), `"one"`)
	contains(t, answer(t, e, facade.OpRead, "", `"y"`), "in whatever order those come")
}

func TestFaultsSayHowTheRunMissedTheCase(t *testing.T) {
	completed := journal.Ending{Status: journal.Completed, Result: json.RawMessage(`{"a": [1, 2], "b": true}`)}
	errored := journal.Ending{Status: journal.Errored, Failure: &facade.Failure{Message: "it broke", Line: 3}}
	for _, c := range []struct {
		keys   string
		ending journal.Ending
		want   []string
	}{
		{`"result": {"b": true, "a": [1, 2.0]}`, completed, nil},
		{`"result": {"a": [1, 3]}`, completed, []string{
			"result.a[1]: want 3, got 2", "result.b: want nothing, got true",
		}},
		{`"error": "broke"`, errored, nil},
		{`"error": "other"`, errored, []string{`error: want "other" in it, got "it broke"`}},
		{`"result": 1`, errored, []string{"s.ts:3: the script errored: it broke"}},
		{`"error": "broke", "calls": [{"call": "ask", "gives": ""}]`, completed, []string{
			`the script completed, but should have errored with "broke"`, `calls[0] was never used: {"call":"ask"}`,
		}},
	} {
		if got := newExecutor(t, c.keys).Faults(journal.Run{Ending: c.ending}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.keys, got, c.want)
		}
	}
}
