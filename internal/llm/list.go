package llm

import (
	"maps"
	"slices"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm/catalog"
)

// A Listing is a name that a script may give as its model.
type Listing struct {
	ID string `json:"id"`
	// AliasOf is, for an alias, the canonical name of its model, or else what the settings say.
	AliasOf    string `json:"aliasOf,omitempty"`
	ProviderID string `json:"providerId,omitempty"`
	ModelID    string `json:"modelId,omitempty"`
	// ReasoningLevels are the efforts that differ for the model, where that is known.
	ReasoningLevels       []string `json:"reasoningLevels,omitempty"`
	DefaultReasoningLevel string   `json:"defaultReasoningLevel,omitempty"`
	// ContextWindow is zero for an installed coding agent, and Price is nil if it is not known.
	ContextWindow int           `json:"contextWindow,omitempty"`
	Images        bool          `json:"images,omitempty"`
	Price         *config.Price `json:"price,omitempty"`
	// PriceTiers replace the price for long requests.
	PriceTiers []catalog.Tier `json:"priceTiers,omitempty"`
	// DisabledReason says what to change before the model can be used.
	DisabledReason string `json:"disabledReason,omitempty"`
}

// A ProviderListing is a provider that the user has set up, or tried to.
type ProviderListing struct {
	ID       string `json:"id"`
	Protocol string `json:"protocol"`
	// Host is all of the address that is safe to show, and KeySource the key's variable or file.
	Host           string `json:"host,omitempty"`
	KeySource      string `json:"keySource,omitempty"`
	Caution        string `json:"caution,omitempty"`
	DisabledReason string `json:"disabledReason,omitempty"`
	// Unused says that only a key in the environment has set it up, and no setting names a model of it.
	Unused bool `json:"unused,omitempty"`
}

// Providers returns those that the user has set up, or tried to.
func (c *Client) Providers() []ProviderListing {
	listings := []ProviderListing{}
	for _, p := range c.providers {
		if isNamed := len(c.namedModels(p)) > 0; p.Declared || isNamed {
			listings = append(listings, ProviderListing{
				ID: p.Name, Protocol: p.Protocol, Host: p.host(), KeySource: p.KeySource, Caution: p.Caution(), DisabledReason: p.Problem,
				Unused: p.Implicit && !isNamed,
			})
		}
	}
	return listings
}

// List returns the models that the settings name or imply, and then the aliases. It asks no
// provider, so one with no list of models may serve more.
func (c *Client) List() []Listing {
	listings := []Listing{}
	for _, p := range append(slices.Clone(c.providers), c.acp) {
		for _, id := range c.modelsOf(p, p.usualModels()) {
			listings = append(listings, Model{provider: p, id: id}.listing())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.aliases)) {
		listing := Listing{AliasOf: c.aliases[name]}
		if m, err := c.resolveAlias(name); err != nil {
			listing.DisabledReason = err.Error()
		} else {
			listing = m.listing()
			listing.AliasOf = m.String()
		}
		listing.ID = name
		listings = append(listings, listing)
	}
	return listings
}

// namedModels returns the ids of a provider that the settings name: as the default model, in an
// alias, or as a fallback.
func (c *Client) namedModels(p *provider) []string {
	var ids []string
	for _, name := range slices.Concat([]string{""}, slices.Sorted(maps.Keys(c.aliases)), c.FallbackNames(nil)) {
		if m, err := c.Resolve(name); err == nil && m.provider == p && !slices.Contains(ids, m.id) {
			ids = append(ids, m.id)
		}
	}
	return ids
}

// Named returns the models that the settings name or list, or make the default.
func (c *Client) Named() []Model {
	var models []Model
	for _, p := range c.providers {
		for _, id := range c.modelsOf(p, nil) {
			if p.Problem == "" {
				models = append(models, Model{provider: p, id: id})
			}
		}
	}
	return models
}

// modelsOf returns the ids that a provider is known to serve. Those that the settings name come
// first, and then its own list, or usual if it has none.
func (c *Client) modelsOf(p *provider, usual []string) []string {
	ids := c.namedModels(p)
	if !p.Declared {
		return ids
	}
	if len(p.Models) > 0 {
		usual = p.Models
	}
	for _, id := range usual {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p *provider) usualModels() []string {
	switch p.Name {
	case config.ZAI:
		return []string{defaultGLM, "glm-5.4", "glm-5.3-flash", "glm-5.2", "glm-5.1", "glm-5"}
	case config.Anthropic:
		return []string{"claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-4-5"}
	}
	// OpenRouter has hundreds, and the user's own providers are not in the catalogue.
	if p.isVendor() && p.Name != config.OpenRouter {
		known, _ := p.catalog()
		return slices.Sorted(maps.Keys(known.Vendors[p.Name]))
	}
	return nil
}

func (m Model) listing() Listing {
	p := m.provider
	listing := Listing{ID: p.Name + "/" + m.id, ProviderID: p.Name, ModelID: m.id, DisabledReason: p.Problem}
	if m.isAgent() {
		return listing
	}
	listing.ContextWindow, listing.Images = m.Window(), m.takesImages()
	listing.Price, listing.PriceTiers = m.prices()
	switch version := claudeVersion(m.id); {
	case isGLM(m.id) && glmVersion(m.id) >= glmThinking:
		listing.DefaultReasoningLevel = "high"
		listing.ReasoningLevels = slices.DeleteFunc([]string{"off", "low", "high", "max"}, func(level string) bool {
			return level != "high" && glmEffort(m, level) != level
		})
	case version >= claudeAdaptive && p.speaksMessages():
		listing.ReasoningLevels = slices.DeleteFunc([]string{"off", "low", "medium", "high", "xhigh", "max"}, func(level string) bool {
			return claudeEffort(version, level) != level
		})
	default:
		listing.ReasoningLevels, _ = m.efforts()
	}
	return listing
}
