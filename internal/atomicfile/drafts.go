package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	draftPrefix = ".glmflow-"
	draftSuffix = ".tmp"
	// draftLetters is how many random letters stand between those.
	draftLetters = 12

	// lockName is the file that writers share, and that Sweep needs for itself.
	lockName = "lock"
	// sweepPatience is how long Sweep waits for a moment in which nobody writes.
	sweepPatience = 5 * time.Second
)

// DraftName returns a new name for a draft, without a folder.
func DraftName() string { return draftPrefix + rand.Text()[:draftLetters] + draftSuffix }

// IsDraft reports whether a name without a folder is one that glmflow gives to its drafts.
func IsDraft(name string) bool {
	return len(name) == len(draftPrefix)+draftLetters+len(draftSuffix) &&
		strings.HasPrefix(name, draftPrefix) && strings.HasSuffix(name, draftSuffix)
}

// Drafts has a note of each draft that is being written among the user's files, so that those which a kill
// leaves can be found again wherever they are. Any number of processes may use it. The zero value notes nothing.
type Drafts struct {
	// dir holds one file for each draft, with the draft's absolute path in it.
	dir string
}

// DraftsIn returns the notes of a state folder.
func DraftsIn(stateDir string) Drafts { return Drafts{dir: filepath.Join(stateDir, "drafts")} }

// With notes a new draft in a folder, and calls write with its absolute path. write must rename or remove the draft.
func (d Drafts) With(folder string, write func(draft string) error) error {
	name := DraftName()
	draft := filepath.Join(folder, name)
	if d.dir == "" {
		return write(draft)
	}
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(d.dir, lockName))
	if err := lock.RLock(); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	note := filepath.Join(d.dir, name)
	defer func() { _ = os.Remove(note) }()
	if err := os.WriteFile(note, []byte(draft), 0o600); err != nil {
		return err
	}
	return write(draft)
}

// Sweep removes the drafts whose writers have died. One that it cannot remove stays noted for the next sweep.
func (d Drafts) Sweep(ctx context.Context) {
	if len(d.notes()) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, sweepPatience)
	defer cancel()
	lock := flock.New(filepath.Join(d.dir, lockName))
	defer func() { _ = lock.Close() }()
	if locked, _ := lock.TryLockContext(ctx, 2*time.Millisecond); !locked {
		return
	}
	for _, entry := range d.notes() {
		note := filepath.Join(d.dir, entry.Name())
		draft, err := os.ReadFile(note)
		// A note that was cut short has no draft yet.
		if err == nil && filepath.Base(string(draft)) == entry.Name() {
			err = os.Remove(string(draft))
		}
		if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			_ = os.Remove(note)
		}
	}
}

func (d Drafts) notes() []fs.DirEntry {
	entries, _ := os.ReadDir(d.dir) // It is made with the first note.
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !IsDraft(entry.Name()) })
}
