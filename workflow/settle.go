package workflow

import (
	"github.com/glmflow/glmflow/journal"
)

// settleAll commits the batch with the outcomes in it, and gives those to the script.
//
// Whether an artifact is accepted depends on what the script has declared by then. So each
// artifact starts a new commit, and every outcome before it is settled first.
func (l *loop) settleAll(outcomes []taskEnded) error {
	for {
		size := min(1, len(outcomes))
		for size < len(outcomes) && !outcomes[size].node.isPublish() {
			size++
		}
		err := l.commitAndSettle(outcomes[:size])
		outcomes = outcomes[size:]
		if err != nil || len(outcomes) == 0 {
			return err
		}
	}
}

func (l *loop) commitAndSettle(outcomes []taskEnded) error {
	first := len(l.log.batch.Events)
	for _, ended := range outcomes {
		l.recordOutcome(ended)
	}
	settled := l.log.batch.Events[first:]

	// The script may work during the commit: it does no I/O, and its steps are taken in only
	// afterwards. Sending it the outcomes takes a moment, though, and paid work is committed first.
	paid := l.log.batch.Durable
	if !paid && !l.status.isOver() {
		l.script.Expect(settled)
	}
	if err := l.log.commit(); err != nil {
		return err
	}
	if paid && !l.status.isOver() {
		l.script.Expect(settled)
	}
	for i := range settled {
		l.settle(l.calls.open[settled[i].Node], &settled[i])
	}
	return nil
}

// recordOutcome adds a node's outcome to the batch.
func (l *loop) recordOutcome(ended taskEnded) {
	n, outcome := ended.node, ended.outcome
	event := n.event(journal.NodeSettled)
	event.Outcome = &outcome
	event.State = outcome.State
	event.Footprint = outcome.Footprint
	if n.starts == 0 { // Otherwise its NodeStarted has the match.
		event.Match = n.match
	}
	l.fileAnswer(n, &event)
	if n.isPublish() {
		if l.status.stop != nil {
			return // The script is not up to date, and publishing again costs nothing.
		}
		outcome, event.Artifact = l.artifacts.publish(n.call, outcome, &l.log.batch)
	}
	l.warnOfLostValue(&event)
	if n.isCostly() && !n.isReused() {
		l.log.makeDurable()
	}
	l.log.append(event)
}

// settle hands a committed outcome to the script. Live work, reuse and replay all come through here.
func (l *loop) settle(n *node, event *journal.Event) {
	delete(l.calls.open, n.call.Node)
	if event.State != "" {
		n.role.state = event.State
	}
	l.standing.number(n)
	l.notebook.noteSettled(n, event.Outcome)
	l.values.noteSettled(n, event.Outcome)
	l.queues.settled(n)
	l.releaseForks(n.role, n.forks)
	if n.role != nil && len(n.role.pending) > 0 {
		l.matcher.offer(n.role.pending[0])
	}
	if event.Artifact != nil {
		l.artifacts.add(*event.Artifact)
	}
	if !l.status.isOver() {
		l.accept(l.script.Settle(n.call.Node, *event.Outcome))
	}
}
