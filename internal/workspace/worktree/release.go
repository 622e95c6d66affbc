package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Release puts the unmerged work of a run's checkouts on branches of the user's repository, and
// removes the checkouts that have none. If the run is over, it removes the others too, unless their
// work could not be kept. Nothing of the run may be working in them. open returns the store of a
// workspace.
func Release(
	ctx context.Context, stateDir, run string, over bool, open func(root string) (*Store, error),
) (kept []facade.Branch) {
	dir := RunDir(stateDir, run)
	entries, _ := os.ReadDir(dir) // Most runs have none.
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		home := filepath.Join(dir, entry.Name())
		r, err := readRecord(home)
		if err != nil {
			_ = os.Remove(home) // Only one that is empty goes.
			continue
		}
		branch := facade.Branch{Name: branchName(run, r), Role: cmp.Or(r.Name, r.Role)}
		store, err := open(r.Workspace)
		if err == nil {
			checkout := &Checkout{Store: store, runID: run, home: home, record: r}
			err = checkout.release(ctx, &branch, over)
		}
		if err != nil {
			branch.Problem = fmt.Sprintf("%v; its files are in %s", err, filepath.Join(home, "files"))
		}
		if branch.Files > 0 || err != nil {
			kept = append(kept, branch)
		}
	}
	_ = os.Remove(dir) // Only one that is empty goes.
	return kept
}

// branchName returns the branch for a role's unmerged work. It adds the role's node if the name alone
// could give the same branch as another role's.
func branchName(run string, r record) string {
	_, id, _ := strings.Cut(run, "-")
	name := slug(r.Name)
	if name != r.Name || name == "" || len(name) > 60 || name != strings.ToLower(name) {
		name = strings.TrimPrefix(fmt.Sprintf("%.40s-%s", name, slug(r.Role)), "-")
	}
	return fmt.Sprintf("glmflow/%.8s/%s", id, name)
}

// release puts the checkout's unmerged work on a branch, and counts the files in branch.
func (c *Checkout) release(ctx context.Context, branch *facade.Branch, over bool) error {
	unlock, err := c.lockWhole(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	last := parseState(c.record.State)
	now := last
	if c.isReady() {
		now.tree, err = c.index().tree(ctx)
		if err != nil {
			return err
		}
	}
	changes, err := c.changes(ctx, now)
	branch.Files = len(changes)
	if err != nil {
		return err
	}
	if err := c.setBranch(ctx, "refs/heads/"+branch.Name, now); err != nil {
		return err
	}
	if c.isReady() {
		inner, err := c.innerRepositories(ctx)
		if err != nil {
			return err
		}
		if strays := slices.Concat(inner, c.sideWork(now.head)); len(strays) > 0 {
			return fmt.Errorf("its checkout has inner repositories, branches or a stash (%s), "+
				"and stays until you delete it", strings.Join(strays, ", "))
		}
	}
	if over || now.tree == now.base && last.tree == last.base {
		return errors.Join(c.discard(), os.RemoveAll(c.home))
	}
	return c.save()
}

// setBranch makes the branch hold a state, or removes it if that has no work. It leaves one that
// someone else has moved or checked out.
func (c *Checkout) setBranch(ctx context.Context, ref string, now state) error {
	found, err := c.users(ctx, "for-each-ref", "--format=%(objectname) %(tree) %(worktreepath)", ref)
	if err != nil {
		return err
	}
	// A branch that does not exist gives no fields, and one that is not checked out gives two.
	fields := append(strings.Fields(found), "", "", "")
	current, tree, checkedOutAt := fields[0], fields[1], fields[2]
	isTaken := current != "" && (current != c.record.Kept || checkedOutAt != "")
	hasWork := now.tree != now.base
	switch {
	case !hasWork && (current == "" || isTaken):
		return nil
	case !hasWork:
		_, err := c.users(ctx, "update-ref", "-d", ref, current)
		return err
	case tree == now.tree:
		return nil
	case isTaken:
		return fmt.Errorf("%s has been changed or checked out, and is left as it is", ref)
	}
	commit, err := c.commit(ctx, now)
	if err != nil {
		return err
	}
	if err := c.export(ctx, commit, now.head); err != nil {
		return err
	}
	c.record.Kept = commit
	if err := c.save(); err != nil {
		return err
	}
	_, err = c.users(ctx, "update-ref", "-m", "glmflow: work that was not merged", ref, commit, current)
	return err
}

// export copies a commit from the store to the user's repository, which has the commit head unless
// that is empty. It goes as a pack: a fetch would also touch FETCH_HEAD, and could start git gc.
func (s *Store) export(ctx context.Context, commit, head string) error {
	revisions := commit + "\n"
	if head != "" {
		revisions += "^" + head + "\n"
	}
	pack, err := s.run(ctx, revisions, "pack-objects", "--revs", "--local", "--stdout", "--quiet")
	if err != nil {
		return err
	}
	_, err = s.w.Git(ctx, workspace.Command{Args: []string{"unpack-objects", "-q"}, Stdin: pack})
	return err
}

// commit makes the role's work one commit. If the workspace had uncommitted edits, one with those comes before it.
func (c *Checkout) commit(ctx context.Context, now state) (commit string, err error) {
	parent := now.head
	committed, _ := c.run(ctx, "", "rev-parse", "--verify", "--quiet", now.head+"^{tree}") // There may be no head.
	if strings.TrimSpace(committed) != now.base {
		parent, err = c.commitTree(ctx, now.base, parent, "The workspace as "+c.title()+" found it")
		if err != nil {
			return "", err
		}
	}
	message := fmt.Sprintf("Work of %s\n\nIt was done in %s, and not merged.", c.title(), c.runID)
	return c.commitTree(ctx, now.tree, parent, message)
}

// commitTree makes a commit in the store. An empty parent means none.
func (s *Store) commitTree(ctx context.Context, tree, parent, message string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	commit, err := s.run(ctx, message+"\n", args...)
	return strings.TrimSpace(commit), err
}
