package workflow

import (
	"slices"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// whyFutile says, after a replay, at which limit the launch would stop with nothing done, or returns nil. last is the
// run as the launch before has left it. Where there is doubt, the launch is not futile.
func (l *loop) whyFutile(last journal.Run) error {
	if last.StopReason != facade.StopLimit || last.Failure == nil || last.Failure.Limit == "" || l.status.isOver() {
		return nil
	}
	limits := l.launch.Budget
	if err := OutOfTime(limits, last.Active); err != nil {
		return err
	}
	if l.mayFindReuse(last) {
		return nil
	}
	overspent, outOfAsks := Overspent(limits, last.Usage), OutOfAsks(limits, last.Asks)
	var stop error
	for _, n := range l.calls.open {
		switch isAsk := n.call.Op == facade.OpAsk; {
		case !n.isNext(), l.onlyWaits(n):
		case !isAsk, n.skipped, n.isAway():
			return nil
		case overspent != nil:
			stop = overspent
		case outOfAsks != nil && n.starts == 0:
			stop = outOfAsks
		case outOfAsks != nil && len(l.calls.open) == 1 && last.Failure.Limit == facade.LimitAsks:
			stop = outOfAsks // Nothing else can have wanted an ask, so this one wants a subagent.
		default:
			return nil
		}
	}
	return stop
}

// onlyWaits reports whether a node would wait for a person or a time, which a stop ends at once.
func (l *loop) onlyWaits(n *node) bool {
	if n.call.Op == facade.OpSleep {
		return n.starts == 0 || time.Now().Before(n.until)
	}
	return n.call.Op.Effect() == facade.Waits || n.needsApproval(l.launch.Confirms())
}

// mayFindReuse reports whether there are asks whose answers may be free, and that no launch has looked that up for.
func (l *loop) mayFindReuse(last journal.Run) bool {
	hasNewAsks := slices.ContainsFunc(l.log.batch.Events, func(event journal.Event) bool {
		return event.Kind == journal.NodeQueued
	})
	return l.launch.Reuse && !last.Launch.Reuse || hasNewAsks && (l.launch.Reuse || l.matcher != nil)
}
