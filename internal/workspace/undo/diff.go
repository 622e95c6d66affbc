package undo

import (
	"context"
	"errors"
	"os"
)

// Diff reports the run's changes, with a patch from the files as it found them to those that it left.
func (r *Record) Diff(ctx context.Context, at Place) (*Report, error) {
	d, err := openDisk(at)
	if err != nil {
		return nil, err
	}
	defer d.close()
	report, _, err := r.report(ctx, at, d)
	if err != nil {
		return nil, err
	}

	dir, err := os.MkdirTemp("", "glmflow-diff")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	sides := &disk{root: root, store: d.store}
	defer sides.close()
	if err := errors.Join(root.Mkdir("a", 0o700), root.Mkdir("b", 0o700)); err != nil {
		return nil, err
	}
	for i := range report.Files {
		file := &report.Files[i]
		if file.Change == "" || ctx.Err() != nil {
			continue
		}
		if err := writeSides(sides, file.Path, r.edits[file.Path]); err != nil {
			file.Outcome, file.Reason = NotCovered, explainMissing(err).Error()
		}
	}
	report.Patch, err = at.Workspace.DiffFolders(ctx, dir)
	return report, err
}

// writeSides writes a file's versions below the folders a and b. If one of them is missing, it writes neither.
func writeSides(sides *disk, name string, e *edit) error {
	var swaps []swap
	for _, s := range []swap{{name: "a/" + name, to: e.before}, {name: "b/" + name, to: e.after}} {
		if s.to == "" {
			continue
		}
		if err := sides.store.Check(s.to); err != nil {
			return err
		}
		swaps = append(swaps, s)
	}
	for _, s := range swaps {
		if err := sides.apply(s); err != nil {
			return err
		}
	}
	return nil
}
