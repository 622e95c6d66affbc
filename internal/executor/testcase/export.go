package testcase

import (
	"cmp"
	"context"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/runtime"
)

// Export makes a case of a run that has completed or errored. The journal has only a digest of each
// call, so the script is replayed to learn their prompts and arguments.
func Export(ctx context.Context, j *journal.Journal, run journal.Run) (*Case, error) {
	if !run.Status.IsFinal() {
		return nil, fmt.Errorf("%s is %s; only a run that has completed or errored makes a case", run.ID, run.Status)
	}
	header, program, err := j.Header(run.ID)
	if err != nil {
		return nil, err
	}
	c := &Case{Script: cmp.Or(header.ScriptPath, program.Name), Args: header.Args, Result: run.Result}
	if program.HasClaude() {
		c.MaxTokens = header.MaxTokens
	}
	if run.Failure != nil {
		c.Result, c.Error = nil, run.Failure.Message
	}
	script, err := runtime.New(program, runtime.Options{
		RunID:       run.ID,
		ResumedFrom: header.ResumedFrom,
		Args:        header.Args,
		MaxTokens:   header.MaxTokens,
	})
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, script.Interrupt)()
	var calls []facade.Call
	roles, outcomes := map[string]string{}, map[string]*facade.Outcome{}
	step, err := script.Start()
	if err != nil {
		return nil, err
	}
	calls = append(calls, step.Calls...)
	for event, err := range j.Events(run.ID, 0) {
		if err != nil {
			return nil, err
		} else if event.Kind == journal.RoleOpened {
			roles[event.Node] = event.Label
		} else if event.Kind == journal.NodeSettled && !step.Done {
			outcomes[event.Node] = event.Outcome
			if step, err = script.Settle(event.Node, *event.Outcome); err != nil {
				return nil, fmt.Errorf("replay %s: %w", run.ID, err)
			}
			calls = append(calls, step.Calls...)
		}
	}
	isSet := map[string]bool{}
	for _, call := range calls {
		entry, outcome := describe(call, roles[call.Role]), outcomes[call.Node]
		if call.Op.UsesMemory() && outcome != nil {
			// A case has only what earlier runs had left.
			key, _, _ := call.KeyAndValue()
			isSet[key] = isSet[key] || call.Op == facade.OpMemorySet && outcome.Failure == nil
			if isSet[key] || outcome.Value == nil {
				continue
			}
		}
		if entry.Call == "" || outcome == nil || call.Op == facade.OpFile && outcome.Failure == nil {
			continue
		}
		entry.Gives, entry.Fails, entry.OutputTokens = outcome.Value, outcome.Failure, outcome.OutputTokens
		if c.MaxTokens > 0 {
			entry.InputTokens = outcome.InputTokens
		}
		c.Calls = append(c.Calls, entry)
	}
	return c, nil
}
