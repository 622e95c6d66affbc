package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
	"github.com/glmflow/glmflow/journal"
)

func unfinished(g goal.Goal) bool { return g.Status != goal.Complete }

// findGoal returns the goal whose id starts with prefix. With an empty one, it returns the
// workspace's latest goal that is wanted.
func (a *App) findGoal(prefix string, wanted func(goal.Goal) bool) (goal.Goal, error) {
	j, err := a.openJournal()
	if err != nil {
		return goal.Goal{}, err
	}
	if prefix != "" {
		id, err := j.FindGoal(prefix)
		if errors.Is(err, journal.ErrNoGoal) {
			err = fmt.Errorf("%w; list them with: glmflow goal list --all", err)
		}
		if err != nil {
			return goal.Goal{}, err
		}
		return goal.Get(j, id)
	}
	goals, err := goal.List(j, a.Workspace())
	switch at := slices.IndexFunc(goals, wanted); {
	case err != nil:
		return goal.Goal{}, err
	case at >= 0:
		return goals[at], nil
	case len(goals) > 0:
		return goals[0], nil
	}
	return goal.Goal{}, fmt.Errorf("%w in %s; start one with: glmflow goal start", journal.ErrNoGoal, a.Workspace())
}

// outlineGoal describes a goal as its entries have it, with what it waits for.
func (a *App) outlineGoal(g goal.Goal) (view.Goal, error) {
	described := view.DescribeGoal(g)
	if id := currentRunOf(g); id != "" {
		run, err := a.journal.Run(id)
		if err != nil || !mayWait(run) {
			return described, err
		}
		var report Report
		if err := report.update(a.journal, run); err != nil {
			return described, err
		}
		described.Waiting = report.Waiting
	}
	return described, nil
}

// currentRunOf returns the id of the run that may hold a goal up, which is the worker's or the judge's, or "".
func currentRunOf(g goal.Goal) string {
	round := g.Rounds[len(g.Rounds)-1]
	if round.Run != "" && round.Work == nil {
		return round.Run
	}
	if g.Status == goal.Active && round.Latest().Verdict == nil && len(round.JudgeRuns) > 0 {
		return round.JudgeRuns[len(round.JudgeRuns)-1]
	}
	return ""
}

// onGoal finds a goal, does something to it, and describes what comes of that.
func (a *App) onGoal(
	prefix string, wanted func(goal.Goal) bool, act func(goal.Goal) (goal.Goal, error),
) (view.Goal, error) {
	g, err := a.findGoal(prefix, wanted)
	if err == nil {
		g, err = act(g)
	}
	if err != nil {
		return view.Goal{}, err
	}
	return a.describeGoal(g)
}

// Goal describes the goal whose id starts with prefix, or with an empty one the workspace's latest.
func (a *App) Goal(prefix string) (view.Goal, error) {
	return a.onGoal(prefix, func(goal.Goal) bool {
		return true
	}, func(g goal.Goal) (goal.Goal, error) { return g, nil })
}

// WaitForGoal is Wait for a goal.
func (a *App) WaitForGoal(ctx context.Context, prefix string, tick func(view.Goal)) (view.Goal, error) {
	for poll := minPoll; ; poll = min(poll+poll/2, maxPoll) {
		g, err := a.Goal(prefix)
		if err != nil || g.Status != goal.Active || g.Waiting.Questions() != nil || ctx.Err() != nil {
			return g, err
		}
		tick(g)
		_ = pause(ctx, poll) // There is one more look after ctx ends.
	}
}

// PauseGoal pauses a goal, by default the workspace's latest that is active or interrupted.
func (a *App) PauseGoal(ctx context.Context, prefix string) (view.Goal, error) {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	return a.onGoal(prefix, func(g goal.Goal) bool {
		return g.Status == goal.Active || g.Interrupted
	}, func(g goal.Goal) (goal.Goal, error) {
		return goal.Pause(ctx, a.journal, g.ID)
	})
}

// ClearGoal deletes a goal. prefix may be empty only if the workspace has just one.
func (a *App) ClearGoal(ctx context.Context, prefix string) (view.Goal, error) {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	return a.onGoal(prefix, unfinished, func(g goal.Goal) (goal.Goal, error) {
		if ids, err := a.journal.Goals(a.Workspace()); err != nil || prefix == "" && len(ids) > 1 {
			return g, cmp.Or(err,
				fmt.Errorf("the workspace has several goals; name the one to clear: %s", strings.Join(ids, ", ")))
		}
		return a.clearGoal(ctx, g.ID)
	})
}

// clearGoal deletes a goal with its checkout. Work there that is not on its branch is kept on another.
func (a *App) clearGoal(ctx context.Context, id string) (goal.Goal, error) {
	g, err := goal.Clear(ctx, a.journal, id)
	if err != nil {
		return g, err
	}
	g.Kept = a.releaseGoal(ctx, id)
	for _, note := range view.KeptNotes(g.Kept) {
		a.env.Warn(note)
	}
	_ = os.Remove(worktree.KeptFile(a.StateDir(), id)) // The user has been told of those.
	return g, nil
}

// NoteGoal leaves a note for the next round of a goal, by default the workspace's latest unfinished one.
func (a *App) NoteGoal(prefix, text string) (view.Goal, error) {
	return a.onGoal(prefix, unfinished, func(g goal.Goal) (goal.Goal, error) {
		if err := a.env.KeepKeysOut("the note", text); err != nil {
			return g, err
		}
		if err := goal.Note(a.journal, g.ID, text); err != nil {
			return g, err
		}
		return goal.Get(a.journal, g.ID)
	})
}

// Goals lists the goals of the workspace, or of all, newest first and without their history.
func (a *App) Goals(all bool) ([]view.Goal, error) {
	j, err := a.openJournal()
	if err != nil {
		return nil, err
	}
	workspace := a.Workspace()
	if all {
		workspace = ""
	}
	goals, err := goal.List(j, workspace)
	listed := make([]view.Goal, len(goals))
	for i := 0; i < len(goals) && err == nil; i++ {
		listed[i], err = a.outlineGoal(goals[i])
		listed[i].History = nil
	}
	return listed, err
}
