package host

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/memory"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

// A goalCheckout is what an openWorkspace has besides, if it is the checkout of a goal.
type goalCheckout struct {
	// original is the top of the user's repository.
	original string
	// linked holds what the set-up has linked to there.
	linked []string
	// lacks says, in a sentence each, what the user's workspace has and the checkout does not.
	lacks []string
	// temp is the goal's temporary folder, through which a confined git reaches the filters.
	temp string
	// memory is the folder of the project's, which the checkout shares.
	memory string
}

// placeOf returns where a task works that has no checkout of its own.
func placeOf(w *openWorkspace, git workspace.GitFolders) place {
	p := place{Workspace: w.Workspace, git: git, main: w}
	if w.ofGoal != nil {
		p.original, p.linked = w.ofGoal.original, w.ofGoal.linked
	}
	return p
}

// OpenBranch returns the checkout in which a goal works on a branch of its own. It implements goal.Brancher.
func (e *Executor) OpenBranch(ctx context.Context, request facade.BranchRequest) (*facade.BranchCheckout, error) {
	main, err := e.open(request.Workspace)
	if err != nil {
		return nil, err
	}
	store, err := main.store(ctx)
	if errors.Is(err, worktree.ErrNoRepository) {
		return nil, errors.New("a goal with a branch needs a git repository, and the workspace is in none")
	} else if err != nil {
		return nil, err
	}
	checkout := store.GoalCheckout(request.Goal)
	checkout.SetAccess(request.Access)
	head, isNew, err := checkout.ReadyBranch(ctx, request.Name, request.Last, e.settings.Worktree)
	if err != nil {
		return nil, errors.New(e.Redact(err.Error()))
	}
	p, err := e.enterGoalCheckout(ctx, main, checkout, request.Goal)
	if err != nil {
		return nil, err
	}
	opened := &facade.BranchCheckout{Folder: p.Root(), Head: head, IsNew: isNew, Reset: checkout.Reset, Close: func() {}}
	if request.Last == "" {
		opened.Warnings = e.warningsOfCheckout(ctx, main, p)
	}
	opened.Commit = func(ctx context.Context, message string) (string, string, error) {
		agent, err := e.confine(p, facade.Task{Run: request.Goal, Access: request.Access})
		if err != nil {
			return "", "", err
		}
		commit, objection, err := checkout.CommitRound(ctx, agent, request.Name, e.Redact(message))
		return commit, e.Redact(objection), err
	}
	if request.Access != facade.AccessFull && Unconfined(e.settings) == nil {
		opened.Close, err = checkout.ServeFilters(context.WithoutCancel(ctx), p.main.ofGoal.temp)
	}
	return opened, err
}

// enterGoalCheckout makes a checkout a workspace that tasks may name.
func (e *Executor) enterGoalCheckout(
	ctx context.Context, main *openWorkspace, checkout *worktree.Checkout, goal string,
) (place, error) {
	files, git, err := checkout.Enter(ctx, "", "", e.settings.Worktree)
	if err != nil {
		return place{}, err
	}
	users, err := main.gitFolders(ctx)
	if err != nil {
		return place{}, err
	}
	temp, err := e.makeTempDir(goal)
	if err != nil {
		return place{}, err
	}
	w, err := e.newOpenWorkspace(files.Root())
	if err != nil {
		return place{}, err
	}
	w.knowledge = main.knowledge
	w.ofGoal = &goalCheckout{original: users.Top, linked: checkout.Linked(), temp: temp}
	w.ofGoal.memory = memory.FolderOf(e.settings.StateDir, main.Root(), users)
	// The worker may have changed what git would say of the folders.
	if _, err := w.git.get(ctx, func() (workspace.GitFolders, error) { return git, nil }); err != nil {
		return place{}, err
	}
	p := placeOf(w, git)
	w.ofGoal.lacks = slices.Concat(checkout.Lacks(), p.editableInstalls())
	e.mu.Lock()
	defer e.mu.Unlock()
	e.workspaces[w.Root()] = w
	return p, nil
}

func (e *Executor) warningsOfCheckout(ctx context.Context, main *openWorkspace, p place) (warnings []string) {
	if status, err := main.Status(ctx); err == nil && !status.Clean {
		warnings = append(warnings, "the branch starts from HEAD, without the changes that you have not committed")
	}
	if lacks := p.main.ofGoal.lacks; len(lacks) > 0 {
		warnings = append(warnings, e.Redact("the goal works in a checkout, and "+strings.Join(lacks, "; ")+
			"; see copy and setup under [worktree]"))
	}
	return warnings
}

// MoveBranch gives a branch that has the commit from the commit to instead, and reports whether it had to.
func (e *Executor) MoveBranch(ctx context.Context, dir, name, from, to string) (bool, error) {
	store, err := e.store(ctx, dir)
	if err != nil {
		return false, err
	}
	return store.MoveBranch(ctx, name, from, to)
}
