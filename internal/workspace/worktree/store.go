// Package worktree gives an isolated role a checkout of its own, and merges its changes back.
//
// A state of a checkout is a pair of trees in a private repository, the store, which borrows the
// user's objects. The folder is only a copy of the latest state, and can be made again from it.
// Agents may write to their checkout's git folder, so the engine never runs git with it once an
// agent has been there. Of the user's repository it changes only its own branches.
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
var ErrNoRepository = errors.New("a role with isolation needs a git repository, and the workspace is in none; " +
	"run git init there, or leave isolation out")

// A Store holds the states of one workspace's checkouts. It is safe for concurrent use, by several processes too.
type Store struct {
	// w is the user's workspace. On a worker it is the worker's own folder.
	w *workspace.Workspace
	// git says where the user's repository is. On a worker it names the copy of its history.
	git workspace.GitFolders
	// stateDir is the state folder, below which the checkouts lie.
	stateDir string
	// dir is the private repository.
	dir string
	// stated describes the user's repository on a worker, where there is none to ask. Elsewhere it is nil.
	stated *Repository
}

// A state is what a checkout holds at one moment. Its text, "head:base:tree", is stored in journals.
type state struct {
	// head is the user's commit that the checkout was made from. Empty means that there was none.
	head string
	// base is the tree that the files are compared with: the role's work is how they differ from it.
	base string
	// tree holds the files.
	tree string
}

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

// recorder gives access to the store's objects.
func (s *Store) recorder() workspace.Recorder {
	return workspace.Recorder{Workspace: s.w, GitDir: s.dir, Durable: true}
}

// initializeOwn makes the store's repository, or brings it up to date.
func (s *Store) initializeOwn(ctx context.Context) error {
	if err := s.recorder().Prepare(); err != nil {
		return err
	}
	return s.initialize(ctx, s.dir, map[string]string{}, "--bare", s.dir)
}

// initialize makes a repository that borrows the user's objects and ignores what theirs does. files
// holds further ones to write, by their paths in gitDir, and args go to git init.
func (s *Store) initialize(ctx context.Context, gitDir string, files map[string]string, args ...string) error {
	format, err := s.objectFormat(ctx)
	if err != nil {
		return err
	}
	command := []string{
		"-c", "init.defaultRefFormat=files", "init", "--quiet", "--template=", "--object-format=" + format,
	}
	if _, err := s.users(ctx, append(command, args...)...); err != nil {
		return err
	}
	files["objects/info/alternates"] = filepath.Join(s.git.Common(), "objects") + "\n"
	if s.stated != nil {
		files["info/exclude"] = s.stated.Exclude
	}
	for _, name := range []string{"info/exclude", "shallow"} {
		if data, err := os.ReadFile(filepath.Join(s.git.Common(), name)); err == nil {
			files[name] = string(data)
		}
	}
	for name, text := range files {
		path := filepath.Join(gitDir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := writeFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// objectFormat returns the hash by which the user's repository names objects: sha1 or sha256.
func (s *Store) objectFormat(ctx context.Context) (string, error) {
	if s.stated != nil {
		return s.stated.Format, nil
	}
	return s.users(ctx, "rev-parse", "--show-object-format")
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
	identity := []string{
		"GIT_AUTHOR_NAME=glmflow", "GIT_AUTHOR_EMAIL=glmflow@localhost",
		"GIT_COMMITTER_NAME=glmflow", "GIT_COMMITTER_EMAIL=glmflow@localhost",
	}
	return s.recorder().Git(ctx, workspace.Command{Args: args, Stdin: stdin, Env: identity})
}

// cut records the user's working tree as it is now, and returns that state. Call it with the lock.
func (s *Store) cut(ctx context.Context) (state, error) {
	head, _ := s.users(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // A new repository has none.
	top := s.indexOf(s.git.Top, filepath.Join(s.dir, "index"))
	// Starting from the commit keeps the files that are tracked although they are ignored.
	start := []string{"read-tree", "--reset", head}
	if head == "" {
		start = []string{"read-tree", "--empty"}
	}
	if _, err := top.run(ctx, start...); err != nil {
		return state{}, err
	}
	tree, err := top.tree(ctx)
	return state{head: head, base: tree, tree: tree}, err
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
