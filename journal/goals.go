package journal

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/uuid"
)

// GoalPrefix starts every goal's id.
const GoalPrefix = "goal-"

// ErrNoGoal says that there is no goal with the id that was given.
var ErrNoGoal = errors.New("no such goal")

// A GoalWriter owns one goal, and appends to its entries. An entry is one fact about the goal, as an event
// is about a run; package goal gives them their meaning. A goal takes requests as a run does. Use it from
// one goroutine.
type GoalWriter struct {
	// ID is the goal's whole id.
	ID string

	// journal is where the goal is stored.
	journal *Journal
	// lock is held until Close.
	lock *flock.Flock
	// workspace is stored with the first entry. It is empty for a goal that existed already.
	workspace string
	// entries counts those that are stored. Zero means that the goal does not exist yet, or no longer.
	entries int
}

// CreateGoal takes ownership of a new goal, which exists once it has an entry.
func (j *Journal) CreateGoal(workspace string) (*GoalWriter, error) {
	id := GoalPrefix + uuid.NewString()
	lock, err := j.lock(id)
	return &GoalWriter{ID: id, journal: j, lock: lock, workspace: workspace}, err
}

// OwnGoal takes ownership of the goal with the whole id, and returns its entries. If another has
// it, the error matches ErrOwned.
func (j *Journal) OwnGoal(id string) (*GoalWriter, [][]byte, error) {
	if _, err := j.goalEntries(id); err != nil {
		return nil, nil, err
	}
	lock, err := j.lock(id)
	if err != nil {
		return nil, nil, err
	}
	entries, err := j.goalEntries(id)
	if err != nil {
		_ = lock.Unlock()
		return nil, nil, err
	}
	return &GoalWriter{ID: id, journal: j, lock: lock, entries: len(entries)}, entries, nil
}

// Folder is where the goal may keep files. It is deleted by a Close that comes after Remove.
func (w *GoalWriter) Folder() string { return w.journal.GoalFolder(w.ID) }

// GoalFolder returns the Folder of the goal with the whole id.
func (j *Journal) GoalFolder(id string) string { return filepath.Join(j.dir, "goals", id) }

// Append adds entries, all or none, and returns once they are on the disk.
func (w *GoalWriter) Append(entries ...[]byte) error {
	err := w.journal.transact(true, func(c *connection) error {
		if w.entries == 0 {
			if _, err := c.exec("INSERT INTO goals (id, workspace) VALUES (?, ?)", w.ID, w.workspace); err != nil {
				return err
			}
		}
		for i, entry := range entries {
			_, err := c.exec("INSERT INTO goal_entries (goal, place, checksum, data) VALUES (?, ?, ?, ?)",
				w.ID, w.entries+i, checksumOf(entry), string(entry))
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		w.entries += len(entries)
	}
	return err
}

// Remove deletes the goal. The runs of its rounds stay.
func (w *GoalWriter) Remove() error {
	err := w.journal.transact(true, func(c *connection) error {
		_, goalErr := c.exec("DELETE FROM goals WHERE id = ?", w.ID)
		_, entriesErr := c.exec("DELETE FROM goal_entries WHERE goal = ?", w.ID)
		_, requestsErr := c.exec("DELETE FROM requests WHERE run = ?", w.ID)
		return errors.Join(goalErr, entriesErr, requestsErr)
	})
	if err == nil {
		w.entries = 0
	}
	return err
}

// Close gives up the goal, and takes away the files of one that does not exist.
func (w *GoalWriter) Close() error {
	if w.entries == 0 {
		_ = os.RemoveAll(w.Folder())
		w.journal.removeSign(w.ID)
		defer func() { _ = os.Remove(w.lock.Path()) }()
	}
	return w.lock.Unlock()
}

// Goal returns the entries of the goal with the whole id, and whether a process owns it.
func (j *Journal) Goal(id string) (entries [][]byte, owned bool, err error) {
	read := func() (err error) {
		entries, err = j.goalEntries(id)
		return err
	}
	if err := read(); err != nil {
		return nil, false, err
	}
	// An owner may have added entries and left since, so read again.
	owned, err = j.whileUnowned(id, read)
	return entries, owned, err
}

func (j *Journal) goalEntries(id string) (entries [][]byte, err error) {
	const query = "SELECT place, checksum, data FROM goal_entries WHERE goal = ? ORDER BY place"
	err = j.query(query, []any{id}, func(rows *sql.Rows) error {
		var place, checksum int64
		var data []byte
		err := rows.Scan(&place, &checksum, &data)
		if err != nil || place != int64(len(entries)) || checksum != checksumOf(data) {
			return damaged("entry %d of %s is missing or altered", len(entries), id)
		}
		entries = append(entries, data)
		return nil
	})
	if err == nil && entries == nil {
		return nil, fmt.Errorf("%w: %q", ErrNoGoal, id)
	}
	return entries, j.fault("read", err)
}

// Goals returns the ids of a workspace's goals, or with an empty one of all, newest first.
func (j *Journal) Goals(workspace string) ([]string, error) {
	return j.ids("goals WHERE ?1 IN ('', workspace) ORDER BY number DESC", workspace)
}

// FindGoal returns the id of the one goal that starts with prefix, which may leave out GoalPrefix.
// If there is none, the error matches ErrNoGoal.
func (j *Journal) FindGoal(prefix string) (string, error) {
	return j.find("goals", GoalPrefix, prefix, ErrNoGoal)
}

// Note leaves a note for a goal's next round.
func (j *Journal) Note(goal, text string) error {
	return j.request(goal, "note "+uuid.NewString(), Request{Note: text}, &Batch{})
}
