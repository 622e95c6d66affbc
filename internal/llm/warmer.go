package llm

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxWarmUp is the longest that a request waits for others.
	maxWarmUp = 5 * time.Second
	// gatherTime is how long the requests of one fan-out may take to come together.
	gatherTime = 250 * time.Millisecond
	// cacheLife is how long providers keep what nothing has used.
	cacheLife = 5 * time.Minute

	// minShared is about 1,024 tokens, below which providers cache nothing.
	minShared = 4 << 10
	// minSharedAtFullPrice takes its place for a model whose cached input is not known to cost less.
	minSharedAtFullPrice = 16 << 10
	// minSaving is how many bytes all who wait for one request must save together.
	minSaving = 24 << 10
)

// A warmer keeps a fan-out from paying many times for one text. A provider can serve the start of a request
// from its cache only once it has begun to answer another with that start. So the warmer tracks which points of
// one model's requests are cached, and which a request under way is about to have cached. Requests that would
// gain enough wait for that one. It is safe across goroutines.
type warmer struct {
	seed maphash.Seed

	mu sync.Mutex
	// starts holds what is known of each point, by its digest.
	starts map[uint64]*start
	// sweepAt is the size at which the starts that have expired are dropped.
	sweepAt int
}

// A start is the text of a request up to a point.
type start struct {
	usedAt time.Time
	// requests counts those that have it, for a model that needs cache marks.
	requests int
	// isMarked says that one of them has put its shared mark there.
	isMarked bool
	// isCached says that the server has begun to answer one that has it.
	isCached bool
	// first is the request that is to have it cached, or nil.
	first *departure
}

// A departure is a request that the warmer has let go.
type departure struct {
	warmer *warmer
	// until is when others stop waiting for it.
	until time.Time
	// over is closed once its reply has begun, or an attempt has ended without one.
	over chan struct{}

	// The warmer's mu guards the rest. starts are those that its reply leaves cached, and nil once that has begun.
	starts []*start
	isOver bool
	// saving is how many bytes those who came to wait for it would save.
	saving int
}

func (p *provider) warmer(id string) *warmer {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warmers[id] == nil {
		p.warmers[id] = &warmer{seed: maphash.MakeSeed(), starts: map[uint64]*start{}}
	}
	return p.warmers[id]
}

// depart waits until the request is best sent, and gives it its shared mark if it gains by one. The departure
// must be ended.
func (w *warmer) depart(ctx context.Context, req *Request) (*departure, error) {
	m, deadline := req.Model, time.Now().Add(maxWarmUp)
	points, mayWait := pointsOf(*req, w.seed), !m.provider.NoWarmCache && !req.Urgent
	if m.needsCacheMarks() {
		if w.announce(points) && mayWait {
			if err := awaitUntil(ctx, nil, time.Now().Add(gatherTime)); err != nil {
				return nil, err
			}
		}
		req.shared = w.chooseMark(points)
		points = slices.DeleteFunc(points, func(p point) bool { return !p.isMarked })
	}
	least := minSharedAtFullPrice
	if price, _ := m.prices(); price != nil && price.CachedInput < price.Input {
		least = minShared
	}
	for {
		d, isOwn := w.join(points, least, mayWait && time.Now().Before(deadline))
		if isOwn {
			return d, nil
		}
		var err error
		if mayWait, err = d.await(ctx, deadline); err != nil {
			return nil, err
		}
	}
}

// use returns the start at a point, and notes that a request has it. The caller holds mu.
func (w *warmer) use(p point, now time.Time) *start {
	s := w.starts[p.digest]
	if s == nil || now.Sub(s.usedAt) > cacheLife {
		if len(w.starts) >= w.sweepAt {
			maps.DeleteFunc(w.starts, func(_ uint64, s *start) bool { return now.Sub(s.usedAt) > cacheLife })
			w.sweepAt = 2*len(w.starts) + 1024
		}
		s = &start{}
		w.starts[p.digest] = s
	}
	s.usedAt = now
	return s
}

