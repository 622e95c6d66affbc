package goal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A roundRun is one of the runs of a round.
type roundRun struct {
	// id is empty for a run that has yet to be made from input.
	id    string
	input func() (workflow.Input, error)
	// made gives the entry that ties a new run to the round.
	made    func(id string) entry
	model   string
	judging bool
}

// carryOut starts or resumes a run, and returns it once it has completed or errored. If it
// stops instead, the error is a *facade.Stop.
func (p *pursuit) carryOut(ctx context.Context, r roundRun) (run journal.Run, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	opts := workflow.Options{
		Journal: p.opts.Journal, Executor: guard{p, r.judging}, Child: p.opts.Child,
		Launch: p.goal.launch,
		Observe: func(event journal.Event) {
			// The run waits for this, so it spends nothing before the goal knows of it.
			if event.Kind == journal.RunCreated {
				if err := p.record("", r.made(event.Run)); err != nil {
					abort(err)
				}
			}
			p.mu.Lock()
			if event.StartsAsk() {
				p.goal.asks++
			}
			p.goal.Usage, p.goal.last().Usage = p.goal.Usage.Add(event.Usage), p.goal.last().Usage.Add(event.Usage)
			p.mu.Unlock()
			if p.opts.ObserveRun != nil {
				p.opts.ObserveRun(event)
			}
		},
	}
	if opts.Launch.Model = r.model; r.judging {
		opts.Launch.Access, opts.Launch.Commands.Ask = facade.AccessReadOnly, nil
	}
	if r.id != "" {
		if run, err = p.opts.Journal.Run(r.id); err != nil || run.Status.IsFinal() {
			return run, err
		}
	}
	// The run may start what is left of the goal's asks.
	if opts.Launch.Budget.Asks = run.Asks + max(0, p.goal.Limits.Asks-p.goal.asks); opts.Launch.Budget.Asks == 0 {
		return run, p.outOfAsks()
	}
	if r.id == "" {
		var input workflow.Input
		if input, err = r.input(); err == nil {
			input.Workspace, input.Goal, input.SearchPath = p.goal.Workspace, p.goal.ID, p.goal.SearchPath
			input.Untrusted = p.goal.Untrusted
			run, err = workflow.Run(ctx, input, opts)
		}
	} else {
		run, err = workflow.Resume(ctx, r.id, opts)
	}
	if err == nil && run.Status == journal.Stopped {
		err = &facade.Stop{Reason: run.StopReason, Message: run.Failure.Message, Provider: run.Failure.ProviderStop}
		if run.StopReason == facade.StopLimit {
			err = cmp.Or(p.overBudget(), p.outOfAsks(), err)
		}
	}
	return run, err
}

// builtIn returns the input that runs one of this package's scripts.
func builtIn(ctx context.Context, name, source string, args any) (workflow.Input, error) {
	program, diagnostics, err := workflow.Check(ctx, source, workflow.CheckOptions{Name: name})
	if err != nil {
		return workflow.Input{}, err
	}
	if len(diagnostics) > 0 {
		return workflow.Input{}, fmt.Errorf("%s: %s", name, diagnostics[0].Message)
	}
	data, err := json.Marshal(args)
	return workflow.Input{Program: program, Args: data}, err
}

// A guard is the executor of a goal's runs. It holds their asks to the budget, and keeps them
// from waiting for ever.
type guard struct {
	*pursuit
	judging bool
}

func (g guard) Release(ctx context.Context, run string, over bool) []facade.Branch {
	return g.opts.Executor.Release(ctx, run, over)
}

func (g guard) Controls(ctx context.Context, workspace string) map[string]string {
	return g.opts.Executor.Controls(ctx, workspace)
}

func (g guard) Execute(ctx context.Context, task facade.Task) (facade.Outcome, error) {
	if task.Ask == nil {
		return g.opts.Executor.Execute(ctx, task)
	}
	permit := task.Permit
	task.Permit = func(ctx context.Context) error { return cmp.Or(permit(ctx), g.overBudget()) }
	inquire := task.Inquire
	task.Inquire = func(ctx context.Context, question facade.Question) (json.RawMessage, error) {
		if question.Choices != nil {
			return inquire(ctx, question)
		}
		if err := g.record("", entry{Obstacle: textfile.Clip(question.Text, maxSaidBytes)}); err != nil {
			return nil, err
		}
		return json.Marshal("Nobody can answer now; your question is kept for the user. Do what you can without it, and end your turn.")
	}
	if g.judging {
		task.Ask.ReadOnly, task.Ask.Exact, task.Inquire = true, true, nil
	}
	return g.opts.Executor.Execute(ctx, task)
}
