package llm

import (
	"maps"
	"time"
)

const (
	// An entry is renewed every renewEvery, and is void after entryLife, since its process is then dead or stopped.
	renewEvery = 200 * time.Millisecond
	entryLife  = 2 * time.Second
	// A process loses its turn sooner, because a free place stands empty until it comes.
	turnLife = 500 * time.Millisecond
	// lookEvery is how often a process that waits among others looks for a free place.
	lookEvery = 10 * time.Millisecond
	// lessonLife is how long what was learned outlasts the last request.
	lessonLife = time.Minute
	// A process that is alone with this many requests in flight opens the ledger only every lookEvery.
	manyInFlight = 32
)

// peers are the other processes that send requests to a governor's model. Each step of a governor that has a
// ledger begins by taking over what they have learned, and ends by writing what it has. So together they behave as
// one governor, whose free places go to the processes in turn.
type peers struct {
	// ledger is nil for a governor that shares nothing.
	ledger *ledger
	// entries holds theirs as of readAt.
	entries map[string]entry
	readAt  time.Time
	// waitingSince is when this process began to wait for its next place, or zero.
	waitingSince time.Time
	// renewal wakes the governor while it has an entry.
	renewal *time.Timer
}

func (p *peers) inFlight() (sum int) {
	for _, e := range p.entries {
		sum += max(0, e.InFlight)
	}
	return sum
}

// ahead counts those whose turn comes before this process's.
func (p *peers) ahead() (count int) {
	for _, e := range p.entries {
		isWaiting := !e.WaitingSince.IsZero() && p.readAt.Sub(e.RenewedAt) < turnLife
		if isWaiting && (p.waitingSince.IsZero() || e.WaitingSince.Before(p.waitingSince)) {
			count++
		}
	}
	return count
}

// pauseEnd is the end of the longest pause, this process's or a peer's. The caller holds mu.
func (g *governor) pauseEnd() time.Time {
	end := g.pausedUntil
	for _, e := range g.peers.entries {
		if e.PausedUntil.After(end) {
			end = e.PausedUntil
		}
	}
	return end
}

// pauseLeft returns what is left of a pause, and reports whether only other processes were told of it.
func (g *governor) pauseLeft() (left time.Duration, isPeers bool) {
	g.lock()
	defer g.unlock()
	return max(0, time.Until(g.pauseEnd())), !time.Now().Before(g.pausedUntil)
}

// lock begins a step: it takes mu, and brings the governor up to date with its ledger.
func (g *governor) lock() {
	p := &g.peers
	if p.ledger == nil {
		g.mu.Lock()
		return
	}
	// Only a step changes what is read here. The ledger is waited for without mu, so that attempts go on.
	p.ledger.inUse <- struct{}{}
	if len(p.entries) == 0 && g.inFlight >= manyInFlight && time.Since(p.readAt) < lookEvery {
		g.mu.Lock()
		return
	}
	page := p.ledger.open()
	g.mu.Lock()
	now, isNew, wasPausedUntil := time.Now(), p.readAt.IsZero(), g.pauseEnd()
	p.entries, p.readAt = page.Entries, now
	maps.DeleteFunc(p.entries, func(id string, e entry) bool {
		return id == p.ledger.id || now.Sub(e.RenewedAt).Abs() > entryLife
	})
	if page.Writer != p.ledger.id && page.Lessons.Limit > 0 && now.Sub(page.WrittenAt).Abs() < lessonLife {
		g.learn(page.Lessons, now)
	}
	// What processes that have ended found is a first guess, which is soon put to the test.
	if isNew && len(p.entries) == 0 {
		g.strikes, g.warnedUntil = 0, time.Time{}
		g.window.misses, g.window.probeAt = 0, now.Add(firstCalm)
	}
	// A peer's pause is time lost to refusals here too, or each process would wait out the others' patience.
	g.refusedFor += max(0, max(0, g.pauseEnd().Sub(now))-max(0, wasPausedUntil.Sub(now)))
}

// unlock ends a step.
func (g *governor) unlock() {
	defer g.mu.Unlock()
	p := &g.peers
	if p.ledger == nil {
		return
	}
	defer func() { <-p.ledger.inUse }()
	now := time.Now()
	if len(g.queue) == 0 {
		p.waitingSince = time.Time{}
	} else if p.waitingSince.IsZero() {
		p.waitingSince = now
	}
	hasEntry := g.inFlight > 0 || len(g.queue) > 0 || now.Before(g.pausedUntil)
	next := renewEvery
	if len(g.queue) > 0 && len(p.entries) > 0 && g.pauseEnd().Sub(now) < renewEvery {
		next = lookEvery
	}
	if p.ledger.file != nil {
		entries := map[string]entry{}
		maps.Copy(entries, p.entries)
		if hasEntry {
			entries[p.ledger.id] = entry{now, g.inFlight, p.waitingSince, g.pausedUntil}
		}
		p.ledger.close(page{Writer: p.ledger.id, WrittenAt: now, Lessons: g.lessons(), Entries: entries})
	} else if g.inFlight >= manyInFlight-1 {
		next = lookEvery // This step has yet to be written.
	}
	if p.renewal != nil {
		p.renewal.Stop()
	}
	if hasEntry {
		p.renewal = time.AfterFunc(next, g.wake)
	}
}

// leave takes back the pause that this process has shared.
func (g *governor) leave() {
	g.lock()
	defer g.unlock()
	if g.peers.ledger != nil && g.inFlight == 0 && len(g.queue) == 0 {
		g.pausedUntil = time.Time{}
	}
}

func (g *governor) lessons() lessons {
	w := g.window
	return lessons{
		Limit: w.limit, Cuts: w.cuts, Kept: w.kept, KeptBefore: w.keptBefore,
		Holding: w.holding, ProbeAt: w.probeAt, Probed: w.probed, Misses: w.misses, Replies: w.replies,
		Served: g.replies, Strikes: g.strikes, WarnedUntil: g.warnedUntil, RefusalTime: g.refusalTime,
	}
}

// learn takes over what a peer wrote. The clock may have been set back since.
func (g *governor) learn(l lessons, now time.Time) {
	g.window = window{
		limit: l.Limit, cuts: l.Cuts, kept: l.Kept, keptBefore: l.KeptBefore,
		holding: l.Holding, probeAt: now.Add(min(l.ProbeAt.Sub(now), maxCalm)),
		probed: l.Probed, misses: min(max(0, l.Misses), maxMisses), replies: l.Replies,
	}
	if l.Served != g.replies {
		g.refusedFor = 0
	}
	g.replies, g.strikes, g.refusalTime = l.Served, max(0, l.Strikes), l.RefusalTime
	g.warnedUntil = now.Add(min(l.WarnedUntil.Sub(now), g.patience))
}
