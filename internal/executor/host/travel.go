package host

import (
	"context"
	"errors"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

// Travels returns the store from which a task's files can go to another machine, or nil if the task must run here.
func (e *Executor) Travels(ctx context.Context, task facade.Task) (*worktree.Store, error) {
	if !canTravel(task) {
		return nil, nil
	}
	store, err := e.store(ctx, task.Workspace)
	if errors.Is(err, worktree.ErrNoRepository) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if task.Checkout != nil && store.Checkout(task.Run, *task.Checkout).IsHere() {
		return nil, nil
	}
	if task.Dispatch.ID != "" { // Its files have gone already.
		return store, nil
	}
	isEncrypted, err := store.HasEncryptedFiles(ctx)
	if err != nil {
		return nil, err
	}
	if isEncrypted {
		return nil, task.Record(ctx, facade.Progress{Warning: "work runs here and not on workers, because the " +
			"repository has files under a filter, and their store would get those unfiltered"})
	}
	return store, nil
}

// canTravel reports whether a task is an ask or a command that does not write to the user's workspace.
func canTravel(task facade.Task) bool {
	isolated := task.Checkout != nil
	switch task.Call.Op {
	case facade.OpAsk:
		distils := task.Ask != nil && task.Ask.Distils
		return isolated || task.Access == facade.AccessReadOnly && !distils
	case facade.OpRun:
		return isolated
	}
	return false
}

// A Replica is a copy of another machine's files, in which one task runs.
type Replica struct {
	// Checkout holds the files, and records what the task makes of them.
	*worktree.Checkout
	// executor is the one that made the replica.
	executor *Executor
	// place is where in the checkout the task works.
	place place
}

// Replicate makes the checkout for a task that another machine has sent. The task's Workspace must be
// a folder of this machine: MCP servers run there, and the checkout's set-up copies from there. Use an
// Executor for one replica only.
func (e *Executor) Replicate(
	ctx context.Context, task facade.Task, site worktree.Site, from worktree.Repository, state string,
) (*Replica, error) {
	main, err := e.open(task.Workspace)
	if err != nil {
		return nil, err
	}
	own, err := main.gitFolders(ctx)
	if err != nil {
		return nil, err
	}
	checkout, state, err := worktree.Replicate(ctx, main.Workspace, own.Settings, site, task.Call.Node, from, state)
	if err != nil {
		return nil, err
	}
	var needs config.Worktree
	if task.Checkout != nil {
		needs = e.settings.Worktree
	}
	w, git, err := checkout.Enter(ctx, task.Call.Node, state, needs)
	if err != nil {
		return nil, errors.New(e.Redact(err.Error()))
	}
	main.readKnowledgeFrom(w.Root())
	git.Config = own.Config
	return &Replica{
		Checkout: checkout,
		executor: e,
		place:    place{Workspace: w, git: git, main: main, replica: true, original: own.Top},
	}, nil
}

// Execute carries out an ask or a command in the replica.
func (r *Replica) Execute(ctx context.Context, task facade.Task) (facade.Outcome, error) {
	isReadOnlyCommand := task.Call.Op == facade.OpRun && task.Access == facade.AccessReadOnly
	if isReadOnlyCommand && Unconfined(r.executor.settings) != nil {
		const why = "a read-only role cannot run a command here, because nothing can confine it"
		return facade.Outcome{}, errors.New(why)
	}
	return r.executor.executeIn(ctx, r.place, task)
}
