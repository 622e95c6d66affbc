package app

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/prepare"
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

// A Trial chooses the branches that a rehearsal takes.
type Trial = rehearsal.Options

// The values of a Trial's FailCommands.
const (
	FailFirst = rehearsal.FailFirst
	FailAll   = rehearsal.FailAll
)

// Rehearse runs a script with placeholders for all but its reads, and keeps nothing. Of the launch it
// heeds the model, Reuse, the limit on asks, and the limit on tokens as a script sees it.
func (a *App) Rehearse(ctx context.Context, start Start, launch journal.Launch, trial Trial) (*view.Rehearsal, error) {
	var warnings []string
	a = a.Noting(&warnings)
	defer a.closeJournal()
	// A model that is not set up is only noted, so that a rehearsal needs no key.
	program, err := a.env.Check(ctx, start.Script, workflow.CheckOptions{})
	if err != nil {
		return nil, err
	}
	input := workflow.Input{Program: program, Name: start.Name, ScriptPath: a.pathInside(start.Script.Path)}
	if input.Args, err = prepare.Bind(program, start.Args); err != nil {
		return nil, err
	}
	r, err := a.rehearse(ctx, prepare.Request{Purpose: prepare.ForRehearsal, Input: input, Launch: launch}, trial)
	if err == nil {
		r.Warnings = warnings
	}
	return r, err
}

// RehearseAmendment is Rehearse for an edited script, with what it inherits from a run. It reuses nothing of that run.
func (a *App) RehearseAmendment(
	ctx context.Context, r Resumption, launch journal.Launch, trial Trial,
) (*view.Rehearsal, error) {
	j, run, err := a.findResumable(r)
	if err != nil {
		return nil, err
	}
	stored, err := prepare.InputOf(j, run)
	if err != nil {
		return nil, err
	}
	there, err := a.reopen(run.Workspace, stored.SearchPath, stored.NoProject)
	if err != nil {
		return nil, err
	}
	defer there.Close()
	input := workflow.Input{Program: stored.Program, Args: stored.Args, ScriptPath: stored.ScriptPath}
	if err := there.amend(ctx, &input, *r.Amend); err != nil {
		return nil, err
	}
	request := prepare.Request{Purpose: prepare.ForRehearsal, Input: input, Launch: launch, Last: &run.Launch}
	return there.rehearse(ctx, request, trial)
}

func (a *App) rehearse(ctx context.Context, request prepare.Request, trial Trial) (*view.Rehearsal, error) {
	prepared, err := a.env.Prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	program, launch := prepared.Input.Program, prepared.Options.Launch
	reader := a.env.NewExecutor()
	defer reader.EndBackground()
	executor := &rehearsal.Executor{
		Program: program,
		Reader:  reader,
		Options: trial,
		MaxAsks: cmp.Or(launch.Budget.Asks, workflow.DefaultAsks),
	}
	r := &view.Rehearsal{Rehearsal: true, Name: cmp.Or(prepared.Input.Name, program.Name), Program: program}
	r.Seed, r.FailCommands = trial.Seed, trial.FailCommands
	prepared.Options.Executor = executor
	if launch.Reuse {
		prepared.Options.Executor = a.withRechecks(ctx, executor, reader)
		if prepared.Options.Earlier, err = a.journalIfAny(); err != nil {
			return nil, err
		}
	}
	quote := a.newQuote(prepared.Input, launch, reader)
	prepared.Options.Around = quote.measure
	reached := map[string]bool{}
	prepared.Options.Observe = func(event journal.Event) {
		site, _, _ := strings.Cut(event.Node, "@")
		reached[site] = true
		noteRehearsed(r, event)
		quote.observe(event)
	}
	prepared.Options.Launch = journal.Launch{
		Model:  launch.Model,
		Access: launch.Access,
		Reuse:  launch.Reuse,
		// The executor counts the asks, and can say where the script loops.
		Budget: journal.Budget{Asks: math.MaxInt32, Tokens: launch.Budget.Tokens},
	}

	ctx, cancel := withRehearsalTime(ctx, "a rehearsal")
	defer cancel()
	run, err := runUnrecorded(ctx, prepared)
	if err != nil {
		return nil, err
	}
	reader.Release(context.WithoutCancel(ctx), run.ID, true)

	r.Status = run.Status
	r.Reuse, r.Reused = launch.Reuse, run.Reused
	if r.Reused > 0 && len(executor.Commands) > 0 {
		r.Notes = append(r.Notes, "no command ran, so if one would change files, as git pull does, more asks may run and cost more")
	}
	r.Result = run.Result
	r.Error = run.Failure
	r.Unhandled = run.Unhandled
	r.Asks = executor.Asks
	r.Questions = executor.Questions
	r.Commands = executor.Commands
	r.Notes = append(r.Notes, executor.Notes...)
	wasReached := func(phase string) bool { return slices.Contains(r.Phases, phase) }
	r.NotReached = slices.DeleteFunc(slices.Clone(program.Plan.Phases), wasReached)
	r.AsksNotReached = view.AsksNotReached(program, reached)
	for i, ask := range r.Asks {
		if model, err := a.env.Models.Resolve(ask.Model); err == nil {
			r.Asks[i].Model = model.String()
		} else {
			ordered.AddOnce(&r.Notes, fmt.Sprint("a real run needs a model, but ", err))
		}
	}
	r.Roles = view.CountAsks(r.Asks)
	r.Estimate = quote.estimate(r, run)
	return r, nil
}

// withRehearsalTime limits the time of what, which is a rehearsal or a case.
func withRehearsalTime(ctx context.Context, what string) (context.Context, context.CancelFunc) {
	stop := &facade.Stop{Reason: facade.StopLimit, Message: fmt.Sprint(what, " may take ", rehearsalTime)}
	return context.WithTimeoutCause(ctx, rehearsalTime, stop)
}

// noteRehearsed adds to a rehearsal what one of its events shows.
func noteRehearsed(r *view.Rehearsal, event journal.Event) {
	if event.Phase != "" && !slices.Contains(r.Phases, event.Phase) {
		r.Phases = append(r.Phases, event.Phase)
	} else if event.Kind == journal.Logged {
		r.Logs = append(r.Logs, event.Text)
		r.Logs = r.Logs[max(0, len(r.Logs)-maxRehearsalLogs):]
	}
	// No placeholder fails, so this is the script's fault, even if it catches it.
	askFailed := event.Kind == journal.NodeSettled && event.Op == facade.OpAsk && event.Outcome.Failure != nil
	if askFailed && len(r.Notes) < maxFailedAsks {
		ordered.AddOnce(&r.Notes,
			fmt.Sprintf("line %d: an ask fails, as it would in a real run: %v",
				r.Program.Site(event.Node).Line, event.Outcome.Failure))
	}
}
