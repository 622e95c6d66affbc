package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/glmflow/glmflow/internal/workspace"
)

// entryAt returns what lies at a path, as the store would name it. It stores nothing, and holds no
// file in memory.
func (s *Store) entryAt(path string) (entry, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return entry{}, nil
	case err != nil:
		return entry{}, err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		blob, _ := s.blobName(strings.NewReader(target), int64(len(target))) // A string can be read.
		return entry{modeLink, blob}, err
	case !info.Mode().IsRegular():
		return entry{Mode: modeOther}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return entry{}, err
	}
	defer func() { _ = file.Close() }()
	blob, err := s.blobName(file, info.Size())
	if info.Mode()&0o100 != 0 {
		return entry{modeExecutable, blob}, err
	}
	return entry{modeFile, blob}, err
}

// blobName returns git's name for content of a size.
func (s *Store) blobName(content io.Reader, size int64) (string, error) {
	hash := s.newHash()
	hash.Write(fmt.Appendf(nil, "blob %d\x00", size))
	_, err := io.Copy(hash, content)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// keepFile stores the bytes of a file, and returns their name.
func (s *Store) keepFile(ctx context.Context, path string) (string, error) {
	args := []string{"hash-object", "-w", "--no-filters", "--", path}
	blob, err := s.alone(s.recorder()).Git(ctx, workspace.Command{Args: args})
	return strings.TrimSpace(blob), err
}

// keepText stores a text, and returns its name.
func (s *Store) keepText(ctx context.Context, text string) (string, error) {
	args := []string{"hash-object", "-w", "--no-filters", "--stdin"}
	blob, err := s.alone(s.recorder()).Git(ctx, workspace.Command{Args: args, Stdin: text})
	return strings.TrimSpace(blob), err
}

// copyBlob writes a content of the store to w.
func (s *Store) copyBlob(ctx context.Context, w io.Writer, blob string) error {
	_, err := s.recorder().Git(ctx, workspace.Command{Args: []string{"cat-file", "blob", blob}, Stdout: w})
	return err
}

// writeDraft makes the file or link that is to take the place of the one at path. A file keeps who
// may read and write it.
func (s *Store) writeDraft(ctx context.Context, path string, e entry) error {
	draft := stagedName(path)
	if e.Mode == modeLink {
		target, err := s.run(ctx, "", "cat-file", "blob", e.Blob)
		if err != nil {
			return err
		}
		return os.Symlink(target, draft)
	}
	mode := fs.FileMode(0o666)
	old, missing := os.Lstat(path)
	keepsMode := missing == nil && old.Mode().IsRegular()
	if keepsMode {
		mode = old.Mode().Perm() &^ 0o111
	}
	if e.Mode == modeExecutable {
		mode |= mode & 0o444 >> 2 // Whoever may read it may run it.
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = s.copyBlob(ctx, file, e.Blob)
	if err == nil && keepsMode {
		err = file.Chmod(mode) // The umask may have taken permissions away.
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// copyMissing copies a file, a link or a folder, and leaves what is there already. It passes over
// git folders, sockets and pipes, and what may not be read.
func copyMissing(from, to string) error {
	return filepath.WalkDir(from, func(path string, found fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case found.IsDir() && found.Name() == ".git":
			return fs.SkipDir
		case found.IsDir():
			return nil
		}
		target := to + strings.TrimPrefix(path, from)
		if _, missing := os.Lstat(target); missing == nil {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if link, notLink := os.Readlink(path); notLink == nil {
			return os.Symlink(link, target)
		}
		return copyFile(path, target)
	})
}

// copyFile copies the file that from leads to, with its permissions, unless that is no regular one
// or may not be read. Nothing may be at to.
func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // There is nothing to copy.
	}
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
