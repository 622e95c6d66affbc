package app

import (
	"cmp"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// modelsOf returns the models that a program may use, given the run's, which may be empty.
func modelsOf(program *facade.Program, model string) []string {
	if model == "" {
		return program.Plan.Models
	}
	return append([]string{model}, program.Plan.Models...)
}

// requirePrices refuses a limit on cost that could not hold. One that is only kept from the last
// launch gives way to a limit on tokens.
func (a *App) requirePrices(asked, last journal.Budget, models ...string) error {
	if asked.CostUSD == 0 && (last.CostUSD == 0 || asked.Or(last).Tokens > 0) {
		return nil
	}
	for _, name := range models {
		if model, err := a.models.Resolve(name); err == nil && !model.HasPrice() {
			return refusal.New(refusal.PriceUnknown, "the price of %s is not known, so a limit on cost cannot hold; set a limit on tokens instead. %s", model, a.models.PriceAdvice(model))
		}
	}
	return nil
}

// UnderCeiling returns the budget for a launch that a model asks for, given that of the run's last
// launch. It refuses one above the ceiling in the settings, which also stands in for no limit.
func (a *App) UnderCeiling(asked, last journal.Budget) (journal.Budget, error) {
	c, settings := a.settings.Ceiling, a.settings.File()
	var err error
	asked.Asks = under(&err, "max_asks", settings, asked.Asks, last.Asks, c.Asks, min(c.Asks, workflow.DefaultAsks))
	asked.Tokens = under(&err, "max_tokens", settings, asked.Tokens, last.Tokens, c.Tokens, c.Tokens)
	asked.CostUSD = under(&err, "max_cost", settings, asked.CostUSD, last.CostUSD, c.CostUSD, c.CostUSD)
	asked.Time = under(&err, "timeout", settings, asked.Time, last.Time, c.Time, c.Time)
	return asked, err
}

func under[T cmp.Ordered](err *error, name, settings string, asked, last, ceiling, usual T) T {
	var none T
	if ceiling != none && asked > max(ceiling, last) {
		*err = refusal.New(refusal.AboveCeiling, "%s may be at most %s over MCP; only your user can raise that, under [mcp] in %s", name, fmt.Sprint(ceiling), settings)
	}
	if asked == none && last == none {
		return usual
	}
	return asked
}
