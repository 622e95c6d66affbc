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
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/replies"
	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/internal/workspace/versions"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
	"github.com/glmflow/glmflow/journal"
)

// A Pruning says what to delete.
type Pruning struct {
	// OlderThan is how long ago a run or a goal must have last changed.
	OlderThan time.Duration
	// All includes other workspaces.
	All bool
	// Resumable includes the runs that stopped or errored, and the goals that are not complete.
	Resumable bool
	// DryRun deletes nothing.
	DryRun bool
}

// Pruned is what was deleted, or would be.
type Pruned struct {
	// Runs holds the ids of the runs.
	Runs []string `json:"runs"`
	// Goals holds those of the goals.
	Goals []string `json:"goals"`
	// Kept counts the runs and goals that are old enough, but can be resumed.
	Kept int `json:"keptResumable"`
	// FreedBytes is by how much the journal and the stored contents of files shrank.
	FreedBytes int64 `json:"freedBytes"`
}

// A pruner is one call of Prune.
type pruner struct {
	Pruning
	// env is the workspace that it is called in.
	env *prepare.Env
	// journal is the user's.
	journal *journal.Journal
	// clearGoal deletes one.
	clearGoal func(ctx context.Context, id string) (goal.Goal, error)
	// pruned is the result so far.
	pruned Pruned
	// busy says that some run or goal is at work.
	busy bool
}

// Prune deletes old runs and goals with their files. A run goes together with its predecessors, and
// a goal's runs with the goal.
func (a *App) Prune(ctx context.Context, pruning Pruning) (Pruned, error) {
	j, err := a.openJournal()
	p := &pruner{Pruning: pruning, env: a.env, journal: j, clearGoal: a.clearGoal}
	p.pruned = Pruned{Runs: []string{}, Goals: []string{}}
	if err != nil {
		return p.pruned, err
	}
	if !p.DryRun {
		a.sweep(ctx, j)
	}
	sizeBefore := j.Size()
	err = p.pruneGoals(ctx)
	if err == nil {
		err = p.pruneRuns(ctx)
	}
	if err == nil && !p.DryRun {
		err = p.freeSpace(ctx, sizeBefore)
	}
	return p.pruned, err
}

// isDue reports whether a run or a goal is to be deleted. It counts one that is kept only because it can be resumed.
func (p *pruner) isDue(root string, updated time.Time, resumable bool) bool {
	isOld := (p.All || root == p.env.Workspace) && time.Since(updated) >= p.OlderThan
	if isOld && resumable && !p.Resumable {
		p.pruned.Kept++
		return false
	}
	return isOld
}

func (p *pruner) pruneGoals(ctx context.Context) error {
	goals, err := goal.List(p.journal, "")
	if err != nil {
		return err
	}
	for _, g := range goals {
		if g.Status == goal.Active {
			p.busy = true
			continue
		}
		if !p.isDue(g.Workspace, g.Updated, g.Status != goal.Complete) {
			continue
		}
		p.pruned.Goals = append(p.pruned.Goals, g.ID)
		if p.DryRun {
			continue
		}
		if _, err := p.clearGoal(ctx, g.ID); err != nil {
			return err
		}
		_ = os.Remove(logFile(p.env.Settings.StateDir, g.ID))
	}
	return nil
}

func (p *pruner) pruneRuns(ctx context.Context) error {
	var due []journal.Run
	predecessorOf := map[string]string{}
	for run, err := range p.journal.Runs("") {
		if err != nil {
			return err
		}
		predecessorOf[run.ID] = run.Follows
		switch {
		case run.Status == journal.Running:
			p.busy = true
		case run.Successor != "": // It goes with that.
		case run.Goal != "" && !slices.Contains(p.pruned.Goals, run.Goal) && goalExists(p.journal, run.Goal):
		case p.isDue(run.Workspace, run.Updated, run.Status != journal.Completed && run.Goal == ""):
			run.Ending = journal.Ending{} // A result may be large.
			due = append(due, run)
		}
	}
	for _, run := range due {
		if p.DryRun {
			for id := run.ID; id != ""; id = predecessorOf[id] {
				p.pruned.Runs = append(p.pruned.Runs, id)
			}
			continue
		}
		fleet{p.env}.callOff(ctx, p.journal, run, false)
		ids, err := p.removeRun(run)
		p.pruned.Runs = append(p.pruned.Runs, ids...)
		if err != nil {
			return err
		}
	}
	return nil
}

// freeSpace drops the contents that no run needs any more, from the journal and beside it.
func (p *pruner) freeSpace(ctx context.Context, sizeBefore int64) error {
	err := p.journal.Compact(ctx, !p.busy)
	p.pruned.FreedBytes = max(0, sizeBefore-p.journal.Size())
	if err != nil {
		return err
	}
	needed := func() (map[string]bool, error) { return undo.Needed(p.journal) }
	freed, err := versions.In(p.env.Settings.StateDir).Sweep(needed)
	p.pruned.FreedBytes += freed
	return errors.Join(err, p.trimStores(ctx), p.trimPlugins())
}

func goalExists(j *journal.Journal, id string) bool {
	_, _, err := j.Goal(id)
	return !errors.Is(err, journal.ErrNoGoal)
}

// removeRun deletes a run and its predecessors, and returns their ids. It leaves a run that someone has
// resumed or removed meanwhile.
func (p *pruner) removeRun(run journal.Run) ([]string, error) {
	ids, err := p.journal.Remove(run)
	if errors.Is(err, journal.ErrOwned) || errors.Is(err, journal.ErrNotFound) {
		return nil, nil
	}
	stateDir := p.env.Settings.StateDir
	for _, id := range ids {
		_ = os.Remove(logFile(stateDir, id))
		_ = os.Remove(worktree.KeptFile(stateDir, id)) // The user has been told of those.
		for _, branch := range p.env.NewExecutor().Release(context.Background(), id, true) {
			p.env.Warn(fmt.Sprintf("work of %s that was not merged is kept: %s",
				id, cmp.Or(branch.Problem, branch.Name)))
		}
		_ = os.Remove(worktree.KeptFile(stateDir, id))
		// These are the user's own work, and may be all that is left of it.
		copies := worktree.CopiesDir(stateDir, id)
		_ = os.Remove(copies) // That works only if the user has emptied it.
		if _, err := os.Stat(copies); err == nil {
			p.env.Warn(fmt.Sprintf("the copies of your edits that a merge of %s discarded are kept; "+
				"delete them once you no longer need them: %s", id, copies))
		}
		for _, dir := range []string{filepath.Join(stateDir, "artifacts", id), replies.Dir(stateDir, id),
			mcptools.OutputDir(stateDir, id)} {
			// A process that reports on the run may be writing a copy there, so this tries twice.
			if os.RemoveAll(dir) == nil {
				continue
			} else if err := os.RemoveAll(dir); err != nil {
				p.env.Warn(fmt.Sprintf("%s is deleted, but not all of its files: %v", id, err))
			}
		}
	}
	return ids, err
}
