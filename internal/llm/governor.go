package llm

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A governor admits the attempts at one model of one provider, in order of arrival, as many at
// once as its window allows. It admits none during a pause, and turns all away during a closure.
// It is safe across goroutines, and shares its window and pauses with its peers.
//
// A server that refuses some requests and keeps others may object only to their number. So its
// Retry-After is first a warning, which holds back just the refused requests and the window's growth.
// It becomes a pause if the server keeps none, or refuses a request that was sent since.
type governor struct {
	firstDelay time.Duration
	// patience is how long the server may refuse every request.
	patience time.Duration

	mu       sync.Mutex
	window   window
	inFlight int
	queue    []*ticket
	// alarm calls admit when time alone will let a queued ticket in.
	alarm                    *time.Timer
	warnedUntil, pausedUntil time.Time
	// Since the last reply: the refusals that left nothing in flight, and the time lost to refusals.
	strikes    int
	refusedFor time.Duration
	// The quickest that a connection was made, and how long the last refusal took.
	connectTime, refusalTime time.Duration

	// replies counts all that were served.
	replies int

	quota quota
	peers peers
}

// A ticket is one attempt's place in the queue, and then in the window.
type ticket struct {
	// ready is closed once the ticket is admitted, or turned away by closure.
	ready   chan struct{}
	closure *closure
	// paused is signalled when a long pause keeps the ticket in the queue.
	paused chan struct{}
	// toldOfPause is the end of the last pause that was signalled.
	toldOfPause time.Time
	// level is how many were in flight when it was admitted, itself included.
	level int
	// cuts and closures are the counts at that time. An attempt says nothing of later ones.
	cuts, closures int
	released       bool
}

const (
	minGrace = 25 * time.Millisecond
	// minSharedGrace takes its place among peers, which may keep the machine too busy to see a refusal at once.
	minSharedGrace = 60 * time.Millisecond
	maxGrace       = 2 * time.Second
)

func (c *Client) governor(m Model) *governor {
	p := m.provider
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.governors[m.id]
	if g == nil {
		g = &governor{firstDelay: c.firstDelay, patience: p.RetryTimeout, window: window{limit: firstLimit}}
		if c.ledgers != "" {
			g.peers.ledger = newLedger(c.ledgers, p, m.id)
		}
		p.governors[m.id] = g
	}
	return g
}

// acquire waits for a ticket, which must be released unless it has a closure. A request that
// was sent before goes to the front. It calls onPause for each long pause that holds the ticket up.
func (g *governor) acquire(ctx context.Context, again bool, onPause func() error) (*ticket, error) {
	t := &ticket{ready: make(chan struct{}), paused: make(chan struct{}, 1)}
	g.lock()
	if again {
		g.queue = slices.Insert(g.queue, 0, t)
	} else {
		g.queue = append(g.queue, t)
	}
	g.admit()
	g.unlock()

	err := t.await(ctx, onPause)
	if err == nil {
		return t, nil
	}
	g.lock()
	defer g.unlock()
	if at := slices.Index(g.queue, t); at >= 0 {
		g.queue = slices.Delete(g.queue, at, at+1)
		g.admit()
	} else if t.closure == nil {
		g.release(t)
	}
	return nil, err
}

// await returns nil once the ticket is ready.
func (t *ticket) await(ctx context.Context, onPause func() error) error {
	for {
		select {
		case <-t.ready:
			return ctx.Err()
		case <-ctx.Done():
			return ctx.Err()
		case <-t.paused:
			if err := onPause(); err != nil {
				return err
			}
		}
	}
}

// signalPause tells the queued tickets of a long pause, if there is one. The caller holds mu.
func (g *governor) signalPause(now time.Time) {
	end := g.pauseEnd()
	if end.Sub(now) < longPause {
		return
	}
	for _, t := range g.queue {
		if !t.toldOfPause.Equal(end) {
			t.toldOfPause = end
			select {
			case t.paused <- struct{}{}:
			default: // It has yet to take the last.
			}
		}
	}
}

// admit answers every queued ticket that can be answered now. The caller holds mu.
func (g *governor) admit() {
	if g.alarm != nil {
		g.alarm.Stop()
	}
	now := time.Now()
	closure := g.quota.closedAt(now)
	for len(g.queue) > 0 {
		t := g.queue[0]
		if t.closure = closure; closure == nil {
			if wait, ok := g.obstacle(now); ok {
				if wait > 0 {
					g.alarm = time.AfterFunc(wait, g.wake)
				}
				g.signalPause(now)
				return
			}
			g.inFlight++
			g.peers.waitingSince = time.Time{}
			t.level, t.cuts, t.closures = g.allInFlight(), g.window.cuts, g.quota.closures
		}
		g.queue = g.queue[1:]
		close(t.ready)
	}
}

