package estimate

import (
	"math"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/workflow"
)

// A Plan is what a rehearsal has shown of a run.
type Plan struct {
	// Input is the run's.
	Input workflow.Input
	// Model is that of the roles which name none. It is zero if none is set up.
	Model llm.Model
	// Concurrency is how many asks may run at once.
	Concurrency int
	// Trace has the rehearsal's events.
	Trace *Trace
	// Asks are those that would be sent.
	Asks []Ask
	// NotReached holds the ids of the sites that ask, and that the rehearsal did not come to.
	NotReached []string
	// IsWhole says that the rehearsal came to the script's end.
	IsWhole bool
}

// An Ask is one of a rehearsal's.
type Ask struct {
	Node  string
	Model llm.Model
	Opening
}

// An Opening is the tokens of an ask's first request. Shared may be in the provider's cache, and Own is not.
type Opening struct{ Shared, Own int64 }

// Of returns the estimate for a plan, or nil if nothing suggests that the run would ask a model.
func Of(plan Plan, earlier []Earlier) *view.Estimate {
	e := &view.Estimate{Concurrency: plan.Concurrency}
	for _, ask := range plan.Asks {
		if name := ask.Model.String(); name != "" {
			ordered.AddOnce(&e.Models, name)
		}
	}
	var groups []group
	if earlier == nil {
		setFloor(e, plan)
	} else {
		groups = groupsOf(plan, earlier)
		setRanges(e, groups, plan, earlier)
	}
	if max(e.Asks.Low, e.Asks.High) == 0 {
		return nil
	}
	e.Caveats = caveats(e, plan, earlier, groups)
	return e
}

// setFloor takes the cache to hold all that it could.
func setFloor(e *view.Estimate, plan Plan) {
	type prefix struct {
		model  string
		tokens int64
	}
	var cached, uncached facade.Usage
	sent := map[prefix]bool{}
	for _, ask := range plan.Asks {
		usage := facade.Usage{InputTokens: ask.Shared + ask.Own}
		uncached = uncached.Add(ask.Model.Priced(usage))
		start := prefix{ask.Model.String(), ask.Shared}
		if sent[start] {
			usage.CachedTokens = ask.Shared
		}
		sent[start] = true
		cached = cached.Add(ask.Model.Priced(usage))
	}
	e.Basis = view.FromPrompts
	e.Asks.Low = float64(len(plan.Asks))
	e.Tokens.Low = float64(cached.InputTokens)
	if !cached.Unpriced {
		e.CostUSD, e.UncachedUSD = &view.Range{Low: cached.CostUSD}, uncached.CostUSD
	}
}

func setRanges(e *view.Estimate, groups []group, plan Plan, earlier []Earlier) {
	e.Basis = view.FromHistory
	var between, distilledTokens, distilledCost []float64
	for _, run := range earlier {
		e.Runs = append(e.Runs, run.run.ID)
		e.EarlierAsks += run.samples()
		if model := run.run.Launch.Model; model != "" {
			ordered.AddOnce(&e.EarlierModels, model)
		}
		between = append(between, run.trace.between.Seconds())
		distilledTokens = append(distilledTokens, tokensOf(run.trace.distilling))
		distilledCost = append(distilledCost, run.trace.distilling.CostUSD)
	}
	e.Tokens = extremes(distilledTokens)
	cost, isPriced := extremes(distilledCost), true
	for _, g := range groups {
		e.Asks = sum(e.Asks, g.asks)
		e.Tokens = sum(e.Tokens, product(g.asks, g.tokens()))
		each, known := g.cost()
		cost, isPriced = sum(cost, product(g.asks, each)), isPriced && known
	}
	e.Tokens = view.Range{Low: math.Floor(e.Tokens.Low), High: math.Ceil(e.Tokens.High)}
	if isPriced {
		e.CostUSD = &cost
	}
	if asking, known := secondsOf(groups, plan.Concurrency); known {
		e.Seconds = new(sum(asking, extremes(between)))
	}
}

// secondsOf returns the time in which some ask is open. At best the sites of a stage overlap as far as the limit on
// concurrency lets them, and at worst not at all.
func secondsOf(groups []group, concurrency int) (total view.Range, known bool) {
	var work, longest float64 // Of the stage so far.
	endStage := func() {
		total.Low += max(longest, work/float64(concurrency))
		work, longest = 0, 0
	}
	for _, g := range groups {
		each, isTimed := g.seconds()
		if !isTimed {
			return view.Range{}, false
		}
		if g.startsStage {
			endStage()
		}
		width := float64(min(g.width, concurrency))
		work += g.asks.Low * each.Low
		longest = max(longest, math.Ceil(g.asks.Low/width)*each.Low)
		total.High += math.Ceil(g.asks.High/width) * each.High
	}
	endStage()
	return total, true
}

func tokensOf(usage facade.Usage) float64 { return float64(usage.InputTokens + usage.OutputTokens) }
