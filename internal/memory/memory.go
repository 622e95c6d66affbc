package memory

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

// lockPatience is how long a writer waits for another.
const lockPatience = 30 * time.Second

// A Store is a project's memory, as one of its checkouts sees it. It is safe for concurrent use.
type Store struct {
	// Folder holds the project's memory. It is made by the first write.
	Folder string
	// top is the root of the checkout. The paths in notes are relative to it.
	top string
	// inner is the workspace's path below that.
	inner string
	// redact blanks the providers' keys out of text.
	redact func(string) string
}

// Open returns the Store in a folder, for the workspace root with the given git folders. It touches no file.
func Open(folder, root string, git workspace.GitFolders, redact func(string) string) *Store {
	s := &Store{Folder: folder, top: root, inner: ".", redact: redact}
	if inner, err := filepath.Rel(git.Top, root); git.Top != "" && err == nil && filepath.IsLocal(inner) {
		s.top, s.inner = git.Top, filepath.ToSlash(inner)
	}
	return s
}

// FolderOf returns the folder for the memory of the project that the workspace root belongs to.
func FolderOf(stateDir, root string, git workspace.GitFolders) string {
	project := projectOf(root, git)
	name := regexp.MustCompile(`[\pL\pN_][\pL\pN_.-]{0,39}`).FindString(filepath.Base(project))
	return filepath.Join(stateDir, "memory", fmt.Sprintf("%s-%.6x", name, sha256.Sum256([]byte(project))))
}

// projectOf returns the path that is the same for all worktrees of a repository, and all folders in them.
func projectOf(root string, git workspace.GitFolders) string {
	if git.Top == "" {
		return root
	}
	// A file named .git may point anywhere. Only a worktree that the repository has registered shares its memory.
	own, common := git.Repository[0], git.Common()
	switch {
	case filepath.Dir(filepath.Dir(own)) != filepath.Clean(common):
		return git.Top
	case filepath.Base(common) == ".git":
		return filepath.Dir(common)
	}
	return common
}

// locked calls change while no other process writes.
func (s *Store) locked(change func() error) error {
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(s.Folder, ".lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()
	return change()
}

// read returns the text of one of the folder's files, without any provider's key. That of a missing one is empty.
func (s *Store) read(file string, limit int) (string, error) {
	path := filepath.Join(s.Folder, file)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err == nil && !info.Mode().IsRegular(): // Opening a pipe could block for ever.
		return "", fmt.Errorf("%s: it is not a regular file", path)
	}
	text, err := textfile.Read(path, limit)
	return s.redact(text), err
}

// write replaces one of the folder's files. An empty text deletes it.
func (s *Store) write(file, text string) error {
	path := filepath.Join(s.Folder, file)
	if text == "" {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(text), atomicfile.Options{Mode: 0o600, Flush: true})
}

// filesIn returns the names of the files in a subfolder that end in suffix, in order. Hidden ones are left out.
func (s *Store) filesIn(folder, suffix string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(s.Folder, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && filepath.Ext(name) == suffix && !entry.IsDir() {
			names = append(names, name)
		}
	}
	return names, err
}
