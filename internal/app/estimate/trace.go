package estimate

import (
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A Trace is the fold of a run's or a rehearsal's events into what its asks took. The zero value has no events.
type Trace struct {
	// sites are in the order of their first asks.
	sites []*site
	byID  map[string]*site
	// open holds the asks that have not settled, by node.
	open map[string]*openAsk
	// hasAnswer says that the script has had an outcome of a kind that a rehearsal makes up.
	hasAnswer bool
	// between is the time in which no ask was open: that of commands, sleeps and waits for people.
	between time.Duration
	lastAt  time.Time
	// distilling is what the pass for notes used.
	distilling facade.Usage
}

// A site is what happened at one place in the script that asks.
type site struct {
	id string
	// label is the start of its first ask's instructions.
	label string
	// asks counts all, and reused those that took an earlier run's outcome.
	asks, reused int
	// followsAnswer says that some were made after an answer, which may have decided how many there are.
	followsAnswer bool
	// startsStage says that no other ask was open when its first was made.
	startsStage bool
	// openByRole counts its open asks. width is the most roles that had one at a time.
	openByRole map[string]int
	width      int
	// samples are its asks whose whole usage is known.
	samples []sample
}

// A sample is what one finished ask took.
type sample struct {
	usage facade.Usage
	// requests and opening, which is the first request's input, are zero for a reused ask.
	requests, opening int64
	// took is zero if that is unknown, as for an ask that was reused or resumed.
	took time.Duration
}

type openAsk struct {
	sample
	site *site
	role string
	// started is zero unless it has been started just once.
	started time.Time
	// isPartial says that an earlier run paid for its first turns.
	isPartial bool
}

// Apply folds in the next event.
func (t *Trace) Apply(event journal.Event) {
	if len(t.open) == 0 && !t.lastAt.IsZero() && event.Kind != journal.RunLaunched {
		t.between += max(0, event.At.Sub(t.lastAt))
	}
	t.lastAt = event.At
	isReused := event.Match != nil && event.Match.Verdict == journal.Reused
	switch ask := t.open[event.Node]; {
	case event.Kind == journal.RunSettled:
		t.distilling = t.distilling.Add(event.Usage)
	case event.Kind == journal.NodeQueued && event.Op == facade.OpAsk:
		t.queue(event)
	case ask != nil:
		ask.apply(event)
		if event.Kind == journal.NodeSettled {
			delete(t.open, event.Node)
			ask.settle(event, isReused)
		}
	}
	if event.Kind == journal.NodeSettled && event.Op.Operation().Effect != facade.Reads {
		t.hasAnswer = true
	}
}

func (t *Trace) queue(event journal.Event) {
	if t.open == nil {
		t.open, t.byID = map[string]*openAsk{}, map[string]*site{}
	}
	id := siteOf(event.Node)
	s := t.byID[id]
	if s == nil {
		s = &site{id: id, label: event.Label, startsStage: len(t.open) == 0, openByRole: map[string]int{}}
		t.byID[id] = s
		t.sites = append(t.sites, s)
	}
	s.asks++
	s.followsAnswer = s.followsAnswer || t.hasAnswer
	s.openByRole[event.Role]++
	s.width = max(s.width, len(s.openByRole))
	t.open[event.Node] = &openAsk{site: s, role: event.Role}
}

func (a *openAsk) apply(event journal.Event) {
	if event.Usage.InputTokens > 0 {
		if a.requests == 0 {
			a.opening = event.Usage.InputTokens
		}
		a.requests++
	}
	a.usage = a.usage.Add(event.Usage)
	if event.Match != nil && event.Match.Verdict == journal.Continued {
		a.isPartial = true
	}
	if event.Kind == journal.NodeStarted {
		a.started = time.Time{}
		if event.Retries == 0 {
			a.started = event.At
		}
	}
}

func (a *openAsk) settle(event journal.Event, isReused bool) {
	s := a.site
	s.openByRole[a.role]--
	if s.openByRole[a.role] == 0 {
		delete(s.openByRole, a.role)
	}
	if isReused {
		s.reused++
		a.sample = sample{usage: event.Match.Usage}
	} else if !a.started.IsZero() {
		a.took = max(time.Millisecond, event.At.Sub(a.started))
	}
	// An ask that failed or was skipped says little of what a finished one takes.
	if !a.isPartial && event.Outcome.Failure == nil && a.usage != (facade.Usage{}) {
		s.samples = append(s.samples, a.sample)
	}
}

func siteOf(node string) string {
	id, _, _ := strings.Cut(node, "@")
	return id
}
