// Package rehearsal is the executor that makes up the outcome of all that would cost, write or wait.
package rehearsal

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/validate"
)

// maxCalls ends a script that loops until something changes, without asking.
const maxCalls = 20_000

// tokensOfAnAsk lets a loop over budget.spent() end.
const tokensOfAnAsk = 10_000

// A Step is a call whose outcome was made up.
type Step struct {
	Node  string `json:"node"`
	Line  int    `json:"line"`
	Phase string `json:"phase,omitempty"`
	// Role, Model and Prompt are an ask's. A question to a person has only the last.
	Role   string `json:"role,omitempty"`
	Model  string `json:"model,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Command is the program and its arguments.
	Command []string `json:"command,omitempty"`
}

// Options choose the branches that a rehearsal takes.
type Options struct {
	// Seed draws the placeholders.
	Seed uint64
	// FailCommands is FailFirst or FailAll. Empty means that every command succeeds.
	FailCommands string
}

// The commands that fail.
const (
	// FailFirst is for the first from each place in the script, so that a loop which mends and tries again ends.
	FailFirst = "first"
	// FailAll is for all.
	FailAll = "all"
)

const failedCommand = `{"exitCode":1,"stdout":"","stderr":"placeholder failure"}`

// An Executor serves one run, which needs workflow.Options.Rehearsal. It is safe for concurrent use.
type Executor struct {
	Options
	Program *facade.Program
	// Reader carries out the reads.
	Reader interface {
		Execute(context.Context, facade.Task) (facade.Outcome, error)
	}
	MaxAsks int

	mu    sync.Mutex
	calls int
	// These may be read once the run has ended. Notes say where it may have differed from a real one.
	Asks, Questions, Commands []Step
	Notes                     []string
}

// Execute implements workflow.Executor.
func (e *Executor) Execute(ctx context.Context, task facade.Task) (facade.Outcome, error) {
	site := e.Program.Site(task.Call.Node)
	if err := e.admit(task, site); err != nil {
		return facade.Outcome{}, err
	}
	switch operation := task.Call.Op.Operation(); {
	case operation.Op == facade.OpRun && e.fails(task.Call.Node):
		return valued(failedCommand), nil
	case operation.Placeholder != "":
		return valued(operation.Placeholder), nil
	case operation.Effect == facade.Reads, operation.Op == facade.OpFile:
		return e.read(ctx, task, site)
	case operation.Op == facade.OpAsk:
		outcome, err := e.answer(task.Call.Node, site, task.Ask.Schema)
		outcome.OutputTokens = tokensOfAnAsk
		return outcome, err
	case operation.Op == facade.OpHuman:
		return e.answer(task.Call.Node, site, site.Schema)
	case operation.Op == facade.OpSleep:
		return facade.Outcome{}, nil
	case operation.Op == facade.OpHole:
		return facade.Outcome{}, limit("line %d has a hole, where a real run would wait for its body", site.Line)
	default:
		return facade.Outcome{}, limit("%s cannot be rehearsed", task.Call.Op)
	}
}

func (e *Executor) fails(node string) bool {
	return e.FailCommands == FailAll || e.FailCommands == FailFirst && strings.HasSuffix(node, "@1")
}

func valued(text string) facade.Outcome { return facade.Outcome{Value: json.RawMessage(text)} }

// File stands in for the reading of an artifact's file. It holds "placeholder", in base64.
func File() facade.Outcome { return valued(`"cGxhY2Vob2xkZXI="`) }

func limit(format string, args ...any) error {
	return &facade.Stop{Reason: facade.StopLimit, Message: fmt.Sprintf(format, args...)}
}

// admit counts and records a call.
func (e *Executor) admit(task facade.Task, site *facade.Site) error {
	const why = "; it may loop until an answer changes, which a placeholder never does"
	e.mu.Lock()
	defer e.mu.Unlock()
	call := task.Call
	if e.calls++; e.calls > maxCalls {
		return limit("the script made %d calls, the last at line %d"+why, maxCalls, site.Line)
	}
	step, first := Step{Node: call.Node, Line: site.Line, Phase: call.Phase}, ""
	_ = call.Arg(0, &first) // It is only shown.
	switch call.Op {
	case facade.OpAsk:
		if len(e.Asks) >= e.MaxAsks {
			return limit("the script made %d asks, the last at line %d; raise --max-asks if it needs more. "+
				"Otherwise%s", e.MaxAsks, site.Line, why[1:])
		}
		step.Role, step.Model, step.Prompt = task.Ask.Role, task.Ask.Model, first
		e.Asks = append(e.Asks, step)
	case facade.OpHuman:
		step.Prompt = first
		e.Questions = append(e.Questions, step)
	case facade.OpRun:
		_ = call.Arg(1, &step.Command)
		step.Command = slices.Insert(step.Command, 0, first)
		e.Commands = append(e.Commands, step)
	default:
	}
	return nil
}

// answer depends on the seed and the node alone. A site's first has no empty lists, so that it leads to
// more of the script.
func (e *Executor) answer(node string, site *facade.Site, text json.RawMessage) (facade.Outcome, error) {
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(node))
	if text == nil {
		text = json.RawMessage(`{"type": "string"}`)
	}
	schema, err := validate.Compile(text)
	if err != nil {
		return facade.Outcome{
			Failure: facade.Failf(facade.DriverError, "the result's type cannot be checked: %v", err),
		}, nil
	}
	value, fits := schema.Sample(rand.New(rand.NewPCG(e.Seed, digest.Sum64())), strings.HasSuffix(node, "@1"))
	if !fits {
		e.note("line %d: no value was found that fits the type, so the placeholder does not", site.Line)
	}
	return facade.Outcome{Value: value}, nil
}

func (e *Executor) read(ctx context.Context, task facade.Task, site *facade.Site) (facade.Outcome, error) {
	task.Access = facade.AccessReadOnly
	outcome, err := e.Reader.Execute(ctx, task)
	e.mu.Lock()
	acted := len(e.Asks)+len(e.Commands) > 0
	e.mu.Unlock()
	switch {
	case outcome.Failure == nil || !acted:
	case task.Call.Op == facade.OpFile:
		e.note("line %d: the artifact's file could not be read, and was taken to be one that a real run writes",
			site.Line)
		return File(), nil
	default:
		e.note("line %d: a read failed, which may be only because nothing was written, "+
			"or because its path is a placeholder", site.Line)
	}
	return outcome, err
}

func (e *Executor) note(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.Notes, note) {
		e.Notes = append(e.Notes, note)
	}
}
