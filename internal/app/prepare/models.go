package prepare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/journal"
)

// hasWorkers reports whether other machines serve the launch. They may have models that this one lacks.
func (p *preparation) hasWorkers() bool { return p.launch.Workers != journal.Workers{} }

// requireSameProviders refuses to go on with recorded names that would now lead elsewhere. A name
// such as ollama/qwen3 gives way to a gateway that has been set up since, which would get the work. And
// a vendor would get a gateway's key, if the variable with the gateway's address is no longer set.
func (p *preparation) requireSameProviders(context.Context) error {
	var kept []string
	if p.asked.Model == "" {
		kept = append(kept, p.last.Model)
		for _, provider := range p.last.Gateways {
			if p.Models.IsAtVendor(provider) {
				return refusal.New(refusal.ModelNotAvailable,
					"the work began at a gateway for %s, and would now go to the vendor itself. "+
						"To stay, set %s_BASE_URL again. To change, name the model again",
					provider, strings.ToUpper(provider))
			}
		}
	}
	if len(p.asked.Fallback) == 0 {
		kept = append(kept, p.last.Fallback...)
	}
	if p.last.Workers != (journal.Workers{}) {
		return nil
	}
	for _, name := range kept {
		recorded, _, _ := strings.Cut(name, "/")
		if !config.IsPreset(recorded) {
			continue
		}
		if model, err := p.Models.Resolve(name); err == nil && model.Provider() != recorded {
			return refusal.New(refusal.ModelNotAvailable,
				"the work began with %s, and that name now leads to the provider %s. "+
					"To stay, put the line [providers.%s] in %s. To change, name the model again",
				name, model.Provider(), recorded, p.Settings.File())
		}
	}
	return nil
}

// reviseModel gives a later launch the full name of the model that it asks for. If the provider did not
// know the last one, the cure may be in the settings, so their default is taken anew.
func (p *preparation) reviseModel(context.Context) error {
	failure := p.lastFailure
	wasUnknown := failure != nil && failure.ProviderStop != nil && failure.ProviderStop.Kind == "model_unavailable"
	if p.isFirst || p.asked.Model == "" && !wasUnknown {
		return nil
	}
	model, err := p.Models.Resolve(p.asked.Model)
	if err == nil {
		p.launch.Model = model.String()
	} else if !p.hasWorkers() {
		return err
	}
	return nil
}

// chooseModel gives a new run the full name of its model.
func (p *preparation) chooseModel(ctx context.Context) error {
	program := p.input.Program
	// The body of a hole may ask, so a model that is named is kept even if nothing asks yet.
	if !program.Asks() && p.launch.Model == "" {
		return p.requireModelPrices(ctx)
	}
	model, err := p.Models.Resolve(p.launch.Model)
	switch {
	case err == nil:
	case p.hasWorkers():
		p.Warn(fmt.Sprintf(
			"only workers can serve the run's model, and an ask that stays here will stop the run, because %v", err))
		p.launch.Model = cmp.Or(p.launch.Model, p.Settings.Model)
		return nil
	case p.launch.Model != "" || len(program.Plan.Models) == 0:
		return refusal.New(refusal.ModelNotAvailable, "%s needs a model, but %v", program.Name, err)
	default: // A script that names its models may never need the default.
		p.Warn(fmt.Sprintf("the run will stop at any role that names no model, because %v", err))
	}
	p.launch.Model = model.String()
	return p.requireModelPrices(ctx)
}

// modelsOf returns the models that a program may use, given the run's, which may be empty.
func modelsOf(program *facade.Program, model string) []string {
	if model == "" {
		return program.Plan.Models
	}
	return append([]string{model}, program.Plan.Models...)
}

func (p *preparation) requireModelPrices(context.Context) error {
	return p.requirePrices(modelsOf(p.input.Program, p.launch.Model)...)
}