// announce counts a request at the points that have a mark or could get one. It reports whether its mark is
// still to be settled: it has a long text that others may turn out to share, and that none has marked.
func (w *warmer) announce(points []point) (isUnsettled bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, marked := time.Now(), 0
	for _, p := range points {
		if !p.isMarked && !p.mark.isSet {
			continue
		}
		s := w.use(p, now)
		s.requests++
		if p.mark.isSet {
			isUnsettled = !s.isMarked && p.offset-marked >= minShared
		}
		if p.isMarked || s.isMarked {
			marked = p.offset
		}
	}
	return isUnsettled
}

// chooseMark marks the point that saves all the announced requests most, and returns its mark. One that
// another request has marked comes first, unless it is much the shorter.
func (w *warmer) chooseMark(points []point) sharedMark {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, base, chosen := time.Now(), 0, -1
	for i, p := range points {
		switch {
		case p.isMarked && w.use(p, now).requests > 1:
			base, chosen = p.offset, -1
		case p.mark.isSet && w.use(p, now).isMarked:
			base, chosen = p.offset, i
		}
	}
	best := 0
	for i, p := range points {
		if !p.mark.isSet || p.offset-base < minShared {
			continue
		}
		if saving := (p.offset - base) * (w.use(p, now).requests - 1); saving > best {
			best, chosen = saving, i
		}
	}
	if chosen < 0 {
		return sharedMark{}
	}
	points[chosen].isMarked, w.use(points[chosen], now).isMarked = true, true
	return points[chosen].mark
}

// join returns the request under way that will leave at least so many more bytes of this one cached. If there is
// none, or this one may not wait, it returns this one's own departure.
func (w *warmer) join(points []point, least int, mayWait bool) (d *departure, isOwn bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	own := &departure{warmer: w, until: now.Add(maxWarmUp), over: make(chan struct{})}
	cached, coming := 0, 0
	for _, p := range points {
		s := w.use(p, now)
		own.starts = append(own.starts, s)
		switch {
		// A server that has been silent for that long has most likely read the request.
		case s.isCached || s.isComing() && !now.Before(s.first.until):
			cached = p.offset
		case s.isComing():
			d, coming = s.first, p.offset
		}
	}
	if mayWait && coming-cached >= least {
		d.saving += coming - cached
		return d, false
	}
	for _, s := range own.starts {
		if !s.isCached && !s.isComing() {
			s.first = own
		}
	}
	return own, true
}

func (s *start) isComing() bool { return s.first != nil && !s.first.isOver }

// await waits for another's departure, and reports whether its reply has begun. It gives up early if too few
// have come to wait with it.
func (d *departure) await(ctx context.Context, deadline time.Time) (bool, error) {
	if d.until.Before(deadline) {
		deadline = d.until
	}
	err := awaitUntil(ctx, d.over, time.Now().Add(min(gatherTime, time.Until(deadline))))
	if _, saving := d.standing(); err == nil && saving >= minSaving {
		err = awaitUntil(ctx, d.over, deadline)
	}
	isAnswered, _ := d.standing()
	return isAnswered, err
}

func (d *departure) standing() (isAnswered bool, saving int) {
	d.warmer.mu.Lock()
	defer d.warmer.mu.Unlock()
	return d.starts == nil, d.saving
}

// answered notes that the server has begun its reply.
func (d *departure) answered() {
	d.warmer.mu.Lock()
	for _, s := range d.starts {
		s.isCached, s.first = true, nil
	}
	d.starts = nil
	d.warmer.mu.Unlock()
	d.end()
}

// end lets go those who wait for the request. It may be called more than once.
func (d *departure) end() {
	d.warmer.mu.Lock()
	defer d.warmer.mu.Unlock()
	if !d.isOver {
		d.isOver = true
		close(d.over)
	}
}

// awaitUntil waits for a channel, which may be nil, or else for a time.
func awaitUntil(ctx context.Context, over <-chan struct{}, until time.Time) error {
	select {
	case <-over:
	case <-time.After(time.Until(until)):
	case <-ctx.Done():
	}
	return ctx.Err()
}
