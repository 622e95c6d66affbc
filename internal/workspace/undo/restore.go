package undo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/glmflow/glmflow/internal/workspace/versions"
)

// Restore puts back each file that is as the run left it. The run must not be running.
func (r *Record) Restore(ctx context.Context, at Place) (*Report, error) {
	root, err := os.OpenRoot(at.Workspace.Root())
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	store := versions.In(at.StateDir)
	return r.report(ctx, at, func(file *File, e *edit) {
		var err error
		if file.Outcome, err = r.restore(root, store, file.Path, e); err != nil {
			file.Outcome, file.Reason = Refused, err.Error()
		}
	})
}

func (r *Record) restore(root *os.Root, store *versions.Store, name string, e *edit) (Outcome, error) {
	now, keepable, err := current(root, name)
	switch {
	case err != nil:
		return "", err
	case strings.ContainsRune(name, utf8.RuneError): // The journal could not spell it.
		return "", errors.New("its name is not UTF-8, which is not covered")
	case now == e.before:
		return Already, nil
	case e.mixed:
		return "", errors.New("someone changed it between the run's own changes")
	case now != e.after:
		return "", errors.New("it has changed since the run")
	case now != "" && !keepable: // It may be all that is left of a file that the run moved.
		return "", fmt.Errorf("it is above %d MiB or cannot be read, which is not covered", versions.MaxBytes>>20)
	}
	before, err := version(store, e.before)
	if err != nil {
		return "", err
	} else if before != nil {
		return Restored, write(root, name, before)
	}
	if err := root.Remove(name); err != nil {
		return "", err
	}
	for dir := path.Dir(name); dir != "." && !r.empty[dir+"/"]; dir = path.Dir(dir) {
		if root.Remove(dir) != nil { // It holds more.
			break
		}
	}
	return Removed, nil
}

// current returns the digest of the file or link at name. What lies behind a link is no file of that name.
func current(root *os.Root, name string) (digest string, keepable bool, err error) {
	if blocker(root, name) != "" {
		return "", false, nil
	}
	info, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	v, keepable := versions.Read(filepath.Join(root.Name(), name), info)
	return v.Digest(), keepable, nil
}

// blocker returns the link or file that stands where a folder above name should be.
func blocker(root *os.Root, name string) (found string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			found = dir
		}
	}
	return found
}

// write puts a version at name by a rename, so that nothing is written through a link, or left half done.
func write(root *os.Root, name string, v *versions.Version) (err error) {
	if dir := blocker(root, name); dir != "" {
		return fmt.Errorf("%s is now a link or a file, and no folder", dir)
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() && root.Remove(name) != nil {
		return syscall.EISDIR
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	draft := path.Join(path.Dir(name), ".glmflow-undo-"+rand.Text())
	if v.IsLink() {
		err = root.Symlink(string(v.Data), draft)
	} else if err = root.WriteFile(draft, v.Data, 0o600); err == nil {
		err = root.Chmod(draft, v.Mode.Perm())
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}
