package journal

import (
	_ "embed" // for the schema
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Format is the version of the journal's layout that this package writes.
const Format = 1

// applicationID marks the database as a journal. It reads "glmf".
const applicationID = 0x676c6d66

//go:embed schema.sql
var schema string

// prepare checks the format, and lays out an empty database.
func (j *Journal) prepare() error {
	if empty, err := j.checkFormat(); !empty || err != nil {
		return err
	}
	// Switching to WAL does not wait for other connections, so processes take turns.
	lock := flock.New(filepath.Join(j.dir, "locks", "format.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if empty, err := j.checkFormat(); !empty || err != nil {
		return err
	}
	_, err := j.db.Exec(fmt.Sprintf("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; %s "+
		"PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", schema, applicationID, Format))
	return err
}

// checkFormat refuses a database that this package cannot read, and reports whether it has yet to be laid out.
func (j *Journal) checkFormat() (empty bool, err error) {
	var application, format, tables int
	err = j.db.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &format, &tables)
	switch {
	case err != nil:
		return false, err
	case format > Format:
		return false, fmt.Errorf("%w (its format is %d, and this one reads up to %d)", ErrTooNew, format, Format)
	case application == 0 && format == 0 && tables == 0:
		return true, nil
	case application != applicationID || format < 1:
		return false, damaged("it is a database of some other program")
	}
	return false, nil
}
