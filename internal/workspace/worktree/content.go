package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/glmflow/glmflow/internal/workspace"
)

// The modes of git's entries. One that is missing has none.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	// modeOther is for a folder, a submodule or a device, which no merge changes.
	modeOther = "160000"
)

// A content is what lies at a path.
type content struct {
	// mode is one of git's modes above. Empty means that nothing is there.
	mode string
	// data is a file's bytes, or a link's target.
	data []byte
}

func (c content) equal(other content) bool {
	return c.mode == other.mode && bytes.Equal(c.data, other.data)
}

func (c content) isFile() bool { return c.mode == modeFile || c.mode == modeExecutable }

func readContent(path string) (content, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return content{}, nil
	case err != nil:
		return content{}, err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		return content{modeLink, []byte(target)}, err
	case !info.Mode().IsRegular():
		return content{mode: modeOther}, nil
	}
	data, err := os.ReadFile(path)
	if info.Mode()&0o100 != 0 {
		return content{modeExecutable, data}, err
	}
	return content{modeFile, data}, err
}

// write puts the content at a path. A file that was there keeps who may read and write it.
func (c content) write(path string, atomically bool) error {
	switch c.mode {
	case modeOther:
		return nil
	case "":
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if c.mode == modeLink {
		_ = os.Remove(stagedName(path)) // A kill may have left it.
		return errors.Join(os.Symlink(string(c.data), stagedName(path)), os.Rename(stagedName(path), path))
	}
	mode := fs.FileMode(0o666)
	old, missing := os.Lstat(path)
	keeps := missing == nil && old.Mode().IsRegular()
	if keeps {
		mode = old.Mode().Perm() &^ 0o111
	}
	if c.mode == modeExecutable {
		mode |= mode & 0o444 >> 2 // Whoever may read it may run it.
	}
	if !atomically {
		return os.WriteFile(path, c.data, mode)
	}
	err := writeFile(path, c.data, mode)
	if err == nil && keeps {
		err = os.Chmod(path, mode) // The umask may have taken permissions away.
	}
	return err
}

// An entry names a content in the store. Its JSON is stored, as part of a merge's intent.
type entry workspace.TreeEntry

// load reads a content from the store.
func (s *Store) load(ctx context.Context, e entry) (content, error) {
	if e.Mode == "" || e.Mode == modeOther {
		return content{mode: e.Mode}, nil
	}
	data, err := s.run(ctx, "", "cat-file", "blob", e.Blob)
	return content{e.Mode, []byte(data)}, err
}

// keep writes a content to the store.
func (s *Store) keep(ctx context.Context, c content) (entry, error) {
	if c.mode == "" {
		return entry{}, nil
	}
	blob, err := s.run(ctx, string(c.data), "hash-object", "-w", "--no-filters", "--stdin")
	return entry{c.mode, strings.TrimSpace(blob)}, err
}

// A change is what a role has done to one file.
type change struct {
	// path is relative to the top of the repository.
	path string
	// from is the file as the role found it.
	from entry
	// to is the file as the role left it.
	to entry
}

// changes lists how a state differs from its base.
func (s *Store) changes(ctx context.Context, of state) (changes []change, err error) {
	if of.base == of.tree {
		return nil, nil
	}
	found, err := s.recorder().Changes(ctx, of.base, of.tree)
	for _, file := range found {
		changes = append(changes, change{path: file.Path, from: entry(file.From), to: entry(file.To)})
	}
	return changes, err
}
