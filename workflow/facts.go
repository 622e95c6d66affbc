package workflow

import (
	"cmp"
	"context"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/journal"
)

// Files in the workspace are followed by surveys. All else that work depends on is a facade.Fact, whose
// digest is taken again when the work is about to be reused.

// projectInstructions is the one file of instructions that agents were given in journals without facts.
const projectInstructions = "AGENTS.md"

// A factID names a fact, whatever its digest.
type factID struct {
	// kind is the fact's.
	kind facade.FactKind
	// name is the fact's.
	name string
}

// A madeFact is the state in which earlier work left something.
type madeFact struct {
	// digest is that of the state.
	digest string
	// by is the work. It is nil for a note that the pass after a run has written.
	by *work
}

// witnessFunc returns the function that gives the digest which a fact has now, or nil if the executor cannot tell.
func (l *loop) witnessFunc() func(facade.Fact) string {
	if l.executor.witness == nil {
		return nil
	}
	return func(fact facade.Fact) string {
		switch fact.Kind {
		case facade.FactNote:
			return l.notebook.find(fact.Name).Digest()
		case facade.FactFreshNote:
			return l.notebook.find(fact.Name).Freshness()
		}
		// A stop must not look like a change.
		return l.executor.witness.DigestOf(context.WithoutCancel(l.work), l.header.Folder(), fact)
	}
}

// filesOfFact returns the paths that a fact about instructions is read from, or that have made a note stale.
// It returns nil if the executor cannot tell.
func (l *loop) filesOfFact(fact facade.Fact) []string {
	if fact.Kind == facade.FactFreshNote {
		if note := l.notebook.find(fact.Name); note != nil {
			return note.Changed
		}
		return nil
	}
	if l.executor.witness == nil {
		return nil
	}
	return l.executor.witness.FilesOf(context.WithoutCancel(l.work), l.header.Folder(), fact)
}

// modelNameOf returns what the script or the launch calls the model that an ask goes to.
func (l *loop) modelNameOf(n *node) string {
	name := cmp.Or(n.role.persona.Model, l.launch.Model)
	if l.script.isClaude(n) && !dialect.IsHonoured(name, l.header.Aliases) {
		return l.launch.Model
	}
	return name
}

// modelOf returns the fact of which model an ask goes to.
func (l *loop) modelOf(n *node) facade.Fact {
	name := l.modelNameOf(n)
	fact := facade.Fact{Kind: facade.FactModel, Name: name, Digest: name}
	if digestOf := l.log.history.digestOf; digestOf != nil {
		fact.Digest = digestOf(fact)
	}
	return fact
}

// footprintAtStart returns what an ask depends on before it has called any tool: its model, and what its
// prompt holds besides the script's text. It is nil for any other node.
func (l *loop) footprintAtStart(n *node) *facade.Footprint {
	digestOf := l.log.history.digestOf
	if n.call.Op != facade.OpAsk || digestOf == nil {
		return nil
	}
	facts := []facade.Fact{
		{Kind: facade.FactProjectInstructions}, {Kind: facade.FactOuterInstructions},
		{Kind: facade.FactUserInstructions}, {Kind: facade.FactSkillList},
	}
	for i := range facts {
		facts[i].Digest = digestOf(facts[i])
	}
	return &facade.Footprint{Facts: append(facts, l.modelOf(n))}
}

// addFacts notes the facts that a step of earlier work depended on, or made.
func (h *history) addFacts(w *work, facts []facade.Fact) {
	for _, fact := range facts {
		if !slices.Contains(w.facts, fact) {
			w.facts = append(w.facts, fact)
		}
		if fact.Made {
			h.made[factID{fact.Kind, fact.Name}] = madeFact{digest: fact.Digest, by: w}
		}
	}
}

// addDistilled notes what the pass after an earlier run has written. settled is that run's last event.
func (h *history) addDistilled(settled *journal.Event) {
	for _, fact := range settled.Footprint.Facts {
		h.made[factID{fact.Kind, fact.Name}] = madeFact{digest: fact.Digest}
	}
}

// hasFact reports whether the work has recorded a fact of a kind.
func (w *work) hasFact(kind facade.FactKind) bool {
	return slices.ContainsFunc(w.facts, func(fact facade.Fact) bool { return fact.Kind == kind })
}

// wroteNote reports whether the work has written to the project's memory.
func (w *work) wroteNote() bool {
	return slices.ContainsFunc(w.facts, func(fact facade.Fact) bool { return fact.Kind == facade.FactNote && fact.Made })
}

// hasChanged reports whether a fact is neither as w found it, nor as later work of the earlier runs left it.
func (h *history) hasChanged(w *work, fact facade.Fact) bool {
	if h.digestOf == nil {
		return false
	}
	now := h.digestOf(fact)
	if now == fact.Digest {
		return false
	}
	made, ok := h.made[factID{fact.Kind, fact.Name}]
	if fact.Kind == facade.FactNote { // A run never sees the notes that it writes, so their order does not count.
		return !ok || made.digest != now
	}
	isAsLeft := ok && made.digest == now && made.by.done >= w.done
	// If the successor has reused that work already, its script has put it first.
	return !isAsLeft || made.by.reused
}

