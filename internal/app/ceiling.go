package app

import (
	"cmp"

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// LaunchForModel returns the launch that a model gets when it asks for one. Unlike the user, a model
// cannot widen the access that the settings give, nor spend more than their ceiling. last is the
// budget of the previous launch of the run or goal, and is zero for a new one.
func (a *App) LaunchForModel(asked journal.Launch, last journal.Budget) (journal.Launch, error) {
	budget, err := a.UnderCeiling(asked.Budget, last)
	if err != nil {
		return journal.Launch{}, err
	}
	granted := asked
	granted.Budget = budget
	if asked.Access != "" {
		granted.Access = a.env.UsualAccess().Narrow(asked.Access)
	}
	return granted, nil
}

// UnderCeiling returns the budget for a launch that a model asks for, given that of the run's last
// launch. It refuses a limit above the ceiling in the settings, unless the last launch had as much.
// A limit that neither launch sets becomes the ceiling, so that leaving it out is no way around it.
func (a *App) UnderCeiling(asked, last journal.Budget) (journal.Budget, error) {
	ceiling := a.env.Settings.Ceiling
	refuse := func(name string, most any) (journal.Budget, error) {
		return journal.Budget{}, refusal.New(refusal.AboveCeiling,
			"%s may be at most %v over MCP; only your user can raise that, under [mcp] in %s",
			name, most, a.env.Settings.File())
	}
	switch {
	case isAboveCeiling(asked.Time, last.Time, ceiling.Time):
		return refuse("timeout", ceiling.Time)
	case isAboveCeiling(asked.CostUSD, last.CostUSD, ceiling.CostUSD):
		return refuse("max_cost", ceiling.CostUSD)
	case isAboveCeiling(asked.Tokens, last.Tokens, ceiling.Tokens):
		return refuse("max_tokens", ceiling.Tokens)
	case isAboveCeiling(asked.Asks, last.Asks, ceiling.Asks):
		return refuse("max_asks", ceiling.Asks)
	}
	return journal.Budget{
		Asks:    limitOrUsual(asked.Asks, last.Asks, min(ceiling.Asks, workflow.DefaultAsks)),
		Tokens:  limitOrUsual(asked.Tokens, last.Tokens, ceiling.Tokens),
		CostUSD: limitOrUsual(asked.CostUSD, last.CostUSD, ceiling.CostUSD),
		Time:    limitOrUsual(asked.Time, last.Time, ceiling.Time),
	}, nil
}

// isAboveCeiling reports whether a limit is more than a model may ask for. A ceiling of zero allows any.
func isAboveCeiling[T cmp.Ordered](asked, last, ceiling T) bool {
	var none T
	return ceiling != none && asked > max(ceiling, last)
}

// limitOrUsual returns usual if neither launch sets the limit. Otherwise it returns asked, where
// zero keeps the limit of the last launch.
func limitOrUsual[T comparable](asked, last, usual T) T {
	var none T
	if asked == none && last == none {
		return usual
	}
	return asked
}
