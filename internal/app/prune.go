package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/agent/mcptools"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/internal/workspace/versions"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
	"github.com/glmflow/glmflow/journal"
)

// A Pruning says what to delete.
type Pruning struct {
	// OlderThan is how long ago a run or a goal must have last changed.
	OlderThan time.Duration
	// All includes other workspaces, and Resumable the runs that stopped or errored and the goals
	// that are not complete.
	All, Resumable bool
	// DryRun deletes nothing.
	DryRun bool
}

// Pruned is what was deleted, or would be.
type Pruned struct {
	Runs  []string `json:"runs"`
	Goals []string `json:"goals"`
	// Kept counts the runs and goals that are old enough, but can be resumed.
	Kept int `json:"keptResumable"`
	// FreedBytes is by how much the journal and the stored contents of files shrank.
	FreedBytes int64 `json:"freedBytes"`
}

// Prune deletes old runs and goals with their files. A run goes together with its predecessors, and
// a goal's runs with the goal.
func (a *App) Prune(ctx context.Context, p Pruning) (Pruned, error) {
	pruned := Pruned{Runs: []string{}, Goals: []string{}}
	j, err := a.openJournal()
	if err != nil {
		return pruned, err
	}
	if !p.DryRun {
		a.sweep(ctx, j)
	}
	size, busy := j.Size(), false
	doomed := func(root string, updated time.Time, resumable bool) bool {
		old := (p.All || root == a.workspace) && time.Since(updated) >= p.OlderThan
		if old && resumable && !p.Resumable {
			pruned.Kept++
			return false
		}
		return old
	}
	goals, err := goal.List(j, "")
	if err != nil {
		return pruned, err
	}
	for _, g := range goals {
		if busy = busy || g.Status == goal.Active; g.Status == goal.Active || !doomed(g.Workspace, g.Updated, g.Status != goal.Complete) {
			continue
		}
		if pruned.Goals = append(pruned.Goals, g.ID); !p.DryRun {
			if _, err := goal.Clear(ctx, j, g.ID); err != nil {
				return pruned, err
			}
			_ = os.Remove(a.LogFile(g.ID))
		}
	}

	var runs []journal.Run
	follows := map[string]string{}
	for run, err := range j.Runs("") {
		if err != nil {
			return pruned, err
		}
		busy, follows[run.ID] = busy || run.Status == journal.Running, run.Follows
		if run.Status == journal.Running || run.Successor != "" || run.Goal != "" && !slices.Contains(pruned.Goals, run.Goal) && goalExists(j, run.Goal) {
			continue
		}
		if doomed(run.Workspace, run.Updated, run.Status != journal.Completed && run.Goal == "") {
			run.Ending = journal.Ending{} // A result may be large.
			runs = append(runs, run)
		}
	}
	for _, run := range runs {
		if !p.DryRun {
			a.callOff(ctx, j, run, false)
			ids, err := a.removeRun(j, run)
			if pruned.Runs = append(pruned.Runs, ids...); err != nil {
				return pruned, err
			}
			continue
		}
		for id := run.ID; id != ""; id = follows[id] {
			pruned.Runs = append(pruned.Runs, id)
		}
	}
	if !p.DryRun {
		err = j.Compact(ctx, !busy)
		pruned.FreedBytes = max(0, size-j.Size())
	}
	if !p.DryRun && err == nil {
		var freed int64
		freed, err = versions.In(a.settings.StateDir).Sweep(func() (map[string]bool, error) { return undo.Needed(j) })
		pruned.FreedBytes += freed
		err = errors.Join(err, a.removeUnusedStores(j))
	}
	return pruned, err
}

// removeUnusedStores deletes the states of checkouts in workspaces that have no run left.
func (a *App) removeUnusedStores(j *journal.Journal) (err error) {
	stores := worktree.StoreDirs(a.settings.StateDir)
	for run, err := range j.Runs("") {
		if err != nil || len(stores) == 0 {
			return err
		}
		used := worktree.StoreDir(a.settings.StateDir, run.Workspace)
		stores = slices.DeleteFunc(stores, func(dir string) bool { return dir == used })
	}
	for _, dir := range stores {
		err = errors.Join(err, workspace.RemoveAll(dir))
	}
	return err
}

func goalExists(j *journal.Journal, id string) bool {
	_, _, err := j.Goal(id)
	return !errors.Is(err, journal.ErrNoGoal)
}

// removeRun leaves a run that someone has resumed or removed meanwhile.
func (a *App) removeRun(j *journal.Journal, run journal.Run) ([]string, error) {
	ids, err := j.Remove(run)
	if errors.Is(err, journal.ErrOwned) || errors.Is(err, journal.ErrNotFound) {
		return nil, nil
	}
	for _, id := range ids {
		_ = os.Remove(a.LogFile(id))
		for _, branch := range a.newExecutor().Release(context.Background(), id, true) {
			a.warn(fmt.Sprintf("work of %s that was not merged is kept: %s", id, cmp.Or(branch.Problem, branch.Name)))
		}
		for _, dir := range []string{filepath.Join(a.settings.StateDir, "artifacts", id), mcptools.OutputDir(a.settings.StateDir, id)} {
			// A process that reports on the run may be writing a copy there.
			if os.RemoveAll(dir) == nil {
				continue
			} else if err := os.RemoveAll(dir); err != nil {
				a.warn(fmt.Sprintf("%s is deleted, but not all of its files: %v", id, err))
			}
		}
	}
	return ids, err
}
