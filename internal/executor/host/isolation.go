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

// store returns the store of the isolated roles of the workspace at dir.
func (e *Executor) store(ctx context.Context, dir string) (*worktree.Store, error) {
	w, err := e.open(dir)
	if err != nil {
		return nil, err
	}
	return w.store(ctx)
}

// isolated carries out a task of a role that has a checkout.
func (e *Executor) isolated(ctx context.Context, main *openWorkspace, task facade.Task) (facade.Outcome, error) {
	store, err := main.store(ctx)
	if errors.Is(err, worktree.ErrNoRepository) {
		return failed(facade.Failf(facade.DriverError, "%v", err))
	}
	if err != nil {
		return facade.Outcome{}, err
	}
	checkout := store.Checkout(task.Run, *task.Checkout)
	switch task.Call.Op {
	case facade.OpDiff:
		return e.diff(ctx, store, task.Checkout.State)
	case facade.OpMerge:
		return merge(ctx, checkout, task)
	}

	w, git, err := checkout.Enter(ctx, task.Call.Node, task.Checkout.State, e.settings.Worktree)
	if err != nil {
		return facade.Outcome{}, errors.New(e.Redact(err.Error()))
	}
	outcome, err := e.executeIn(ctx, place{Workspace: w, git: git, main: main}, task)
	if err != nil {
		return outcome, err
	}
	// The work is done, so it is recorded even if the run is stopping.
	state, changed, err := checkout.Snapshot(context.WithoutCancel(ctx))
	outcome.State = state
	outcome.Footprint = &facade.Footprint{Read: changed}
	return outcome, err
}

// diff serves a role's diff: the patch of what its state has not merged.
func (e *Executor) diff(ctx context.Context, store *worktree.Store, state string) (facade.Outcome, error) {
	patch, err := store.Diff(ctx, state)
	if errors.Is(err, workspace.ErrTooLarge) || len(patch) > maxPatchBytes {
		const tooLarge = "the role's diff is larger than %d MiB"
		return failed(facade.Failf(facade.WorldReadCapExceeded, tooLarge, maxPatchBytes>>20))
	}
	value, _ := json.Marshal(e.Redact(patch)) // A string always has a JSON form.
	return facade.Outcome{Value: value}, err
}

// merge serves a role's merge, which brings its changes into the user's workspace.
func merge(ctx context.Context, checkout *worktree.Checkout, task facade.Task) (facade.Outcome, error) {
	if task.Access == facade.AccessReadOnly {
		const readOnly = "a merge writes to the workspace, and the run's access is read-only"
		return failed(facade.Failf(facade.DriverError, readOnly))
	}
	result, state, err := checkout.Merge(ctx, task.Checkout.State, task.Checkout.Intent, func(intent string) error {
		return task.Record(ctx, facade.Progress{Intent: intent})
	})
	value, _ := json.Marshal(result) // It is plain data.
	return facade.Outcome{
		Value:     value,
		State:     state,
		Footprint: &facade.Footprint{Read: result.Conflicts, Wrote: result.Files},
	}, err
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

// Release puts the unmerged work of a run's isolated roles on branches, and returns those. If the run
// is over, it also removes the checkouts and the temporary folder. It implements workflow.Releaser.
func (e *Executor) Release(ctx context.Context, run string, over bool) []facade.Branch {
	if over {
		_ = workspace.RemoveAll(TempDir(e.settings.StateDir, run)) // glmflow prune tries again.
	}
	open := func(root string) (*worktree.Store, error) { return e.store(ctx, root) }
	return worktree.Release(ctx, e.settings.StateDir, run, over, open)
}

// Controls returns a digest of each file by which the workspace's repository can make git run a
// program. Nil means that they could not be looked for. It implements workflow.Releaser.
func (e *Executor) Controls(ctx context.Context, dir string) map[string]string {
	w, err := e.open(dir)
	if err != nil {
		return nil
	}
	git, err := w.gitFolders(ctx)
	if err != nil {
		return nil
	}
	return git.Controls()
}
