package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/versions"
)

// An Outcome says what became of a file.
type Outcome string

// The outcomes. A diff gives only NotCovered.
const (
	// Restored is for a file that was written.
	Restored Outcome = "restored"
	// Removed is for one that was deleted.
	Removed Outcome = "removed"
	// Already is for a file that was as it should be.
	Already Outcome = "already"
	// Refused is for one that was left alone, for the Reason.
	Refused Outcome = "refused"
	// NotCovered is for a file that git ignores, or whose change the run did not record.
	NotCovered Outcome = "not-covered"
)

// A File is one that a run changed, or may have.
type File struct {
	// Path is relative to the workspace. A byte that is not UTF-8 is written as an escape such as \xe9.
	Path string `json:"path"`
	// Change is added, modified or deleted, and empty if it is not known.
	Change string `json:"change,omitempty"`
	// Outcome is empty for a file that a diff shows.
	Outcome Outcome `json:"outcome,omitempty"`
	// Reason says why it was refused, or is not covered.
	Reason string `json:"reason,omitempty"`
}

func (f *File) refuse(err error) { f.Outcome, f.Reason = Refused, err.Error() }

// A Remembered is a note or a value that the run wrote to the project's memory.
type Remembered struct {
	// Kind is "note" or "value", or "memory" for a fault that has kept some from being changed.
	Kind string `json:"kind"`
	// Name is the note's, or the value's key.
	Name string `json:"name"`
	// Outcome is as for a file, or "kept" if a person or a later run has written it since.
	Outcome Outcome `json:"outcome"`
	// Reason says why it was refused.
	Reason string `json:"reason,omitempty"`
}

// A Report is the answer of a diff, an undo or a redo.
type Report struct {
	// RunID is the run's whole id, or the goal's.
	RunID string `json:"runId"`
	// GoalID is set if the report is about all the rounds of a goal.
	GoalID string `json:"goalId,omitempty"`
	// Branch is that goal's own, if it has one. The Files are then those of the branch.
	Branch string `json:"branch,omitempty"`
	// Files is never nil.
	Files []File `json:"files"`
	// Memory says what an undo or a redo has done to the run's notes and values.
	Memory []Remembered `json:"memory,omitempty"`
	// Patch is a diff's.
	Patch string `json:"patch,omitempty"`
	// Notes tell of what else is not covered.
	Notes []string `json:"notes,omitempty"`
	// Predecessors holds those that changed files too and are not undone, the latest first.
	Predecessors []string `json:"predecessors,omitempty"`
}

// A Place is where a run's files and their versions are.
type Place struct {
	// Workspace has the files.
	Workspace *workspace.Workspace
	// StateDir has the store.
	StateDir string
	// Secrets holds the providers' keys. A file with one in it is never copied.
	Secrets []string
}

// Check returns an error if the record cannot be trusted at all.
func (r *Record) Check() error {
	if r.partial {
		return fmt.Errorf("the workspace of %s was too large to survey, so what the run changed is not known", r.run.ID)
	}
	return nil
}

// report lists the files. Those that are covered have a Change, and no Outcome yet. It also returns the files that
// have changed in a gap, as in Record.unrecorded.
func (r *Record) report(ctx context.Context, at Place, d *disk) (*Report, map[string]string, error) {
	report := &Report{RunID: r.run.ID, Predecessors: r.earlier}
	unrecorded, err := r.findUnrecorded(ctx, at)
	if err != nil {
		return nil, nil, err
	}
	report.Files, err = r.listEdits(ctx, at, d)
	if err != nil {
		return nil, nil, err
	}
	isListed := map[string]bool{}
	for _, file := range report.Files {
		isListed[file.Path] = true
	}
	for _, name := range slices.Sorted(maps.Keys(r.vanished)) {
		if !isListed[name] && d.isMissing(name) {
			const reason = "git ignored it, so there is no copy, and it was moved or deleted during the run"
			report.Files = append(report.Files, File{Path: name, Outcome: NotCovered, Reason: reason})
		}
	}
	recorded := len(report.Files)
	for _, name := range slices.Sorted(maps.Keys(unrecorded)) {
		now, err := d.look(name)
		if !isListed[name] && (err != nil || now.digest != unrecorded[name]) {
			const reason = "it changed after the last record before a kill, by the run or by someone else"
			report.Files = append(report.Files, File{Path: name, Outcome: NotCovered, Reason: reason})
		}
	}
	report.Notes = r.notes(len(report.Files) > recorded)
	return report, unrecorded, ctx.Err()
}

// listEdits lists the files that the run is known to have left changed.
func (r *Record) listEdits(ctx context.Context, at Place, d *disk) ([]File, error) {
	names := r.paths()
	var onDisk []string
	for _, name := range names {
		onDisk = append(onDisk, workspace.Unspell(name))
	}
	ignored, err := at.Workspace.IgnoredAmong(ctx, onDisk)
	if err != nil {
		return nil, err
	}
	files := []File{}
	for i, name := range names {
		e := r.edits[name]
		if r.wasIgnored(name) || e.before == "" && ignored[onDisk[i]] && d.store.Check(e.after) != nil {
			const reason = "git ignores it, or did when the run began"
			files = append(files, File{Path: name, Outcome: NotCovered, Reason: reason})
		} else {
			files = append(files, File{Path: name, Change: changeOf(e.before, e.after)})
		}
	}
	return files, nil
}

func changeOf(before, after string) string {
	switch {
	case before == "":
		return "added"
	case after == "":
		return "deleted"
	}
	return "modified"
}

func (r *Record) notes(hasUnrecorded bool) (notes []string) {
	if hasUnrecorded {
		notes = append(notes, "the run was killed, or could not look at the workspace, "+
			"so some of its changes may be among the files that are not covered")
	}
	for _, id := range r.earlierGaps {
		notes = append(notes, "the earlier run "+id+" may have changed files without recording it, "+
			"and this run found them so")
	}
	if r.git {
		notes = append(notes, "the run also changed git's commits, refs, index or settings, which is not covered")
	}
	return notes
}

// explainMissing adds to an error about a version of the run's why there may be none.
func explainMissing(err error) error {
	if !errors.Is(err, versions.ErrMissing) {
		return err
	}
	return fmt.Errorf("%w; files above %d MiB, or with a provider's key in them, are not covered",
		err, versions.MaxBytes>>20)
}
