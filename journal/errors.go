package journal

import (
	"errors"
	"fmt"
)

// Errors that callers tell apart, with errors.Is.
var (
	// ErrDamaged says that the journal is not as it was written, or is no journal at all.
	ErrDamaged = errors.New("is damaged")
	// ErrTooNew says that the journal's format is newer than Format.
	ErrTooNew = errors.New("was written by a newer glmflow")
	// ErrNotFound says that there is no run with the id that was given.
	ErrNotFound = errors.New("no such run")
	// ErrOwned says that somebody else owns the run or the goal.
	ErrOwned = errors.New("is running in another process")
	// ErrTaken says that a request was not stored, because there is one about the same thing already.
	ErrTaken = errors.New("another request came first")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w (%s)", ErrDamaged, fmt.Sprintf(format, args...))
}

// fault adds the journal's path to an error, and the next step where there is one. Nil stays nil.
func (j *Journal) fault(operation string, err error) error {
	if isCorrupt(err) {
		err = damaged("%v", err)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNotFound):
		return err
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("the journal %s %w; restore it from a backup, or move it aside to start an empty one",
			j.path, err)
	case errors.Is(err, ErrTooNew):
		return fmt.Errorf("the journal %s %w; upgrade glmflow, or set GLMFLOW_HOME to another folder", j.path, err)
	case isFull(err):
		return fmt.Errorf("%s the journal %s: the disk is full (%w); free some space on it, and try again",
			operation, j.path, err)
	case isUnwritable(err):
		return fmt.Errorf("%s the journal %s: %w; "+
			"see that its files can be written (their owner, the mount, ulimit -f), and try again",
			operation, j.path, err)
	}
	return fmt.Errorf("%s the journal %s: %w", operation, j.path, err)
}
