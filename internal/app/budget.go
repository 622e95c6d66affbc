package app

import (
	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
)

// modelsOf returns the models that a program may use, given the run's, which may be empty.
func modelsOf(program *facade.Program, model string) []string {
	if model == "" {
		return program.Plan.Models
	}
	return append([]string{model}, program.Plan.Models...)
}

// requirePrices refuses a limit on cost if one of the models has no known price, since the limit
// could then never be reached. A limit on cost that is only inherited from the last launch is let
// through if there is a limit on tokens too.
func (a *App) requirePrices(asked, last journal.Budget, models ...string) error {
	if asked.CostUSD == 0 && (last.CostUSD == 0 || asked.Or(last).Tokens > 0) {
		return nil
	}
	for _, name := range models {
		if model, err := a.models.Resolve(name); err == nil && !model.HasPrice() {
			return refusal.New(refusal.PriceUnknown,
				"the price of %s is not known, so a limit on cost cannot hold; set a limit on tokens instead. %s",
				model, a.models.PriceAdvice(model))
		}
	}
	return nil
}
