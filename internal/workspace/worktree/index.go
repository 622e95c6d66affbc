package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// An index records one folder in the store, and writes states back to it. Only one process may use
// it at a time.
type index struct {
	// Recorder sees all objects.
	workspace.Recorder
	// adding is the one that stores new ones.
	adding workspace.Recorder
}

// indexOf returns the index of a folder. git keeps it in file.
func (s *Store) indexOf(folder, file string) index {
	recorder := s.recorder()
	recorder.Folder = folder
	recorder.Index = file
	return index{Recorder: recorder, adding: s.alone(recorder)}
}

// run runs git in the folder, and returns its output without the space around it.
func (i index) run(ctx context.Context, args ...string) (string, error) {
	out, err := i.Git(ctx, workspace.Command{Args: args})
	return strings.TrimSpace(out), err
}

// checkOut makes the folder hold a tree. Files that the index does not have stay.
func (i index) checkOut(ctx context.Context, tree string) error {
	_, err := i.run(ctx, "read-tree", "--reset", "-u", tree)
	return err
}

// tree stores the folder's files that git does not ignore, and those that the index has already.
func (i index) tree(ctx context.Context) (string, error) {
	add := []string{"add", "--all", "--ignore-errors", "--no-warn-embedded-repo"}
	_, err := i.adding.Git(ctx, workspace.Command{Args: add})
	// An inner repository that has no commit cannot be added, which does no harm.
	harmless := workspace.GitExitCode(err) == 1 && strings.Contains(err.Error(), "does not have a commit")
	if err != nil && !harmless {
		return "", err
	}
	if err := i.dropIgnored(ctx); err != nil {
		return "", err
	}
	return i.adding.WriteTree(ctx)
}

// ignoredFile is where keepIgnored writes its list.
func (i index) ignoredFile() string { return i.Index + ".ignored" }

// keepIgnored notes the files that are ignored now, so that no change to a .gitignore can make them
// the role's work.
func (i index) keepIgnored(ctx context.Context) error {
	found, err := i.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil || found == "" {
		return err
	}
	// git also lists a folder that no rule names, if all its files happen to be ignored. Those files
	// then follow it in the list, and only they are noted.
	names := splitNUL(found)
	var exact []string
	for n, name := range names {
		contentFollows := strings.HasSuffix(name, "/") && n+1 < len(names) && strings.HasPrefix(names[n+1], name)
		if !contentFollows {
			exact = append(exact, name)
		}
	}
	return writeFile(i.ignoredFile(), []byte(strings.Join(exact, "\x00")), 0o600)
}

// stopIgnoring takes off that list what a tree has, lest those files count as deleted.
func (i index) stopIgnoring(ctx context.Context, tree string) error {
	noted, err := os.ReadFile(i.ignoredFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	names, err := i.Git(ctx, workspace.Command{Args: []string{"ls-tree", "-r", "-t", "-z", "--name-only", tree}})
	if err != nil {
		return err
	}
	isInTree := setOf(splitNUL(names))
	rest := slices.DeleteFunc(strings.Split(string(noted), "\x00"), func(name string) bool {
		return isInTree[strings.TrimSuffix(name, "/")]
	})
	if len(rest) == 0 {
		return os.Remove(i.ignoredFile())
	}
	return writeFile(i.ignoredFile(), []byte(strings.Join(rest, "\x00")), 0o600)
}

// dropIgnored takes the files that keepIgnored has noted out of the index.
func (i index) dropIgnored(ctx context.Context) error {
	if !exists(i.ignoredFile()) {
		return nil
	}
	_, err := i.run(ctx, "--literal-pathspecs", "rm", "-rfq", "--cached", "--ignore-unmatch",
		"--pathspec-file-nul", "--pathspec-from-file", i.ignoredFile())
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
