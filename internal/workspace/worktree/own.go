package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// maxOwnedCommits bounds the history that the store copies for one commit.
const maxOwnedCommits = 1000

// ownObjects returns the folder of objects that borrows none. It has all that states need, so that
// they survive when the user rewrites their history and git collects what that left.
func (s *Store) ownObjects() string { return ownObjectsIn(s.dir) }

func ownObjectsIn(storeDir string) string { return filepath.Join(storeDir, "own") }

// alone returns a recorder that sees only the store's own objects. So it stores even a file that
// the user's repository has too.
func (s *Store) alone(recorder workspace.Recorder) workspace.Recorder {
	if s.stated == nil { // A worker's store lasts for one task.
		recorder.Env = []string{"GIT_OBJECT_DIRECTORY=" + s.ownObjects()}
	}
	return recorder
}

// borrowing returns a recorder that sees all objects, and adds new ones to the store's own. What
// it records needs a call of own.
func (s *Store) borrowing(recorder workspace.Recorder) workspace.Recorder {
	recorder = s.alone(recorder)
	// The quotes keep a colon in the path from parting it.
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(s.dir, "objects"))
	recorder.Env = append(recorder.Env, `GIT_ALTERNATE_OBJECT_DIRECTORIES="`+escaped+`"`)
	return recorder
}

// own copies into the store's own objects what a state borrows: its trees, and those of its
// commits that no remote is known to have.
func (s *Store) own(ctx context.Context, of state) error {
	files, err := listObjects(ctx, s.recorder(), joinLines("", of.objects()...), "--no-walk")
	if err != nil {
		return err
	}
	published, err := s.users(ctx, "for-each-ref", "--format=^%(objectname)", "refs/remotes")
	if err != nil {
		return err
	}
	// A history that has gaps already gives an error, and what could be listed.
	history, _ := listObjects(ctx, s.recorder(), joinLines("", of.head, of.tip, published),
		fmt.Sprint("--max-count=", maxOwnedCommits))
	_, missing, err := sortByPresence(ctx, s.alone(s.recorder()), append(files, history...))
	if err != nil || len(missing) == 0 {
		return err
	}
	// git writes a pack in its folder of objects first, so that has to be the store's own.
	_, err = pack(ctx, s.borrowing(s.recorder()), s.ownObjects(), missing)
	return err
}

// listObjects returns those that the revisions lead to, as far as they exist.
func listObjects(ctx context.Context, in workspace.Recorder, revisions string, options ...string) ([]string, error) {
	args := append([]string{"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing"},
		options...)
	out, err := in.Git(ctx, workspace.Command{Args: append(args, "--stdin"), Stdin: revisions})
	return strings.Fields(out), err
}

// sortByPresence tells the objects that a repository has from those that it lacks.
func sortByPresence(ctx context.Context, in workspace.Recorder, objects []string) (present, missing []string, _ error) {
	out, err := in.Git(ctx, workspace.Command{
		Args:  []string{"cat-file", "--buffer", "--batch-check=%(objectname)"},
		Stdin: joinLines("", objects...),
	})
	for line := range strings.Lines(out) {
		name, isMissing := strings.CutSuffix(strings.TrimSpace(line), " missing")
		if isMissing {
			missing = append(missing, name)
		} else {
			present = append(present, name)
		}
	}
	return present, missing, err
}

// pack writes objects to a folder of objects, and returns what the names of the new files start with.
func pack(ctx context.Context, from workspace.Recorder, folder string, objects []string) (string, error) {
	prefix := filepath.Join(folder, "pack", "pack")
	args := []string{"-c", "pack.packSizeLimit=0", "pack-objects", "--quiet", "--window=0", "--compression=1"}
	args = append(args, prefix)
	name, err := from.Git(ctx, workspace.Command{Args: args, Stdin: joinLines("", objects...)})
	return prefix + "-" + strings.TrimSpace(name), err
}
