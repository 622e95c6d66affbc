package host

import (
	"context"
	"errors"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

// Travels returns the store from which a task's files can go to another machine, or nil if the task must run here.
func (e *Executor) Travels(ctx context.Context, task facade.Task) (*worktree.Store, error) {
	isolated, op := task.Checkout != nil, task.Call.Op
	if asks := op == facade.OpAsk && (isolated || task.Access == facade.AccessReadOnly); !asks && (op != facade.OpRun || !isolated) {
		return nil, nil
	}
	store, err := e.store(ctx, task.Workspace)
	if errors.Is(err, worktree.ErrNoRepository) || err == nil && isolated && store.Checkout(task.Run, *task.Checkout).IsHere() {
		return nil, nil
	}
	return store, err
}

// A Replica is a copy of another machine's files, in which one task runs.
type Replica struct {
	*worktree.Checkout
	executor *Executor
	place    place
}

// Replicate makes the checkout for a task of another machine's, whose Workspace is this machine's own. Its servers run there, and
// its set-up copies from there. Use an Executor for one replica only.
func (e *Executor) Replicate(ctx context.Context, task facade.Task, site worktree.Site, from worktree.Repository, state string) (*Replica, error) {
	main, err := e.workspace(task.Workspace)
	if err != nil {
		return nil, err
	}
	checkout, state, err := worktree.Replicate(ctx, main, e.placeOf(ctx, main).git.Settings, site, task.Call.Node, from, state)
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
	e.mu.Lock()
	defer e.mu.Unlock()
	e.libraries[main] = knowledge.In(e.settings, w.Root()).Load()
	return &Replica{checkout, e, place{Workspace: w, git: git, main: main, replica: true}}, nil
}

// Execute carries out an ask or a command in the replica.
func (r *Replica) Execute(ctx context.Context, task facade.Task) (facade.Outcome, error) {
	if task.Call.Op == facade.OpRun && task.Access == facade.AccessReadOnly && Unconfined(r.executor.settings) != nil {
		return facade.Outcome{}, errors.New("a read-only role cannot run a command here, because nothing can confine it")
	}
	return r.executor.executeIn(ctx, r.place, task)
}
