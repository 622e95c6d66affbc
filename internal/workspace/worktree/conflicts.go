package worktree

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// conflictSuffix ends the name of a file that stands beside one whose conflict no markers can show.
const conflictSuffix = ".glmflow-conflict"

func isBesideConflict(c change) bool {
	return strings.HasSuffix(c.path, conflictSuffix) && c.to.Mode != ""
}

// carryOver makes in the tree onto the changes by which changed differs from base. With mark, a
// conflict shows in the result. Without, onto keeps its version.
func (s *Store) carryOver(
	ctx context.Context, base, changed, onto string, mark bool,
) (tree string, conflicts []string, err error) {
	own, err := s.compare(ctx, base, changed)
	if err != nil {
		return "", nil, err
	}
	others, err := s.compare(ctx, base, onto)
	if err != nil {
		return "", nil, err
	}
	theirs := map[string]entry{}
	// folders holds those in which onto has new content.
	folders := map[string]bool{}
	for _, c := range others {
		theirs[c.path] = c.to
		for dir := path.Dir(c.path); dir != "." && c.to.Mode != ""; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}

	var edits []change
	for _, c := range own {
		other, bothChanged := theirs[c.path]
		if !bothChanged {
			other = c.from
		}
		result, how, err := s.combine(ctx, c.from, c.to, other)
		if err != nil {
			return "", nil, err
		}
		// clash is where one side has a file, and the other a folder.
		clash := c.path
		if c.to.Mode != "" && folders[c.path] {
			how = irreconcilable
		}
		for dir := path.Dir(c.path); dir != "." && c.to.Mode != ""; dir = path.Dir(dir) {
			if theirs[dir].Mode != "" {
				clash, other, how = dir, theirs[dir], irreconcilable
			}
		}
		if how != joined {
			conflicts = append(conflicts, c.path)
		}
		switch {
		case how == joined, how == marked && mark:
			edits = append(edits, change{path: c.path, to: result})
		case mark:
			beside, err := s.conflictFile(ctx, other)
			if err != nil {
				return "", nil, err
			}
			edits = append(edits, c, change{path: clash + conflictSuffix, to: beside})
		}
	}
	tree, err = s.editTree(ctx, onto, edits)
	return tree, conflicts, err
}

// missingFrom returns the paths at which a tree lacks some of the changes by which changed differs from base.
func (s *Store) missingFrom(ctx context.Context, tree, base, changed string) (map[string]bool, error) {
	with, conflicts, err := s.carryOver(ctx, base, changed, tree, false)
	if err != nil {
		return nil, err
	}
	gained, err := s.compare(ctx, tree, with)
	return setOf(append(conflicts, pathsOf(gained)...)), err
}

// conflictFile returns what stands beside a file in conflict: the workspace's version, or a note.
func (s *Store) conflictFile(ctx context.Context, workspaces entry) (entry, error) {
	if workspaces.Mode != "" && workspaces.Mode != modeOther {
		return workspaces, nil
	}
	blob, err := s.keepText(ctx, "The workspace has deleted the file beside this one, or has a folder in its place.\n"+
		"Keep, rename or delete that file, and then delete this one.\n")
	return entry{modeFile, blob}, err
}

// unresolved lists, in order, the paths at which a state still shows a conflict that a sync has put there.
func (s *Store) unresolved(ctx context.Context, of state) (paths []string, err error) {
	changes, err := s.changes(ctx, of)
	if err != nil {
		return nil, err
	}
	var before, after []change
	for _, c := range changes {
		if original, isBeside := strings.CutSuffix(c.path, conflictSuffix); isBeside && c.to.Mode != "" {
			paths = append(paths, original)
		} else if c.to.isFile() {
			before = append(before, change{path: c.path, to: c.from})
			after = append(after, c)
		}
	}
	markers, err := s.countMarkers(ctx, after)
	if err != nil {
		return nil, err
	}
	// A file may have had such lines all along, as one that explains them does.
	before = slices.DeleteFunc(before, func(c change) bool { return markers[c.path] == 0 })
	earlier, err := s.countMarkers(ctx, before)
	for path, count := range markers {
		if count > earlier[path] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// countMarkers returns how many lines open or close a conflict, in each new entry that has any.
func (s *Store) countMarkers(ctx context.Context, files []change) (map[string]int, error) {
	if len(files) == 0 {
		return nil, nil
	}
	files, err := s.withoutLarge(ctx, files)
	if err != nil {
		return nil, err
	}
	tree, err := s.editTree(ctx, s.treeOf(""), files)
	if err != nil {
		return nil, err
	}
	out, err := s.run(ctx, "", "grep", "--count", "-z", "--no-color", "--text", "-G",
		"-e", "^<<<<<<< "+ownSide, "-e", "^>>>>>>> "+workspaceSide, tree)
	if workspace.GitExitCode(err) == 1 { // It found none.
		return nil, nil
	}
	counts := map[string]int{}
	for out != "" {
		var name, count string
		name, out, _ = strings.Cut(out, "\x00")
		count, out, _ = strings.Cut(out, "\n")
		counts[strings.TrimPrefix(name, tree+":")], _ = strconv.Atoi(count)
	}
	return counts, err
}

// withoutLarge returns the changes that leave a file small enough to have been given markers.
func (s *Store) withoutLarge(ctx context.Context, changes []change) (small []change, err error) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !c.to.isFile() })
	var blobs []string
	for _, c := range changes {
		blobs = append(blobs, c.to.Blob)
	}
	sizes, err := s.sizesOf(ctx, blobs)
	for i, size := range sizes {
		if size <= 3*maxCombinedBytes {
			small = append(small, changes[i])
		}
	}
	return small, err
}
