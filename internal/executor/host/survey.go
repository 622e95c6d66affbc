package host

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/versions"
)

// Survey implements workflow.Surveyor.
func (e *Executor) Survey(ctx context.Context, survey facade.Survey) (map[string]string, error) {
	w, err := e.workspace(survey.Workspace)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	if e.surveyors[w] == nil {
		e.surveyors[w] = w.Surveyor(e.settings.StateDir, facade.DigestOfOutput)
	}
	surveyor := e.surveyors[w]
	e.mu.Unlock()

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
		var head, refs string
		var git sync.WaitGroup
		git.Go(func() { head, refs = w.GitState(ctx) })
		tree, err := surveyor.Tree(ctx, keep)
		if err == nil {
			digests = tree.Digests
		}
		if git.Wait(); errors.Is(err, workspace.ErrTooLarge) {
			digests[facade.SurveyPartial] = "yes"
		} else if err != nil {
			return nil, err
		}
		if survey.Rewritten != nil {
			survey.Rewritten(tree.Rewritten)
		}
		if survey.Unseen != nil {
			survey.Unseen(tree.Ignored, tree.Empty)
		}
		if head != "" {
			digests[facade.SurveyHead], digests[facade.SurveyRefs] = head, refs
		}
	}
	return digests, surveyor.Files(ctx, digests, survey.Paths, keep)
}

// footprintOf returns what a script's read depends on, given its value. Those of git depend on
// everything, and have none.
func footprintOf(ctx context.Context, w *workspace.Workspace, call facade.Call, value any) *facade.Footprint {
	var first, second string
	_, _ = call.Arg(0, &first), call.Arg(1, &second) // The read has accepted them.
	switch value := value.(type) {
	case []workspace.Match:
		scope := w.GrepScope(second)
		return &facade.Footprint{Pattern: scope, Ignored: w.LooksInIgnored(ctx, scope), Read: w.Names(workspace.PathsOf(value)...)}
	case []string:
		if call.Op == facade.OpGlob {
			scope := w.GlobScope(first)
			return &facade.Footprint{Pattern: scope, Ignored: w.LooksInIgnored(ctx, scope), NamesOnly: true, Read: value}
		}
	case string:
		if call.Op == facade.OpRead {
			return &facade.Footprint{Read: w.Names(first)}
		}
	}
	return nil
}
