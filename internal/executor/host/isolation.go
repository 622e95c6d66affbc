package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/replies"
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
	checkout.Predecessors = task.Predecessors
	if task.Call.Op != facade.OpMerge { // That has the run's access, and not the role's.
		checkout.SetAccess(task.Access)
	}
	var outcome facade.Outcome
	switch task.Call.Op {
	case facade.OpDiff:
		outcome, err = e.diff(ctx, store, task.Checkout.State)
	case facade.OpMerge:
		outcome, err = merge(ctx, checkout, task)
	case facade.OpSync:
		outcome, err = syncCheckout(ctx, checkout, task)
	default:
		outcome, err = e.workIn(ctx, main, checkout, task)
	}
	if _, isRefusal := errors.AsType[worktree.Refusal](err); isRefusal && ctx.Err() == nil {
		outcome.Failure = facade.Failf(facade.DriverError, "%s", e.Redact(err.Error()))
		return outcome, nil
	}
	return outcome, err
}

// workIn carries out a task that needs the checkout's folder: an ask, a command or a branch.
func (e *Executor) workIn(
	ctx context.Context, main *openWorkspace, checkout *worktree.Checkout, task facade.Task,
) (facade.Outcome, error) {
	w, git, err := checkout.Enter(ctx, task.Call.Node, task.Checkout.State, e.settings.Worktree)
	if err != nil {
		return facade.Outcome{}, errors.New(e.Redact(err.Error()))
	}
	users, err := main.gitFolders(ctx)
	if err != nil {
		return facade.Outcome{}, err
	}
	p := place{Workspace: w, git: git, main: main, linked: checkout.Linked(), original: users.Top}
	if task.Access != facade.AccessFull && Unconfined(e.settings) == nil {
		temp, err := e.makeTempDir(task.Run)
		if err != nil {
			return facade.Outcome{}, err
		}
		stop, err := checkout.ServeFilters(ctx, temp)
		if err != nil {
			return facade.Outcome{}, err
		}
		defer stop()
	}
	if task.Call.Op == facade.OpBranch {
		return e.branch(ctx, p, checkout, task)
	}
	task, err = e.tellLacks(ctx, main, slices.Concat(checkout.Lacks(), p.editableInstalls()), task)
	if err != nil {
		return facade.Outcome{}, err
	}
	if task.Ask != nil {
		task.Record = recordingStates(checkout, task)
	}
	outcome, err := e.executeIn(ctx, p, task)
	if err != nil && facade.EndedEarly(ctx) == nil {
		return outcome, err
	}
	// The work is over, so it is recorded even if the run is stopping.
	state, changed, fault := checkout.Snapshot(context.WithoutCancel(ctx))
	outcome.State = state
	outcome.Footprint = &facade.Footprint{Read: changed}
	return outcome, cmp.Or(err, fault)
}

// recordingStates returns an ask's Record, which adds the checkout's state to the ask's first step and to each
// that may have changed it. A rewind goes back to those.
func recordingStates(checkout *worktree.Checkout, task facade.Task) func(context.Context, facade.Progress) error {
	var mu sync.Mutex
	isFirst := len(task.Ask.Turns) == 0
	return func(ctx context.Context, progress facade.Progress) error {
		mu.Lock()
		defer mu.Unlock()
		touched := progress.Footprint
		wasInterrupted := slices.ContainsFunc(progress.Turns, func(turn facade.Turn) bool {
			return turn.Mark == facade.MarkInterrupted
		})
		switch {
		case isFirst:
			progress.State, isFirst = checkout.State(), false
		case wasInterrupted, touched != nil && (touched.Shell || touched.Wrote != nil):
			var err error
			// What a command has left running may take a file away under git. That is no reason to stop.
			if progress.State, err = checkout.Record(context.WithoutCancel(ctx)); err != nil {
				progress.Notice = "its files could not be recorded, so a rewind to this turn gets earlier ones"
			}
		}
		return task.Record(ctx, progress)
	}
}

