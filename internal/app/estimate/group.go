package estimate

import (
	"math"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/view"
)

// A group is the asks that one site would send to one model.
type group struct {
	site  string
	model llm.Model
	// asks is how many.
	asks view.Range
	// opening is the mean size of their first requests. Zero means unknown.
	opening int64
	// width is how many of them the script has open at once, and startsStage is the site's.
	width       int
	startsStage bool
	// evidence is from the site's earlier asks. If it isNew, it has none, and this is from all other sites.
	evidence []evidence
	isNew    bool
	// others is the evidence of all sites.
	others []evidence
}

// evidence is the samples of one site in one earlier run, and is never empty.
type evidence struct {
	samples []sample
	// isOtherModel says that they probably come from another model than the group's.
	isOtherModel bool
}

// groupsOf returns those of the sites that were reached, in the order of that, and then the others.
func groupsOf(plan Plan, earlier []Earlier) (groups []group) {
	bySite := map[string][]Ask{}
	for _, ask := range plan.Asks {
		bySite[siteOf(ask.Node)] = append(bySite[siteOf(ask.Node)], ask)
	}
	sites := slices.Clone(plan.Trace.sites)
	for _, id := range plan.NotReached {
		sites = append(sites, &site{id: id, followsAnswer: true, startsStage: true})
	}
	var all []evidence
	for _, run := range earlier {
		for _, s := range run.trace.sites {
			if s.samples != nil {
				all = append(all, evidence{s.samples, run.run.Launch.Model != plan.Model.String()})
			}
		}
	}
	var widest *site // Of those before.
	for _, s := range sites {
		asks := bySite[s.id]
		count := countOf(s, len(asks), widest, earlier)
		if widest == nil || s.asks > widest.asks {
			widest = s
		}
		if count.High == 0 {
			continue
		}
		for _, g := range byModel(asks, plan.Model) {
			g.site, g.asks = s.id, product(g.asks, count)
			g.width, g.startsStage = widthOf(s, earlier), s.startsStage
			g.evidence, g.others = evidenceFor(g, plan, earlier), all
			if g.evidence == nil {
				g.evidence, g.isNew = all, true
			}
			groups = append(groups, g)
		}
	}
	return groups
}

// byModel divides a site's asks. Each group has its share of them as its asks.
func byModel(asks []Ask, usual llm.Model) (groups []group) {
	if asks == nil {
		return []group{{model: usual, asks: view.Range{Low: 1, High: 1}}}
	}
	var counts []int64
	for _, ask := range asks {
		i := slices.IndexFunc(groups, func(g group) bool { return g.model.String() == ask.Model.String() })
		if i < 0 {
			i = len(groups)
			groups, counts = append(groups, group{model: ask.Model}), append(counts, 0)
		}
		groups[i].opening += ask.Shared + ask.Own
		counts[i]++
	}
	for i, n := range counts {
		share := float64(n) / float64(len(asks))
		groups[i].asks = view.Range{Low: share, High: share}
		groups[i].opening /= n
	}
	return groups
}

// countOf returns how many asks a site would send, given that it sent so many in the rehearsal.
//
// That is the number itself if no answer came before them. Otherwise placeholders may have decided it, so what
// earlier runs made counts too: as it was, and grown as much as the widest fan-out before the site has grown.
func countOf(now *site, sent int, widest *site, earlier []Earlier) view.Range {
	counts := []float64{float64(sent)}
	for _, run := range earlier {
		then := run.sites[now.id]
		if then == nil {
			if run.isWhole && !run.isEdited && now.followsAnswer {
				counts = append(counts, 0)
			}
			continue
		}
		if !now.followsAnswer && !then.followsAnswer {
			continue
		}
		made, grown := float64(then.asks), float64(then.asks)
		if widest != nil && run.sites[widest.id] != nil && max(now.asks, then.asks) > 1 {
			grown = math.Round(made * float64(widest.asks) / float64(run.sites[widest.id].asks))
		}
		if grown == float64(now.asks) {
			continue // The run bears the rehearsal out.
		}
		for _, n := range []float64{made, grown} {
			// A run that was cut short only shows that there can be so many.
			if n = max(0, n-float64(now.reused)); run.isWhole || n > float64(sent) {
				counts = append(counts, n)
			}
		}
	}
	return extremes(counts)
}

