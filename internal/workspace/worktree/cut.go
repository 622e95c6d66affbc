package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
)

// cutAfterMerges records the user's working tree at a moment when no merge is half written.
func (s *Store) cutAfterMerges(ctx context.Context) (state, error) {
	unlock, err := s.lockWhole(ctx)
	if err != nil {
		return state{}, err
	}
	defer unlock()
	return s.cut(ctx)
}

// cut records the user's working tree as it is now, and returns that state. Call it with the lock.
func (s *Store) cut(ctx context.Context) (now state, err error) {
	now.head, _ = s.users(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // A new repository has none.
	top := s.indexOf(s.git.Top, filepath.Join(s.dir, "index"))
	top.adding = s.borrowing(top.Recorder)
	// Starting from the commit keeps the files that are tracked although they are ignored.
	if _, err := top.run(ctx, "read-tree", "--reset", s.treeOf(now.head)); err != nil {
		return now, err
	}
	if err := s.addStaged(ctx, top, now.head); err != nil {
		return now, err
	}
	now.tree, err = top.tree(ctx)
	if err != nil {
		return now, err
	}
	now.base = now.tree
	files := now.String()
	if last := s.lastCut.Load(); last != nil && last.files == files {
		// A prune may have come between.
		_, missing, err := sortByPresence(ctx, s.alone(s.recorder()), last.state.objects())
		if err == nil && len(missing) == 0 {
			return last.state, nil
		}
	}
	now.pristine, err = s.pristineOf(ctx, now)
	if err != nil {
		return now, err
	}
	if err := s.own(ctx, now); err != nil {
		return now, err
	}
	s.lastCut.Store(&knownCut{files: files, state: now})
	return now, nil
}

// addStaged adds to an index the ignored files that the user has staged since a commit.
func (s *Store) addStaged(ctx context.Context, top index, commit string) error {
	names, err := s.users(ctx, "-C", s.git.Top,
		"diff-index", "--cached", "--name-only", "-z", "--diff-filter=A", "--ignore-submodules", s.treeOf(commit), "--")
	if err != nil {
		return err
	}
	isGone := func(name string) bool {
		path := filepath.Join(s.git.Top, name)
		info, err := os.Lstat(path)
		return err != nil || info.IsDir() || obstacle(s.git.Top, path) != ""
	}
	staged := slices.DeleteFunc(splitNUL(names), isGone)
	if len(staged) == 0 {
		return nil
	}
	_, err = top.adding.Git(ctx, workspace.Command{
		Args:  []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"},
		Stdin: joinNUL(staged),
	})
	return err
}

// A knownCut spares the roles of a fan-out the same work.
type knownCut struct {
	// files is the text of the state with only its head, base and tree.
	files string
	// state is the whole of it.
	state state
}

// pristineOf returns the working files of a new state's head, or "" if they are just as git has them.
// They differ where git converts a file, or where a sparse checkout leaves it out.
func (s *Store) pristineOf(ctx context.Context, now state) (string, error) {
	differences, err := s.compare(ctx, s.treeOf(now.head), now.base)
	if err != nil || len(differences) == 0 || now.head == "" {
		return "", err
	}
	edited, hidden, err := s.askWhatIsEdited(ctx, now.head)
	if err != nil {
		// A filter may have failed. With every difference taken for an edit, a branch converts them all.
		return "", ctx.Err()
	}
	isEdit := func(c change) bool {
		return edited[c.path] || c.from.Mode == "" || c.isOfSubmodule() || hidden[c.path] && c.to.Mode != ""
	}
	converted := slices.DeleteFunc(differences, isEdit)
	if len(converted) == 0 {
		return "", nil
	}
	return s.editTree(ctx, now.head, converted)
}

// askWhatIsEdited returns the files that the user's git does not know to be as in a commit, and those
// that the user has told it not to look at.
func (s *Store) askWhatIsEdited(ctx context.Context, commit string) (edited, hidden map[string]bool, err error) {
	top, err := s.w.At(s.git.Top)
	if err != nil {
		return nil, nil, err
	}
	// git may run a filter to find out.
	top = s.confinement.Confine(top, facade.AccessWorkspace, s.filterGrant())
	names, err := top.Git(ctx, workspace.Command{
		Args: []string{"diff-index", "--name-only", "-z", "--ignore-submodules", commit, "--"},
	})
	if err != nil {
		return nil, nil, err
	}
	tagged, err := top.Git(ctx, workspace.Command{Args: []string{"ls-files", "-z", "-v"}})
	hidden = map[string]bool{}
	for _, line := range splitNUL(tagged) {
		if tag, name, _ := strings.Cut(line, " "); tag != "H" {
			hidden[name] = true
		}
	}
	return setOf(splitNUL(names)), hidden, err
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
