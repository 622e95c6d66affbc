package journal

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
)

// Find returns the id of the one run that starts with prefix, which may leave out IDPrefix.
// If there is none, the error matches ErrNotFound.
func (j *Journal) Find(prefix string) (string, error) {
	return j.find("runs", IDPrefix, prefix, ErrNotFound)
}

// find returns the one id in a table that starts with prefix, or with usual and then prefix.
func (j *Journal) find(table, usual, prefix string, notFound error) (string, error) {
	whole := usual + prefix
	// "~" sorts after every character of an id.
	ids, err := j.ids(table+" WHERE id >= ? AND id < ? OR id >= ? AND id < ? LIMIT 2",
		prefix, prefix+"~", whole, whole+"~")
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 || prefix == "":
		return "", fmt.Errorf("%w: %q", notFound, prefix)
	case len(ids) > 1:
		return "", fmt.Errorf("%q starts more than one id, such as %s and %s; give more of it", prefix, ids[0], ids[1])
	}
	return ids[0], nil
}

// Runs yields the runs of a workspace, or with an empty one all runs, newest first. It reads a
// page at a time, so stopping early costs no more in a large journal.
func (j *Journal) Runs(workspace string) iter.Seq2[Run, error] {
	query := "SELECT number, id FROM runs WHERE ?1 = ''"
	if workspace != "" {
		query = "SELECT number, id FROM runs WHERE workspace = ?1"
	}
	query += " AND number < ?2 ORDER BY number DESC LIMIT 64"
	return func(yield func(Run, error) bool) {
		for last := int64(math.MaxInt64); ; {
			var ids []string
			err := j.query(query, []any{workspace, last}, func(rows *sql.Rows) error {
				ids = append(ids, "")
				return rows.Scan(&last, &ids[len(ids)-1])
			})
			if err != nil {
				yield(Run{}, j.fault("read", err))
				return
			}
			if len(ids) == 0 {
				return
			}
			for _, id := range ids {
				run, err := j.Run(id)
				if errors.Is(err, ErrNotFound) {
					continue // It has just been removed.
				}
				if !yield(run, err) {
					return
				}
			}
		}
	}
}

// ids returns the ids that "SELECT id FROM" gives with the rest of a query.
func (j *Journal) ids(from string, args ...any) (ids []string, err error) {
	err = j.query("SELECT id FROM "+from, args, func(rows *sql.Rows) error {
		ids = append(ids, "")
		return rows.Scan(&ids[len(ids)-1])
	})
	if err != nil {
		return nil, j.fault("read", err)
	}
	return ids, nil
}

// Run returns the summary of the run with the whole id. Its status is Running only if a live process
// owns it. If there is no such run, the error matches ErrNotFound.
func (j *Journal) Run(id string) (Run, error) {
	number, s, err := j.summary(id)
	if err != nil {
		return s.Run, err
	}
	if !s.Ended {
		// If nobody owns the run, it was killed, or its owner has ended it just now. So read it again.
		owned, err := j.whileUnowned(id, func() (err error) {
			number, s, err = j.summary(id)
			return err
		})
		if err != nil {
			return s.Run, err
		}
		if owned {
			s.Status = Running
			s.Active = Sign{At: cmp.Or(s.ActiveAt, s.Updated), Active: s.Active}.ActiveNow()
			// The owner may be a process that is starting a successor, and that must know of an undo.
			_, s.Undone, err = j.fate(id)
			return s.Run, err
		}
	}
	err = j.loadEnding(number, &s)
	if err != nil && j.IsRemoved(id) {
		err = fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return s.Run, err
}

// IsRemoved reports whether there is no run with the whole id. A run that is pruned while it is
// being read looks damaged, so ask this before reporting such an error.
func (j *Journal) IsRemoved(id string) bool {
	_, _, err := j.summary(id)
	return errors.Is(err, ErrNotFound)
}

// Latest follows the successors of the run with the whole id, and returns the last. If it has none,
// that is the run itself.
func (j *Journal) Latest(id string) (Run, error) {
	run, err := j.Run(id)
	for err == nil && run.Successor != "" {
		run, err = j.Run(run.Successor)
	}
	return run, err
}

// query calls each for every row, until it returns an error.
func (j *Journal) query(query string, args []any, each func(*sql.Rows) error) error {
	rows, err := j.db.Query(query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
