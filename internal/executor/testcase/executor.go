package testcase

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/rehearsal"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/script/validate"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
)

const (
	maxQuoteBytes  = 400
	maxDifferences = 10
)

// A queue holds the entries that have the same selector, by their places in the case.
type queue struct {
	Entry
	places []int
	used   int
	// varies says that their outcomes differ, so that it matters which call gets which.
	varies bool
	// lastCall and lastRole are of the call that was last served.
	lastCall, lastRole string
}

// An Executor serves one run from a case. The run needs workflow.Options.Rehearsal, and Observe.
// It is safe for concurrent use.
type Executor struct {
	program *facade.Program
	given   *Case

	mu     sync.Mutex
	queues map[string][]*queue
	roles  map[string]string
}

// NewExecutor makes an Executor.
func NewExecutor(program *facade.Program, given *Case) *Executor {
	e := &Executor{program: program, given: given, queues: map[string][]*queue{}, roles: map[string]string{}}
	bySelector := map[string]*queue{}
	for place, entry := range given.Calls {
		q := bySelector[entry.selector()]
		if q == nil {
			q = &queue{Entry: entry}
			bySelector[entry.selector()], e.queues[entry.Call] = q, append(e.queues[entry.Call], q)
		}
		q.places, q.varies = append(q.places, place), q.varies || entry.outcome() != q.outcome()
	}
	return e
}

// Observe learns the names of roles.
func (e *Executor) Observe(event journal.Event) {
	if event.Kind == journal.RoleOpened {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.roles[event.Node] = event.Label
	}
}

// Execute implements workflow.Executor. A fault of the case stops the run, so that the script cannot catch it.
func (e *Executor) Execute(_ context.Context, task facade.Task) (facade.Outcome, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	site := e.program.Site(task.Call.Node)
	outcome, err := e.serve(task, site)
	if err != nil {
		return outcome, &facade.Stop{
			Reason:  facade.StopLimit,
			Message: fmt.Sprintf("%s:%d: %v", e.program.Name, site.Line, err),
		}
	}
	return outcome, nil
}

func (e *Executor) serve(task facade.Task, site *facade.Site) (facade.Outcome, error) {
	op, call := task.Call.Op, describe(task.Call, e.roles[task.Call.Role])
	if op == facade.OpSleep {
		return facade.Outcome{}, nil
	} else if call.Call == "" {
		return facade.Outcome{}, fmt.Errorf("a case cannot answer a %s", op)
	}
	selector := call.selector()
	quoted := textfile.Clip(selector, maxQuoteBytes)
	q, rival := e.narrowest(call)
	switch {
	case q == nil && op == facade.OpFile:
		return rehearsal.File(), nil
	case q == nil && op == facade.OpMemoryGet: // No earlier run has set it.
		return facade.Outcome{}, nil
	case q == nil:
		return facade.Outcome{}, fmt.Errorf("no answer is given for %s; add it to calls", quoted)
	case rival != nil:
		return facade.Outcome{}, fmt.Errorf("calls[%d] and calls[%d] fit %s equally well; narrow one",
			q.places[0], rival.places[0], quoted)
	case q.used == len(q.places):
		return facade.Outcome{}, fmt.Errorf(
			"no answer is left for %s, as calls[%d] has been used; an entry answers one call",
			quoted, q.places[q.used-1])
	case q.varies && q.used > 0 && q.lastCall != selector && (q.lastRole == "" || q.lastRole != task.Call.Role):
		return facade.Outcome{}, fmt.Errorf(
			"calls[%d] and calls[%d] would go to different calls in whatever order those come; "+
				"tell them apart by role, prompt or args",
			q.places[q.used-1], q.places[q.used])
	}
	place := q.places[q.used]
	q.used, q.lastCall, q.lastRole = q.used+1, selector, task.Call.Role
	entry := e.given.Calls[place]
	if entry.Fails != nil {
		return facade.Outcome{
			Failure:      entry.Fails,
			InputTokens:  entry.InputTokens,
			OutputTokens: entry.OutputTokens,
		}, nil
	}
	schema := site.Schema
	if task.Ask != nil {
		schema = task.Ask.Schema
	}
	value, err := fit(entry.Gives, op, schema)
	if err != nil {
		return facade.Outcome{}, fmt.Errorf("calls[%d] %w", place, err)
	}
	return facade.Outcome{Value: value, InputTokens: entry.InputTokens, OutputTokens: entry.OutputTokens}, nil
}