// staleFact says which fact has changed so that w has to run again, or returns "".
func (h *history) staleFact(w *work) string {
	for _, fact := range w.facts {
		if reason := h.whyOutdating(w, fact); reason != "" && h.hasChanged(w, fact) {
			return reason
		}
	}
	// Older journals have no facts, but their surveys saw the project's instructions.
	if w.op == facade.OpAsk && !w.hasFact(facade.FactProjectInstructions) {
		if c := h.changeIn(w, func(path string) bool { return path == projectInstructions }, false); c != nil {
			return describe(c, w)
		}
	}
	return ""
}

// whyOutdating returns why w runs again if a fact has changed. It is "" if that would only cast doubt on w.
func (h *history) whyOutdating(w *work, fact facade.Fact) string {
	switch {
	case fact.Kind == facade.FactFile:
		return fact.Name + " has changed"
	case fact.Kind == facade.FactBranch:
		return "the branch " + fact.Name + " no longer has its work"
	case fact.Kind == facade.FactIgnoredMatches:
		return "other files that git ignores match it now"
	case fact.Kind == facade.FactIgnoreRules:
		return "git's rules for ignoring files have changed"
	case fact.Kind == facade.FactProjectInstructions && !h.isRunsOwnEdit(fact, w),
		fact.Kind == facade.FactOuterInstructions:
		return "the project's instructions have changed"
	case fact.Kind == facade.FactFolderInstructions && !h.isRunsOwnEdit(fact, w):
		return "the instructions for " + fact.Name + " have changed"
	case fact.Kind == facade.FactUserInstructions:
		return "the user's AGENTS.md has changed"
	case fact.Kind == facade.FactSkill:
		return "the skill " + fact.Name + " has changed"
	case fact.Kind == facade.FactNote && !fact.Made:
		return "the note " + fact.Name + " has changed"
	case fact.Kind == facade.FactFreshNote && !h.isRunsOwnEdit(fact, w):
		return "the note " + fact.Name + " has become stale"
	}
	return ""
}

// isRunsOwnEdit reports whether nodes have changed the files of a fact in w's run or since, and nobody else has.
func (h *history) isRunsOwnEdit(fact facade.Fact, w *work) bool {
	if h.filesOf == nil {
		return false
	}
	var changes []*change
	for _, path := range h.filesOf(fact) {
		all := h.byPath[path]
		changes = append(changes, all[firstWhere(all, func(c *change) bool { return c.clock > w.launched }):]...)
	}
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(c *change) bool { return c.by == nil })
}

// doubtOfFacts says which fact has changed so that w may be out of date, and puts that in words.
func (h *history) doubtOfFacts(w *work) (journal.Doubt, string) {
	for _, fact := range w.facts {
		if h.whyOutdating(w, fact) != "" {
			continue // It is as it was, or w would run again.
		}
		isSurveyed := h.tree[fact.Name] != "" || len(h.byPath[fact.Name]) > 0
		if fact.Kind == facade.FactNamedFile && isSurveyed {
			continue // The surveys know better.
		}
		if doubt, why := doubtAbout(fact); doubt != "" && h.hasChanged(w, fact) {
			return doubt, why
		}
	}
	return "", ""
}

// doubtAbout returns the doubt that a change to a fact casts, if any.
func doubtAbout(fact facade.Fact) (journal.Doubt, string) {
	switch fact.Kind {
	case facade.FactProjectInstructions, facade.FactFolderInstructions:
		return journal.DoubtPrompt, "a node has changed the project's instructions since they were read"
	case facade.FactSkillList:
		return journal.DoubtPrompt, "agents are offered other skills than it was"
	case facade.FactRepository:
		return journal.DoubtGit, "the names of git's refs, its stash or its settings have changed"
	case facade.FactNamedFile:
		return journal.DoubtUnseen, "it names " + fact.Name + ", which has changed"
	case facade.FactSearch:
		return journal.DoubtUnseen, "it searched " + fact.Name + ", where files have changed"
	case facade.FactUnknown:
		return journal.DoubtUnseen, "it used " + fact.Name + ", which cannot be compared"
	}
	return "", ""
}

// otherModel returns the model that w was sent to, if that is not the one that n would go to. Otherwise it
// returns "".
func (m *matcher) otherModel(n *node, w *work) string {
	if w.op != facade.OpAsk {
		return ""
	}
	now := m.modelOf(n)
	for _, fact := range w.facts {
		if fact.Kind == facade.FactModel && fact.Digest != now.Digest {
			return fact.Digest
		}
	}
	// Older journals have only the launch's model.
	if !w.hasFact(facade.FactModel) && n.role.persona.Model == "" && w.launchModel != now.Name {
		return w.launchModel
	}
	return ""
}
