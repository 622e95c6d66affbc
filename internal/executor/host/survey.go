package host

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/versions"
)

// Survey returns the digests of a workspace's files, by path. It implements workflow.Surveyor.
func (e *Executor) Survey(ctx context.Context, survey facade.Survey) (map[string]string, error) {
	w, err := e.open(survey.Workspace)
	if err != nil {
		return nil, err
	}
	if survey.First {
		atomicfile.DraftsIn(e.settings.StateDir).Sweep(ctx)
	}
	var keep *versions.Store
	if survey.Keep {
		keep = versions.In(e.settings.StateDir, e.secrets...)
		release, err := keep.Hold()
		if err != nil {
			return nil, fmt.Errorf("keep copies of files: %w", err)
		}
		defer release()
	}
	digests := map[string]string{}
	if survey.Whole {
		digests, err = surveyWhole(ctx, w, survey, keep)
		if err != nil {
			return nil, err
		}
	}
	return digests, w.surveyor().Files(ctx, digests, survey.Paths, keep)
}

// surveyWhole returns the digests of all files that git does not ignore, and those of git's own
// state. It copies the files to keep, unless that is nil.
func surveyWhole(
	ctx context.Context, w *openWorkspace, survey facade.Survey, keep *versions.Store,
) (map[string]string, error) {
	var state workspace.GitState
	var gitErr error
	var git sync.WaitGroup
	git.Go(func() { state, gitErr = w.surveyor().GitState(ctx) })
	tree, err := w.surveyor().Tree(ctx, keep)
	git.Wait()

	digests := tree.Digests
	if errors.Is(err, workspace.ErrTooLarge) {
		digests = map[string]string{facade.SurveyPartial: "yes"}
	} else if err != nil {
		return nil, err
	}
	if gitErr != nil {
		return nil, gitErr
	}
	if survey.Rewritten != nil {
		survey.Rewritten(tree.Rewritten)
	}
	if survey.Unseen != nil {
		survey.Unseen(tree.Ignored, tree.Empty)
	}
	if state.Head != "" {
		digests[facade.SurveyHead] = state.Head
		digests[facade.SurveyRefs] = state.Refs
	}
	return digests, nil
}
