package workflow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// reusedPerCommit bounds the events of reused nodes that wait in the batch.
const reusedPerCommit = 1024

// A matcher hands a successor's nodes the work of earlier runs, by key. A nil one is that of a run
// with no predecessor, and matches nothing.
type matcher struct {
	// history has the earlier work, and knows whether it still holds.
	history *history
	// rerun names the phases, sites and nodes that reuse nothing.
	rerun []string
	// modelOf returns the fact of which model an ask would go to.
	modelOf func(*node) facade.Fact
	// checkouts holds the origin of each isolated role's checkout that came with reused work.
	checkouts map[*role]origin

	// byKey holds the earlier work by its key. Each list, here and below, has the latest run's work
	// first, and a run's work in the order of its calls.
	byKey map[string][]*work
	// byLabel holds the asks by their label, to tell a changed ask from a new one.
	byLabel map[string][]*work
	// byCommand holds the commands by the hash of their program and arguments.
	byCommand map[string][]*work
	// byProgram holds the commands that were to run once, by their program.
	byProgram map[string][]*work
	// reasons holds, by key, why the last work that was passed over did not hold.
	reasons map[string]string

	// undecided holds the nodes whose input has become known, and that have yet to be matched.
	undecided []*node
	// due holds the nodes that reuse an outcome, and the artifacts that came between them, in the
	// order in which their earlier work ended.
	due heapOf[*node]
	// newOnce holds the once commands that matched nothing, until findRepeats has seen them.
	newOnce []*node
	// rivals holds the nodes that run anew, and so may be in a race with a sleep. Some may have settled since.
	rivals []*node
}

func newMatcher(h *history, rerun []string, modelOf func(*node) facade.Fact) *matcher {
	m := &matcher{
		history:   h,
		rerun:     rerun,
		modelOf:   modelOf,
		checkouts: map[*role]origin{},
		byKey:     map[string][]*work{},
		byLabel:   map[string][]*work{},
		byCommand: map[string][]*work{},
		byProgram: map[string][]*work{},
		reasons:   map[string]string{},
		due:       heapOf[*node]{less: endedFirst},
	}
	slices.SortFunc(h.works, func(a, b *work) int {
		return cmp.Or(b.owner-a.owner, a.position-b.position, a.ready-b.ready)
	})
	for _, w := range h.works {
		m.byKey[w.key] = append(m.byKey[w.key], w)
		if w.op == facade.OpAsk {
			m.byLabel[w.label] = append(m.byLabel[w.label], w)
		}
		if w.command != "" {
			m.byCommand[w.command] = append(m.byCommand[w.command], w)
		}
		if w.once != "" {
			m.byProgram[w.once] = append(m.byProgram[w.once], w)
		}
	}
	return m
}

func endedFirst(a, b *node) bool {
	return cmp.Or(b.earlier.owner-a.earlier.owner, a.earlier.settled-b.earlier.settled) < 0
}

// offer notes a node whose input is known. The work of a hole or a computed workflow is to change this run's own
// program, so none is reused.
func (m *matcher) offer(n *node) {
	switch {
	case m == nil:
	case n.call.Op == facade.OpHole, n.call.Op == facade.OpWorkflow:
		m.rivals = append(m.rivals, n)
	default:
		m.undecided = append(m.undecided, n)
	}
}

// noteRival takes a node that has been matched. One whose earlier work never ended had lost its race then too.
func (m *matcher) noteRival(n *node) {
	hadLost := n.earlier != nil && !n.earlier.isFinished() && n.earlier != m.history.cut
	if !n.isPublish() && n.match.Verdict != journal.Reused && !hadLost {
		m.rivals = append(m.rivals, n)
	}
}

// mustWaitAgain reports whether a node that is due is a sleep which cannot be reused after all. A reused sleep ends
// at once, so as a deadline it would beat any work that has yet to run.
func (m *matcher) mustWaitAgain(n *node) bool {
	for len(m.rivals) > 0 && m.rivals[0].settled {
		m.rivals = m.rivals[1:]
	}
	return n.call.Op == facade.OpSleep && len(m.rivals) > 0 && !n.earlier.isPinned
}

// isUndecided reports whether some nodes wait for a survey before they can be matched.
func (m *matcher) isUndecided() bool { return m != nil && len(m.undecided) > 0 }

