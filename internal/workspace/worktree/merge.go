package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// maxMergeRounds bounds how often a merge starts over because files keep changing under it.
const maxMergeRounds = 4

// Merged is how a merge went. Its paths are relative to the workspace.
type Merged struct {
	// Merged says that all of the role's changes are in the workspace. Otherwise none is.
	Merged bool `json:"merged"`
	// Files lists those that the role changed, if it is merged.
	Files []string `json:"files"`
	// Conflicts lists those that kept it from being merged.
	Conflicts []string `json:"conflicts"`
	// Discarded names the files whose uncommitted edits the merge has taken away. It is empty for none.
	Discarded string `json:"-"`
	// Copies is the folder that has those files as they were.
	Copies string `json:"-"`
}

// An Announce is told of a merge before it writes: its intent, which is empty if there is nothing to
// write, and the files that it brings.
type Announce func(intent string, files []string) error

// Merge brings what a state has changed into the workspace, all of it or nothing, and returns the
// state after that. earlier is the intent of an attempt that did not end.
func (c *Checkout) Merge(
	ctx context.Context, of, earlier string, announce Announce,
) (result Merged, after string, err error) {
	unlock, err := c.lockWhole(ctx)
	if err != nil {
		return result, "", err
	}
	defer unlock()
	var begun []step
	if earlier != "" {
		if err := json.Unmarshal([]byte(earlier), &begun); err != nil {
			return result, "", err
		}
	}
	now := parseState(of)
	discarded, err := c.discardedEdits(ctx, now)
	if err != nil {
		return result, of, err
	}
	copies, err := c.keepCopies(ctx, discarded)
	if err != nil {
		return result, of, fmt.Errorf("copy the uncommitted files that %s has discarded: %w", c.title(), err)
	}
	result, err = c.mergeInRounds(ctx, now, begun, announce)
	if err != nil || !result.Merged {
		return result, of, err
	}
	result.Discarded = c.names(discarded)
	result.Copies = copies
	if now.base != now.tree {
		now.start = now.origin()
		now.base = now.tree
	}
	now.merged = now.tip
	if parseState(c.record.State).tree == now.tree || !c.isReady() {
		c.record.State = now.String()
	}
	return result, now.String(), c.save()
}

// mergeInRounds plans and writes until the workspace is seen to have all of the changes. A file that
// someone saves meanwhile is planned again. begun holds the steps that an earlier attempt may have taken.
func (c *Checkout) mergeInRounds(ctx context.Context, of state, begun []step, announce Announce) (Merged, error) {
	// Once a file is written, a stop has to wait.
	writing := context.WithoutCancel(ctx)
	for round := 1; ; round++ {
		steps, result, err := c.plan(ctx, of)
		if err != nil {
			return result, c.abandon(writing, err)
		}
		if result.Merged && len(steps) > 0 && round > maxMergeRounds {
			result = Merged{Files: []string{}}
			for _, s := range steps {
				result.Conflicts = append(result.Conflicts, c.name(s.path()))
			}
		}
		if !result.Merged {
			if _, err := c.carryOut(writing, reversed(begun)); err != nil {
				return result, err
			}
			return result, c.clearPending()
		}
		if len(steps) == 0 {
			return result, errors.Join(c.clearPending(), announce("", result.Files))
		}

		ctx = writing
		begun = append(begun, steps...)
		intent, _ := json.Marshal(begun) // It is plain data.
		if err := announce(string(intent), result.Files); err != nil {
			return result, c.abandon(ctx, err)
		}
		if err := writeFile(pendingFile(c.dir), intent, 0o600); err != nil {
			return result, c.abandon(ctx, err)
		}
		undisturbed, err := c.carryOut(ctx, steps)
		if err != nil {
			return result, c.abandon(ctx, fmt.Errorf("merge %s: %w", c.title(), err))
		}
		if undisturbed {
			return result, c.clearPending()
		}
	}
}

// discardedEdits lists the uncommitted edits of the workspace that a state has taken back, as git reset
// and git stash do. Each change leads to the file as it was edited.
func (s *Store) discardedEdits(ctx context.Context, of state) (discarded []change, err error) {
	if of.base == of.tree { // The role may never have worked.
		return nil, nil
	}
	edits, err := s.compare(ctx, s.pristineTree(of), of.origin())
	if err != nil {
		return nil, err
	}
	work, err := s.changes(ctx, of)
	if err != nil {
		return nil, err
	}
	editOf := map[string]change{}
	for _, edit := range edits {
		editOf[edit.path] = edit
	}
	for _, c := range work {
		edit, isEdit := editOf[c.path]
		if !isEdit {
			continue
		}
		before, err := s.traceOf(ctx, edit, c.from) // An earlier merge may have discarded it.
		if err != nil {
			return nil, err
		}
		after, err := s.traceOf(ctx, edit, c.to)
		if err != nil {
			return nil, err
		}
		// To delete a committed file is work of its own.
		isDeletion := c.to.Mode == "" && edit.from.Mode != ""
		if before != noTrace && after == noTrace && !isDeletion {
			discarded = append(discarded, change{path: c.path, to: c.from})
		}
	}
	return discarded, nil
}
