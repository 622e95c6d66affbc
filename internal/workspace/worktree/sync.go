package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// Synced is how a sync went.
type Synced struct {
	// Conflicts lists the files that the role has to resolve, relative to the workspace.
	Conflicts []string `json:"conflicts"`
}

// Sync brings what the workspace has gained since a state's base into the role's files, and returns
// the state after that. node is the one that asks for it.
func (c *Checkout) Sync(ctx context.Context, node, of string) (result Synced, after string, err error) {
	result.Conflicts = []string{}
	if of == "" { // The checkout is yet to be cut.
		return result, "", nil
	}
	// After a kill, the folder may be half written, and the record has the state to go on from.
	if c.isReady() && c.record.Node != node {
		if err := c.moveTo(ctx, parseState(of)); err != nil {
			return result, "", err
		}
		c.record.Node = node
		if _, _, err := c.Snapshot(ctx); err != nil {
			return result, "", err
		}
	}
	if c.isReady() {
		of = c.record.State
	}
	now, err := c.synced(ctx, parseState(of))
	if err != nil {
		return result, "", fmt.Errorf("sync %s: %w", c.title(), err)
	}
	if c.isReady() {
		if err := c.index().stopIgnoring(ctx, now.tree); err != nil {
			return result, "", err
		}
		if err := c.rewrite(ctx, now); err != nil {
			return result, "", err
		}
		if err := c.refillInnerRepositories(ctx); err != nil {
			return result, "", err
		}
	}
	c.record.State = now.String()
	conflicts, err := c.unresolved(ctx, now)
	if err != nil {
		return result, "", err
	}
	for _, path := range conflicts {
		result.Conflicts = append(result.Conflicts, c.name(path))
	}
	return result, c.record.State, c.save()
}

// synced returns a state whose base is the workspace as it is now, and which has the work of another.
func (s *Store) synced(ctx context.Context, was state) (state, error) {
	unlock, err := s.lockWhole(ctx)
	if err != nil {
		return was, err
	}
	defer unlock()
	present, err := s.cut(ctx)
	if err != nil {
		return was, err
	}
	now := was
	now.base = present.base
	now.tree, _, err = s.carryOver(ctx, was.base, was.tree, present.base, true)
	if err != nil {
		return was, err
	}
	now.earlier, err = s.remember(ctx, was)
	if err != nil {
		return was, err
	}
	now, err = s.followCommit(ctx, now, present)
	if err != nil {
		return was, err
	}
	if was.start != "" {
		now.start, now.mixed, err = s.startAfterSync(ctx, was, now)
		if err != nil {
			return was, err
		}
	}
	return now, s.own(ctx, now)
}

// followCommit puts a state on the commit that the workspace is on at present. The agent's own commits
// are joined to that by a merge. If the user has left or rewritten the commit that those build on, the
// state stays on it.
func (s *Store) followCommit(ctx context.Context, now, present state) (state, error) {
	if now.tip != "" && now.head != present.head {
		if !s.isAncestor(ctx, now.head, present.head) {
			return now, nil
		}
		// Where the two conflict, the role's side is in its files, and so comes with its next commit.
		tree, _, err := s.carryOver(ctx, now.head, now.tip, present.head, false)
		if err != nil {
			return now, err
		}
		merge, err := s.borrowing(s.recorder()).Git(ctx, workspace.Command{
			Args:  []string{"commit-tree", "--no-gpg-sign", "-p", now.tip, "-p", present.head, tree},
			Stdin: "Merge what the workspace has committed\n",
			Env:   ownIdentity(),
		})
		if err != nil {
			return now, err
		}
		now.tip = strings.TrimSpace(merge)
	}
	now.head = present.head
	now.pristine = present.pristine
	return now, nil
}

// startAfterSync returns the new base without the role's merged work, but for what the user has committed of it.
// It also returns the new state's mixed.
func (s *Store) startAfterSync(ctx context.Context, was, now state) (start, mixed string, err error) {
	pristine := s.pristineTree(now)
	isOpen, err := s.missingFrom(ctx, pristine, was.start, was.base)
	if err != nil {
		return "", "", err
	}
	start, conflicts, err := s.carryOver(ctx, was.base, was.start, now.base, false)
	if err != nil {
		return "", "", err
	}
	mixedBefore, err := s.entriesOf(ctx, was.mixed)
	if err != nil {
		return "", "", err
	}
	isMixed := setOf(append(conflicts, pathsOf(mixedBefore)...))
	uncommitted, err := s.compare(ctx, now.base, pristine)
	if err != nil {
		return "", "", err
	}
	// names has a file for each that is mixed, even for one that is deleted.
	var committed, names []change
	for _, c := range uncommitted {
		if isOpen[c.path] && isMixed[c.path] {
			committed = append(committed, c)
			names = append(names, change{path: c.path, to: cmp.Or(c.from, c.to)})
		}
	}
	merged, err := s.compare(ctx, start, now.base)
	if err != nil {
		return "", "", err
	}
	isUncommitted := setOf(pathsOf(uncommitted))
	done := slices.DeleteFunc(merged, func(c change) bool { return isOpen[c.path] && isUncommitted[c.path] })
	start, err = s.editTree(ctx, start, append(done, committed...))
	if err != nil || len(names) == 0 {
		return start, "", err
	}
	mixed, err = s.editTree(ctx, s.treeOf(""), names)
	return start, mixed, err
}
