package worktree

import (
	"context"
	"slices"
)

// mixedWork returns the changes of the role's that also hold what others had not committed. A sync brings that
// about in two ways. Others have edited the role's merged work. Or the workspace has dropped an edit, and the
// role has settled the conflict by keeping its own side, which began with that edit.
func (h *history) mixedWork(ctx context.Context) ([]change, error) {
	isMixed := map[string]bool{}
	if h.from == h.of.start {
		named, err := h.entriesOf(ctx, h.of.mixed)
		if err != nil {
			return nil, err
		}
		isMixed = setOf(pathsOf(named))
	}
	workAt := map[string]change{}
	for _, c := range h.work {
		workAt[c.path] = c
	}
	for _, edit := range h.dropped {
		work, isWork := workAt[edit.path]
		if !isWork {
			continue
		}
		before, err := h.traceOf(ctx, edit, work.from)
		if err != nil {
			return nil, err
		}
		after, err := h.traceOf(ctx, edit, work.to)
		if err != nil {
			return nil, err
		}
		isMixed[edit.path] = isMixed[edit.path] || after > before
	}
	return slices.DeleteFunc(slices.Clone(h.work), func(c change) bool { return !isMixed[c.path] }), nil
}

// droppedEdits returns the uncommitted edits that the workspace had before a sync, and has neither kept as they
// were nor committed.
func (h *history) droppedEdits(ctx context.Context) (dropped []change, err error) {
	outsets, err := h.earlierOutsets(ctx, h.of)
	if err != nil {
		return nil, err
	}
	present := map[string]entry{}
	for _, edit := range h.edits {
		present[edit.path] = edit.to
	}
	for _, o := range outsets {
		edits, err := h.compare(ctx, o.pristine, o.files)
		if err != nil {
			return nil, err
		}
		isUncommitted, err := h.missingFrom(ctx, h.pristineTree(h.of), o.pristine, o.files)
		if err != nil {
			return nil, err
		}
		for _, edit := range edits {
			if now, isEdit := present[edit.path]; isUncommitted[edit.path] && (!isEdit || now != edit.to) {
				dropped = append(dropped, edit)
			}
		}
	}
	return dropped, nil
}

// A trace says how much of an edit a file has. A greater one is more.
type trace int

const (
	// noTrace means that the edit could be made to the file, or that there is no file.
	noTrace trace = iota
	// someTrace means that the edited lines are different again, so that nobody can tell.
	someTrace
	// wholeTrace means that the file has the edit.
	wholeTrace
)

func (s *Store) traceOf(ctx context.Context, edit change, file entry) (trace, error) {
	with, how, err := s.combine(ctx, edit.from, edit.to, file)
	switch {
	case how == joined && with == file:
		return wholeTrace, err
	case how == joined, file.Mode == "":
		return noTrace, err
	}
	return someTrace, err
}