// widthOf returns how many of a site's asks are open at once. One that has had most of them open is a fan-out, which
// only the run's limit holds back.
func widthOf(now *site, earlier []Earlier) int {
	seen := []*site{now}
	for _, run := range earlier {
		if then := run.sites[now.id]; then != nil {
			seen = append(seen, then)
		}
	}
	width := 1
	for _, s := range seen {
		if s.width > 1 && 2*s.width > s.asks {
			return math.MaxInt
		}
		width = max(width, s.width)
	}
	return width
}

func evidenceFor(g group, plan Plan, earlier []Earlier) (found []evidence) {
	// Events do not say which model an ask had. One that the script names is taken to have been the same.
	hasRunsModel := g.model.String() == plan.Model.String()
	for _, run := range earlier {
		if then := run.sites[g.site]; then != nil && then.samples != nil {
			found = append(found, evidence{then.samples, hasRunsModel && run.run.Launch.Model != plan.Model.String()})
		}
	}
	return found
}

// each returns the likely mean of a measure over the group's asks. The measure gives a sample's least and most, or
// false if it cannot tell.
func (g group) each(from []evidence, measure func(sample, evidence) (view.Range, bool)) (view.Range, bool) {
	var lows, highs [][]float64
	for _, e := range from {
		var low, high []float64
		for _, s := range e.samples {
			if r, known := measure(s, e); known {
				low, high = append(low, r.Low), append(high, r.High)
			}
		}
		if low != nil {
			lows, highs = append(lows, low), append(highs, high)
		}
	}
	if lows == nil {
		return view.Range{}, false
	}
	return view.Range{Low: likelyMean(lows, g.asks.Low).Low, High: likelyMean(highs, g.asks.High).High}, true
}

// atWorst returns what an earlier ask would use now, if a prompt that has grown is sent with each request, and
// if another model's provider caches nothing.
func (g group) atWorst(s sample, e evidence) facade.Usage {
	usage := s.usage
	usage.InputTokens += max(0, g.opening-s.opening) * s.requests
	usage.InputTokens = max(usage.InputTokens, g.opening)
	if e.isOtherModel {
		usage.CachedTokens = 0
	}
	return usage
}

func (g group) tokens() view.Range {
	r, _ := g.each(g.evidence, func(s sample, e evidence) (view.Range, bool) {
		return view.Range{Low: tokensOf(s.usage), High: tokensOf(g.atWorst(s, e))}, true
	})
	return r
}

func (g group) cost() (view.Range, bool) {
	return g.each(g.evidence, func(s sample, e evidence) (view.Range, bool) {
		worst := g.atWorst(s, e)
		if low := price(g.model, s.usage, s.requests); !low.Unpriced {
			return view.Range{Low: low.CostUSD, High: price(g.model, worst, s.requests).CostUSD}, true
		}
		// Some providers have no list of prices, but say what each reply has cost.
		paid := view.Range{Low: s.usage.CostUSD, High: s.usage.CostUSD * tokensOf(worst) / max(1, tokensOf(s.usage))}
		return paid, g.model.HasPrice() && !s.usage.Unpriced && !e.isOtherModel && !g.isNew
	})
}

// seconds goes by other sites if all of this one's asks were reused.
func (g group) seconds() (view.Range, bool) {
	took := func(s sample, _ evidence) (view.Range, bool) {
		return view.Range{Low: s.took.Seconds(), High: s.took.Seconds()}, s.took > 0
	}
	if r, known := g.each(g.evidence, took); known {
		return r, true
	}
	return g.each(g.others, took)
}

// price prices the usage of several requests, or with zero of an unknown number. A model may charge more for a long
// request, so they are not priced as one.
func price(model llm.Model, usage facade.Usage, requests int64) facade.Usage {
	const usualRequest = 100_000
	if requests == 0 {
		requests = 1 + usage.InputTokens/usualRequest
	}
	one := model.Priced(facade.Usage{
		InputTokens:      usage.InputTokens / requests,
		CachedTokens:     usage.CachedTokens / requests,
		CacheWriteTokens: usage.CacheWriteTokens / requests,
		OutputTokens:     usage.OutputTokens / requests,
	})
	return facade.Usage{CostUSD: one.CostUSD * float64(requests), Unpriced: one.Unpriced}
}
