package app

import (
	"context"
	"errors"
	"os"

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/journal"
)

// Diff reports what the run or the goal whose id starts with prefix has changed in its workspace.
func (a *App) Diff(ctx context.Context, prefix string) (*undo.Report, error) {
	if a.NamesGoal(prefix) {
		return a.diffGoal(ctx, prefix)
	}
	j, run, err := a.find(prefix)
	if err != nil {
		return nil, err
	}
	record, place, err := a.changesOf(j, run)
	if err != nil {
		return nil, err
	}
	return record.Diff(ctx, place)
}

// Undo takes that back, file by file, and marks the run so that the work which made it is not reused.
func (a *App) Undo(ctx context.Context, prefix string) (*undo.Report, error) {
	if a.NamesGoal(prefix) {
		return a.undoGoal(ctx, prefix)
	}
	return a.changeFiles(ctx, prefix, (*undo.Record).Restore, a.retract)
}

// Redo brings back the files as they were before the run was undone. If all come back, it lifts the mark.
func (a *App) Redo(ctx context.Context, prefix string) (*undo.Report, error) {
	if a.NamesGoal(prefix) {
		return a.redoGoal(ctx, prefix)
	}
	report, err := a.changeFiles(ctx, prefix, (*undo.Record).Redo, a.reinstate)
	if errors.Is(err, undo.ErrNotUndone) {
		return nil, refusal.New(refusal.NotUndoable, "%v", err)
	}
	return report, err
}

// changeFiles carries out an undo or a redo of the run whose id starts with prefix: first in its files, and then in
// the project's memory.
func (a *App) changeFiles(
	ctx context.Context, prefix string, change func(*undo.Record, context.Context, undo.Place) (*undo.Report, error),
	inMemory func(ctx context.Context, root string, report *undo.Report, runs ...string) error,
) (*undo.Report, error) {
	j, run, err := a.find(prefix)
	if err != nil {
		return nil, err
	}
	if run.Checkout != "" {
		return nil, refusal.New(refusal.NotUndoable, "%s worked on the branch of a goal, and not in your files; "+
			"revert its commit there, or take back all rounds with: glmflow undo %s", run.ID, run.Goal)
	}
	// While it owns the run and its successors, none of them can start.
	for id := run.ID; id != ""; {
		writer, err := j.Own(id)
		if err != nil {
			return nil, err
		}
		defer func() { _ = writer.Close() }()
		if id == run.ID {
			run = writer.Run()
		}
		id = writer.Run().Successor
	}
	if run.Goal != "" && !run.Status.IsFinal() && goalExists(j, run.Goal) {
		return nil, refusal.New(refusal.NotUndoable,
			"%s is an unfinished part of the goal %s, which would go on from it; resume or clear the goal first, "+
				"or undo all of it", run.ID, run.Goal)
	}
	a.env.RecoverMerge(run.Workspace)
	record, place, err := a.changesOf(j, run)
	if err != nil {
		return nil, err
	}
	report, err := change(record, ctx, place)
	if err != nil {
		return report, err
	}
	return report, inMemory(ctx, run.Workspace, report, run.ID)
}

func (a *App) changesOf(j *journal.Journal, run journal.Run) (*undo.Record, undo.Place, error) {
	record, err := undo.Load(j, run)
	if err != nil {
		return nil, undo.Place{}, err
	}
	root := run.Workspace
	if _, err := os.Stat(run.Checkout); err == nil {
		root = run.Checkout
	}
	place, err := a.placeOf(root)
	return record, place, errors.Join(err, record.Check())
}
