package workflow

import (
	"errors"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// People steer an ask with a message, or by skipping it. Either is journaled first, so it outlives a kill.
//
// A task has the messages that came before it began. For a later one it is refused its next request, or its
// outcome is set aside, and the ask starts again from its recorded turns, as it would after a resume.

// errSteered is what a task is refused a request with, when a message has come for it.
var errSteered = errors.New("a message has come for the agent")

// steer carries out a request to steer an ask. It does nothing if it has already, or if the ask has its outcome.
func (l *loop) steer(steering journal.Steering) {
	n := l.calls.open[steering.Node]
	if n == nil || n.call.Op != facade.OpAsk || n.isDecided() || n.skipped || l.status.ending != nil ||
		slices.ContainsFunc(n.messages, func(m facade.Message) bool { return m.ID == steering.ID }) {
		return
	}
	l.log.append(journal.Event{Kind: journal.NodeSteered, Node: n.call.Node, Steering: &steering})
	l.log.makeDurable()
	n.applySteering(steering)

	_, isRunning := l.active[n]
	switch {
	case isRunning && n.skipped:
		n.cancel(skippedFailure())
	case isRunning:
		n.callBack()
	case n.skipped:
		l.queues.reorder()
		if n.starts == 0 && n.match != nil { // It goes on from no earlier work.
			n.match = &journal.Match{Verdict: journal.Ran, Reason: steeredReason}
			n.head, n.dispatch.State = n.role.head, ""
		}
	}
}

// steeredReason says why a successor's node has not taken the outcome of earlier work.
const steeredReason = "it was steered"

func (n *node) applySteering(steering journal.Steering) {
	if steering.Skip {
		n.skipped = true
	} else {
		n.messages = append(n.messages, facade.Message{ID: steering.ID, Text: steering.Text})
	}
}

func skippedFailure() *facade.Failure {
	return facade.Failf(facade.Skipped, "the ask was skipped from outside the script")
}

// isDecided reports whether the node's outcome is fixed, though the script may not have it yet.
func (n *node) isDecided() bool {
	return n.concluded || n.isReused()
}

func (n *node) isReused() bool { return n.match != nil && n.match.Verdict == journal.Reused }

// wasSteered reports whether the node has been skipped, or sent a message.
func (n *node) wasSteered() bool { return n.skipped || len(n.messages) > 0 }

// hasNews reports whether a message has come since the node's task began.
func (n *node) hasNews() bool { return len(n.messages) > n.handed }

// whyNotRequest says why the ask itself may send no request just now, whatever the run's budget, or returns nil.
func (n *node) whyNotRequest() error {
	if n.skipped {
		return skippedFailure()
	}
	if failure := n.overCost(); failure != nil {
		n.cancel(failure)
		return failure
	}
	if n.hasNews() {
		n.calledOff = true
		return errSteered
	}
	return nil
}

// failEarly gives an ask that was cut off its failure. If it came to an outcome by itself, only a skip replaces that.
func (m *taskEnded) failEarly() {
	failure := m.cutOff
	switch {
	case m.node.skipped:
		failure = skippedFailure()
	case failure == nil || m.err == nil:
		return
	}
	m.err = nil
	m.outcome = facade.Outcome{Failure: failure, State: m.outcome.State, Footprint: m.outcome.Footprint}
}

// startAgain puts an ask back in its queue, to read the messages that have come.
func (l *loop) startAgain(n *node) {
	if n.isAway() { // That work is over, and is not to be followed again.
		l.budget.setDispatch(n, facade.Dispatch{State: n.dispatch.State})
		l.log.append(journal.Event{Kind: journal.NodeProgressed, Node: n.call.Node, Dispatch: new(n.dispatch)})
	}
	l.queues.offer(n.role)
}

// closeConversation tells the role's later asks that this one was cut off, and people of a message that nobody read.
func (l *loop) closeConversation(n *node, outcome *facade.Outcome) error {
	event := journal.Event{Kind: journal.NodeProgressed, Node: n.call.Node}
	if len(n.messages) > n.heard && !n.skipped {
		event.Warning = n.call.Node + " ended before its agent had read a message that was sent to it"
	}
	if outcome.Failure.EndsEarly() && n.head != n.role.head {
		const text = "That task was ended before you had finished it. Do not go on with it unless you are asked to."
		ended := facade.Turn{Speaker: facade.SpeakerUser, Text: text, Mark: facade.MarkEnded}
		if err := l.recordTurns(n, facade.Progress{Turns: []facade.Turn{ended}}, &event); err != nil {
			return err
		}
	}
	if event.Warning != "" || event.Head != "" {
		l.log.append(event)
	}
	return nil
}