// requirePrices refuses a limit on cost if one of the models has no known price, since the limit
// could then never be reached. A limit on cost that is only inherited from the last launch is let
// through if there is a limit on tokens too.
func (p *preparation) requirePrices(models ...string) error {
	budget := p.launch.Budget
	if budget.CostUSD == 0 || p.asked.Budget.CostUSD == 0 && budget.Tokens > 0 {
		return nil
	}
	for _, name := range models {
		if model, err := p.Models.Resolve(name); err == nil && !model.HasPrice() {
			return refusal.New(refusal.PriceUnknown,
				"the price of %s is not known, so a limit on cost cannot hold; set a limit on tokens instead. %s",
				model, p.Models.PriceAdvice(model))
		}
	}
	return nil
}

// modelsNamed returns the names of all the models that the launch may use, but for its fallbacks.
func (p *preparation) modelsNamed() []string {
	names := []string{p.launch.Model}
	for _, role := range slices.Sorted(maps.Keys(p.input.Roles)) {
		names = append(names, p.input.Roles[role].Model)
	}
	if program := p.input.Program; program != nil {
		aliases := slices.Collect(maps.Keys(p.Settings.Aliases))
		for _, name := range program.Plan.Preferred {
			if dialect.IsHonoured(name, aliases) {
				names = append(names, name)
			}
		}
		names = append(names, program.Plan.Models...)
	}
	if p.goal != nil {
		names = append(names, p.goal.judge)
	}
	names = append(names, p.distillingModel())
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// distillingModel returns the model that the settings name for the pass after this launch's run, or "".
func (p *preparation) distillingModel() string {
	memory, program := p.Settings.Memory, p.input.Program
	if !memory.Enabled || memory.NoDistil || p.Settings.NoProject || program != nil && !program.Asks() {
		return ""
	}
	return memory.Model
}

// admitModels checks the fallbacks, keeps the keys of the launch's providers from its commands, and
// tells of any address that a variable has moved.
func (p *preparation) admitModels(context.Context) error {
	named := p.modelsNamed()
	if len(named) == 0 && len(p.asked.Fallback) == 0 {
		return nil
	}
	fallbacks, err := p.chooseFallbacks()
	if err != nil {
		return err
	}
	if err := p.requirePrices(fallbacks...); err != nil {
		return err
	}
	if model := p.distillingModel(); model != "" {
		if err := p.requirePrices(model); err != nil {
			return err
		}
	}
	for _, name := range append(named, fallbacks...) {
		model, _ := p.Models.Resolve(name) // One that does not resolve does not run.
		p.Settings.Use(model.Provider())
		if model.IsMoved() {
			ordered.AddOnce(&p.launch.Gateways, model.Provider())
		}
		if redirection := model.Redirection(); redirection != "" {
			ordered.AddOnce(&p.launch.Cautions, redirection)
		}
	}
	if err := p.Models.CatalogFault(); err != nil {
		p.launch.Cautions = append(p.launch.Cautions, err.Error())
	}
	return nil
}

// chooseFallbacks returns the full names of the fallbacks that hold for the launch. It records them
// in the launch, unless they are the settings', which each launch reads anew. A fallback that
// cannot be used is refused now, since it would otherwise fail when nobody is watching.
func (p *preparation) chooseFallbacks() ([]string, error) {
	given := p.launch.Fallback
	if slices.Contains(given, facade.NoFallback) && len(given) > 1 {
		return nil, refusal.New(refusal.InvalidInput,
			"the fallback %s turns all off, and cannot stand beside others", facade.NoFallback)
	}
	var names []string
	for _, name := range p.Models.FallbackNames(given) {
		model, err := p.Models.ResolveFallback(name)
		switch {
		case err == nil:
			name = model.String()
		case p.hasWorkers():
			p.Warn(fmt.Sprintf("only workers can use the fallback %s, because %v", name, err))
		default:
			return nil, refusal.New(refusal.ModelNotAvailable,
				"the fallback %q cannot be used: %v\nTo go without one, give the fallback %s",
				name, err, facade.NoFallback)
		}
		names = append(names, name)
	}
	if len(given) > 0 && names != nil {
		p.launch.Fallback = names
	}
	return names, nil
}
