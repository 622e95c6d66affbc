package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/journal"
)

// ErrNotUndone says that there is nothing to redo.
var ErrNotUndone = errors.New("has not been undone")

// A takenFile is one that an undo has set out to change.
type takenFile struct {
	// Taken is the undo's record of it.
	journal.Taken
	// returned says that a redo has brought it back since.
	returned bool
}

// undos returns the records of the run's undos and redos, in order.
func (r *Record) undos() (undos []journal.Undo, err error) {
	requests, err := r.journal.Requests(r.run.ID, 0)
	for _, request := range requests {
		switch {
		case request.Undo != nil:
			undos = append(undos, *request.Undo)
		case request.Undone && undos == nil:
			undos = append(undos, r.unlistedUndo())
		}
	}
	return undos, err
}

// unlistedUndo stands for an undo by a glmflow that recorded only the mark. It may have taken any of the run's files.
func (r *Record) unlistedUndo() (undo journal.Undo) {
	for _, name := range r.paths() {
		if e := r.edits[name]; !e.mixed && !r.wasIgnored(name) {
			undo.Taken = append(undo.Taken, journal.Taken{Path: name, Found: e.after, Left: e.before})
		}
	}
	return undo
}

// takenBy returns the files that a redo is about, by path. Undos add up until a redo, so that a redo after one
// which was cut short or repeated brings back the state before the first.
func takenBy(undos []journal.Undo) map[string]*takenFile {
	files := map[string]*takenFile{}
	for _, undo := range undos {
		if len(undo.Taken) > 0 {
			maps.DeleteFunc(files, func(_ string, file *takenFile) bool { return file.returned })
		}
		for _, taken := range undo.Taken {
			if files[taken.Path] == nil {
				files[taken.Path] = &takenFile{Taken: taken}
			}
		}
		for _, name := range undo.Spared {
			delete(files, name)
		}
		for _, name := range undo.Returned {
			if file := files[name]; file != nil {
				file.returned = true
			}
		}
	}
	return files
}

// Redo brings back each file that the run's undos have changed, and that is as they left it. If it refuses none,
// the run is no longer undone. Own the run first.
func (r *Record) Redo(ctx context.Context, at Place) (*Report, error) {
	undos, err := r.undos()
	if err != nil {
		return nil, err
	}
	if undos == nil {
		return nil, fmt.Errorf("%s %w, so there is nothing to redo", r.run.ID, ErrNotUndone)
	}
	d, err := openDisk(at)
	if err != nil {
		return nil, err
	}
	defer d.close()
	d.drafts.Sweep(ctx)
	release, err := d.store.Hold()
	if err != nil {
		return nil, fmt.Errorf("keep copies of files: %w", err)
	}
	defer release()

	taken := takenBy(undos)
	report := &Report{RunID: r.run.ID, Files: []File{}}
	for _, name := range slices.Sorted(maps.Keys(taken)) {
		report.Files = append(report.Files, File{Path: name, Change: changeOf(taken[name].Left, taken[name].Found)})
	}
	// What is to go makes way first, since a file may have taken a folder's place, or the reverse.
	for _, removing := range []bool{true, false} {
		for i := range report.Files {
			file := &report.Files[i]
			if (taken[file.Path].Found == "") != removing || ctx.Err() != nil {
				continue
			}
			if file.Outcome, err = bringBack(d, taken[file.Path]); err != nil {
				file.refuse(err)
			}
		}
	}
	return report, errors.Join(r.recordRedo(report.Files), ctx.Err())
}

func bringBack(d *disk, file *takenFile) (Outcome, error) {
	now, err := d.look(file.Path)
	switch {
	case err != nil:
		return "", err
	case now.digest == file.Found:
		return Already, nil
	case now.digest != file.Left || file.returned:
		return "", errors.New("it has changed since the undo")
	case now.digest != "":
		// The store has this version, unless it has been damaged since the undo.
		if _, err := d.keep(file.Path, now.info); err != nil {
			return "", err
		}
	}
	err = d.apply(swap{name: file.Path, from: file.Left, to: cmp.Or(file.Copy, file.Found), modified: file.Modified})
	if err != nil || file.Found != "" {
		return Restored, err
	}
	d.removeFolders(file.Path, func(dir string) bool { return strings.HasPrefix(dir+"/", file.Folder+"/") })
	return Removed, nil
}

// recordRedo journals which files are back, and lifts the run's mark if all are.
func (r *Record) recordRedo(files []File) error {
	var redo journal.Undo
	for _, file := range files {
		if file.Outcome != "" && file.Outcome != Refused {
			redo.Returned = append(redo.Returned, file.Path)
		}
	}
	if err := r.journal.RecordUndo(r.run.ID, redo); err != nil || len(redo.Returned) < len(files) {
		return err
	}
	if err := r.journal.MarkRedone(r.run.ID); !errors.Is(err, journal.ErrTaken) {
		return err
	}
	return nil
}
