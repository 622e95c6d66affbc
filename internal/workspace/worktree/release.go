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
	if over {
		kept = readKept(stateDir, run)
	}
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
		kept = slices.DeleteFunc(kept, func(earlier facade.Branch) bool { return earlier.Name == branch.Name })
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

// release puts the checkout's unmerged work on a branch, and describes that in branch.
func (c *Checkout) release(ctx context.Context, branch *facade.Branch, over bool) error {
	unlock, err := c.lockWhole(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	last := parseState(c.record.State)
	now := last
	if c.isReady() && !c.record.Rewriting {
		// A kill may have left the settings pointing to a process that is gone.
		if err := c.writeFilterSettings(c.directFilters()); err != nil {
			return err
		}
		now.tree, err = c.index().tree(ctx)
		if err != nil {
			return err
		}
		now = c.withCommits(ctx, now)
	}
	changes, err := c.changes(ctx, now)
	branch.Files = len(changes)
	if err != nil {
		return err
	}
	if err := c.keep(ctx, branch, now); err != nil {
		return err
	}
	if c.isReady() {
		inner, err := c.changedInnerRepositories(ctx)
		if err != nil {
			return err
		}
		if strays := slices.Concat(inner, c.sideWork(ctx, now)); len(strays) > 0 {
			return fmt.Errorf("its checkout has inner repositories, branches or a stash (%s), "+
				"and stays until you delete it", strings.Join(strays, ", "))
		}
	}
	if over && branch.Files > 0 {
		if err := noteKept(c.stateDir, c.runID, *branch); err != nil {
			return err
		}
	}
	if over || now.tree == now.base && last.tree == last.base && now.tip == last.tip && c.record.Branch == "" {
		return c.remove(now)
	}
	return c.save()
}

// remove deletes the checkout, which holds a state. The record goes last, and says first that the folder is
// not whole. So after a kill on the way, the files that are gone do not count as the role's deletions.
func (c *Checkout) remove(held state) error {
	c.record.Ready = false
	c.record.State = held.String()
	if err := c.save(); err != nil {
		return err
	}
	parts, err := os.ReadDir(c.home)
	for _, part := range parts {
		if part.Name() != recordName {
			err = errors.Join(err, workspace.RemoveAll(filepath.Join(c.home, part.Name())))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(c.home)
}

// keep makes a branch hold a state's unmerged work, or removes that branch if none is needed. It
// leaves one that someone else has moved or checked out.
func (c *Checkout) keep(ctx context.Context, branch *facade.Branch, now state) error {
	if c.claimOf(branch.Name).Run == c.runID { // The script has taken that name.
		branch.Name += "-rest"
	}
	ref := "refs/heads/" + branch.Name
	current, isCheckedOut, err := c.branchAt(ctx, branch.Name)
	if err != nil {
		return err
	}
	isOwn := current == "" || current == c.record.Kept || current == c.record.KeptBefore
	isTaken := !isOwn || isCheckedOut
	isOnScriptsBranch := c.isOnScriptsBranch(ctx, now)
	if isOnScriptsBranch {
		branch.Name = c.record.Branch
	}
	switch {
	case now.tree == now.base || isOnScriptsBranch:
		if current == "" || isTaken {
			return nil
		}
		_, err := c.users(ctx, "update-ref", "-d", ref, current)
		return err
	case current != "" && c.record.KeptState == now.String() && (isTaken || current == c.record.Kept):
		branch.Note = c.record.KeptNote
		return nil
	case isTaken:
		return fmt.Errorf("%s has been changed or checked out, and is left as it is", ref)
	}

	st, err := c.openStage()
	if err != nil {
		return err
	}
	defer st.close()
	h := &history{
		stage:        st,
		of:           now,
		role:         c.title(),
		from:         now.base,
		skipped:      now.merged,
		message:      fmt.Sprintf("Work of %s\n\nIt was done in %s, and not merged.", c.title(), c.runID),
		withAllEdits: true,
	}
	commit, err := h.write(ctx)
	if err != nil {
		return err
	}
	notes := h.notes()
	conflicts, err := c.unresolved(ctx, now)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		notes = append(notes, "it has unresolved conflicts in "+listed(conflicts))
	}
	branch.Note = strings.Join(notes, "; ")
	c.record.KeptBefore = current
	c.record.Kept = commit
	c.record.KeptState = now.String()
	c.record.KeptNote = branch.Note
	if err := c.save(); err != nil {
		return err
	}
	_, err = c.users(ctx, "update-ref", "--no-deref", "-m", "glmflow: work that was not merged", ref, commit, current)
	return err
}

// isOnScriptsBranch reports whether the branch that the script last asked for still has a state's work.
func (c *Checkout) isOnScriptsBranch(ctx context.Context, now state) bool {
	if c.record.Branch == "" || c.record.BranchTree != now.tree {
		return false
	}
	return c.isAncestor(ctx, c.claimOf(c.record.Branch).Commit, "refs/heads/"+c.record.Branch)
}
