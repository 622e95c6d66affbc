package llm

import "time"

const (
	// resetMargin covers the fraction of a second that a reset time leaves out.
	resetMargin = time.Second
	// A reset further ahead than a month's quota, or long past, is a mistake.
	maxResetAhead  = 35 * 24 * time.Hour
	maxResetBehind = time.Minute
	// maxQuotaWaits bounds the resets in a row that bring no reply.
	maxQuotaWaits = 5
	// A stop is shared for this many first delays, which is time enough for the run to act on it.
	stopDelays = 4
)

// A closure turns a model's requests away unsent, because one of them found the quota spent.
type closure struct {
	model Model
	fault *fault
	// until is a time of the wall clock.
	until time.Time
	// passes says that the quota returns then. Otherwise the requests stop the run.
	passes bool
}

// quota is what a governor knows of its model's quota.
type quota struct {
	last     *closure
	closures int
	// waits counts the closures that were waited out since the last reply.
	waits int
}

func (q *quota) closedAt(now time.Time) *closure {
	if q.last == nil || !now.Before(q.last.until) {
		return nil
	}
	return q.last
}

// isSpent reports whether the fault says that no request will be served for a long time.
func (f *fault) isSpent(p *provider) bool {
	return f.class == classQuota || f.class.isRetried() && f.retryAfter > p.RetryTimeout
}

// spent releases the ticket of an attempt that found the quota spent, and returns the closure
// that the request is under. Attempts that were in flight together share one.
func (g *governor) spent(t *ticket, m Model, f *fault) *closure {
	g.lock()
	defer g.unlock()
	defer g.release(t)
	q := &g.quota
	if t.closures != q.closures {
		return q.last
	}
	now := time.Now().Round(0)
	ahead := f.resetAt.Sub(now) + f.serverLag
	advanced := q.last == nil || !q.last.passes || f.resetAt.After(q.last.fault.resetAt)
	next := &closure{model: m, fault: f}
	next.passes = advanced && ahead >= -maxResetBehind && ahead <= maxResetAhead && q.waits < maxQuotaWaits
	if next.passes {
		next.until = now.Add(max(0, ahead) + resetMargin).UTC()
		q.waits++
	} else {
		next.until = now.Add(stopDelays * g.firstDelay)
		q.waits = 0
	}
	q.last = next
	q.closures++
	g.window.restart()
	return next
}
