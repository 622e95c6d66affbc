package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/glmflow/glmflow/facade"
)

// Whether earlier work still holds is judged against the state that its run left, so the changes
// that its own run made after it do not count. Three kinds do:
//
//   - those from outside any run
//   - those of a later run that had not reused it
//   - those of work that came after it then, and that the successor has put before it

// staleness says why w has to run again, or returns "".
func (h *history) staleness(w *work) string {
	if w.isPinned {
		return ""
	}
	return h.whyOutdated(w)
}

// whyOutdated is staleness for work that no rewind has pinned.
func (h *history) whyOutdated(w *work) string {
	changedSomething := w.wrote || w.state != "" || len(w.changes)+len(w.redone) > 0 || w.wroteNote()
	canGoOn := w.op == facade.OpAsk && w.head != ""
	switch {
	case w.fault != "":
		return w.fault
	case w.op.UsesMemory():
		return "each run makes its own calls of memory"
	case w.inUndone && changedSomething:
		return "its run was undone"
	case !w.isFinished() && !canGoOn:
		return "it did not finish"
	case w.op.Effect() == facade.Waits && h.startedWork:
		return "work before it ran again"
	case w.op == facade.OpRun && h.hasBranchedSince(w): // It may push that, by way of any program.
		return "a role's branch has been made again before it"
	case w.op == facade.OpBranch: // It changed git's refs, but depends only on its own.
		return h.staleFact(w)
	}
	if dependsOn := h.scopeOf(w); dependsOn != nil {
		if h.tree[facade.SurveyPartial] != "" {
			return "the workspace is too large to tell whether it has changed"
		}
		if c := h.changeIn(w, dependsOn, w.namesOnly); c != nil {
			return describe(c, w)
		}
	}
	if w.pattern != "" {
		if c := h.changeIn(w, w.hasIgnoreRules, false); c != nil {
			return describe(c, w)
		}
	}
	if w.op != facade.OpRun { // A command's scope covers its files.
		for _, path := range slices.Sorted(maps.Keys(w.files)) {
			if c := h.changeTo(w, path); c != nil {
				return describe(c, w)
			}
		}
	}
	return cmp.Or(h.lostEdits(w), h.staleFact(w))
}

// hasBranchedSince reports whether w, in the workspace, now comes after a branch that is newer than it.
func (h *history) hasBranchedSince(w *work) bool { return w.state == "" && w.done < h.branched }

// scopeOf returns which files w depends on, besides those that it touched. Nil means none.
func (h *history) scopeOf(w *work) func(path string) bool {
	depends := w.op.Operation().Depends
	if w.hasFact(facade.FactRepository) { // The call is one of git's, even if it is a command.
		depends = facade.OnAllFilesAndRefs
	}
	switch depends {
	case facade.OnAllFiles:
		return h.isWork
	case facade.OnAllFilesAndRefs:
		return func(path string) bool { return h.isWork(path) || path == facade.SurveyRefs }
	case facade.OnHead:
		return func(path string) bool { return path == facade.SurveyHead }
	case facade.OnPattern:
		return func(path string) bool {
			isFile := !h.scripts[path] && !strings.HasPrefix(path, ".git/")
			return isFile && (path == w.pattern || doublestar.MatchUnvalidated(w.pattern, path))
		}
	}
	return nil
}

// hasIgnoreRules reports whether a file has rules by which git may ignore what w's pattern matches.
func (w *work) hasIgnoreRules(file string) bool {
	dir, name := path.Split(file)
	if name != ".gitignore" {
		return false
	}
	base, _ := doublestar.SplitPattern(w.pattern)
	return base == "." || strings.HasPrefix(base+"/", dir) || strings.HasPrefix(dir, base+"/")
}

// isWork reports whether path is part of what a run works on. The script, glmflow's own folder and
// git's refs are not.
func (h *history) isWork(path string) bool {
	return !h.scripts[path] && path != facade.SurveyRefs && !strings.HasPrefix(path, ".glmflow/")
}

// firstWhere returns the index of the first change from which on holds reports true.
func firstWhere(changes []*change, holds func(*change) bool) int {
	return sort.Search(len(changes), func(i int) bool { return holds(changes[i]) })
}

