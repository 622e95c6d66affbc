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

// nobodyAnswers is what an agent of a goal is told when it asks a person something.
const nobodyAnswers = "Nobody can answer now; your question is kept for the user. " +
	"Do what you can without it, and end your turn."

// A roundRun is one of the runs of a round: its work, or an attempt of the judge.
type roundRun struct {
	// id is empty for a run that has yet to be made.
	id string
	// input returns what to make it from.
	input func() (workflow.Input, error)
	// made returns the entry that ties a new run to the round.
	made func(id string) entry
	// model is the run's.
	model string
	// judging says that the run may only read.
	judging bool
}

// carryOut starts or resumes a run, and returns it once it has completed or errored. If it
// stops instead, the error is a *facade.Stop.
func (p *pursuit) carryOut(ctx context.Context, r roundRun) (run journal.Run, err error) {
	if r.id != "" {
		run, err = p.opts.Journal.Run(r.id)
		if err != nil || run.Status.IsFinal() {
			return run, err
		}
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	opts := p.optionsOf(r, abort)
	// The run may start what is left of the goal's asks.
	opts.Launch.Budget.Asks = run.Asks + max(0, p.goal.Limits.Asks-p.goal.Asks)
	if opts.Launch.Budget.Asks == 0 {
		return run, p.outOfAsks()
	}

	if r.id == "" {
		run, err = p.startRun(ctx, r, opts)
	} else {
		run, err = workflow.Resume(ctx, r.id, opts)
	}
	if err != nil || run.Status != journal.Stopped {
		return run, err
	}
	err = &facade.Stop{
		Reason:   run.StopReason,
		Message:  run.Failure.Message,
		Provider: run.Failure.ProviderStop,
		Limit:    run.Failure.Limit,
	}
	if run.StopReason == facade.StopLimit { // The goal's own figures are those that people have set.
		err = cmp.Or(p.overBudget(), p.outOfAsks(), err)
	}
	return run, err
}

func (p *pursuit) startRun(ctx context.Context, r roundRun, opts workflow.Options) (journal.Run, error) {
	input, err := r.input()
	if err != nil {
		return journal.Run{}, err
	}
	input.Goal = p.goal.ID
	input.Workspace = p.goal.Workspace
	input.Checkout = p.goal.Checkout
	input.SearchPath = p.goal.SearchPath
	input.NoProject = p.goal.NoProject
	input.NoNotes = r.judging // The work under review may have written them.
	input.Untrusted = p.goal.Untrusted
	return workflow.Run(ctx, input, opts)
}

// optionsOf returns those of a run. abort is called if the goal cannot journal that the run is its own.
func (p *pursuit) optionsOf(r roundRun, abort context.CancelCauseFunc) workflow.Options {
	opts := workflow.Options{
		Journal:  p.opts.Journal,
		Executor: p.opts.Executor,
		Child:    p.opts.Child,
		Load:     p.opts.Load,
		Launch:   p.goal.launch,
		Around: func(ctx context.Context, task facade.Task, next workflow.Executor) (facade.Outcome, error) {
			return next.Execute(ctx, p.hold(task, r.judging))
		},
		Observe: func(event journal.Event) {
			// The run waits for this, so it spends nothing before the goal knows of it.
			if event.Kind == journal.RunCreated {
				if err := p.record("", r.made(event.Run)); err != nil {
					abort(err)
				}
			}
			p.count(event)
			if p.opts.ObserveRun != nil {
				p.opts.ObserveRun(event)
			}
		},
	}
	opts.Launch.Model = r.model
	if limits := p.goal.Limits; limits.CostUSD > 0 || limits.Tokens > 0 {
		opts.Launch.WarnCost = 0 // The goal holds the run to its own limit on spend.
	}
	if r.judging {
		opts.Launch.Access = facade.AccessReadOnly
		opts.Launch.Commands.Ask = nil
	}
	return opts
}

// count adds what an event of a run has used to the goal, and to its latest round.
func (p *pursuit) count(event journal.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if event.StartsAsk() {
		p.goal.Asks++
	}
	p.goal.Rejections += event.Rejections
	round := p.goal.last()
	round.Usage = round.Usage.Add(event.Usage)
	p.goal.Usage = p.goal.Usage.Add(event.Usage)
}

// hold keeps an ask within the goal's budget, and keeps it from waiting for a person, except for an approval.
func (p *pursuit) hold(task facade.Task, judging bool) facade.Task {
	if task.Ask == nil {
		return task
	}
	permit, inquire := task.Permit, task.Inquire
	task.Permit = func(ctx context.Context) error { return cmp.Or(permit(ctx), p.overBudget()) }
	task.Inquire = func(ctx context.Context, question facade.Question) (json.RawMessage, error) {
		if question.Choices != nil {
			return inquire(ctx, question)
		}
		if err := p.record("", entry{Obstacle: textfile.Clip(question.Text, maxSaidBytes)}); err != nil {
			return nil, err
		}
		return json.Marshal(nobodyAnswers)
	}
	if judging {
		task.Ask.ReadOnly = true
		task.Ask.Exact = true
		task.Inquire = nil
	}
	return task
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
