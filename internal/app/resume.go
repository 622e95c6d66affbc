package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A Resumption says which run to go on with, and how.
type Resumption struct {
	// Run is the start of an id. Empty means the workspace's latest unfinished run.
	Run string
	// RetryFailed runs the failed nodes again, in a successor. An errored run always does.
	RetryFailed bool
	// Rerun names the phases, sites and nodes that run again. It makes a successor too.
	Rerun []string
	// Amend, if set, makes a successor that differs from the run.
	Amend *Amendment
	// Rewind, if set, makes a successor that goes back into one ask.
	Rewind *Rewinding
	// EvenAtLimit has DetachResume only warn of a launch that will stop again at once, which it otherwise refuses.
	EvenAtLimit bool `json:",omitempty"`
}

// An Amendment is how a successor differs. What is zero is inherited.
type Amendment struct {
	// Script replaces the run's, if it is set.
	Script *Script
	// Args are laid over the run's.
	Args saved.Given
	// Name labels the successor.
	Name string
	// Origin is that of the Script and the Args.
	Origin
}

// needsSuccessor reports whether going on with run takes a new one.
func (r Resumption) needsSuccessor(run journal.Run) bool {
	return r.Amend != nil || r.Rewind != nil || r.Rerun != nil || run.Undone || run.Status == journal.Errored ||
		r.RetryFailed && run.Nodes.Failed > 0
}

// Resume goes on with a run, itself or in a successor. A completed run with nothing to do again is
// only reported.
func (a *App) Resume(ctx context.Context, r Resumption, launch Launch) (*Report, error) {
	j, run, err := a.findResumable(r)
	if err != nil {
		return nil, err
	}
	if run.Status == journal.Completed && !r.needsSuccessor(run) {
		return a.reportAgain(j, run)
	}
	report := &Report{State: &view.State{}} // The replay fills in its State.
	if err := report.describe(j, run); err != nil {
		return nil, err
	}
	there, err := a.reopen(run.Workspace, report.header.SearchPath, report.header.NoProject)
	if err != nil {
		return nil, fmt.Errorf("%s cannot go on: %w", run.ID, err)
	}
	defer there.Close()
	if launch.Workers, err = there.fleet().choose(ctx, launch.Workers, run.Launch.Workers); err != nil {
		return nil, err
	}
	if r.needsSuccessor(run) {
		return there.succeed(ctx, j, run, r, launch)
	}

	opts, err := there.env.PrepareResume(ctx, j, run, launch.Launch)
	if err != nil {
		return nil, err
	}
	opts.Recall = func(event journal.Event) {
		report.State.Apply(event)
		if event.Seq >= run.Events-1 {
			// This only adds the open questions, and the replay reports a fault of the journal.
			_ = report.describe(j, run)
		}
	}
	there.fleet().move(ctx, j, run, launch.Workers)
	return there.launch(report, opts, launch, func(opts workflow.Options) (journal.Run, error) {
		return workflow.Resume(ctx, run.ID, opts)
	})
}

// reportAgain reports on a completed run as on a resume that replayed all of it.
func (a *App) reportAgain(j *journal.Journal, run journal.Run) (*Report, error) {
	report, err := a.report(j, run)
	if err != nil {
		return nil, err
	}
	a.env.Warn(nothingToDo(run).Error())
	report.Nodes.Executed = 0
	report.Nodes.Replayed = run.Nodes.Executed + run.Nodes.Replayed
	report.Reused = 0
	return report, nil
}

func nothingToDo(run journal.Run) error {
	if run.Nodes.Failed > 0 {
		return refusal.New(refusal.NotResumable,
			"%s has already completed, so nothing ran; to run its failed nodes again, use --retry-failed", run.ID)
	}
	return refusal.New(refusal.NotResumable, "%s has already completed, so nothing ran", run.ID)
}

// succeed starts a successor of a run. A refusal leaves that run alone.
func (a *App) succeed(
	ctx context.Context, j *journal.Journal, run journal.Run, r Resumption, launch Launch,
) (*Report, error) {
	input, err := prepare.InputOf(j, run)
	if err != nil {
		return nil, err
	}
	input.Succeeds = run.ID
	input.Rerun = r.Rerun
	if r.Amend != nil {
		err = a.amend(ctx, &input, *r.Amend)
	} else if r.Rewind != nil && run.Status == journal.Running { // A wrong target is no reason to stop it.
		_, err = a.planRewind(j, run, *r.Rewind)
	}
	if err != nil {
		return nil, err
	}

	// If the run has had successors since, the limits are those of the last.
	latest, err := j.Latest(run.ID)
	if err != nil {
		return nil, err
	}
	last := run.Launch
	last.Budget = latest.Launch.Budget
	last.Concurrency = latest.Launch.Concurrency
	last.MaxCommands = latest.Launch.MaxCommands
	if r.Amend != nil && r.Amend.Untrusted && input.Untrusted {
		// A model's changes do not get what the user gave to their own script.
		last.Access = last.Access.Narrow(a.env.UsualAccess())
	}
	request := prepare.Request{Input: input, Launch: launch.Launch, Last: &last, LastFailure: run.Failure}
	prepared, err := a.env.Prepare(ctx, request)
	if err != nil {
		return nil, err
	}

	if r.Rewind != nil {
		prepared.Input.Rewind, err = a.rewind(ctx, j, run, *r.Rewind, launch.Progress)
	} else if run.Status == journal.Running {
		_, err = a.Stop(ctx, run.ID, facade.StopSuperseded)
	}
	if err != nil {
		return nil, err
	}
	a.fleet().callOff(ctx, j, latest, false)
	return a.start(ctx, prepared, launch)
}

// amend turns the input that repeats a run into that of its amendment.
func (a *App) amend(ctx context.Context, input *workflow.Input, amendment Amendment) error {
	if input.Program.Name == ChatScript {
		return refusal.New(refusal.NotResumable, "that run is a chat, and has no script to amend; start a new run")
	}
	oldHeader, _, err := saved.Parse(input.Program.Source)
	if err != nil {
		return err
	}
	args := amendment.Args
	if err := a.keepKeysOutOfArgs(amendment.Name, args); err != nil {
		return err
	}
	if script := amendment.Script; script != nil {
		if input.Name == input.Program.Name {
			input.Name = "" // The run was named after its script, and so is its successor.
		}
		if input.Program, err = a.env.Compile(ctx, *script); err != nil {
			return err
		}
		input.ScriptPath = a.pathInside(script.Path)
	}
	// A new script is trusted as its author is. A model's arguments make any script the model's.
	if amendment.Script != nil || amendment.Untrusted && args.JSON != "" {
		input.Untrusted = amendment.Untrusted
		input.Unconfined = nil
	}
	input.Unconfined = append(input.Unconfined, amendment.Unconfined...)
	input.Name = cmp.Or(amendment.Name, input.Name)
	if oldHeader.Claude && input.Program.Plan.Dialect != "" && args.JSON == "" && args.Pairs == nil {
		return nil // In Claude Code's dialect the arguments need not be an object, so they stay as they are.
	}
	args.Inherited = oldHeader.Chosen(input.Args)
	input.Args, err = prepare.Bind(input.Program, args)
	return err
}
