package workflow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// doubtOf says why work that is not known to be out of date may be so, and puts that in words.
func (h *history) doubtOf(w *work) (journal.Doubt, string) {
	if w.isPinned && w.fault == "" && w.op.Effect() != facade.Waits && !w.op.UsesMemory() {
		if why := h.whyOutdated(w); why != "" {
			return journal.DoubtRewind, "a rewind keeps it, although " + why
		}
	}
	if w.doubt == journal.DoubtRewind {
		return w.doubt, "a rewind has kept it, although it may have seen files that have changed"
	}
	if w.op == facade.OpRun && h.ranCommand {
		return journal.DoubtIgnored, "the files that git sees are the same, but a command before it ran again, " +
			"and may have changed some that git ignores"
	}
	for _, path := range slices.Sorted(maps.Keys(w.files)) {
		for _, c := range h.byPath[path] {
			switch {
			case c.clock < w.files[path] || c.before == h.tree[path] || !h.isWork(path) || w.op == facade.OpRun:
			case slices.Contains(c.excused, w):
				return journal.DoubtKill,
					path + " has changed, which may be the work of the tool call in which its role was killed"
			case c.unnamed && c.clock > w.done:
				return journal.DoubtCredit, fmt.Sprintf(
					"%s changed after it while %s ran, which does not name it, so a person may have edited it",
					path, c.by[0])
			}
		}
	}
	if (w.shell || w.searched) && (h.tree[facade.SurveyPartial] != "" || h.changeIn(w, h.isWork, false) != nil) {
		return journal.DoubtShell, "the files that it is known to have used are the same, " +
			"but with a shell or a search it may have seen others that changed"
	}
	if doubt, why := h.doubtOfGit(w); doubt != "" {
		return doubt, why
	}
	if doubt, why := h.doubtOfFacts(w); doubt != "" {
		return doubt, why
	}
	if w.state != "" && (w.op == facade.OpAsk || w.op == facade.OpRun) {
		mayHaveUsed := func(path string) bool { return w.op == facade.OpRun || w.searched || w.files[path] != 0 }
		if doubt, why := h.doubtOfCheckout(w.origin, mayHaveUsed); doubt != "" {
			return doubt, why
		}
	}
	if w.doubt != "" {
		return w.doubt, "nothing has changed since an earlier run reused it, when it may have been out of date"
	}
	return "", ""
}

// doubtOfGit says whether a command or a shell may have asked git about refs or an index that have changed.
func (h *history) doubtOfGit(w *work) (journal.Doubt, string) {
	isRefs := func(path string) bool { return path == facade.SurveyRefs }
	if (w.op == facade.OpRun || w.shell) && (h.hasBranchedSince(w) || h.changeIn(w, isRefs, false) != nil) {
		return journal.DoubtGit, "the files are the same, but a git ref or the index has changed"
	}
	return "", ""
}
