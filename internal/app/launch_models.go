package app

import (
	"cmp"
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

// modelsNamed returns the names of the models that a program picks itself or through its roles. program may be nil.
func (a *App) modelsNamed(program *facade.Program, roles map[string]facade.Persona) []string {
	var names []string
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		names = append(names, roles[role].Model)
	}
	if program == nil {
		return names
	}
	for _, name := range program.Plan.Preferred {
		if dialect.IsHonoured(name, slices.Collect(maps.Keys(a.settings.Aliases))) {
			names = append(names, name)
		}
	}
	return append(names, program.Plan.Models...)
}

// admitModels completes a launch that has been governed, and that may use the launch's model and
// those named. It checks the fallbacks, keeps the providers' keys from commands, and tells of any
// address that a variable has moved. last is the launch before, if there is one.
func (a *App) admitModels(launch *journal.Launch, last journal.Launch, named []string) error {
	named = slices.DeleteFunc(append([]string{cmp.Or(launch.Model, last.Model)}, named...), func(name string) bool { return name == "" })
	if len(named) == 0 && len(launch.Fallback) == 0 {
		return nil
	}
	fallbacks, err := a.chooseFallbacks(launch, last)
	if err != nil {
		return err
	}
	if err := a.requirePrices(launch.Budget, last.Budget, fallbacks...); err != nil {
		return err
	}
	for _, name := range append(named, fallbacks...) {
		model, _ := a.models.Resolve(name) // One that does not resolve does not run.
		a.settings.Use(model.Provider())
		if model.IsMoved() {
			ordered.AddOnce(&launch.Gateways, model.Provider())
		}
		if redirection := model.Redirection(); redirection != "" {
			ordered.AddOnce(&launch.Cautions, redirection)
		}
	}
	if err := a.models.CatalogFault(); err != nil {
		launch.Cautions = append(launch.Cautions, err.Error())
	}
	return nil
}

// chooseFallbacks returns the full names of the fallbacks that hold for a launch. It records them
// in the launch, unless they are the settings', which each launch reads anew. A fallback that
// cannot be used is refused now, since it would otherwise fail when nobody is watching.
func (a *App) chooseFallbacks(launch *journal.Launch, last journal.Launch) ([]string, error) {
	if len(launch.Fallback) == 0 {
		launch.Fallback = last.Fallback
	}
	if slices.Contains(launch.Fallback, facade.NoFallback) && len(launch.Fallback) > 1 {
		return nil, refusal.New(refusal.InvalidInput, "the fallback %s turns all off, and cannot stand beside others", facade.NoFallback)
	}
	var names []string
	for _, name := range a.models.FallbackNames(launch.Fallback) {
		model, err := a.models.ResolveFallback(name)
		switch {
		case err == nil:
			name = model.String()
		case launch.Workers != journal.Workers{}:
			a.warn(fmt.Sprintf("only workers can use the fallback %s, because %v", name, err))
		default:
			return nil, refusal.New(refusal.ModelNotAvailable, "the fallback %q cannot be used: %v\nTo go without one, give the fallback %s", name, err, facade.NoFallback)
		}
		names = append(names, name)
	}
	if len(launch.Fallback) > 0 && names != nil {
		launch.Fallback = names
	}
	return names, nil
}

// requireSameProviders refuses to go on with recorded names that would now lead elsewhere. A name
// such as ollama/qwen3 gives way to a gateway that has been set up since, which would get the work. And
// a vendor would get a gateway's key, if the variable with the gateway's address is no longer set.
func (a *App) requireSameProviders(asked, last journal.Launch) error {
	var kept []string
	if asked.Model == "" {
		kept = append(kept, last.Model)
	}
	if len(asked.Fallback) == 0 {
		kept = append(kept, last.Fallback...)
	}
	for _, provider := range last.Gateways {
		if asked.Model == "" && a.models.IsAtVendor(provider) {
			return refusal.New(refusal.ModelNotAvailable, "the work began at a gateway for %s, and would now go to the vendor itself. To stay, set %s_BASE_URL again. To change, name the model again",
				provider, strings.ToUpper(provider))
		}
	}
	for _, name := range kept {
		recorded, _, _ := strings.Cut(name, "/")
		model, err := a.models.Resolve(name)
		if err == nil && config.IsPreset(recorded) && model.Provider() != recorded && last.Workers == (journal.Workers{}) {
			return refusal.New(refusal.ModelNotAvailable, "the work began with %s, and that name now leads to the provider %s. To stay, put the line [providers.%s] in %s. To change, name the model again",
				name, model.Provider(), recorded, a.settings.File())
		}
	}
	return nil
}
