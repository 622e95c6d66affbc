package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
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
	// Rerun is workflow.Input's. It makes a successor too.
	Rerun []string
	// Amend, if set, makes a successor that differs from the run.
	Amend *Amendment
}

// An Amendment is how a successor differs. What is zero is inherited.
type Amendment struct {
	Script *Script
	// Args are laid over the run's.
	Args saved.Given
	Name string
	// Origin is that of the Script and the Args.
	Origin
}

// needsSuccessor reports whether going on with run takes a new one.
func (r Resumption) needsSuccessor(run journal.Run) bool {
	return r.Amend != nil || r.Rerun != nil || run.Undone || run.Status == journal.Errored || r.RetryFailed && run.Nodes.Failed > 0
}

// Resume goes on with a run, itself or in a successor. A completed run with nothing to do again is
// only reported.
func (a *App) Resume(ctx context.Context, r Resumption, launch Launch) (*Report, error) {
	j, run, err := a.findResumable(r)
	if err != nil {
		return nil, err
	}
	if run.Status == journal.Completed && !r.needsSuccessor(run) {
		report, err := a.report(j, run)
		if err == nil {
			a.warn(nothingToDo(run).Error())
			report.Nodes.Executed, report.Nodes.Replayed, report.Reused = 0, run.Nodes.Executed+run.Nodes.Replayed, 0
		}
		return report, err
	}
	// The replay fills in its State.
	report := &Report{State: &view.State{}}
	if err := report.describe(j, run); err != nil {
		return nil, err
	}
	there, err := a.reopen(run.Workspace, report.header.SearchPath, report.header.NoProject)
	if err != nil {
		return nil, fmt.Errorf("%s cannot go on: %w", run.ID, err)
	}
	defer there.Close()
	if err := there.chooseWorkers(ctx, &launch.Workers, run.Launch.Workers); err != nil {
		return nil, err
	}
	if err := there.requireSameProviders(launch.Launch, run.Launch); err != nil {
		return nil, err
	}
	// If the provider did not know the run's model, the cure may be in the settings.
	unknown := run.Failure != nil && run.Failure.ProviderStop != nil && run.Failure.ProviderStop.Kind == "model_unavailable"
	if launch.Model != "" || unknown {
		model, err := there.models.Resolve(launch.Model)
		if err == nil {
			launch.Model = model.String()
		} else if launch.Workers == (journal.Workers{}) {
			return nil, err
		}
	}
	if r.needsSuccessor(run) {
		return there.succeed(ctx, run, report, r, launch)
	}
	if err := there.requirePrices(launch.Budget, run.Launch.Budget, modelsOf(report.Program, cmp.Or(launch.Model, run.Launch.Model))...); err != nil {
		return nil, err
	}
	if err := there.govern(&launch.Launch, run.Launch, report.Program, report.origin()); err != nil {
		return nil, err
	}
	if err := there.admitModels(&launch.Launch, run.Launch, there.modelsNamed(report.Program, report.header.Roles)); err != nil {
		return nil, err
	}
	there.moveWorkers(ctx, j, run, launch.Workers)
	return there.launch(j, report, launch, func(opts workflow.Options) (journal.Run, error) {
		opts.Recall = func(event journal.Event) {
			if report.State.Apply(event); event.Seq >= run.Events-1 {
				_ = report.describe(j, run) // It only adds the open questions, and the replay reports a fault of the journal.
			}
		}
		return workflow.Resume(ctx, run.ID, opts)
	})
}

func nothingToDo(run journal.Run) error {
	if run.Nodes.Failed > 0 {
		return refusal.New(refusal.NotResumable, "%s has already completed, so nothing ran; to run its failed nodes again, use --retry-failed", run.ID)
	}
	return refusal.New(refusal.NotResumable, "%s has already completed, so nothing ran", run.ID)
}

// succeed starts a successor of the run that report tells of. A refusal leaves that run alone.
func (a *App) succeed(ctx context.Context, run journal.Run, report *Report, r Resumption, launch Launch) (_ *Report, err error) {
	header := report.header
	input := workflow.Input{Program: report.Program, Args: header.Args, Name: header.Name, ScriptPath: header.ScriptPath, Succeeds: run.ID, Rerun: r.Rerun}
	input.Untrusted, input.Unconfined = report.origin().Untrusted, header.Unconfined
	if r.Amend != nil {
		if err := a.amend(ctx, &input, *r.Amend); err != nil {
			return nil, err
		}
	}
	if err := checkRerun(input.Program, r.Rerun); err != nil {
		return nil, err
	}
	launch.Model = cmp.Or(launch.Model, run.Launch.Model)
	if err := a.chooseModel(input.Program, &launch, run.Launch.Budget); err != nil {
		return nil, err
	}
	// A model's changes do not get what the user gave to their own script.
	last := run.Launch
	if r.Amend != nil && r.Amend.Untrusted && input.Untrusted {
		last.Access = last.Access.Narrow(a.UsualAccess())
	}
	if err := a.prepare(ctx, &input, &launch, last); err != nil {
		return nil, err
	}
	if run.Status == journal.Running {
		if _, err := a.Stop(ctx, run.ID, facade.StopSuperseded); err != nil {
			return nil, err
		}
	}
	if j, err := a.openJournal(); err == nil { // start says what is wrong with it.
		latest, _ := j.Latest(run.ID)
		a.callOff(ctx, j, latest, false)
	}
	return a.start(ctx, input, launch)
}

