// Package worktree gives an isolated role a checkout of its own, and merges its changes back.
//
// A state of a checkout is a pair of trees in a private repository, the store, which borrows the user's objects. The
// folder is only a copy of the latest state, and can be made again from it. Agents may write to their checkout's git folder,
// so the engine never runs git with it once an agent has been there. Of the user's repository it changes only its own branches.
package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

// ErrNoRepository is why a workspace cannot have checkouts.
var ErrNoRepository = errors.New("a role with isolation needs a git repository, and the workspace is in none; run git init there, or leave isolation out")

// A Store holds the states of one workspace's checkouts. It is safe for concurrent use, by several processes too.
type Store struct {
	w        *workspace.Workspace
	git      workspace.GitFolders
	stateDir string
	dir      string
	// stated is set on a worker, where there is no repository of the user's to ask.
	stated *Repository
}

// A state is a checkout's files, the tree that they are compared with, and the user's commit that it was cut from, if any.
type state struct{ head, base, tree string }

func parseState(text string) (s state) {
	s.head, text, _ = strings.Cut(text, ":")
	s.base, s.tree, _ = strings.Cut(text, ":")
	return s
}

func (s state) String() string {
	if s.tree == "" {
		return ""
	}
	return s.head + ":" + s.base + ":" + s.tree
}

// StoreDir returns the folder of a workspace's store.
func StoreDir(stateDir, root string) string {
	return filepath.Join(stateDir, "stores", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
}

// StoreDirs returns the folders of all stores.
func StoreDirs(stateDir string) (dirs []string) {
	entries, _ := os.ReadDir(filepath.Join(stateDir, "stores")) // There may be none.
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(stateDir, "stores", entry.Name()))
	}
	return dirs
}

// Open returns the store of a workspace, and makes it if it is missing.
func Open(ctx context.Context, w *workspace.Workspace, git workspace.GitFolders, stateDir string) (*Store, error) {
	if git.Top == "" {
		return nil, ErrNoRepository
	}
	s := &Store{w: w, git: git, stateDir: stateDir, dir: StoreDir(stateDir, w.Root())}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return s, s.initializeOwn(ctx)
}

func (s *Store) initializeOwn(ctx context.Context) error {
	// Filters would change the bytes, and could run a program that the checkout names.
	return s.initialize(ctx, s.dir, map[string]string{"info/attributes": "* -text -filter -ident -working-tree-encoding\n"}, "--bare", s.dir)
}

// initialize makes a repository that borrows the user's objects and ignores what theirs does, with more files.
func (s *Store) initialize(ctx context.Context, gitDir string, files map[string]string, args ...string) error {
	var format string
	var err error
	if s.stated != nil {
		format, files["info/exclude"] = s.stated.Format, s.stated.Exclude
	} else {
		format, err = s.users(ctx, "rev-parse", "--show-object-format")
	}
	if err == nil {
		_ = os.Remove(filepath.Join(gitDir, "config.lock")) // A kill may have left it.
		_, err = s.users(ctx, append([]string{"-c", "init.defaultRefFormat=files", "init", "--quiet", "--template=", "--object-format=" + format}, args...)...)
	}
	files["objects/info/alternates"] = filepath.Join(s.git.Common(), "objects") + "\n"
	for _, name := range []string{"info/exclude", "shallow"} {
		if data, missing := os.ReadFile(filepath.Join(s.git.Common(), name)); missing == nil {
			files[name] = string(data)
		}
	}
	for name, text := range files {
		if path := filepath.Join(gitDir, name); err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), writeFile(path, []byte(text), 0o600))
		}
	}
	return err
}

// lock keeps merges apart, and keeps a checkout from being cut in the middle of one.
func (s *Store) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(s.dir, "glmflow.lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// users runs git in the user's repository, and returns its output without the last line end.
func (s *Store) users(ctx context.Context, args ...string) (string, error) {
	out, err := s.w.Git(ctx, workspace.Command{Args: args})
	return strings.TrimSuffix(out, "\n"), err
}

// run runs git in the store.
func (s *Store) run(ctx context.Context, stdin string, args ...string) (string, error) {
	identity := []string{"GIT_AUTHOR_NAME=glmflow", "GIT_AUTHOR_EMAIL=glmflow@localhost", "GIT_COMMITTER_NAME=glmflow", "GIT_COMMITTER_EMAIL=glmflow@localhost"}
	return s.w.Git(ctx, workspace.Command{Args: append([]string{"--git-dir", s.dir, "-c", "core.fsync=loose-object", "-c", "core.fsyncMethod=batch"}, args...), Stdin: stdin, Env: identity})
}

// An index tells git which files of a folder have changed. Only one process may use it at a time.
type index struct {
	*Store
	file, folder string
}

func (i index) run(ctx context.Context, args ...string) (string, error) {
	_ = os.Remove(i.file + ".lock") // A kill may have left it.
	options := []string{
		"-C", i.folder, "--git-dir", i.dir, "--work-tree", i.folder, "-c", "core.bare=false", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false",
		"-c", "core.fsync=loose-object", "-c", "core.fsyncMethod=batch",
	}
	out, err := i.w.Git(ctx, workspace.Command{Args: append(options, args...), Env: []string{"GIT_INDEX_FILE=" + i.file}})
	return strings.TrimSpace(out), err
}

// tree stores the folder's files that git does not ignore, and those that the index has already.
func (i index) tree(ctx context.Context) (string, error) {
	// A repository inside it that has no commit cannot be added, which does no harm.
	if _, err := i.run(ctx, "add", "--all", "--ignore-errors", "--no-warn-embedded-repo"); err != nil &&
		(workspace.GitExitCode(err) != 1 || !strings.Contains(err.Error(), "does not have a commit")) {
		return "", err
	}
	if _, missing := os.Stat(i.ignoredFile()); missing == nil {
		if _, err := i.run(ctx, "--literal-pathspecs", "rm", "-rfq", "--cached", "--ignore-unmatch", "--pathspec-file-nul", "--pathspec-from-file", i.ignoredFile()); err != nil {
			return "", err
		}
	}
	return i.run(ctx, "write-tree")
}

// cut returns the state of the workspace as it is now. Call it with the lock.
func (s *Store) cut(ctx context.Context) (state, error) {
	head, _ := s.users(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // A new repository has none.
	top := index{s, filepath.Join(s.dir, "index"), s.git.Top}
	// Starting from the commit keeps the files that are tracked although they are ignored.
	start := []string{"read-tree", "--reset", head}
	if head == "" {
		start = []string{"read-tree", "--empty"}
	}
	if _, err := top.run(ctx, start...); err != nil {
		return state{}, err
	}
	tree, err := top.tree(ctx)
	return state{head, tree, tree}, err
}

// writeFile writes beside the file and renames, so that a kill leaves the old content or the new.
func writeFile(path string, data []byte, mode os.FileMode) error {
	staged := stagedName(path)
	_ = os.Remove(staged) // A kill may have left it.
	return atomicfile.Write(path, data, atomicfile.Options{Mode: mode, Flush: true, Draft: staged})
}

func stagedName(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".glmflow-%.6x.tmp", sha256.Sum256([]byte(path))))
}