// changeIn returns a change that counts against w among the files that it depends on, or nil. With
// namesOnly, only a file that came or went counts.
func (h *history) changeIn(w *work, dependsOn func(string) bool, namesOnly bool) *change {
	differ := func(a, b string) bool { return a != b && (!namesOnly || a == "" || b == "") }
	inLaterRun := func(c *change) bool { return c.run > w.owner }
	later := h.changes[firstWhere(h.changes, inLaterRun):]
	foreign := h.foreign[firstWhere(h.foreign, func(c *change) bool { return c.clock > w.since }):]
	foreign = foreign[:firstWhere(foreign, inLaterRun)]

	// Only a file's first change tells what w knew, and the file may have been put back since.
	seen := map[string]bool{}
	for _, changes := range [][]*change{foreign, later} {
		for _, c := range changes {
			if !dependsOn(c.path) || seen[c.path] {
				continue
			}
			seen[c.path] = true
			if differ(c.before, h.tree[c.path]) && !h.isBack(w, c) {
				return c
			}
		}
	}
	if h.lastAdopted > w.done {
		for _, c := range h.adopted {
			if w.precedes(c) && dependsOn(c.path) && differ(c.before, c.after) {
				return c
			}
		}
	}
	return nil
}

// changeTo returns a change that counts against w to a file that it touched, or nil.
func (h *history) changeTo(w *work, path string) *change {
	changes := h.byPath[path]
	seenAt := min(w.done, w.files[path])
	restored := false
	for _, c := range changes[firstWhere(changes, func(c *change) bool { return c.clock > seenAt }):] {
		authorIsKnown := len(c.by) == 1 || c.redone
		switch {
		case h.isBack(w, c):
			return nil
		case c.adopted && authorIsKnown && w.precedes(c):
			return c
		case restored || !w.isOutdatedBy(c):
		case c.before != h.tree[path]:
			return c
		default: // The file is again as it was before c.
			restored = true
		}
	}
	return nil
}

// isBack reports whether c came after w, and its file is again as it was when w ended.
func (h *history) isBack(w *work, c *change) bool {
	if c.clock <= w.done {
		return false
	}
	changes := h.byPath[c.path]
	first := changes[firstWhere(changes, func(c *change) bool { return c.clock > w.done })]
	return first.before == h.tree[c.path]
}

// precedes reports whether the run that made c had w before it.
func (w *work) precedes(c *change) bool {
	settled := w.settledIn[c.run]
	return settled != 0 && settled < c.clock
}

// isOutdatedBy reports whether c is a later run's, or an edit from outside since w's owner took it up.
func (w *work) isOutdatedBy(c *change) bool {
	isLaterEdit := c.by == nil && c.clock > w.since
	return (c.run > w.owner || isLaterEdit) && !slices.Contains(c.excused, w)
}

// lostEdits says which edits of an ask or a command are gone, or returns "". That is so if all the files
// that it is known to have changed are as they were before it, or one that its shell may have changed.
func (h *history) lostEdits(w *work) string {
	before, after := map[string]string{}, map[string]string{}
	for _, c := range w.changes {
		if w.files[c.path] == 0 { // Other nodes may have made it.
			if w.shell && h.tree[c.path] == c.before && slices.ContainsFunc(h.byPath[c.path], w.isOutdatedBy) {
				return "an edit to " + c.path + " that it may have made is gone"
			}
			continue
		}
		if _, ok := before[c.path]; !ok {
			before[c.path] = c.before
		}
		after[c.path] = c.after
	}
	gone := ""
	for _, path := range slices.Sorted(maps.Keys(before)) {
		switch {
		case before[path] == after[path] || path == facade.SurveyRefs:
		case before[path] != h.tree[path]:
			return ""
		default:
			gone = "its edit to " + path + " is gone"
		}
	}
	return gone
}

// describe says how c has outdated w.
func describe(c *change, w *work) string {
	switch name := nameOf(c.path); {
	case c.by == nil:
		return name + " was changed outside the run"
	case w.isOutdatedBy(c):
		return fmt.Sprintf("%s was changed by %s", name, c.by[0])
	default:
		return fmt.Sprintf("it came before a change to %s, and now comes after it", name)
	}
}

// nameOf returns what people call an entry of a survey.
func nameOf(path string) string {
	switch path {
	case facade.SurveyHead:
		return "git's HEAD"
	case facade.SurveyRefs:
		return "a git ref or the index"
	case facade.SurveyPartial:
		return "the size of the workspace"
	}
	return path
}
