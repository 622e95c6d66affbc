package workflow

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/glmflow/glmflow/facade"
)

const maxSleep = 366 * 24 * time.Hour

// sleepOf returns how long a call of sleep waits.
func sleepOf(call facade.Call) (time.Duration, *facade.Failure) {
	var ms *float64
	if call.Arg(0, &ms) != nil || ms == nil || *ms > float64(maxSleep.Milliseconds()) {
		return 0, facade.Failf(facade.DriverError, "sleep needs a number of milliseconds, up to a year's")
	}
	return time.Duration(max(0, *ms) * float64(time.Millisecond)), nil
}

// postponeDeadlines gives the timers of setTimeout back the time in which the run was stopped, if an ask is
// unfinished. A timer may be that ask's deadline, and would otherwise beat it as soon as the run is resumed.
func (l *loop) postponeDeadlines(stopped time.Duration) {
	open := slices.Collect(maps.Values(l.calls.open))
	if !slices.ContainsFunc(open, func(n *node) bool { return n.call.Op == facade.OpAsk }) {
		return
	}
	for _, n := range open {
		if !n.until.IsZero() && l.script.siteOf(n).Dialect == facade.DialectClaude {
			n.until = n.until.Add(max(0, stopped))
		}
	}
}

// rehearsedTimers are the calls of setTimeout in a rehearsal or a test case. No time passes there, and yet a
// deadline must not beat the work that it guards. So a timer ends only once nothing else is left to do.
type rehearsedTimers struct {
	// waiting is sorted by when each is due.
	waiting []rehearsedTimer
	// now is when the last one was due.
	now time.Duration
}

type rehearsedTimer struct {
	node *node
	due  time.Duration
}

func (t *rehearsedTimers) add(n *node) {
	length, _ := sleepOf(n.call) // The runtime has made it a valid one.
	due := t.now + length
	after := sort.Search(len(t.waiting), func(i int) bool { return t.waiting[i].due > due })
	t.waiting = slices.Insert(t.waiting, after, rehearsedTimer{n, due})
}

// releaseNext queues the one that is due first, and reports whether there was one.
func (t *rehearsedTimers) releaseNext(q *queues) bool {
	if len(t.waiting) == 0 {
		return false
	}
	q.add(t.waiting[0].node)
	t.now, t.waiting = t.waiting[0].due, t.waiting[1:]
	return true
}
