package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
)

// Package is the npm package whose catalogue the data comes from. It has one JSON file for each provider.
const Package = "@earendil-works/pi-ai"

const credit = "The figures are from the model catalogue of " + Package + ", by Mario Zechner and its contributors, under the MIT licence."

// vendorOf gives glmflow's name for one of the package's providers, or "" for one that it has no use for.
func vendorOf(provider string) string {
	switch provider {
	case "google":
		return config.Gemini
	case "moonshotai":
		return config.Moonshot
	case config.ZAI, config.OpenAI, config.Anthropic, config.DeepSeek, config.OpenRouter:
		return provider
	}
	return ""
}

// A piModel is one entry of a provider's file.
type piModel struct {
	ID, Provider, Type       string
	Reasoning                bool
	Input                    []string
	ContextWindow, MaxTokens int
	// ThinkingLevelMap has null for a level that the model refuses.
	ThinkingLevelMap map[string]*string
	Compat           struct{ SupportsReasoningEffort *bool }
	Cost             struct {
		piRates
		Tiers []struct {
			piRates
			InputTokensAbove int64
		}
	}
}

type piRates struct{ Input, Output, CacheRead, CacheWrite float64 }

// addProviderFile adds the chat models of one of the package's files, which holds them by API and then by key.
func (c *Catalog) addProviderFile(data []byte) error {
	var apis map[string]map[string]piModel
	if err := json.Unmarshal(data, &apis); err != nil {
		if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			return fmt.Errorf("it is not valid JSON: %w", err)
		}
		return errors.New("it is not a list of models")
	}
	for _, models := range apis {
		for _, entry := range models {
			vendor := vendorOf(entry.Provider)
			if vendor == "" || entry.ID == "" || cmp.Or(entry.Type, "chat") != "chat" {
				continue
			}
			if c.Vendors[vendor] == nil {
				c.Vendors[vendor] = map[string]Model{}
			}
			c.Vendors[vendor][strings.ToLower(entry.ID)] = entry.converted()
		}
	}
	return nil
}

func (p piModel) converted() Model {
	model := Model{
		Window:    p.ContextWindow,
		MaxOutput: p.MaxTokens,
		Images:    slices.Contains(p.Input, "image"),
		Reasons:   p.Reasoning,
		Efforts:   p.efforts(),
	}
	// OpenAI keeps the last 128,000 tokens of a window of 400,000 for the reply alone.
	if p.Provider == config.OpenAI && p.ContextWindow == 400_000 {
		model.Window = 272_000
	}
	// Zeros also stand for a price that depends on the request, as with a router.
	if p.Cost.Input == 0 && p.Cost.Output == 0 && !strings.HasSuffix(p.ID, ":free") {
		return model
	}
	model.Price = new(p.Cost.price())
	for _, tier := range p.Cost.Tiers {
		model.Tiers = append(model.Tiers, Tier{Above: tier.InputTokensAbove, Price: tier.price()})
	}
	slices.SortFunc(model.Tiers, func(a, b Tier) int { return cmp.Compare(a.Above, b.Above) })
	return model
}

// price charges cached tokens as plain input where the catalogue has no rate for them.
func (r piRates) price() config.Price {
	return config.Price{Input: r.Input, CachedInput: cmp.Or(r.CacheRead, r.Input), CacheWrite: max(r.CacheWrite, r.Input), Output: r.Output}
}

// efforts follows the package's rule: the two highest levels must be named, and the others are
// there unless they are null.
func (p piModel) efforts() []string {
	if !p.Reasoning {
		return nil
	}
	onlyOnOrOff := p.Compat.SupportsReasoningEffort != nil && !*p.Compat.SupportsReasoningEffort
	return slices.DeleteFunc(facade.Efforts(), func(level string) bool {
		sent, named := p.ThinkingLevelMap[level]
		switch {
		case onlyOnOrOff && level != "off":
			return true
		case named:
			return sent == nil
		}
		return level == "xhigh" || level == "max"
	})
}
