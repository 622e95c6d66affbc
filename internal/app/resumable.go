package app

import (
	"errors"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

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

// findResumable returns the run that a resumption is about, or why that cannot go on.
func (a *App) findResumable(r Resumption) (*journal.Journal, journal.Run, error) {
	if r.Run == "" {
		return a.findUnfinished(r)
	}
	j, run, err := a.find(r.Run)
	if err != nil {
		return nil, run, err
	}
	if run.Goal != "" && (run.Status != journal.Completed || r.needsSuccessor(run)) {
		return nil, run, refusal.New(refusal.NotResumable,
			"%s is part of a goal, whose limits it is under; go on with: glmflow goal resume %s", run.ID, run.Goal)
	}
	if run.Successor != "" && r.Rewind != nil {
		return nil, run, errRewoundSuperseded(run)
	}
	if run.Successor != "" {
		run, err = followSuccessors(j, run, r)
	}
	if err == nil && run.Status == journal.Running && r.Amend == nil && r.Rewind == nil {
		err = fmt.Errorf("%s %w; wait for it, or stop it first", run.ID, journal.ErrOwned)
	}
	return j, run, err
}

// refuseAtLimit is a Launch.AtLimit for those who would not see the launch stop.
func refuseAtLimit(stop error) error {
	return refusal.New(refusal.LimitReached, "it was not resumed, since it would stop again at once: %s",
		view.HowToRaise(stop))
}

// warnAtLimit is one that lets it go on.
func (a *App) warnAtLimit(stop error) error {
	a.env.Warn("it will stop again at once: " + view.HowToRaise(stop))
	return nil
}

// followSuccessors returns the run that a resumption of one with a successor is about. Retries of
// the same script stand for the run that they retry.
func followSuccessors(j *journal.Journal, run journal.Run, r Resumption) (journal.Run, error) {
	latest, err := j.Latest(run.ID)
	if err != nil {
		return run, err
	}
	if r.Amend != nil && latest.Status == journal.Running {
		return run, refusal.New(refusal.AlreadyRunning,
			"%s has the successor %s, which is running; amend that one, or stop it first", run.ID, latest.ID)
	}
	if r.Amend != nil {
		return run, nil
	}
	first, firstProgram, firstErr := j.Header(run.ID)
	last, lastProgram, lastErr := j.Header(latest.ID)
	if err := errors.Join(firstErr, lastErr); err != nil {
		return run, err
	}
	isRetry := firstProgram.Hash == lastProgram.Hash && string(first.Args) == string(last.Args)
	if !isRetry || !run.Status.IsFinal() && !run.Undone {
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
	for run, err := range j.Runs(a.Workspace()) {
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
	return nil, journal.Run{}, fmt.Errorf(
		"no run in %s is unfinished; list the runs of all workspaces with: glmflow runs --all", a.Workspace())
}
