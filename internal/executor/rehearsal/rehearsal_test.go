package rehearsal_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/rehearsal"
)

// emptyWorkspace fails every read.
type emptyWorkspace struct{}

func (emptyWorkspace) Execute(context.Context, facade.Task) (facade.Outcome, error) {
	return facade.Outcome{Failure: facade.Failf(facade.DriverError, "no such file")}, nil
}

func newExecutor(seed uint64) *rehearsal.Executor {
	program := &facade.Program{Plan: facade.Plan{Sites: []facade.Site{{ID: "site#1", Line: 7}}}}
	return &rehearsal.Executor{Program: program, Reader: emptyWorkspace{}, Options: rehearsal.Options{Seed: seed}, MaxAsks: 2}
}

// task returns the call with an ordinal. Its arguments are JSON.
func task(op facade.Op, ordinal int, args ...string) facade.Task {
	const schema = `{"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 1000000}}`
	call := facade.Call{Node: fmt.Sprint("site#1@", ordinal), Op: op}
	for _, arg := range args {
		call.Args = append(call.Args, json.RawMessage(arg))
	}
	return facade.Task{Call: call, Ask: &facade.Ask{Role: "judge", Schema: json.RawMessage(schema)}}
}

func execute(t *testing.T, e *rehearsal.Executor, task facade.Task) facade.Outcome {
	t.Helper()
	outcome, err := e.Execute(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestAnAnswerFitsItsTypeAndDependsOnlyOnTheSeedAndTheNode(t *testing.T) {
	answers := map[string]bool{}
	for seed := range uint64(10) {
		first := execute(t, newExecutor(seed), task(facade.OpAsk, 1)).Value
		var numbers []int
		if err := json.Unmarshal(first, &numbers); err != nil || len(numbers) == 0 || numbers[0] < 1 {
			t.Errorf("a site's first answer is %s: %v", first, err)
		}
		e := newExecutor(seed)
		execute(t, e, task(facade.OpAsk, 2))
		if again := execute(t, e, task(facade.OpAsk, 1)).Value; string(again) != string(first) {
			t.Errorf("got %s, and in another order %s", first, again)
		}
		answers[string(first)] = true
	}
	if len(answers) == 1 {
		t.Error("the seed changes nothing")
	}
}

func TestWhatWouldCostOrWriteIsOnlyListed(t *testing.T) {
	e := newExecutor(0)
	execute(t, e, task(facade.OpAsk, 1, `"Is it good?"`))
	execute(t, e, task(facade.OpHuman, 2, `"Go on?"`))
	if code := execute(t, e, task(facade.OpRun, 3, `"false"`, `["a"]`)).ExitCode(); code == nil || *code != 0 {
		t.Errorf("the exit code is %v", code)
	}
	want := [][]rehearsal.Step{
		{{Node: "site#1@1", Line: 7, Role: "judge", Prompt: "Is it good?"}},
		{{Node: "site#1@2", Line: 7, Prompt: "Go on?"}},
		{{Node: "site#1@3", Line: 7, Command: []string{"false", "a"}}},
	}
	if got := [][]rehearsal.Step{e.Asks, e.Questions, e.Commands}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAHoleOrTooManyAsksStopIt(t *testing.T) {
	e := newExecutor(0)
	execute(t, e, task(facade.OpAsk, 1))
	execute(t, e, task(facade.OpAsk, 2))
	for op, want := range map[facade.Op]string{
		facade.OpAsk:  "2 asks, the last at line 7",
		facade.OpHole: "line 7 has a hole",
	} {
		_, err := e.Execute(t.Context(), task(op, 3))
		if stop, ok := errors.AsType[*facade.Stop](err); !ok || !strings.Contains(stop.Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAMissingFileIsExcusedOnlyOnceSomethingCouldHaveWrittenIt(t *testing.T) {
	e := newExecutor(0)
	if execute(t, e, task(facade.OpFile, 1)).Failure == nil || e.Notes != nil {
		t.Errorf("before any command, the file is excused: %q", e.Notes)
	}
	execute(t, e, task(facade.OpRun, 2, `"make"`))
	if failure := execute(t, e, task(facade.OpFile, 3)).Failure; failure != nil {
		t.Errorf("after a command, got %v", failure)
	}
	for ordinal := range 2 {
		if execute(t, e, task(facade.OpRead, 4+ordinal)).Failure == nil {
			t.Error("the content of a file was made up")
		}
	}
	if len(e.Notes) != 2 {
		t.Errorf("want one note for the artifact and one for both reads, got %q", e.Notes)
	}
}
