package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/workspace"
)

// UnmergedPatch returns what one of a run's branches of unmerged work would add to the workspace's HEAD.
func (a *App) UnmergedPatch(ctx context.Context, prefix, branch string) (string, error) {
	_, run, err := a.find(prefix)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(run.Branches, func(b facade.Branch) bool { return b.Name == branch }) {
		return "", refusal.New(refusal.InvalidInput, "%s has left no work on a branch named %.200q", run.ID, branch)
	}
	place, err := a.placeOf(run.Workspace)
	if err != nil {
		return "", err
	}
	patch, err := place.Workspace.Git(ctx, workspace.Command{Args: []string{
		"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--submodule=short",
		"--src-prefix=a/", "--dst-prefix=b/", "HEAD...refs/heads/" + branch, "--",
	}})
	if err != nil {
		return "", fmt.Errorf("the branch %s cannot be read, and may have been deleted: %w", branch, err)
	}
	return patch, nil
}
