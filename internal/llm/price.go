package llm

import (
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm/catalog"
)

// prices gives the user's price, or else the catalogue's with its tiers. It is nil if there is none.
func (m Model) prices() (*config.Price, []catalog.Tier) {
	if m.provider == nil || m.isAgent() {
		return nil, nil
	}
	if price, ok := m.provider.Prices[strings.ToLower(m.id)]; ok {
		return &price, nil
	}
	if m.provider.Preset && m.provider.Vendor == config.Ollama && !isOllamaCloud(m.id) {
		return &config.Price{}, nil
	}
	facts, _ := m.facts()
	return facts.Price, facts.Tiers
}

// HasPrice reports whether the cost of the model's tokens is known, or comes with each reply.
func (m Model) HasPrice() bool {
	price, _ := m.prices()
	return price != nil || m.provider != nil && m.provider.Vendor == config.OpenRouter
}

// PriceAdvice says what to put in the settings to give a resolved model a price. It takes
// several lines, and ends with no line break.
func (c *Client) PriceAdvice(m Model) string {
	if m.isAgent() {
		return "An installed coding agent has no price. Limit it by asks or by time instead."
	}
	return fmt.Sprintf("For a vendor's new model, run glmflow models --update. "+
		"Or put its price, in US dollars for a million tokens (0 for a free model), in %s:\n"+
		"    [providers.%s.prices.%q]\n    input = <price>\n    cached_input = <price>\n    output = <price>",
		c.settingsFile, m.provider.Name, m.id)
}

// Priced adds the cost to the token counts of one request.
func (m Model) Priced(u facade.Usage) facade.Usage {
	price, tiers := m.prices()
	if price == nil {
		u.Unpriced = u != facade.Usage{}
		return u
	}
	for _, tier := range tiers {
		if u.InputTokens > tier.Above {
			price = &tier.Price
		}
	}
	plain := u.InputTokens - u.CachedTokens - u.CacheWriteTokens
	u.CostUSD = (float64(plain)*price.Input + float64(u.CachedTokens)*price.CachedInput +
		float64(u.CacheWriteTokens)*price.CacheWrite + float64(u.OutputTokens)*price.Output) / 1e6
	u.CacheSavingUSD = (float64(u.CachedTokens)*(price.Input-price.CachedInput) +
		float64(u.CacheWriteTokens)*(price.Input-price.CacheWrite)) / 1e6
	return u
}
