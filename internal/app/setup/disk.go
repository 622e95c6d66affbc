package setup

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const maxFileBytes = 16 << 20

// An existing is a file as it was found. The zero value is a missing one.
type existing struct {
	// found says that there is such a file.
	found bool
	// content is what it holds.
	content []byte
	// mode has its permissions.
	mode fs.FileMode
}

func readExisting(path string) (existing, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return existing{}, nil
	case err != nil:
		return existing{}, err
	case !info.Mode().IsRegular():
		return existing{}, errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		return existing{}, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	content, err := os.ReadFile(path)
	return existing{found: true, content: content, mode: info.Mode().Perm()}, err
}

// holds allows for CRLF, which git may have made of glmflow's own files.
func (e existing) holds(content []byte) bool {
	return e.found && bytes.Equal(bytes.ReplaceAll(e.content, []byte("\r\n"), []byte("\n")), content)
}

// A write replaces a file.
type write struct {
	// path is relative to the workspace, and has no links.
	path string
	// content is what the file is to hold.
	content []byte
	// old is what it holds now.
	old existing
}

// writeAll writes each file beside its place, and renames none before all are written. So a full
// disk or a closed folder changes nothing, and no reader sees half a file.
func writeAll(dir string, writes []write) error {
	// The root holds even if a link appears after the paths were resolved.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	s := &stage{root: root}
	defer s.close()
	drafts := make([]string, len(writes))
	for i, w := range writes {
		if drafts[i], err = s.draft(w); err != nil {
			return fmt.Errorf("write %s: %w\nNothing was written", filepath.Join(dir, w.path), withoutPath(err))
		}
	}
	for i, w := range writes {
		if err := root.Rename(drafts[i], w.path); err != nil {
			return fmt.Errorf("write %s: %w", filepath.Join(dir, w.path), err)
		}
	}
	return nil
}

// A stage holds the drafts and new folders of one writeAll.
type stage struct {
	// root is the workspace.
	root *os.Root
	// made lists their paths, in order.
	made []string
}

func (s *stage) draft(w write) (string, error) {
	if err := s.makeFolder(filepath.Dir(w.path)); err != nil {
		return "", err
	}
	path, mode := w.path+"."+rand.Text()+".tmp", fs.FileMode(0o666)
	if w.old.found {
		mode = w.old.mode
	}
	file, err := s.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	s.made = append(s.made, path)
	_, err = file.Write(w.content)
	if err == nil && w.old.found {
		err = file.Chmod(mode) // The umask may have narrowed it.
	}
	return path, errors.Join(err, file.Sync(), file.Close())
}

func (s *stage) makeFolder(path string) error {
	if _, err := s.root.Stat(path); path == "." || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	s.made = append(s.made, path)
	return s.root.MkdirAll(path, 0o777)
}

// close removes what was not put to use: a draft that was renamed is gone, and its folder is not empty.
func (s *stage) close() {
	for _, path := range slices.Backward(s.made) {
		_ = s.root.Remove(path)
	}
	_ = s.root.Close()
}

// withoutPath drops the system call and its path from an error whose message names the file anyway.
func withoutPath(err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}
