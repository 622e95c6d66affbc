package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A workflow that runs again and again need not pay for an answer that still holds. Each run files its answers under
// a key of what the ask was told at its start. When an ask's turn comes and the journal has an answer under its key,
// the ask's first task is a recheck of that one, which is free. If it holds, it is the ask's outcome. Otherwise the
// ask goes back to its queue.
//
// Unlike a successor, such a run reads nothing else of the earlier runs, and has all that it reuses as its own.

const (
	// maxRechecks is how many different answers an ask tries, the latest first.
	maxRechecks = 3
	// maxLookups bounds the search for those among answers that are all the same.
	maxLookups = 20
)

// standing finds the answers of the workflow's earlier runs.
type standing struct {
	// journal has them. It is nil if there are none.
	journal *journal.Journal
	// equals counts the run's asks so far, by their key.
	equals map[string]int
	// isMissed says that an answer held, and that the launch was not told to reuse it.
	isMissed bool
}

// A recheck is an ask's try at an earlier answer.
type recheck struct {
	// found is that answer.
	found *journal.FoundAnswer
	// turns and differs are set by the task. The loop reads them once that has ended.
	turns   []facade.Turn
	differs string
}

func newStanding(opts Options) (standing, error) {
	s := standing{journal: cmp.Or(opts.Earlier, opts.Journal), equals: map[string]int{}}
	hasAnswers, err := s.journal.HasAnswers()
	if !hasAnswers {
		s.journal = nil
	}
	return s, err
}

// number gives an ask its ordinal, unless it has one. So in a vote, the third ask gets the third one's earlier answer.
func (s *standing) number(n *node) {
	if n.call.Op == facade.OpAsk && n.ordinal == 0 {
		s.equals[n.key]++
		n.ordinal = s.equals[n.key]
	}
}

// answerKey returns the key under which a node's answer is filed, or "" if it is not one that could be reused. What
// an isolated role sees is in a checkout that is gone.
func (l *loop) answerKey(n *node) string {
	if n.call.Op != facade.OpAsk || l.executor.rechecker == nil || n.isIsolated() || l.header.Workflow == "" {
		return ""
	}
	access, _ := l.permissions.accessOf(n)
	circumstances := l.executor.rechecker.Circumstances(l.work, l.header.Folder(), l.modelNameOf(n))
	var parts []json.RawMessage
	for _, part := range []string{
		l.header.Workspace, l.header.Workflow, n.key, strconv.Itoa(n.ordinal), string(access), circumstances,
	} {
		parts = append(parts, json.RawMessage(part))
	}
	return keyOf("answer", parts...)
}

// beginRecheck makes the next task of a node that has never started a recheck, if there is an answer to try.
func (l *loop) beginRecheck(n *node) bool {
	s := &l.standing
	s.number(n)
	if n.starts > 0 || n.call.Op != facade.OpAsk {
		return false
	}
	n.answerKey = l.answerKey(n)
	isOwnWork := n.wasSteered() || n.head != n.role.head || slices.ContainsFunc(l.header.Rerun, n.isNamed)
	// Without Reuse, one answer that holds is enough to tell people of it.
	isWanted := l.launch.Reuse || !s.isMissed && !l.opts.Rehearsal
	if isOwnWork || !isWanted {
		return false
	}
	for i := 0; n.answerKey != "" && s.journal != nil && i < maxLookups && len(n.rechecked) < maxRechecks; i++ {
		found, _ := s.journal.NextAnswer(n.answerKey, n.lookedAt) // Damage to an earlier run must not stop this one.
		if found == nil {
			break
		}
		n.lookedAt = found.Place
		isOfThisLine := found.Run == l.log.runID || slices.Contains(l.log.history.predecessors, found.Run)
		if !isOfThisLine && !slices.Contains(n.rechecked, found.Head) {
			n.recheck = &recheck{found: found}
			return true
		}
	}
	if l.launch.Reuse && n.match == nil {
		n.match = &journal.Match{Verdict: journal.Ran, Reason: whyNoAnswer(n)}
	}
	return false
}