// amend turns the input that repeats a run into that of its amendment.
func (a *App) amend(ctx context.Context, input *workflow.Input, amendment Amendment) error {
	old, _, err := saved.Parse(input.Program.Source)
	if err != nil {
		return err
	}
	if err := a.keepKeysOut("the arguments", append([]string{amendment.Name, amendment.Args.JSON}, amendment.Args.Pairs...)...); err != nil {
		return err
	}
	if script := amendment.Script; script != nil {
		if input.Name == input.Program.Name {
			input.Name = ""
		}
		if input.Program, err = a.compile(ctx, *script); err != nil {
			return err
		}
		input.ScriptPath = a.pathInside(script.Path)
	}
	if amendment.Script != nil || amendment.Untrusted && amendment.Args.JSON != "" {
		input.Untrusted, input.Unconfined = amendment.Untrusted, nil
	}
	input.Unconfined = append(input.Unconfined, amendment.Unconfined...)
	input.Name, amendment.Args.Inherited = cmp.Or(amendment.Name, input.Name), old.Chosen(input.Args)
	if given := amendment.Args; old.Claude && input.Program.Plan.Dialect != "" && given.JSON == "" && given.Pairs == nil {
		return nil // They need not be an object.
	}
	input.Args, err = bind(input.Program, amendment.Args)
	return err
}

// checkRerun refuses a name that could match no node.
func checkRerun(program *facade.Program, names []string) error {
	for _, name := range names {
		if !slices.Contains(program.Plan.Phases, name) && program.Site(name) == nil {
			return refusal.New(refusal.UnknownPhase, "%s has no phase or site %q to run again; its phases are %s, and glmflow show lists its nodes",
				program.Name, name, cmp.Or(strings.Join(program.Plan.Phases, ", "), "none"))
		}
	}
	return nil
}

// Interrupted returns the ids of the runs, in every workspace, whose process died or was told to
// end by the system. Runs that someone stopped are not among them.
func (a *App) Interrupted() (ids []string, err error) {
	j, err := a.openJournal()
	if err != nil {
		return nil, err
	}
	for run, err := range j.Runs("") {
		if err != nil {
			return nil, err
		}
		if run.StopReason == facade.StopInterrupted && run.Goal == "" && !run.Undone {
			ids = append(ids, run.ID)
		}
	}
	return ids, nil
}

func (a *App) findResumable(r Resumption) (*journal.Journal, journal.Run, error) {
	if r.Run == "" {
		return a.findUnfinished(r)
	}
	j, run, err := a.find(r.Run)
	if err != nil {
		return nil, run, err
	}
	if run.Goal != "" && (run.Status != journal.Completed || r.needsSuccessor(run)) {
		return nil, run, refusal.New(refusal.NotResumable, "%s is part of a goal, whose limits it is under; go on with: glmflow goal resume %s", run.ID, run.Goal)
	}
	if run.Successor != "" {
		run, err = followSuccessors(j, run, r)
	}
	if err == nil && run.Status == journal.Running && r.Amend == nil {
		err = fmt.Errorf("%s %w; wait for it, or stop it first", run.ID, journal.ErrOwned)
	}
	return j, run, err
}

// followSuccessors returns the run that a resumption of one with a successor is about. Retries of
// the same script stand for the run that they retry.
func followSuccessors(j *journal.Journal, run journal.Run, r Resumption) (journal.Run, error) {
	latest, err := j.Latest(run.ID)
	if err != nil {
		return run, err
	}
	if r.Amend != nil && latest.Status == journal.Running {
		return run, refusal.New(refusal.AlreadyRunning, "%s has the successor %s, which is running; amend that one, or stop it first", run.ID, latest.ID)
	} else if r.Amend != nil {
		return run, nil
	}
	first, firstProgram, firstErr := j.Header(run.ID)
	last, lastProgram, lastErr := j.Header(latest.ID)
	if err := errors.Join(firstErr, lastErr); err != nil {
		return run, err
	}
	if !run.Status.IsFinal() && !run.Undone || firstProgram.Hash != lastProgram.Hash || string(first.Args) != string(last.Args) {
		return run, fmt.Errorf("%s %w by %s; go on with that run", run.ID, workflow.ErrSuperseded, latest.ID)
	}
	return latest, nil
}

// findUnfinished returns the workspace's latest run if there is something in it to do again, and
// else the latest that has not ended.
func (a *App) findUnfinished(r Resumption) (*journal.Journal, journal.Run, error) {
	j, err := a.openJournal()
	if err != nil {
		return nil, journal.Run{}, err
	}
	latest := true
	for run, err := range j.Runs(a.workspace) {
		if err != nil {
			return nil, run, err
		}
		if run.Goal != "" || run.Successor != "" {
			continue
		}
		if !run.Status.IsFinal() && !run.Undone || latest && (r.RetryFailed || r.needsSuccessor(run)) {
			r.Run = run.ID
			return a.findResumable(r)
		}
		latest = false
	}
	return nil, journal.Run{}, fmt.Errorf("no run in %s is unfinished; list the runs of all workspaces with: glmflow runs --all", a.workspace)
}
