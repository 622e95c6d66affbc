package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Release puts the unmerged work of a run's checkouts on branches of the user's repository, and removes the checkouts that
// have none. If the run is over, it removes the others too, unless their work could not be kept. Nothing of the run may
// be working in them. open returns the store of a workspace.
func Release(ctx context.Context, stateDir, run string, over bool, open func(root string) (*Store, error)) (kept []facade.Branch) {
	dir := RunDir(stateDir, run)
	entries, _ := os.ReadDir(dir) // Most runs have none.
	for _, entry := range entries {
		home := filepath.Join(dir, entry.Name())
		r, err := readRecord(home)
		if !entry.IsDir() {
			continue
		} else if err != nil {
			_ = os.Remove(home) // Only one that is empty goes.
			continue
		}
		branch := facade.Branch{Name: branchName(run, r), Role: cmp.Or(r.Name, r.Role)}
		store, err := open(r.Workspace)
		if err == nil {
			err = (&Checkout{store, run, home, r}).release(ctx, &branch, over)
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

// branchName tells roles apart by their node only where their names could be the same.
func branchName(run string, r record) string {
	_, id, _ := strings.Cut(run, "-")
	name := slug(r.Name)
	if name != r.Name || name == "" || len(name) > 60 || name != strings.ToLower(name) {
		name = strings.TrimPrefix(fmt.Sprintf("%.40s-%s", name, slug(r.Role)), "-")
	}
	return fmt.Sprintf("glmflow/%.8s/%s", id, name)
}

func (c *Checkout) release(ctx context.Context, branch *facade.Branch, over bool) (err error) {
	unlock, err := c.lockWhole(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	last := parseState(c.record.State)
	now := last
	if c.isReady() {
		if now.tree, err = c.index().tree(ctx); err != nil {
			return err
		}
	}
	changes, err := c.changes(ctx, now)
	if branch.Files = len(changes); err != nil {
		return err
	}
	if err := c.setBranch(ctx, "refs/heads/"+branch.Name, now); err != nil {
		return err
	}
	if c.isReady() {
		inner, err := c.innerRepositories(ctx)
		if strays := append(inner, c.sideWork(now.head)...); strays != nil && err == nil {
			err = fmt.Errorf("its checkout has inner repositories, branches or a stash (%s), and stays until you delete it", strings.Join(strays, ", "))
		}
		if err != nil {
			return err
		}
	}
	if over || now.tree == now.base && last.tree == last.base {
		return errors.Join(c.discard(), os.RemoveAll(c.home))
	}
	return c.save()
}

// setBranch makes the branch hold a state, or removes it if that has no work. It leaves one that someone else has moved or checked out.
func (c *Checkout) setBranch(ctx context.Context, ref string, now state) error {
	found, err := c.users(ctx, "for-each-ref", "--format=%(objectname) %(tree) %(worktreepath)", ref)
	fields := append(strings.Fields(found), "", "")
	current, tree := fields[0], fields[1]
	switch hasWork := now.tree != now.base; {
	case err != nil || current == "" && !hasWork || hasWork && tree == now.tree:
		return err
	case current != "" && (current != c.record.Kept || fields[2] != ""):
		return map[bool]error{true: fmt.Errorf("%s has been changed or checked out, and is left as it is", ref)}[hasWork]
	case !hasWork:
		_, err := c.users(ctx, "update-ref", "-d", ref, current)
		return err
	}
	commit, err := c.commit(ctx, now)
	if err != nil {
		return err
	}
	// The objects are copied as a pack. A fetch would also touch FETCH_HEAD, and could start the repository's upkeep.
	pack, err := c.run(ctx, commit+"\n"+map[bool]string{true: "^" + now.head + "\n"}[now.head != ""], "pack-objects", "--revs", "--local", "--stdout", "--quiet")
	if err == nil {
		_, err = c.w.Git(ctx, workspace.Command{Args: []string{"unpack-objects", "-q"}, Stdin: pack})
	}
	if c.record.Kept = commit; err == nil {
		err = c.save()
	}
	if err == nil {
		_, err = c.users(ctx, "update-ref", "-m", "glmflow: work that was not merged", ref, commit, current)
	}
	return err
}

// commit makes the role's work one commit. If the workspace had uncommitted edits, one with those comes before it.
func (c *Checkout) commit(ctx context.Context, now state) (commit string, err error) {
	commit = now.head
	add := func(tree, message string) {
		args := []string{"commit-tree", "--no-gpg-sign", tree}
		if commit != "" {
			args = append(args, "-p", commit)
		}
		if err == nil {
			commit, err = c.run(ctx, message+"\n", args...)
			commit = strings.TrimSpace(commit)
		}
	}
	if tree, _ := c.run(ctx, "", "rev-parse", "--verify", "--quiet", now.head+"^{tree}"); strings.TrimSpace(tree) != now.base {
		add(now.base, "The workspace as "+c.title()+" found it")
	}
	add(now.tree, fmt.Sprintf("Work of %s\n\nIt was done in %s, and not merged.", c.title(), c.runID))
	return commit, err
}
