package app

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/rehearsal"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

const (
	rehearsalTime    = 50 * time.Second // A client's call may last a minute.
	maxRehearsalLogs = 1000
	maxFailedAsks    = 20
)

// Rehearse runs a script with placeholders for all but its reads, and keeps nothing. Of the launch it heeds the model, the most asks, and the most tokens as a script sees them.
func (a *App) Rehearse(ctx context.Context, start Start, launch journal.Launch, seed uint64) (*view.Rehearsal, error) {
	// A model that is not set up is only noted, so that a rehearsal needs no key.
	program, err := a.check(ctx, start.Script, workflow.CheckOptions{})
	if err != nil {
		return nil, err
	}
	input := workflow.Input{Program: program, Name: start.Name}
	if input.Args, err = bind(program, start.Args); err != nil {
		return nil, err
	}
	return a.rehearse(ctx, input, launch, seed)
}

// RehearseAmendment is Rehearse for an edited script, with what it inherits from a run. It reuses nothing.
func (a *App) RehearseAmendment(ctx context.Context, r Resumption, launch journal.Launch, seed uint64) (*view.Rehearsal, error) {
	j, run, err := a.findResumable(r)
	if err != nil {
		return nil, err
	}
	report, err := a.report(j, run)
	if err != nil {
		return nil, err
	}
	there, err := a.reopen(run.Workspace, report.header.SearchPath, report.header.NoProject)
	if err != nil {
		return nil, err
	}
	defer there.Close()
	input := workflow.Input{Program: report.Program, Args: report.header.Args}
	if err := there.amend(ctx, &input, *r.Amend); err != nil {
		return nil, err
	}
	launch.Model, launch.Budget = cmp.Or(launch.Model, run.Launch.Model), launch.Budget.Or(run.Launch.Budget)
	return there.rehearse(ctx, input, launch, seed)
}

func (a *App) rehearse(ctx context.Context, input workflow.Input, launch journal.Launch, seed uint64) (_ *view.Rehearsal, err error) {
	program := input.Program
	if input.Roles, err = a.rolesFor(program); err != nil {
		return nil, err
	}
	if err := a.requireRepository(ctx, program, input.Roles); err != nil {
		return nil, err
	}
	j, discard, err := scratchJournal()
	if err != nil {
		return nil, err
	}
	defer discard()
	reader := a.newExecutor()
	defer reader.EndBackground()
	executor := &rehearsal.Executor{Program: program, Reader: reader, Seed: seed, MaxAsks: cmp.Or(launch.Budget.Asks, workflow.DefaultAsks)}
	r := &view.Rehearsal{Rehearsal: true, Name: cmp.Or(input.Name, program.Name), Seed: seed, Program: program}

	ctx, cancel := context.WithTimeoutCause(ctx, rehearsalTime, &facade.Stop{Reason: facade.StopLimit, Message: fmt.Sprint("a rehearsal may take ", rehearsalTime)})
	defer cancel()
	input.Workspace, input.Aliases = a.workspace, a.aliasesFor(program)
	run, err := workflow.Run(ctx, input, workflow.Options{
		Journal: j, Executor: executor, Child: ownChild(), Rehearsal: true,
		Launch: journal.Launch{Model: launch.Model, Access: facade.AccessReadOnly, Budget: journal.Budget{Asks: math.MaxInt32, Tokens: launch.Budget.Tokens}},
		Observe: func(event journal.Event) {
			if event.Phase != "" && !slices.Contains(r.Phases, event.Phase) {
				r.Phases = append(r.Phases, event.Phase)
			} else if event.Kind == journal.Logged {
				r.Logs = append(r.Logs[max(0, len(r.Logs)+1-maxRehearsalLogs):], event.Text)
			}
			// No placeholder fails, so this is the script's fault, even if it catches it.
			if event.Kind == journal.NodeSettled && event.Op == facade.OpAsk && event.Outcome.Failure != nil && len(r.Notes) < maxFailedAsks {
				ordered.AddOnce(&r.Notes, fmt.Sprintf("line %d: an ask fails, as it would in a real run: %v", program.Site(event.Node).Line, event.Outcome.Failure))
			}
		},
	})
	if err != nil {
		return nil, err
	}
	reader.Release(context.WithoutCancel(ctx), run.ID, true)
	r.Status, r.Result, r.Error, r.Unhandled = run.Status, run.Result, run.Failure, run.Unhandled
	r.Asks, r.Questions, r.Commands, r.Notes = executor.Asks, executor.Questions, executor.Commands, append(r.Notes, executor.Notes...)
	r.NotReached = slices.DeleteFunc(slices.Clone(program.Plan.Phases), func(phase string) bool { return slices.Contains(r.Phases, phase) })
	for i, ask := range r.Asks {
		if model, err := a.models.Resolve(ask.Model); err == nil {
			r.Asks[i].Model = model.String()
		} else if note := fmt.Sprint("a real run needs a model, but ", err); !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	r.Roles = view.CountAsks(r.Asks)
	return r, nil
}

// scratchJournal opens a journal that no other run can find.
func scratchJournal() (j *journal.Journal, discard func(), err error) {
	dir, err := os.MkdirTemp("", "glmflow-scratch-")
	if err != nil {
		return nil, nil, fmt.Errorf("make a folder for a temporary journal: %w", err)
	}
	if j, err = journal.Open(dir); err != nil {
		_ = os.RemoveAll(dir)
		return nil, nil, err
	}
	return j, func() { _, _ = j.Close(), os.RemoveAll(dir) }, nil
}
