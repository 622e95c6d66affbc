package app

import (
	"context"
	"errors"

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/journal"
)

// Diff reports what the run whose id starts with prefix has changed in its workspace.
func (a *App) Diff(ctx context.Context, prefix string) (*undo.Report, error) {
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
	j, run, err := a.find(prefix)
	if err != nil {
		return nil, err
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
			"%s is an unfinished part of the goal %s, which would go on from it; resume or clear the goal first",
			run.ID, run.Goal)
	}
	a.env.RecoverMerge(run.Workspace)
	record, place, err := a.changesOf(j, run)
	if err != nil {
		return nil, err
	}
	// The mark comes first, so that it holds for an undo that is cut short.
	if err := j.MarkUndone(run.ID); err != nil && !errors.Is(err, journal.ErrTaken) {
		return nil, err
	}
	return record.Restore(ctx, place)
}

func (a *App) changesOf(j *journal.Journal, run journal.Run) (*undo.Record, undo.Place, error) {
	record, err := undo.Load(j, run)
	if err != nil {
		return nil, undo.Place{}, err
	}
	ws, err := workspace.Open(run.Workspace, a.env.Settings.ChildEnviron())
	return record, undo.Place{Workspace: ws, StateDir: a.StateDir()}, errors.Join(err, record.Check())
}
