package app

import (
	"context"
	"os"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
	"github.com/glmflow/glmflow/journal"
)

// sweep cleans up after the runs whose process died with checkouts left. Their unmerged work goes on branches.
func (a *App) sweep(ctx context.Context, j *journal.Journal) {
	entries, _ := os.ReadDir(worktree.RunDir(a.StateDir(), "")) // There may be none.
	executor := a.env.NewExecutor()
	defer executor.EndBackground()
	for _, entry := range entries {
		run, err := j.Run(entry.Name())
		// A run that stopped in good order keeps its checkouts for a resume, until it has a successor.
		if err != nil || run.Status == journal.Running || run.Released && run.Successor == "" {
			continue
		}
		writer, err := j.Own(run.ID)
		if err != nil {
			continue
		}
		run = writer.Run()
		atomicfile.DraftsIn(a.StateDir()).Sweep(ctx) // One in a checkout would go on the branch.
		a.env.RecoverMerge(run.Workspace)
		run.Branches = executor.Release(ctx, run.ID, run.Status.IsFinal() || run.Successor != "")
		run.Released = true
		settled := journal.Event{Kind: journal.RunSettled, Ending: &run.Ending}
		if err := writer.Commit(&journal.Batch{Events: []journal.Event{settled}}); err != nil {
			a.env.Warn(err.Error())
		}
		_ = writer.Close()
	}
}
