package worktree

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/glmflow/glmflow/internal/workspace"
)

// withCommits returns a state with the commit that the checkout's git is on now. If that cannot be
// had, as when an agent has damaged its repository, the state stays as it is.
func (c *Checkout) withCommits(ctx context.Context, now state) state {
	if c.stated != nil {
		return now
	}
	tip, err := c.inside(ctx, workspace.Command{Args: []string{"rev-parse", "--verify", "--quiet", "HEAD^{commit}"}})
	if err != nil || !IsObject(tip) || tip == now.commit() {
		return now
	}
	next := now
	next.tip = tip
	if tip == now.head {
		next.tip = ""
	}
	if c.takeInCommits(ctx, next.tip, now) != nil || c.own(ctx, next) != nil {
		return now
	}
	return next
}

// takeInCommits copies a commit from the checkout's repository to the store, which has those of a state.
func (c *Checkout) takeInCommits(ctx context.Context, tip string, known state) error {
	if tip == "" {
		return nil
	}
	file := filepath.Join(c.home, "commits.pack")
	defer func() { _ = os.Remove(file) }()
	err := fill(file, func(w io.Writer) error {
		_, err := c.inside(ctx, workspace.Command{
			Args:   []string{"pack-objects", "--revs", "--local", "--missing=allow-any", "--stdout", "--quiet"},
			Stdin:  tip + "\n" + joinLines("^", known.head, known.tip),
			Stdout: w,
		})
		return err
	})
	if err != nil {
		return err
	}
	return unpack(ctx, file, c.borrowing(c.recorder()).Git)
}

// unpack gives the objects of a pack to the repository in which git runs.
func unpack(ctx context.Context, file string, git func(context.Context, workspace.Command) (string, error)) error {
	packed, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = packed.Close() }() // Unless git could not start, it is closed already.
	_, err = git(ctx, workspace.Command{
		Args:  []string{"-c", "core.bigFileThreshold=32m", "unpack-objects", "-q"},
		Input: packed,
	})
	return err
}

// isAncestor reports whether, in the user's repository, a commit is another or comes before it.
func (s *Store) isAncestor(ctx context.Context, commit, of string) bool {
	_, err := s.users(ctx, "merge-base", "--is-ancestor", commit, of)
	return err == nil
}
