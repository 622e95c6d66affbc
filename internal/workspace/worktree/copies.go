package worktree

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// hidingFilters returns those that may keep a file secret. git-lfs hides nothing.
func (s *Store) hidingFilters() map[string]filter {
	filters := s.filters()
	delete(filters, "lfs")
	return filters
}

// followFiltered finds the files that anyone has moved or copied from a filtered path to one that has no
// filter, where git would store their plaintext.
func (h *history) followFiltered(ctx context.Context) error {
	h.hidden = map[string]string{}
	h.inherited = map[string]string{}
	defined := h.hidingFilters()
	if len(defined) == 0 {
		return nil
	}
	trees, steps, err := h.waysOfFiles(ctx)
	if err != nil {
		return err
	}
	moves, err := h.movesIn(ctx, steps)
	if err != nil {
		return err
	}
	head := h.treeOf(h.of.head)
	committed, err := h.filesOf(ctx, head)
	if err != nil {
		return err
	}
	files, err := h.filesOf(ctx, trees...)
	if err != nil {
		return err
	}
	paths := slices.Concat(pathsOf(committed), pathsOf(files))
	for _, move := range moves {
		paths = append(paths, move[:]...)
	}
	slices.Sort(paths)
	filters, err := h.filtersOf(ctx, slices.Compact(paths), append([]string{head}, trees...)...)
	if err != nil {
		return err
	}

	hiding := func(path string) string {
		if _, hides := defined[filters[path]]; hides {
			return filters[path]
		}
		return h.inherited[path]
	}
	inherit := func(path, filter string) {
		if filter != "" && filters[path] == "" && !strings.HasSuffix(path, conflictSuffix) {
			h.inherited[path] = filter
		}
	}
	// What the user has committed in the clear is no secret, and neither is an empty file.
	empty, _ := h.blobName(strings.NewReader(""), 0) // A string can be read.
	isPublic := map[string]bool{empty: true}
	for _, file := range committed {
		if hiding(file.path) == "" {
			isPublic[file.to.Blob] = true
		}
	}
	for _, file := range files {
		if hiding(file.path) != "" && !isPublic[file.to.Blob] {
			h.hidden[file.to.Blob] = hiding(file.path)
		}
	}
	for _, c := range slices.Concat(h.edits, h.work) {
		if c.to.isFile() {
			inherit(c.path, h.hidden[c.to.Blob])
		}
	}
	for _, move := range moves {
		inherit(move[1], hiding(move[0]))
	}
	return nil
}

// waysOfFiles returns the trees of working files that the role's files may come from, and the pairs of trees
// between which one may have been moved, from the oldest.
func (h *history) waysOfFiles(ctx context.Context) (trees []string, steps [][2]string, err error) {
	outsets, err := h.earlierOutsets(ctx, h.of)
	if err != nil {
		return nil, nil, err
	}
	for _, o := range append(outsets, outset{pristine: h.pristineTree(h.of), files: h.of.origin()}) {
		edits, err := h.compare(ctx, o.pristine, o.files)
		if err != nil {
			return nil, nil, err
		}
		// Of a file that the workspace had removed, pristine has only what git stores.
		before, err := h.revealed(ctx, o.pristine, edits)
		if err != nil {
			return nil, nil, err
		}
		trees = append(trees, before, o.files)
		steps = append(steps, [2]string{before, o.files}, [2]string{o.files, h.of.tree})
	}
	if h.from != h.of.origin() { // It has the role's merged work.
		trees = append(trees, h.from)
		steps = append(steps, [2]string{h.of.origin(), h.from}, [2]string{h.from, h.of.tree})
	}
	if h.of.tip == "" {
		return append(trees, h.of.tree), steps, nil
	}

	commits, err := h.agentCommits(ctx)
	if err != nil {
		return nil, nil, err
	}
	steps = append(steps, h.stepsOf(commits)...)
	isCommitted := map[string]bool{}
	for _, c := range commits {
		for _, change := range c.changes {
			isCommitted[change.path] = true
		}
	}
	since, err := h.compare(ctx, h.of.tip, h.of.tree)
	if err != nil {
		return nil, nil, err
	}
	since = slices.DeleteFunc(since, func(c change) bool { return !isCommitted[c.path] })
	last, err := h.revealed(ctx, h.of.tip, since)
	return append(trees, last, h.of.tree), append(steps, [2]string{last, h.of.tree}), err
}

// filesOf lists the regular files of each tree.
func (s *Store) filesOf(ctx context.Context, trees ...string) (files []change, err error) {
	for _, tree := range slices.Compact(slices.Clone(trees)) {
		all, err := s.entriesOf(ctx, tree)
		if err != nil {
			return nil, err
		}
		files = append(files, slices.DeleteFunc(all, func(c change) bool { return !c.to.isFile() })...)
	}
	return files, nil
}

// revealed returns a tree with the plaintext of the filtered files that some changes to it remove. A file that
// was moved from there can be recognised only by that.
func (st *stage) revealed(ctx context.Context, tree string, changes []change) (string, error) {
	var files []change
	for _, c := range changes {
		if c.from.isFile() && c.to.Mode == "" {
			files = append(files, change{path: c.path, to: c.from})
		}
	}
	filters, err := st.filtersOf(ctx, pathsOf(files), tree)
	if err != nil || len(filters) == 0 {
		return tree, err
	}
	defined := st.hidingFilters()
	files = slices.DeleteFunc(files, func(c change) bool { return defined[filters[c.path]] == filter{} })
	if err := st.place(ctx, tree, pathsOf(files)); err != nil {
		return "", err
	}
	for i, file := range files {
		files[i].to.Blob, err = st.smudge(ctx, file, filters[file.path])
		if err != nil {
			return "", err
		}
	}
	return st.editTree(ctx, tree, files)
}

// smudge stores what a filter makes of a committed file that is on the stage, and returns that blob.
func (st *stage) smudge(ctx context.Context, file change, filter string) (string, error) {
	options, err := st.readyFilter(filter, "smudge", []string{file.path})
	if err != nil {
		return "", err
	}
	plain := filepath.Join(st.home, "plain")
	err = fill(plain, func(w io.Writer) error {
		args := append(options, "cat-file", "--filters", "--path="+file.path, file.to.Blob)
		_, err := st.execute(ctx, workspace.Command{Args: args, Stdout: w})
		return err
	})
	if err != nil {
		return "", asRefusal(err, filterFailure(filter, file.path))
	}
	return st.keepFile(ctx, plain)
}

// movesIn returns the old and the new path of each file that git takes to be moved between two trees,
// for several pairs of them. It also knows a file that was moved and then edited a little.
func (h *history) movesIn(ctx context.Context, steps [][2]string) (moves [][2]string, err error) {
	for _, step := range steps {
		out, err := h.run(ctx, "", "diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", step[0], step[1])
		if err != nil {
			return nil, err
		}
		// Each is a status, the old path and the new.
		for items := splitNUL(out); len(items) >= 3; items = items[3:] {
			moves = append(moves, [2]string{items[1], items[2]})
		}
	}
	return moves, nil
}
