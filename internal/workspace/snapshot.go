package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxSnapshotFiles = 500_000
	// A file larger than this is known by its size and time, and is not copied.
	maxSnapshotFileBytes = 4 << 20
)

// Snapshots records states of a workspace's files in a private git repository. The user's own
// repository is not touched, and need not exist. One process at a time may use it.
type Snapshots struct {
	w *Workspace
	// dir is the repository, and skip a folder that is not the user's work.
	dir, skip string
}

// Snapshots opens the repository at dir, and makes it if it is missing. Files below the folder
// skip are left out.
func (w *Workspace) Snapshots(ctx context.Context, dir, skip string) (*Snapshots, error) {
	s := &Snapshots{w: w, dir: dir, skip: w.folderPrefix(skip)}
	if err := os.MkdirAll(filepath.Join(dir, "info"), 0o700); err != nil {
		return nil, err
	}
	// Filters would change the bytes, and could run a program that the checkout names.
	if err := os.WriteFile(filepath.Join(dir, "info", "attributes"), []byte("* -text -filter -ident -working-tree-encoding\n"), 0o600); err != nil {
		return nil, err
	}
	for _, lock := range []string{"index.lock", "config.lock", "HEAD.lock"} {
		_ = os.Remove(filepath.Join(dir, lock)) // A kill may have left it.
	}
	_, err := s.git(ctx, "", "init", "--quiet", "--template=")
	return s, err
}

func (s *Snapshots) git(ctx context.Context, stdin string, args ...string) (string, error) {
	stdout := &Capped{Limit: 16 * maxGitOutput}
	err := s.gitTo(ctx, stdin, stdout, args...)
	return stdout.String(), err
}

func (s *Snapshots) gitTo(ctx context.Context, stdin string, stdout io.Writer, args ...string) error {
	return s.w.runGit(ctx, Command{
		Args: append([]string{"--git-dir", s.dir, "--work-tree", s.w.root, "-c", "core.splitIndex=false"}, args...),
		Env:  []string{"GIT_INDEX_FILE=" + filepath.Join(s.dir, "index")}, Stdin: stdin, Stdout: stdout,
	})
}

// Take records the files that git does not ignore, and returns the state's id. Equal states have
// equal ids.
func (s *Snapshots) Take(ctx context.Context) (string, error) {
	present, large := map[string]bool{}, sha256.New()
	outputs := ownOutputs()
	err := s.w.walk(ctx, "**", reach{links: true}, func(name string) error {
		info, err := os.Lstat(filepath.Join(s.w.root, name))
		switch {
		case err != nil, s.skip != "" && strings.HasPrefix(name, s.skip):
		case isAmong(info, outputs): // A log of the work is not work.
		case info.Size() > maxSnapshotFileBytes || info.Mode().IsRegular() && !canRead(filepath.Join(s.w.root, name)):
			large.Write(fmt.Appendf(nil, "%q %d %d\n", name, info.Size(), info.ModTime().UnixNano()))
		case len(present) == maxSnapshotFiles:
			return fmt.Errorf("%s has more than %d files; work in a smaller folder, or have git ignore more", s.w.root, maxSnapshotFiles)
		default:
			present[name] = true
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	indexed, err := s.git(ctx, "", "ls-files", "-z")
	if err != nil {
		return "", err
	}
	update := func(names []string, flags ...string) error {
		if len(names) == 0 {
			return nil
		}
		_, err := s.git(ctx, strings.Join(names, "\x00")+"\x00", slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
		return err
	}
	gone := slices.DeleteFunc(splitNUL(indexed), func(name string) bool { return present[name] })
	if err := errors.Join(update(gone, "--force-remove"), update(slices.Sorted(maps.Keys(present)), "--add", "--remove", "--replace")); err != nil {
		return "", err
	}
	tree, err := s.git(ctx, "", "write-tree")
	return fmt.Sprintf("%s+%x", strings.TrimSpace(tree), large.Sum(nil)[:8]), err
}

func canRead(path string) bool {
	file, err := os.Open(path)
	return err == nil && file.Close() == nil
}

func treeOf(state string) string {
	tree, _, _ := strings.Cut(state, "+")
	return tree
}

// Changes lists how two states differ, as "A path", "M path" or "D path".
func (s *Snapshots) Changes(ctx context.Context, from, to string) (changes []string, err error) {
	out, err := s.git(ctx, "", "diff-tree", "-r", "-z", "--no-renames", "--name-status", treeOf(from), treeOf(to))
	for fields := splitNUL(out); len(fields) >= 2; fields = fields[2:] {
		changes = append(changes, fields[0]+" "+fields[1])
	}
	return changes, err
}

// Diff returns whole lines from the start of the patch between two states, up to limit bytes,
// and whether that is all of it.
func (s *Snapshots) Diff(ctx context.Context, from, to string, limit int) (patch string, whole bool, err error) {
	out := &Capped{Limit: limit}
	err = s.gitTo(ctx, "", out, "diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv", treeOf(from), treeOf(to))
	if patch = out.String(); errors.Is(err, ErrTooLarge) {
		return patch[:strings.LastIndexByte(patch, '\n')+1], false, nil
	}
	return patch, true, err
}

// Digests returns a hash of each file that a glob matches, by path. The glob is read as Search's,
// but also sees links, and ignored files outside ignored folders.
func (w *Workspace) Digests(ctx context.Context, glob string) (map[string]string, error) {
	digests := map[string]string{}
	include, exclude := w.grepGlobs(glob)
	if exclude != "" {
		return nil, fmt.Errorf("%q cannot exclude files here; name those that you mean", glob)
	}
	err := w.walk(ctx, include, reach{ignoredFiles: true, links: true}, func(name string) error {
		// A link counts by its text too, and a file that cannot be read by that fact.
		hash := sha256.New()
		link, _ := os.Readlink(filepath.Join(w.root, name))
		file, err := w.OpenFile(name)
		if hash.Write(fmt.Appendf(nil, "%q %v\n", link, err == nil)); err == nil {
			_, _ = io.Copy(hash, file)
			_ = file.Close()
		}
		digests[name] = fmt.Sprintf("%x", hash.Sum(nil))
		return ctx.Err()
	})
	return digests, err
}
