package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// A Watcher follows a run, or the runs of a goal one after another, through the journal alone. So it
// does not matter which process has them, and it never holds them up. It is for one goroutine.
type Watcher struct {
	// Goal is as of the last Look. It is nil if a run is watched.
	Goal *view.Goal
	// Run is as of the last Look too. It is nil for a goal that has no run yet.
	Run *Report

	// app has the journal.
	app *App
	// id is the whole id of the run or the goal.
	id string
	// listeners are told of the events.
	listeners Launch
	// passed holds the goal's runs that have been left behind.
	passed map[string]bool
}

// Watcher returns one for the run or the goal with that whole id. It tells launch's listeners of the events
// that it reads.
func (a *App) Watcher(id string, launch Launch) *Watcher {
	return &Watcher{app: a, id: id, listeners: launch}
}

// Look reads what has happened since the last.
func (w *Watcher) Look() error {
	if !strings.HasPrefix(w.id, journal.GoalPrefix) {
		return w.lookAt(w.id)
	}
	found, err := w.app.findGoal(w.id, nil)
	if err != nil {
		return err
	}
	w.Goal = new(view.DescribeGoal(found))
	var runs []string
	for _, round := range found.Rounds {
		runs = append(append(runs, round.Run), round.JudgeRuns...)
	}
	runs = slices.DeleteFunc(runs, func(id string) bool { return id == "" || w.passed[id] })
	isFirst := w.passed == nil
	if isFirst {
		w.passed = map[string]bool{}
	}
	for i, id := range runs {
		w.passed[id] = i < len(runs)-1
		if isFirst && w.passed[id] {
			continue // It was over before the watch began.
		}
		if err := w.lookAt(id); err != nil {
			return err
		}
	}
	return nil
}

func (w *Watcher) lookAt(id string) error {
	j, run, err := w.app.find(id)
	if err != nil {
		return err
	}
	report, listeners := w.Run, w.listeners
	if report == nil || report.RunID != id {
		report = &Report{State: &view.State{}}
	}
	listeners.Launched = nil
	if run.Status != journal.Running {
		listeners.Asked = nil
	}
	// A question that is open from before a resume has been told of, as the events are read from the first.
	report.Waiting = nil
	read := j.Outlines
	if listeners.Event != nil { // Only that listener is shown what commands have printed.
		read = j.Events
	}
	narrate := w.app.narrator(report, listeners)
	for event, err := range read(id, report.State.Events) {
		if err != nil {
			return err
		}
		narrate(event)
	}
	if err := report.describe(j, run); err != nil {
		return err
	}
	w.Run = report
	return nil
}

// Watch follows the run or the goal whose id starts with prefix, until that is over or ctx ends. An
// empty prefix means the workspace's latest run that is running, or else its latest, or the goal of that.
func (a *App) Watch(ctx context.Context, prefix string, launch Launch) (*Watcher, error) {
	id, err := a.findWatched(prefix)
	if err != nil {
		return nil, err
	}
	tell(launch.Launched, id)
	w := a.Watcher(id, launch)
	for poll := minPoll; ; poll = min(poll+poll/2, maxPoll) {
		if err := w.Look(); err != nil {
			return nil, err
		}
		if w.Goal != nil && (w.Goal.Status != goal.Active || ctx.Err() != nil) {
			*w.Goal, err = a.Goal(id)
			return w, err
		} else if w.Goal == nil && (w.Run.Status != journal.Running || ctx.Err() != nil) {
			w.Run, err = a.Show(id)
			return w, err
		}
		_ = pause(ctx, poll) // There is one more look after ctx ends.
	}
}

func (a *App) findWatched(prefix string) (id string, err error) {
	if prefix != "" {
		_, run, err := a.find(prefix)
		if errors.Is(err, journal.ErrNotFound) {
			if g, noGoal := a.findGoal(prefix, nil); noGoal == nil || strings.HasPrefix(prefix, journal.GoalPrefix) {
				return g.ID, noGoal
			}
		}
		return run.ID, err
	}
	for _, statuses := range [][]journal.Status{{journal.Running}, nil} {
		runs, _, err := a.Runs(Listing{Limit: 1, Statuses: statuses})
		switch {
		case err != nil:
			return "", err
		case len(runs) > 0 && runs[0].GoalID != "":
			return runs[0].GoalID, nil
		case len(runs) > 0:
			return runs[0].RunID, nil
		}
	}
	return "", fmt.Errorf("%s has no runs; list those of others with: glmflow runs --all", a.Workspace())
}
