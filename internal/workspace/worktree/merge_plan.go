package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/process/sandbox"
)

// plan returns the steps that bring a state's changes into the workspace, and writes nothing there.
// They remove files before they make any, so that a file can give way to a folder.
func (c *Checkout) plan(ctx context.Context, of state) ([]step, Merged, error) {
	result := Merged{Files: []string{}, Conflicts: []string{}}
	changes, err := c.changes(ctx, of)
	if err != nil {
		return nil, result, err
	}
	removed := map[string]bool{}
	for _, change := range changes {
		removed[filepath.Join(c.git.Top, change.path)] = change.to.Mode == ""
	}
	conflicts, err := c.unresolved(ctx, of)
	if err != nil {
		return nil, result, err
	}
	var removals, writes []step
	for _, change := range changes {
		s, clean, err := c.planFile(ctx, change, removed)
		switch {
		case err != nil:
			return nil, result, fmt.Errorf("merge %s: %w", change.path, err)
		case !clean || !sandbox.Holds(c.w.Root(), filepath.Join(c.git.Top, change.path)):
			conflicts = append(conflicts, change.path)
		case s.From == s.To:
		case s.To.Mode == "":
			removals = append(removals, s)
		default:
			writes = append(writes, s)
		}
	}
	inner := c.record.Strays
	if c.isReady() {
		inner, err = c.changedInnerRepositories(ctx)
		if err != nil {
			return nil, result, err
		}
	}

	conflicts = append(conflicts, inner...)
	slices.Sort(conflicts)
	for _, path := range slices.Compact(conflicts) {
		result.Conflicts = append(result.Conflicts, c.name(path))
	}
	result.Merged = len(conflicts) == 0
	if result.Merged {
		for _, change := range changes {
			result.Files = append(result.Files, c.name(change.path))
		}
	}
	return append(removals, writes...), result, nil
}

// planFile returns the step for one change, or false for a conflict. removed says, for the absolute
// path of each of the merge's files, whether the role has removed it.
func (c *Checkout) planFile(ctx context.Context, change change, removed map[string]bool) (step, bool, error) {
	path := filepath.Join(c.git.Top, change.path)
	blocked := obstacle(c.git.Top, path)
	if blocked != "" && !removed[blocked] && change.to.Mode != "" {
		return step{}, false, nil
	}
	var present entry
	var err error
	if blocked == "" {
		present, err = c.entryAt(path)
	}
	if present.Mode == modeOther {
		// An earlier attempt may have put the role's folder in the place of the file that it removed.
		isReplaced := change.to.Mode == "" && change.from.Mode != modeOther && hasBelow(path, removed, false)
		if isReplaced || isEmptied(path, removed) {
			present = entry{}
		}
	}
	switch {
	case err != nil || change.to.Mode == modeOther || present.Mode == modeOther:
		return step{}, false, err
	case present == change.to:
		return step{}, true, nil
	case present == change.from:
		return newStep(change.path, present, change.to), true, nil
	case !present.isFile() || !change.to.isFile() || !change.from.isFile():
		return step{}, false, nil
	}
	present.Blob, err = c.keepFile(ctx, path)
	if err != nil {
		return step{}, false, err
	}
	both, how, err := c.combine(ctx, change.from, change.to, present)
	return newStep(change.path, present, both), how == joined, err
}

// obstacle returns a file or a link that stands where path needs a folder. Nothing is written through a link.
func obstacle(top, path string) (found string) {
	for dir := filepath.Dir(path); len(dir) > len(top); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			found = dir
		}
	}
	return found
}

// isEmptied reports whether dir is a folder whose files the merge removes, all of them.
func isEmptied(dir string, removed map[string]bool) bool {
	remains := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !removed[path] {
			return fs.ErrExist
		}
		return err
	})
	return remains == nil && hasBelow(dir, removed, true)
}

// hasBelow reports whether the merge removes a file below dir or, if isRemoval is false, writes one.
func hasBelow(dir string, removed map[string]bool, isRemoval bool) bool {
	for path, isRemoved := range removed {
		if isRemoved == isRemoval && strings.HasPrefix(path, dir+string(filepath.Separator)) {
			return true
		}
	}
	return false
}
