package doctor

import (
	"context"
	"regexp"
	"strings"

	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/view"
)

// withItsFix splits a message that ends with the next step, as those of settings and models do.
func withItsFix(text string) view.Finding {
	step := regexp.MustCompile(
		`[.:;]\s+(For|export|run:|use|write|after|under|restore|upgrade|it must) `).FindStringIndex(text)
	if step == nil {
		return problem(text, "Correct that setting.")
	}
	return problem(text[:step[0]], strings.TrimSpace(text[step[0]+1:]))
}

func (e *examination) checkDefaultModel(context.Context) []view.Finding {
	model, err := e.env.Models.Resolve("")
	if err != nil {
		return []view.Finding{withItsFix(err.Error())}
	}
	findings := []view.Finding{fine("%s", model)}
	if agent, _ := model.Agent(); agent == "" && !model.HasPrice() {
		findings = append(findings,
			warning("it has no price, so its cost is neither shown nor limited", e.env.Models.PriceAdvice(model)))
	}
	if err := e.env.Models.CatalogFault(); err != nil {
		findings = append(findings, warning(err.Error(), "Run: glmflow models --update"))
	}
	return findings
}

func (e *examination) checkFallbacks(context.Context) (findings []view.Finding) {
	for _, name := range e.env.Models.FallbackNames(nil) {
		model, err := e.env.Models.ResolveFallback(name)
		finding := fine("%s", model)
		if err != nil {
			finding = withItsFix(err.Error())
		}
		findings = append(findings, about(name, finding)...)
	}
	return findings
}

func (e *examination) checkAliases(context.Context) (findings []view.Finding) {
	for _, model := range e.env.Models.List() {
		if _, isAlias := e.settings.Aliases[model.ID]; !isAlias {
			continue
		}
		finding := fine("%s", model.AliasOf)
		if model.DisabledReason != "" {
			finding = withItsFix(model.DisabledReason)
		}
		findings = append(findings, about(model.ID, finding)...)
	}
	return findings
}

func (e *examination) checkProviders(ctx context.Context) []view.Finding {
	return inParallel(e.env.Models.Providers(), func(p llm.ProviderListing) []view.Finding {
		findings := about(p.ID, e.probe(ctx, p))
		if p.Caution != "" {
			findings = append(findings, about(p.ID, warning(p.Caution,
				"To be safe, use a pay-as-you-go key, and remove plan and protocol from [providers.zai]."))...)
		}
		return findings
	})
}

func (e *examination) probe(ctx context.Context, p llm.ProviderListing) view.Finding {
	switch {
	case p.DisabledReason != "" && !p.Unused:
		return withItsFix(p.DisabledReason)
	case e.opts.Offline:
		return skipped("it is set up, and " + p.Host + " was not asked")
	case p.Unused:
		return skipped("its key is in " + p.KeySource +
			", and no setting names a model of it; to try one: glmflow doctor --ask --model " + p.ID + "/ID")
	}
	probe := e.env.Models.Probe(ctx, p.ID)
	if probe.Fault == "" {
		return fine("%s answered %s", p.Host, probe.Tried)
	}
	message := probe.Fault + "\nThe probe was " + probe.Tried
	if probe.Passing {
		return warning(message, probe.Fix)
	}
	return problem(message, probe.Fix)
}