// tellLacks tells people, once in a launch, what a checkout lacks. It returns the task with the same for its agent.
func (e *Executor) tellLacks(
	ctx context.Context, main *openWorkspace, lacks []string, task facade.Task,
) (facade.Task, error) {
	if len(lacks) == 0 {
		return task, nil
	}
	text := e.Redact(strings.Join(lacks, "; "))
	task = withLacks(task, text)
	if _, wasTold := main.told.LoadOrStore(task.Run+text, true); wasTold {
		return task, nil
	}
	warning := "an isolated role works in a checkout, and " + text + "; see copy and setup under [worktree]"
	return task, task.Record(ctx, facade.Progress{Warning: warning})
}

// withLacks returns a task whose agent is told what its checkout lacks.
func withLacks(task facade.Task, lacks string) facade.Task {
	if task.Ask != nil && lacks != "" {
		ask := *task.Ask
		ask.System = strings.TrimSpace(ask.System + "\n\nYou work in a checkout, and " + lacks + ".")
		task.Ask = &ask
	}
	return task
}

// branch serves a role's branch, which puts its work on one in the user's repository.
func (e *Executor) branch(
	ctx context.Context, p place, checkout *worktree.Checkout, task facade.Task,
) (facade.Outcome, error) {
	if task.Access == facade.AccessReadOnly {
		const readOnly = "a branch writes to the repository, and the role's access is read-only"
		return failed(facade.Failf(facade.DriverError, readOnly))
	}
	var name string
	if err := task.Call.Arg(0, &name); err != nil {
		return failed(facade.Failf(facade.DriverError, "the name of a branch must be a string: %v", err))
	}
	agent, err := e.confine(p, task)
	if err != nil {
		return facade.Outcome{}, err
	}
	made, err := checkout.Branch(ctx, agent, name, task.Checkout.State)
	if err != nil {
		return facade.Outcome{State: checkout.State()}, err
	}
	if len(made.Notes) > 0 {
		warning := "on the branch " + made.Name + ", " + strings.Join(made.Notes, "; ")
		err = task.Record(ctx, facade.Progress{Warning: e.Redact(warning)})
	}
	value, _ := json.Marshal(made.Name) // A string always has a JSON form.
	fact := facade.Fact{Kind: facade.FactBranch, Name: made.Name, Digest: made.Commit}
	return facade.Outcome{Value: value, State: made.State, Footprint: &facade.Footprint{Facts: []facade.Fact{fact}}}, err
}

// syncCheckout serves a role's sync, which brings the workspace's changes into its checkout.
func syncCheckout(ctx context.Context, checkout *worktree.Checkout, task facade.Task) (facade.Outcome, error) {
	// A stop waits, since this is short and leaves the folder half written otherwise.
	result, state, err := checkout.Sync(context.WithoutCancel(ctx), task.Call.Node, task.Checkout.State)
	value, _ := json.Marshal(result) // It is plain data.
	return facade.Outcome{Value: value, State: state, Footprint: &facade.Footprint{}}, err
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
	announce := func(intent string, files []string) error {
		return task.Record(ctx, facade.Progress{Intent: intent, Footprint: &facade.Footprint{Read: files}})
	}
	result, state, err := checkout.Merge(ctx, task.Checkout.State, task.Checkout.Intent, announce)
	if err == nil && result.Discarded != "" {
		warning := "a merge has discarded what the workspace had not committed in " + result.Discarded +
			", because the role did"
		if result.Copies != "" {
			warning += "; copies are in " + result.Copies
		}
		err = task.Record(ctx, facade.Progress{Warning: warning})
	}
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
		e.releaseAgents(run)
		// If these fail, glmflow prune tries again.
		_ = os.RemoveAll(e.keptBranchOf(run).dir)
		_ = workspace.RemoveAll(TempDir(e.settings.StateDir, run))
	}
	_ = os.RemoveAll(replies.Dir(e.settings.StateDir, run))
	_ = os.Remove(e.outputDir(run)) // It stays if it holds anything.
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
