package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// LockStarts makes other callers wait until release is called. So a caller can look for a run or
// a goal that was started in the same way, and create its own before anybody else looks.
func (j *Journal) LockStarts() (release func(), err error) {
	lock := flock.New(filepath.Join(j.dir, "locks", "start.lock"))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// RunningTwin returns the id of a running run whose Header has the given Start, or "".
func (j *Journal) RunningTwin(start string) (string, error) {
	ids, err := j.ids("runs WHERE start = ? AND summary ->> 'ended' IS NULL ORDER BY number", start)
	for _, id := range ids {
		owned, err := j.whileUnowned(id, func() error { return nil })
		if err != nil {
			return "", err
		}
		if owned {
			return id, nil
		}
	}
	return "", err
}

// lock takes ownership of a run or a goal.
func (j *Journal) lock(id string) (*flock.Flock, error) {
	// A reader holds the lock for a moment in whileUnowned, so one try would not do.
	const patience = time.Second
	const retry = 10 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(j.lockPath(id))
	_, err := lock.TryLockContext(ctx, retry)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s %w; wait for it, or stop it first", id, ErrOwned)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", id, err)
	}
	return lock, nil
}

func (j *Journal) lockPath(id string) string { return filepath.Join(j.dir, "locks", id+".lock") }

// whileUnowned reports whether somebody owns a run or a goal. If nobody does, it calls read, and
// keeps anybody from taking ownership until that returns.
func (j *Journal) whileUnowned(id string, read func() error) (owned bool, err error) {
	lock := flock.New(j.lockPath(id), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("probe the lock of %s: %w", id, err)
	}
	if err == nil && !free {
		return true, nil
	}
	defer func() { _ = lock.Unlock() }()
	return false, read()
}
