package worktree

import (
	"context"
	"slices"
	"strings"
)

// followFiltered finds the files that the role has moved or copied from a filtered path to one that has no
// filter, where git would store their plaintext. git-lfs hides nothing, so its files are not followed.
func (h *history) followFiltered(ctx context.Context) error {
	h.hidden = map[string]string{}
	h.inherited = map[string]string{}
	defined := h.filters()
	delete(defined, "lfs")
	if len(defined) == 0 {
		return nil
	}
	outsets, err := h.earlierOutsets(ctx, h.of)
	if err != nil {
		return err
	}
	// Moves are looked for since each outset, and in each of the agent's commits.
	var steps [][2]string
	trees := []string{h.treeOf(h.of.head)}
	for _, o := range append(outsets, outset{files: h.from}) {
		trees = append(trees, o.files)
		steps = append(steps, [2]string{o.files, h.of.tree})
	}
	var files []change
	for _, tree := range trees[1:] {
		all, err := h.compare(ctx, h.treeOf(""), tree)
		if err != nil {
			return err
		}
		files = append(files, all...)
	}
	if h.of.tip != "" {
		commits, err := h.agentCommits(ctx)
		if err != nil {
			return err
		}
		for _, c := range commits {
			steps = append(steps, [2]string{h.treeOf(firstOf(c.parents)), c.name})
		}
	}
	moves, err := h.movesIn(ctx, steps)
	if err != nil {
		return err
	}

	paths := slices.Concat(pathsOf(files), pathsOf(h.work))
	for _, move := range moves {
		paths = append(paths, move[1])
	}
	filters, err := h.filtersOf(ctx, paths, append(trees, h.of.tree)...)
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
	empty, _ := h.blobName(strings.NewReader(""), 0) // A string can be read.
	for _, file := range files {
		if hiding(file.path) != "" && file.to.isFile() && file.to.Blob != empty {
			h.hidden[file.to.Blob] = hiding(file.path)
		}
	}
	for _, c := range h.work {
		if c.to.isFile() {
			inherit(c.path, h.hidden[c.to.Blob])
		}
	}
	for _, move := range moves {
		inherit(move[1], hiding(move[0]))
	}
	return nil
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
