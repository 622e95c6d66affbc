package host

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

const maxPatchBytes = 4 << 20

func (e *Executor) store(ctx context.Context, dir string) (*worktree.Store, error) {
	w, err := e.workspace(dir)
	if err != nil {
		return nil, err
	}
	git := e.placeOf(ctx, w).git
	e.opening.Lock()
	defer e.opening.Unlock()
	if e.stores[w] == nil {
		store, err := worktree.Open(ctx, w, git, e.settings.StateDir)
		if err != nil {
			return nil, err
		}
		e.stores[w] = store
	}
	return e.stores[w], nil
}

// isolated carries out a task of a role that has a checkout.
func (e *Executor) isolated(ctx context.Context, main *workspace.Workspace, task facade.Task) (outcome facade.Outcome, err error) {
	store, err := e.store(ctx, task.Workspace)
	if errors.Is(err, worktree.ErrNoRepository) {
		return facade.Outcome{Failure: facade.Failf(facade.DriverError, "%v", err)}, nil
	} else if err != nil {
		return outcome, err
	}
	checkout, state := store.Checkout(task.Run, *task.Checkout), task.Checkout.State
	switch task.Call.Op {
	case facade.OpDiff:
		patch, err := store.Diff(ctx, state)
		if errors.Is(err, workspace.ErrTooLarge) || len(patch) > maxPatchBytes {
			return facade.Outcome{Failure: facade.Failf(facade.WorldReadCapExceeded, "the role's diff is larger than %d MiB", maxPatchBytes>>20)}, nil
		}
		outcome.Value, _ = json.Marshal(e.Redact(patch)) // A string always has a JSON form.
		return outcome, err
	case facade.OpMerge:
		return merge(ctx, checkout, task)
	}

	w, git, err := checkout.Enter(ctx, task.Call.Node, state, e.settings.Worktree)
	if err != nil {
		return outcome, errors.New(e.Redact(err.Error()))
	}
	if outcome, err = e.executeIn(ctx, place{Workspace: w, git: git, main: main}, task); err != nil {
		return outcome, err
	}
	outcome.Footprint = &facade.Footprint{}
	outcome.State, outcome.Footprint.Read, err = checkout.Snapshot(context.WithoutCancel(ctx))
	return outcome, err
}

func merge(ctx context.Context, checkout *worktree.Checkout, task facade.Task) (outcome facade.Outcome, err error) {
	if task.Access == facade.AccessReadOnly {
		return facade.Outcome{Failure: facade.Failf(facade.DriverError, "a merge writes to the workspace, and the run's access is read-only")}, nil
	}
	result, state, err := checkout.Merge(ctx, task.Checkout.State, task.Checkout.Intent, func(intent string) error {
		return task.Record(ctx, facade.Progress{Intent: intent})
	})
	outcome.Value, _ = json.Marshal(result) // It is plain data.
	outcome.State, outcome.Footprint = state, &facade.Footprint{Read: result.Conflicts, Wrote: result.Files}
	return outcome, err
}

// RecoverMerge takes back a merge into a workspace that a kill cut short, and reports whether there was one.
func (e *Executor) RecoverMerge(ctx context.Context, root string) (found bool, err error) {
	if !worktree.IsMerging(e.settings.StateDir, root) {
		return false, nil
	}
	store, err := e.store(ctx, root)
	if err != nil {
		return false, err
	}
	return store.Recover(ctx)
}

// Release implements workflow.Releaser.
func (e *Executor) Release(ctx context.Context, run string, over bool) []facade.Branch {
	if over {
		_ = workspace.RemoveAll(TempDir(e.settings.StateDir, run)) // prune tries again.
	}
	return worktree.Release(ctx, e.settings.StateDir, run, over, func(root string) (*worktree.Store, error) { return e.store(ctx, root) })
}

// Controls implements workflow.Releaser.
func (e *Executor) Controls(ctx context.Context, dir string) map[string]string {
	w, err := e.workspace(dir)
	if err != nil {
		return nil
	}
	return e.placeOf(ctx, w).git.Controls()
}