// waitsForArtifact reports whether reuse cannot go on until an artifact is published.
func (m *matcher) waitsForArtifact() bool { return m != nil && m.due.Len() > 0 }

// front returns the first work under a key that is not used up, and drops those before it.
func front(lists map[string][]*work, key string) *work {
	for len(lists[key]) > 0 {
		if w := lists[key][0]; !w.taken {
			return w
		}
		lists[key] = lists[key][1:]
	}
	return nil
}

// reuse settles every node that earlier work answers, in the order in which that work ended, so
// that races come out as they did. It comes before any node starts, except that an artifact is
// published anew at its place in that order.
func (l *loop) reuse() {
	m := l.matcher
	if m == nil {
		return
	}
	for !l.status.isOver() {
		if !l.matchUndecided() {
			return
		}
		if m.due.Len() == 0 || m.due.first().isPublish() && !m.due.first().settled {
			break
		}
		n := m.due.takeFirst()
		switch {
		case n.settled:
		case m.mustWaitAgain(n):
			n.match.Verdict, n.match.Reason = journal.Ran, "work beside it runs again"
		default:
			l.settleReused(n)
		}
	}
	m.findRepeats()
}

// matchUndecided matches the nodes that were offered. It reports false if one has to wait for a survey.
func (l *loop) matchUndecided() bool {
	m := l.matcher
	for len(m.undecided) > 0 {
		n := m.undecided[0]
		if !n.settled && n.starts == 0 {
			n.fixInput(l.script.siteOf(n))
			mayBeReused := !n.isPublish() && front(m.byKey, n.key) != nil
			if mayBeReused && !l.tracker.isFreshForReuse() {
				return false
			}
			m.match(n)
			m.noteRival(n)
			l.inheritSteering(n)
		}
		m.undecided = m.undecided[1:]
	}
	return true
}

// settleReused gives a node the outcome of its earlier work. Nothing is acted on before the next
// commit, so this may settle ahead of that.
func (l *loop) settleReused(n *node) {
	outcome, err := l.matcher.history.outcomeOf(n.earlier)
	if err != nil {
		l.status.halt(err)
		return
	}
	n.match.Usage = n.earlier.usage
	n.head = cmp.Or(n.earlier.head, n.head)
	event := n.event(journal.NodeSettled)
	event.Outcome = outcome
	event.Match = n.match
	event.State = n.earlier.state
	event.Head = n.earlier.head
	event.Warning = n.earlier.warning
	l.log.append(event)
	l.settle(n, &event)
	if len(l.log.batch.Events) >= reusedPerCommit {
		l.status.halt(l.log.commit())
	}
}

// match decides whether a node reuses earlier work, goes on from it, or runs anew.
func (m *matcher) match(n *node) {
	if n.isPublish() {
		m.matchArtifact(n)
		return
	}
	w, stale := m.takeFor(n)
	if w == nil {
		n.match = &journal.Match{Verdict: journal.Ran, Reason: m.whyUnmatched(n, stale)}
		if n.call.IsOnce() {
			m.newOnce = append(m.newOnce, n)
		}
		m.doubtCheckout(n)
		return
	}

	n.earlier = w
	n.repeats = true
	n.match = &journal.Match{Verdict: journal.Ran, Run: w.run, Node: w.node}
	switch good := m.lastGoodTurn(n, w); {
	case w == m.history.cut && !n.skipped:
		n.match.Verdict = journal.Continued
		n.match.Reason = fmt.Sprintf("%s to turn %d", rewoundReason, m.history.rewind.Turn)
		n.head = w.head
		n.dispatch.State = m.history.rewind.State
	case !w.isFinished() && n.isIsolated():
		n.match.Reason = "it did not finish, and its checkout was the earlier run's"
	case slices.ContainsFunc(m.rerun, n.isNamed):
		n.match.Reason = "it was asked to run again"
	case good != "":
		n.match.Verdict = journal.Continued
		n.match.Reason = "it failed, and goes on from its last good turn"
		n.head = good
	case stale != "":
		n.match.Reason = stale
	case n.skipped:
		n.match = &journal.Match{Verdict: journal.Ran, Reason: steeredReason}
	case n.wasSteered() && w.isFinished():
		n.match.Reason = steeredReason
	case !w.isFinished():
		n.match.Verdict = journal.Continued
		n.match.Reason = "it did not finish, and goes on from its last turn"
		n.match.Doubt, _ = m.history.doubtOf(w)
		n.head = w.head
	default:
		doubt, why := m.history.doubtOf(w)
		n.match.Verdict = journal.Reused
		n.match.Reason = cmp.Or(why, "its input, and what it depends on, are the same")
		n.match.Doubt = doubt
		m.due.add(n)
	}
	if n.match.Verdict == journal.Ran {
		m.doubtCheckout(n)
		return
	}
	n.match.Unsure = n.match.Doubt != ""
	if w != m.history.cut { // Another model may be just what it was rewound for.
		n.match.Model = m.otherModel(n, w)
	}
	if w.state != "" {
		m.checkouts[n.role] = w.origin
	}
}

