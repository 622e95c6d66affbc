package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// Usage is what model requests consumed. InputTokens includes CachedTokens and CacheWriteTokens.
// CostUSD is nil if a price is unknown.
type Usage struct {
	InputTokens      int64    `json:"inputTokens"`
	CachedTokens     int64    `json:"cachedTokens,omitempty"`
	CacheWriteTokens int64    `json:"cacheWriteTokens,omitempty"`
	OutputTokens     int64    `json:"outputTokens"`
	CostUSD          *float64 `json:"costUsd,omitempty"`
	// PricedUSD is, if CostUSD is nil, the cost of the requests whose price is known.
	PricedUSD float64 `json:"pricedUsd,omitempty"`
	// CachedShare is the part of the input that was read from the provider's cache, from 0 to 1.
	CachedShare float64 `json:"cachedShare,omitempty"`
	// CacheSavingUSD is how much more it would have cost with no cache, as far as prices are known. It is below
	// zero if writing to the cache cost more than reading saved.
	CacheSavingUSD float64 `json:"cacheSavingUsd,omitempty"`
	// Estimated says that a part of it was not reported, but worked out from the text.
	Estimated bool `json:"estimated,omitempty"`
}

func usageOf(usage facade.Usage) Usage {
	u := Usage{
		InputTokens:      usage.InputTokens,
		CachedTokens:     usage.CachedTokens,
		CacheWriteTokens: usage.CacheWriteTokens,
		OutputTokens:     usage.OutputTokens,
	}
	u.Estimated, u.CacheSavingUSD = usage.Estimated, usage.CacheSavingUSD
	if usage.InputTokens > 0 {
		u.CachedShare = float64(usage.CachedTokens) / float64(usage.InputTokens)
	}
	if usage.Unpriced {
		u.PricedUSD = usage.CostUSD
	} else {
		u.CostUSD = &usage.CostUSD
	}
	return u
}

// knownCost is the cost, as far as prices are known.
func (u Usage) knownCost() float64 {
	if u.CostUSD != nil {
		return *u.CostUSD
	}
	return u.PricedUSD
}

func (u Usage) tokens() int64 { return u.InputTokens + u.OutputTokens }

// text is what to add to a line about the work that had this usage.
func (u Usage) text() string {
	if u.tokens() == 0 {
		return ""
	}
	text := fmt.Sprintf("; %d tokens in", u.InputTokens)
	if u.CachedTokens > 0 {
		text += fmt.Sprintf(" (%d cached, %d%%)", u.CachedTokens, u.cachedPercent())
	}
	if text += fmt.Sprintf(", %d out", u.OutputTokens); u.CostUSD != nil {
		text += fmt.Sprintf(", $%.4f", *u.CostUSD)
	} else if u.PricedUSD > 0 {
		text += fmt.Sprintf(", at least $%.4f (a model has no price)", u.PricedUSD)
	}
	if u.Estimated {
		text += " (estimated)"
	}
	return text
}

// cachedPercent rounds down, so that it is 100 only if all was cached.
func (u Usage) cachedPercent() int64 { return 100 * u.CachedTokens / max(1, u.InputTokens) }

// cachingLine says what the provider's cache did to the cost. It is empty if that is nothing, or not known.
func (u Usage) cachingLine() string {
	const leastShown = 0.00005
	switch {
	case u.CacheSavingUSD >= leastShown:
		return fmt.Sprintf("saved by caching: $%.4f\n", u.CacheSavingUSD)
	case u.CacheSavingUSD <= -leastShown:
		return fmt.Sprintf("caching cost $%.4f more than it saved\n", -u.CacheSavingUSD)
	}
	return ""
}

// UsageText is what to add to a line about the work that had a usage.
func UsageText(usage facade.Usage) string { return usageOf(usage).text() }

// Limits are a budget. Zero means none.
type Limits struct {
	MaxAsks        int     `json:"maxAsks,omitempty"`
	MaxTokens      int64   `json:"maxTokens,omitempty"`
	MaxCostUSD     float64 `json:"maxCostUsd,omitempty"`
	TimeoutSeconds float64 `json:"timeoutSeconds,omitempty"`
}

func limitsOf(b journal.Budget) Limits { return Limits{b.Asks, b.Tokens, b.CostUSD, b.Time.Seconds()} }

// A Share is what the asks of one role or phase used.
type Share struct {
	Name string `json:"name"`
	Asks int    `json:"asks"`
	Usage
}

// Spend divides a run's usage, the dearest share first.
type Spend struct {
	Roles  []Share `json:"roles"`
	Phases []Share `json:"phases"`
}

// Spend returns the shares of the asks that used anything.
func (s *State) Spend() Spend {
	return Spend{s.shares(func(n *Node) string { return n.Role }), s.shares(func(n *Node) string { return n.Phase })}
}

func (s *State) shares(nameOf func(*Node) string) []Share {
	usage, asks := map[string]facade.Usage{}, map[string]int{}
	for _, n := range s.Nodes {
		if name := nameOf(n); n.usage != (facade.Usage{}) {
			usage[name], asks[name] = usage[name].Add(n.usage), asks[name]+1
		}
	}
	if s.distilling != (facade.Usage{}) {
		const name = "(memory)"
		usage[name], asks[name] = usage[name].Add(s.distilling), asks[name]+1
	}
	shares := []Share{}
	for name, used := range usage {
		shares = append(shares, Share{name, asks[name], usageOf(used)})
	}
	slices.SortFunc(shares, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.knownCost(), a.knownCost()), cmp.Compare(b.tokens(), a.tokens()),
			cmp.Compare(a.Name, b.Name))
	})
	return shares
}

// Text lists the largest shares, where there are several.
func (s Spend) Text() string {
	const listed = 10
	var b strings.Builder
	for i, shares := range [][]Share{s.Phases, s.Roles} {
		kind := []string{"phase", "role"}[i]
		if len(shares) < 2 {
			continue
		}
		for _, share := range shares[:min(len(shares), listed)] {
			fmt.Fprintf(&b, "%-10s %s: %s%s\n", kind, Line(cmp.Or(share.Name, "(none)"), labelWidth),
				count(share.Asks, "ask"), share.text())
		}
		if len(shares) > listed {
			fmt.Fprintf(&b, "%-10s %d more, listed with --json\n", kind, len(shares)-listed)
		}
	}
	return b.String()
}

// Budget returns the limits as the journal holds them.
func (l Limits) Budget() journal.Budget {
	return journal.Budget{
		Asks:    l.MaxAsks,
		Tokens:  l.MaxTokens,
		CostUSD: l.MaxCostUSD,
		Time:    time.Duration(l.TimeoutSeconds * float64(time.Second)),
	}
}
