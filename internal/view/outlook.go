package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

const (
	// fewestPaid is how many asks of a site must have cost something before they stand for the rest.
	fewestPaid = 3
	// hurryShare is the share of the threshold that a site may spend before fewer do.
	hurryShare = 0.05
	// reuseShare is the share of it that a launch with Reuse spends before its queue counts. The few asks that
	// cannot be reused may well come first.
	reuseShare = 0.25
)

// An outlook projects what a run will have cost once its open asks are done, and warns once if that is too much.
// It follows from the events alone, so every reader of a run finds the same warning at the same event.
type outlook struct {
	// threshold is zero if the latest launch is not to warn.
	threshold float64
	// mayReuse is that launch's Reuse.
	mayReuse bool
	// maxAsks is that launch's limit, or zero. started counts against it.
	maxAsks, started int
	spent            float64
	sites            map[string]*siteOutlook
	// open holds what each ask that has not settled has cost so far, by its node.
	open map[string]*openAsk
	// running is what the asks that have started are yet to cost, and waiting what the queued ones are.
	running, waiting float64
	queued           int
	// warning is empty until it is due.
	warning string
}

type openAsk struct {
	site      *siteOutlook
	cost      float64
	isStarted bool
}

// A siteOutlook takes the asks of one place in the script to cost about the same.
type siteOutlook struct {
	// paid are those that have cost something so far, and finished those of them that have settled.
	paid, finished  costs
	queued, running int
	// reused counts those that took an earlier run's answer when their turn came, and started the others.
	reused, started int
}

// costs sums up those of some asks.
type costs struct {
	asks           int
	total, dearest float64
}

// usual returns their mean, or zero if they are too few to tell. It leaves out the dearest, which may have filled
// the provider's cache for the others.
func (c costs) usual(threshold float64) float64 {
	switch {
	case c.asks >= fewestPaid:
		return (c.total - c.dearest) / float64(c.asks-1)
	case c.asks > 0 && c.total >= threshold*hurryShare:
		return c.total / float64(c.asks)
	}
	return 0
}

// toCome returns what the site's running and queued asks are yet to cost. Until some have finished, the turns so
// far give a lower bound. Of the queued asks, the same share as so far is taken to be reused.
func (s *siteOutlook) toCome(threshold float64) (running, waiting float64) {
	each := max(s.paid.usual(threshold), s.finished.usual(threshold))
	toPay := float64(s.queued) * float64(s.started) / float64(max(1, s.started+s.reused))
	return max(0, float64(s.running)*each-(s.paid.total-s.finished.total)), toPay * each
}

// apply folds in the next event, and reports whether the warning has become due with it.
func (o *outlook) apply(event journal.Event) bool {
	if o.warning != "" {
		return false
	}
	if event.Kind == journal.RunLaunched {
		o.relaunch(*event.Launch)
	}
	o.spent += event.Usage.CostUSD
	if event.StartsAsk() {
		o.started++
	}
	if event.Kind == journal.NodeQueued && event.Op == facade.OpAsk {
		o.add(event.Node)
	}
	ask := o.open[event.Node]
	if ask == nil {
		return false
	}
	o.count(ask.site, -1)
	ask.apply(event)
	o.count(ask.site, +1)
	if event.Kind == journal.NodeSettled {
		delete(o.open, event.Node)
	}
	// A fan-out is queued one event at a time, and is judged once it is whole.
	if o.threshold == 0 || event.Kind == journal.NodeQueued || o.projected() <= o.threshold {
		return false
	}
	o.warning = fmt.Sprintf("with %s spent and %s open, the run was heading for about %s, past warn_cost (%s), "+
		"and had no limit on spend; to set one, stop it and resume it with --max-cost",
		dollars(o.spent), count(len(o.open), "ask"), dollars(o.projected()), dollars(o.threshold))
	return true
}

func (o *outlook) relaunch(launch journal.Launch) {
	o.threshold, o.mayReuse, o.maxAsks = launch.WarnCost, launch.Reuse, launch.Budget.Asks
	if launch.Budget.CostUSD > 0 || launch.Budget.Tokens > 0 {
		o.threshold = 0
	}
	o.running, o.waiting, o.queued = 0, 0, 0
	for _, id := range slices.Sorted(maps.Keys(o.sites)) {
		o.count(o.sites[id], +1)
	}
}

func (o *outlook) add(node string) {
	if o.open == nil {
		o.open, o.sites = map[string]*openAsk{}, map[string]*siteOutlook{}
	}
	id, _, _ := strings.Cut(node, "@")
	if o.sites[id] == nil {
		o.sites[id] = &siteOutlook{}
	}
	o.open[node] = &openAsk{site: o.sites[id]}
}

// count adds a site to the sums, or with a sign of -1 takes it out of them.
func (o *outlook) count(site *siteOutlook, sign int) {
	running, waiting := site.toCome(o.threshold)
	o.running += float64(sign) * running
	o.waiting += float64(sign) * waiting
	o.queued += sign * site.queued
}

// projected leaves out the asks that the limit on asks will not let start.
func (o *outlook) projected() float64 {
	waiting := o.waiting
	if o.mayReuse && o.spent < o.threshold*reuseShare {
		waiting = 0
	}
	if left := max(0, o.maxAsks-o.started); o.maxAsks > 0 && left < o.queued {
		waiting *= float64(left) / float64(o.queued)
	}
	return o.spent + o.running + waiting
}

func (a *openAsk) apply(event journal.Event) {
	site := a.site
	if event.Kind == journal.NodeQueued {
		site.queued++
		return
	}
	if !a.isStarted && (event.Kind == journal.NodeStarted || event.Kind == journal.NodeSettled) {
		a.isStarted = true
		site.queued--
		site.running++
		if event.Kind == journal.NodeStarted {
			site.started++
		} else if event.Answer != nil {
			site.reused++
		}
	}
	if cost := event.Usage.CostUSD; cost > 0 {
		if a.cost == 0 {
			site.paid.asks++
		}
		a.cost += cost
		site.paid.total += cost
		site.paid.dearest = max(site.paid.dearest, a.cost)
	}
	if event.Kind != journal.NodeSettled {
		return
	}
	site.running--
	if a.cost > 0 {
		site.finished = costs{site.finished.asks + 1, site.finished.total + a.cost, max(site.finished.dearest, a.cost)}
	}
}

// CostWarning returns the warning that the run is heading past its launch's WarnCost, if the event that was folded in
// last has made it due. That happens at most once in a run.
func (s *State) CostWarning() string {
	if !s.isCostNews {
		return ""
	}
	return s.outlook.warning
}
