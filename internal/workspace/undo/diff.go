package undo

import (
	"context"
	"errors"
	"os"

	"github.com/glmflow/glmflow/internal/workspace/versions"
)

// Diff reports the run's changes, with a patch from the files as it found them to those that it left.
func (r *Record) Diff(ctx context.Context, at Place) (*Report, error) {
	dir, err := os.MkdirTemp("", "glmflow-diff")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if err := errors.Join(root.Mkdir("a", 0o700), root.Mkdir("b", 0o700)); err != nil {
		return nil, err
	}
	store := versions.In(at.StateDir)
	report, err := r.report(ctx, at, func(file *File, e *edit) {
		before, err := version(store, e.before)
		var after *versions.Version
		if err == nil {
			after, err = version(store, e.after)
		}
		if err == nil && before != nil {
			err = write(root, "a/"+file.Path, before)
		}
		if err == nil && after != nil {
			err = write(root, "b/"+file.Path, after)
		}
		if err != nil {
			file.Outcome, file.Reason = NotCovered, err.Error()
		}
	})
	if err == nil {
		report.Patch, err = at.Workspace.DiffFolders(ctx, dir)
	}
	return report, err
}