func whyNoAnswer(n *node) string {
	if n.isIsolated() {
		return "its role has a checkout of its own"
	}
	return "no earlier run has an answer that began with the same instructions, conversation, persona, model, access, skills and servers"
}

// recheckJob returns the job of a recheck. task has its Ask.
func (l *loop) recheckJob(n *node, task facade.Task) job {
	own, earlier, rechecker, r := l.opts.Journal, l.standing.journal, l.executor.rechecker, n.recheck
	historyEnd := n.role.head
	// Hooks may do anything, so they run only for an answer that may really be taken.
	hooks := l.launch.Reuse && !l.opts.Rehearsal
	return func(ctx context.Context) (outcome facade.Outcome, err error) {
		if task.Ask.History, err = own.Turns("", historyEnd); err != nil {
			return outcome, err
		}
		if r.turns, err = earlier.Turns(historyEnd, r.found.Head); err != nil || r.turns == nil {
			r.differs = "its conversation has been deleted"
			return outcome, nil
		}
		task.Ask.Earlier = r.turns
		checked, err := rechecker.Recheck(ctx, task, hooks)
		r.differs = checked.Differs
		return checked.Outcome, err
	}
}

// endRecheck takes in the end of a recheck, and reports whether its outcome is the node's. If not, the node is back in
// its queue.
func (l *loop) endRecheck(n *node, m *taskEnded) bool {
	r := n.recheck
	n.recheck, n.took = nil, 0
	switch {
	case m.outcome.Failure != nil && n.starts == 0 && (n.skipped || r.differs == ""):
		return true // It was skipped, or is refused whatever a model would say.
	case m.err != nil:
		return false
	case r.differs != "" || n.wasSteered():
		n.rechecked = append(n.rechecked, r.found.Head)
		if l.launch.Reuse && n.match == nil {
			n.match = &journal.Match{Verdict: journal.Ran, Run: r.found.Run, Node: r.found.Node}
			n.match.Reason = oneLine(cmp.Or(r.differs, steeredReason))
		}
	case !l.launch.Reuse:
		l.standing.isMissed = true
	default:
		return l.takeAnswer(n, r, &m.outcome)
	}
	l.queues.offer(n.role)
	return false
}

// takeAnswer makes an earlier answer the node's, with its turns, so that the run needs nothing of the earlier one.
func (l *loop) takeAnswer(n *node, r *recheck, outcome *facade.Outcome) bool {
	head, err := l.log.batch.AddTurns(n.role.head, r.turns)
	if l.status.halt(err); err != nil {
		return false
	}
	usage := r.found.Answer.Usage
	n.head = head
	n.answer = &journal.Answer{Key: n.answerKey, Usage: usage}
	if l.opts.Earlier == nil {
		n.answer.Replaces = r.found.Place
	}
	n.match = &journal.Match{
		Verdict: journal.Reused,
		Run:     r.found.Run,
		Node:    r.found.Node,
		Reason:  "all that it was told, and all that it read and found, is the same",
		Usage:   usage,
	}
	if l.script.isClaude(n) {
		outcome.InputTokens, outcome.OutputTokens = usage.InputTokens, usage.OutputTokens
	}
	if atStart := l.footprintAtStart(n); atStart != nil {
		outcome.Footprint = cmp.Or(outcome.Footprint, &facade.Footprint{})
		outcome.Footprint.Facts = append(outcome.Footprint.Facts, atStart.Facts...)
	}
	return true
}

// fileAnswer marks the NodeSettled of an ask whose answer later runs may reuse. That takes one try by one model, since
// otherwise what it was told at its start is not all in its key. Nor is it if the key has changed meanwhile, as when
// an MCP server has turned out to be down.
func (l *loop) fileAnswer(n *node, event *journal.Event) {
	if n.answerKey == "" || event.Outcome.Failure != nil {
		return
	}
	if n.starts == 1 && !n.switched && !n.wasContinued() && n.answerKey == l.answerKey(n) {
		n.answer = &journal.Answer{Key: n.answerKey, Usage: n.usage}
	}
	if n.answer != nil && n.head != n.role.head {
		event.Answer, event.Head = n.answer, n.head
	}
}

func (n *node) wasContinued() bool { return n.match != nil && n.match.Verdict == journal.Continued }