// narrowest returns the queue that says most about a call, and another if that says as much. It
// ignores what has been used, which depends on the order of calls.
func (e *Executor) narrowest(call Entry) (best, rival *queue) {
	most := -1
	for _, q := range e.queues[call.Call] {
		if q.Role != "" && q.Role != call.Role || !strings.Contains(call.Prompt, q.Prompt) ||
			len(q.Args) > len(call.Args) ||
			!slices.EqualFunc(q.Args, call.Args[:len(q.Args)], reflect.DeepEqual) {
			continue
		}
		if says := 2*(len(q.Prompt)+len(q.Args)) + min(len(q.Role), 1); says > most {
			best, rival, most = q, nil, says
		} else if says == most {
			rival = q
		}
	}
	return best, rival
}

// fit checks a value against the type of its call, and fills in what a command's leaves out.
func fit(value json.RawMessage, op facade.Op, asked json.RawMessage) (json.RawMessage, error) {
	text := json.RawMessage(op.Operation().Result)
	if asked != nil {
		text = asked
	}
	schema, err := validate.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("cannot be checked: %w", err)
	}
	var misses []string
	for _, violation := range schema.Check(value) {
		misses = append(misses, violation.String())
	}
	if misses != nil {
		return nil, fmt.Errorf("misses the call's type: %s", strings.Join(misses, "; "))
	}
	if op != facade.OpRun {
		return value, nil
	}
	result := struct {
		ExitCode int    `json:"exitCode"`
		Stdout   string `json:"stdout"`
		Stderr   string `json:"stderr"`
	}{}
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&result); err != nil {
		return nil, fmt.Errorf("is not a command's exitCode, stdout and stderr: %w", err)
	}
	return json.RawMessage(plainjson.Text(result)), nil
}

// Faults says how the run, which has ended, missed the case. None means that it passed.
func (e *Executor) Faults(run journal.Run) (faults []string) {
	want := e.given
	switch {
	case run.Status == journal.Stopped && run.Failure != nil:
		return []string{run.Failure.Message}
	case run.Status == journal.Stopped:
		return []string{"the script was stopped"}
	case run.Status == journal.Errored && want.Error == "":
		return []string{
			fmt.Sprintf("%s:%d: the script errored: %s", e.program.Name, run.Failure.Line, run.Failure.Message),
		}
	case run.Status == journal.Errored && !strings.Contains(run.Failure.Message, want.Error):
		return []string{fmt.Sprintf("error: want %q in it, got %q", want.Error, run.Failure.Message)}
	case run.Status == journal.Errored:
		return nil // How far its other branches came is a matter of timing, so entries may be left.
	case want.Error != "":
		faults = []string{fmt.Sprintf("the script completed, but should have errored with %q", want.Error)}
	default:
		faults = differences("result", decode(want.Result), decode(run.Result))
		faults = faults[:min(len(faults), maxDifferences)]
	}
	var unused []int
	for _, queues := range e.queues {
		for _, q := range queues {
			unused = append(unused, q.places[q.used:]...)
		}
	}
	slices.Sort(unused)
	for _, place := range unused {
		faults = append(faults,
			fmt.Sprintf("calls[%d] was never used: %s", place,
				textfile.Clip(want.Calls[place].selector(), maxQuoteBytes)))
	}
	return faults
}

// absent stands for a property that an object lacks.
type absent struct{}

func differences(path string, want, got any) (found []string) {
	wantObject, _ := want.(map[string]any)
	gotObject, _ := got.(map[string]any)
	wantList, _ := want.([]any)
	gotList, _ := got.([]any)
	switch {
	case wantObject != nil && gotObject != nil:
		both := maps.Clone(wantObject)
		maps.Copy(both, gotObject)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			found = append(found, differences(path+"."+key, property(wantObject, key), property(gotObject, key))...)
		}
	case len(wantList) > 0 && len(wantList) == len(gotList):
		for i := range wantList {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), wantList[i], gotList[i])...)
		}
	case !reflect.DeepEqual(want, got):
		found = []string{fmt.Sprintf("%s: want %s, got %s", path, quote(want), quote(got))}
	}
	return found
}

func property(object map[string]any, key string) any {
	if value, ok := object[key]; ok {
		return value
	}
	return absent{}
}

func quote(value any) string {
	if _, ok := value.(absent); ok {
		return "nothing"
	}
	return textfile.Clip(plainjson.Text(value), maxQuoteBytes)
}
