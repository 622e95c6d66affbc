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
	files, err := h.compare(ctx, h.treeOf(""), h.from)
	if err != nil {
		return err
	}
	paths := slices.Concat(pathsOf(files), pathsOf(h.work))
	filters, err := h.filtersOf(ctx, paths, h.treeOf(h.of.head), h.from, h.of.tree)
	if err != nil {
		return err
	}
	hides := func(path string) bool { return defined[filters[path]] != filter{} }
	empty, _ := h.blobName(strings.NewReader(""), 0) // A string can be read.
	for _, file := range files {
		if hides(file.path) && file.to.isFile() && file.to.Blob != empty {
			h.hidden[file.to.Blob] = filters[file.path]
		}
	}
	for _, c := range h.work {
		if filters[c.path] == "" && c.to.isFile() && h.hidden[c.to.Blob] != "" {
			h.inherited[c.path] = h.hidden[c.to.Blob]
		}
	}

	// git also knows a file that was moved and then edited. Each is a status, the old path and the new.
	out, err := h.run(ctx, "", "diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", h.from, h.of.tree)
	for items := splitNUL(out); len(items) >= 3; items = items[3:] {
		from, to := items[1], items[2]
		if hides(from) && filters[to] == "" && !strings.HasSuffix(to, conflictSuffix) {
			h.inherited[to] = filters[from]
		}
	}
	return err
}