// doubtCheckout marks an ask or a command that is to run in an earlier run's checkout, if that lacks a change.
func (m *matcher) doubtCheckout(n *node) {
	if n.call.Op == facade.OpSync { // It brings the checkout up to date.
		delete(m.checkouts, n.role)
	}
	made, isEarlier := m.checkouts[n.role]
	if !isEarlier || n.call.Op != facade.OpAsk && n.call.Op != facade.OpRun {
		return
	}
	doubt, why := m.history.doubtOfCheckout(made, func(string) bool { return true })
	if doubt != "" {
		n.match.Doubt = doubt
		n.match.Unsure = true
		n.match.Reason += "; " + why
	}
}

// matchArtifact keeps an artifact's place in the order of the earlier outcomes.
func (m *matcher) matchArtifact(n *node) {
	w := front(m.byKey, n.key)
	if w == nil {
		return
	}
	w.taken = true
	n.earlier = w
	n.match = &journal.Match{
		Verdict: journal.Ran,
		Run:     w.run,
		Node:    w.node,
		Reason:  "each run publishes its own artifacts",
	}
	m.due.add(n)
}

// whyUnmatched says why no earlier work is left for a node. stale is why the last with its key did not hold.
func (m *matcher) whyUnmatched(n *node, stale string) string {
	switch {
	case stale != "":
		return stale
	case !n.call.IsOnce() && n.role != nil && front(m.byLabel, n.label) != nil:
		return "its instructions, persona or type, or what its role has said so far, differ"
	}
	return "no earlier node had this input"
}

// take uses up the next work with a key, and says why that is stale, if it is. With inPlace, the
// node gets the work of its own turn even if a later one would hold.
func (m *matcher) take(key string, inPlace bool) (w *work, stale string) {
	w = front(m.byKey, key)
	for w != nil {
		stale = m.history.staleness(w)
		m.byKey[key] = m.byKey[key][1:]
		if stale != "" {
			m.reasons[key] = stale
		}
		next := front(m.byKey, key)
		if stale == "" || inPlace || next == nil || !m.standsInFor(next, w) {
			w.taken = true
			return w, stale
		}
		w = next
	}
	return nil, m.reasons[key]
}

// standsInFor reports whether stale work is passed over for the next with its key. Within one run it is
// if the next was called after it ended, as a retry in the script is; calls that ran side by side each
// keep their place. The work of an older run stands in only if it still holds.
func (m *matcher) standsInFor(next, stale *work) bool {
	if next.owner == stale.owner {
		return next.ready >= stale.settled
	}
	return m.history.staleness(next) == ""
}

// findRepeats decides which of the once commands that matched nothing may be earlier ones in another
// form. It comes after all reuse, which uses up the earlier commands that are still in the script.
func (m *matcher) findRepeats() {
	for _, n := range m.newOnce {
		command, program := n.commandIdentity()
		if front(m.byCommand, command) != nil {
			n.repeats = true
			n.match.Reason = "it had other options"
		} else if w := front(m.byProgram, program); w != nil {
			n.repeats = true
			n.match.Reason = fmt.Sprintf("with other arguments, as `%s`", w.label)
		}
	}
	m.newOnce = nil
}

// isNamed reports whether name is the node's phase, site or id.
func (n *node) isNamed(name string) bool {
	return name == n.call.Phase || name == n.call.Site || name == n.call.Node
}
