package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/process/sandbox"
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
	// format is the hash by which the user's repository names objects: sha1 or sha256.
	format string
	// confinement says how far the programs that git starts may reach.
	confinement Confinement
	// stated describes the user's repository on a worker, where there is none to ask. Elsewhere it is nil.
	stated *Repository
	// lastCut is nil until the first.
	lastCut atomic.Pointer[knownCut]
}

// A Confinement holds the programs that git starts, which an agent may have written, to an access.
type Confinement struct {
	// Confine returns a view of w whose commands reach only the grant and what all programs need. For
	// full access, or where nothing can be confined, it returns w.
	Confine func(w *workspace.Workspace, access facade.Access, grant sandbox.Grant) *workspace.Workspace
	// FilterPaths holds further paths that filters may read and write, and agents may not.
	FilterPaths []string
}

// A Refusal says why a call of the script cannot be carried out. A resume would not change that.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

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
func Open(
	ctx context.Context, w *workspace.Workspace, git workspace.GitFolders, stateDir string, confinement Confinement,
) (*Store, error) {
	if git.Top == "" {
		return nil, ErrNoRepository
	}
	s := &Store{w: w, git: git, stateDir: stateDir, dir: StoreDir(stateDir, w.Root()), confinement: confinement}
	var err error
	s.format, err = s.users(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return nil, err
	}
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
	if err := os.MkdirAll(filepath.Join(s.ownObjects(), "pack"), 0o700); err != nil {
		return err
	}
	return s.initialize(ctx, s.dir, map[string]string{}, "--bare", s.dir)
}

// initialize makes a repository that borrows the user's objects and the store's own, and ignores
// what the user's does. files holds further ones to write, by their paths in gitDir, and args go to git init.
func (s *Store) initialize(ctx context.Context, gitDir string, files map[string]string, args ...string) error {
	command := []string{
		"-c", "init.defaultRefFormat=files", "init", "--quiet", "--template=", "--object-format=" + s.format,
	}
	if _, err := s.users(ctx, append(command, args...)...); err != nil {
		return err
	}
	files["objects/info/alternates"] = filepath.Join(s.git.Common(), "objects") + "\n" + s.ownObjects() + "\n"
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

// run runs git in the store, and returns its output.
func (s *Store) run(ctx context.Context, stdin string, args ...string) (string, error) {
	return s.recorder().Git(ctx, workspace.Command{Args: args, Stdin: stdin})
}

// splitNUL splits a list in which each item ends with a NUL.
func splitNUL(list string) []string {
	items := strings.Split(list, "\x00")
	return items[:len(items)-1]
}

// joinNUL makes such a list.
func joinNUL(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\x00") + "\x00"
}

// joinLines puts each item that is not empty on a line, after a prefix.
func joinLines(prefix string, items ...string) string {
	var lines strings.Builder
	for _, item := range items {
		if item != "" {
			lines.WriteString(prefix + item + "\n")
		}
	}
	return lines.String()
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
