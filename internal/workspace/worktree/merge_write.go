package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"
)

// A step replaces one file of the user's. A list of them, as JSON, is a merge's intent.
type step struct {
	// Path is relative to the top of the repository.
	Path string
	// RawPath is set for a path that is not UTF-8, which JSON would spoil.
	RawPath []byte `json:",omitempty"`
	// From is what the step expects there.
	From entry
	// To is what it leaves.
	To entry
}

func newStep(path string, from, to entry) step {
	s := step{Path: path, From: from, To: to}
	if !utf8.ValidString(path) {
		s.RawPath = []byte(path)
	}
	return s
}

func (s step) path() string {
	if s.RawPath != nil {
		return string(s.RawPath)
	}
	return s.Path
}

func reversed(steps []step) (back []step) {
	for _, s := range slices.Backward(steps) {
		back = append(back, newStep(s.path(), s.To, s.From))
	}
	return back
}

// pendingFile holds the steps of the merge that is being written.
func pendingFile(storeDir string) string { return filepath.Join(storeDir, "merging.json") }

func (s *Store) clearPending() error { return os.RemoveAll(pendingFile(s.dir)) }

// IsMerging reports whether a merge into a workspace is being written, or was cut short.
func IsMerging(stateDir, root string) bool { return exists(pendingFile(StoreDir(stateDir, root))) }

// Recover takes back a merge that a kill cut short, and reports whether there was one. A resume does it again.
func (s *Store) Recover(ctx context.Context) (found bool, err error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	return s.takeBack(ctx)
}

// lockWhole takes the lock and does what Recover does, so that nothing builds on half of a merge.
func (s *Store) lockWhole(ctx context.Context) (unlock func(), err error) {
	unlock, err = s.lock(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.takeBack(ctx); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// abandon takes back what a merge has written before a fault, and returns that fault.
func (s *Store) abandon(ctx context.Context, fault error) error {
	_, err := s.takeBack(ctx)
	return errors.Join(fault, err)
}

func (s *Store) takeBack(ctx context.Context) (found bool, err error) {
	data, err := os.ReadFile(pendingFile(s.dir))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var steps []step
	if err == nil {
		err = json.Unmarshal(data, &steps)
	}
	if err == nil {
		_, err = s.carryOut(context.WithoutCancel(ctx), reversed(steps))
	}
	if err != nil {
		return true, fmt.Errorf("take back the merge that was interrupted: %w", err)
	}
	return true, s.clearPending()
}

// carryOut takes each step whose file is as the step expects. It reports whether that was all of
// them, and nobody has written to one of those files since.
func (s *Store) carryOut(ctx context.Context, steps []step) (undisturbed bool, err error) {
	for _, next := range steps {
		if err := s.take(ctx, next); err != nil {
			return false, err
		}
	}
	for _, taken := range steps {
		path := filepath.Join(s.git.Top, taken.path())
		now, err := s.entryAt(path)
		madeWayForFolder := taken.To.Mode == "" && now.Mode == modeOther
		if err != nil || now != taken.To && !madeWayForFolder {
			return false, err
		}
	}
	return true, nil
}

// take replaces or removes one file, unless it is not as the step expects.
func (s *Store) take(ctx context.Context, next step) error {
	path := filepath.Join(s.git.Top, next.path())
	if obstacle(s.git.Top, path) != "" {
		return nil
	}
	draft := stagedName(path)
	_ = os.Remove(draft) // A kill may have left it.
	if same, err := s.holds(path, next.From); !same {
		return err
	}
	if next.To.Mode == "" {
		return s.removeWithEmptyFolders(path)
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft) }()
	if err := s.writeDraft(ctx, path, next.To); err != nil {
		return err
	}
	// The draft may have taken a while, so the file is looked at again just before it is replaced.
	if same, err := s.holds(path, next.From); !same {
		return err
	}
	return os.Rename(draft, path)
}

// holds reports whether a path has an entry, and was not written to while that was checked.
func (s *Store) holds(path string, want entry) (bool, error) {
	before, _ := os.Lstat(path) // Nothing need be there.
	now, err := s.entryAt(path)
	if err != nil || now != want {
		return false, err
	}
	after, _ := os.Lstat(path)
	if before == nil || after == nil {
		return before == nil && after == nil, nil
	}
	return os.SameFile(before, after) && before.Size() == after.Size() && before.ModTime().Equal(after.ModTime()), nil
}

// removeWithEmptyFolders also removes the folders that this leaves empty, since git knows no empty ones.
func (s *Store) removeWithEmptyFolders(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	for len(dir) > len(s.w.Root()) && os.Remove(dir) == nil {
		dir = filepath.Dir(dir)
	}
	return nil
}