// obstacle reports whether something keeps the next ticket out, and for how long. Zero means
// until an attempt in flight gets somewhere.
func (g *governor) obstacle(now time.Time) (time.Duration, bool) {
	if end := g.pauseEnd(); now.Before(end) {
		return end.Sub(now), true
	}
	var wait time.Duration
	if g.allInFlight() >= g.window.limit {
		wait = g.window.probe(now)
	}
	return wait, g.allInFlight()+g.peers.ahead() >= g.window.limit
}

func (g *governor) allInFlight() int { return g.inFlight + g.peers.inFlight() }

func (g *governor) wake() {
	g.lock()
	defer g.unlock()
	g.admit()
}

// release frees the ticket's place. The caller holds mu.
func (g *governor) release(t *ticket) {
	t.released = true
	g.inFlight--
	g.admit()
}

// grace is how long a refusal may take. An attempt that has lasted longer counts as accepted,
// because a server may send nothing, not even headers, for as long as the model thinks.
func (g *governor) grace() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	least := minGrace
	if len(g.peers.entries) > 0 {
		least = minSharedGrace
	}
	return min(max(least, g.connectTime, 2*g.refusalTime), maxGrace)
}

// connected notes how long a new connection took, which tells how far away the server is.
func (g *governor) connected(took time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.connectTime == 0 || took < g.connectTime {
		g.connectTime = took
	}
}

// accepted notes that an attempt has outlasted the grace.
func (g *governor) accepted(t *ticket) {
	g.lock()
	defer g.unlock()
	if !t.released {
		g.window.grow(t.level, t.cuts)
		g.admit()
	}
}

// served releases the ticket of an attempt that gave a reply.
func (g *governor) served(t *ticket) {
	g.lock()
	defer g.unlock()
	g.strikes, g.refusedFor = 0, 0
	if t.closures == g.quota.closures {
		g.quota.waits = 0
	}
	g.replies++
	g.window.replies++
	g.window.grow(t.level, t.cuts)
	g.release(t)
}

// dropped releases the ticket of an attempt that says nothing of the server's limits, except
// perhaps for a pause that it asked for.
func (g *governor) dropped(t *ticket, pause time.Duration) {
	g.lock()
	defer g.unlock()
	g.pause(pause)
	g.release(t)
}

// throttled releases the ticket of an attempt that a rate limit refused after took. It returns
// how long that request is to wait, which is zero if the smaller window is cure enough, and reports false
// once the server has refused everything for too long.
func (g *governor) throttled(t *ticket, f *fault, took time.Duration) (time.Duration, bool) {
	g.lock()
	defer g.unlock()
	defer g.release(t)
	g.refusalTime = took
	pause, now := f.retryAfter, time.Now()
	// The refusals of one burst were all sent before the first came back, and are one warning.
	repeated := t.cuts == g.window.cuts && now.Before(g.warnedUntil)
	if repeated {
		g.refusedFor += g.pause(g.warnedUntil.Sub(now))
	}
	switch {
	case t.closures != g.quota.closures:
	case g.window.cut(g.allInFlight(), t.cuts, f.retryAfter, now):
		if until := now.Add(pause); until.After(g.warnedUntil) {
			g.warnedUntil = until
		}
		if !repeated {
			return pause, true
		}
	default:
		g.strikes++
		if g.refusedFor += took; g.refusedFor >= g.patience {
			g.pause(pause)
			g.strikes, g.refusedFor = 0, 0
			return 0, false
		}
		if pause == 0 {
			pause = min(backoff(g.firstDelay, g.strikes), g.patience-g.refusedFor)
		}
	}
	g.refusedFor += g.pause(pause)
	return pause, true
}

// pause admits nothing for d, and returns how much that adds to the pause in force.
func (g *governor) pause(d time.Duration) time.Duration {
	now := time.Now()
	added := max(0, d-max(0, g.pauseEnd().Sub(now)))
	if d > max(0, g.pausedUntil.Sub(now)) {
		g.pausedUntil = now.Add(d)
	}
	return added
}
