package view

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

func TestTheCostWarningComesEarlyAndOnlyWhenDue(t *testing.T) {
	for _, c := range []struct {
		name   string
		budget journal.Budget
		asks   int
		// first is what the first ask costs, and rest what each other one does.
		first, rest float64
		want        string
	}{
		{"a long queue", journal.Budget{}, 500, 0.2, 0.2, "with $0.60 spent and 498 asks open, the run was heading for about $100.00"},
		{"dear asks", journal.Budget{}, 5, 8, 8, "with $8.00 spent"},
		{"a first ask that fills the cache", journal.Budget{}, 500, 0.5, 0.02, ""},
		{"a queue past the limit on asks", journal.Budget{Asks: 50}, 500, 0.2, 0.2, ""},
		{"a limit on cost", journal.Budget{CostUSD: 500}, 500, 0.2, 0.2, ""},
		{"a limit on tokens", journal.Budget{Tokens: 1e9}, 500, 0.2, 0.2, ""},
	} {
		var s State
		var warnings []string
		apply := func(event journal.Event, i int) {
			event.Op, event.Node = facade.OpAsk, fmt.Sprint("ask#1@", i+1)
			if s.Apply(event); s.CostWarning() != "" {
				warnings = append(warnings, s.CostWarning())
			}
		}
		s.Apply(journal.Event{Kind: journal.RunLaunched, Launch: &journal.Launch{WarnCost: 20, Budget: c.budget}})
		for i := range c.asks {
			apply(journal.Event{Kind: journal.NodeQueued}, i)
		}
		cost := c.first
		for i := range min(c.asks, cmp.Or(c.budget.Asks, c.asks)) {
			apply(journal.Event{Kind: journal.NodeStarted}, i)
			apply(journal.Event{Kind: journal.NodeProgressed, Usage: facade.Usage{CostUSD: cost}}, i)
			apply(journal.Event{Kind: journal.NodeSettled, Outcome: &facade.Outcome{}}, i)
			cost = c.rest
		}
		if len(warnings) != min(1, len(c.want)) || !strings.HasPrefix(strings.Join(warnings, ""), c.want) {
			t.Errorf("%s: got %q", c.name, warnings)
		}
	}
}

func TestTheCostWarningExpectsAsMuchReuseAsSoFar(t *testing.T) {
	for every, isDue := range map[int]bool{6: false, 2: true} {
		var s State
		isWarned := false
		apply := func(event journal.Event, i int) {
			event.Op, event.Node = facade.OpAsk, fmt.Sprint("ask#1@", i)
			s.Apply(event)
			isWarned = isWarned || s.CostWarning() != ""
		}
		s.Apply(journal.Event{Kind: journal.RunLaunched, Launch: &journal.Launch{WarnCost: 20, Reuse: true}})
		for i := 1; i <= 1000; i++ {
			apply(journal.Event{Kind: journal.NodeQueued}, i)
		}
		for i := 1; i <= 500; i++ {
			if i <= 10 || i%every == 0 {
				apply(journal.Event{Kind: journal.NodeStarted}, i)
				apply(journal.Event{Kind: journal.NodeProgressed, Usage: facade.Usage{CostUSD: 0.06}}, i)
			}
			apply(journal.Event{Kind: journal.NodeSettled, Outcome: &facade.Outcome{}, Answer: &journal.Answer{}}, i)
		}
		if isWarned != isDue {
			t.Errorf("with one ask in %d paid for, warned: %v", every, isWarned)
		}
	}
}
