package journal

import (
	"database/sql"
	"time"

	"github.com/google/uuid"
)

// An Undo is the record of one undo, or of one redo.
type Undo struct {
	// Taken holds the files that an undo is about to remove or replace, and those that it is about to make.
	Taken []Taken `json:"taken,omitempty"`
	// Spared holds the paths of those that the undo left alone after all. It comes in a second record.
	Spared []string `json:"spared,omitempty"`
	// Returned holds the paths of those that a redo has brought back. It is empty for an undo.
	Returned []string `json:"returned,omitempty"`
}

// A Taken is a file as an undo found it.
type Taken struct {
	// Path is as in a Change.
	Path string `json:"path"`
	// Found is its digest before the undo. Empty means that there was no such file.
	Found string `json:"found,omitempty"`
	// Left is its digest after the undo, in the same way.
	Left string `json:"left,omitempty"`
	// Copy is the digest under which its content is stored, if Found stands only for its size and time.
	Copy string `json:"copy,omitempty"`
	// Modified is that time. It is zero without a Copy.
	Modified time.Time `json:"modified,omitzero"`
	// Folder is the outermost folder that the undo has to make for the file. Empty means none.
	Folder string `json:"folder,omitempty"`
}

// markSubject starts the subjects of the requests with Undone or Redone, of which the last one counts.
const markSubject = "undone"

// fate returns the run that has taken over from this one, or "", and whether this one is undone.
func (j *Journal) fate(id string) (successor string, undone bool, err error) {
	const query = `SELECT
		coalesce((SELECT data ->> 'successor' FROM requests WHERE run = ?1 AND subject = ?2), ''),
		coalesce((SELECT data ->> 'undone' FROM requests WHERE run = ?1 AND subject >= ?3 AND subject < ?3 || '!'
			ORDER BY +number DESC LIMIT 1), 0)`
	err = j.query(query, []any{id, successorSubject, markSubject}, func(rows *sql.Rows) error {
		return rows.Scan(&successor, &undone)
	})
	return successor, undone, j.fault("read", err)
}

// MarkUndone records that a run's changes to the workspace were taken back. Own the run first. If that
// is recorded already, the error is ErrTaken.
func (j *Journal) MarkUndone(id string) error { return j.mark(id, true) }

// MarkRedone lifts that mark, since all the changes are there again. Own the run first. If the run has
// no such mark, the error is ErrTaken.
func (j *Journal) MarkRedone(id string) error { return j.mark(id, false) }

func (j *Journal) mark(id string, undone bool) error {
	_, isUndone, err := j.fate(id)
	if err != nil {
		return err
	}
	if isUndone == undone {
		return ErrTaken
	}
	return j.request(id, markSubject+" "+uuid.NewString(), Request{Undone: undone, Redone: !undone}, &Batch{})
}

// RecordUndo stores the record of an undo or a redo among the run's requests. Own the run first.
func (j *Journal) RecordUndo(id string, undo Undo) error {
	return j.request(id, "files "+uuid.NewString(), Request{Undo: &undo}, &Batch{})
}
