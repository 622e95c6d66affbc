package llm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
)

const defaultGLM = "glm-5.3"

// A Model is one model at one provider, with its effort.
type Model struct {
	provider *provider
	id       string
	// effort is a level that the model takes. Empty means the default.
	effort string
	// habits are set only inside a request.
	habits habits
}

// Provider returns the name of the model's provider. It is empty for a model that is not resolved.
func (m Model) Provider() string {
	if m.provider == nil {
		return ""
	}
	return m.provider.Name
}

// Host returns that of the server which the model's requests go to. It is empty for a model that is not resolved.
func (m Model) Host() string {
	if m.provider == nil {
		return ""
	}
	return m.provider.host()
}

// Redirection tells people where the model's requests go, if its name suggests another place. Otherwise it is empty.
func (m Model) Redirection() string {
	switch {
	case m.IsMoved():
		return fmt.Sprintf("requests for %s go to %s, as %s says", m.provider.Name, m.provider.host(), m.provider.AddressSource)
	case strings.HasPrefix(strings.ToLower(m.id), config.Ollama+"/") && !m.isAgent():
		return fmt.Sprintf("requests for %s go to your provider %s at %s; for Ollama itself, put the line [providers.ollama] in your settings",
			m.id, m.provider.Name, m.provider.host())
	}
	return ""
}

// IsMoved reports whether a variable has moved the model's vendor to a gateway.
func (m Model) IsMoved() bool {
	return m.provider != nil && m.provider.AddressSource != "" && !m.provider.Preset
}

// IsAtVendor reports whether the provider with this name is at OpenAI's or Anthropic's own address.
func (c *Client) IsAtVendor(name string) bool {
	p := c.named(name)
	return p != nil && p.AddressSource == "" && (p.host() == "api.openai.com" || p.host() == "api.anthropic.com")
}

// String returns the canonical name, provider/id, with $effort unless that is the default.
func (m Model) String() string {
	if m.provider == nil {
		return ""
	}
	return strings.TrimSuffix(m.provider.Name+"/"+m.id+"$"+m.effort, "$")
}

// Resolve finds the model for an alias, "id", "provider/id" or "acp/agent", each with an optional
// "$effort". An empty name, or an effort alone, means the default model. An error says what to
// add or change.
func (c *Client) Resolve(name string) (Model, error) {
	id, effort, viaDefault, err := c.expand(name)
	if err == nil && id == "" {
		if id, err = c.impliedModel(); err != nil {
			return Model{}, err
		}
		return c.resolve(id, effort)
	}
	var model Model
	if err == nil {
		model, err = c.resolve(id, effort)
	}
	if err != nil && viaDefault {
		err = fmt.Errorf("%s: %w", c.defaultSource, err)
	}
	return model, err
}

// Plausible returns nil if name resolves. So that a script can be checked on a machine with no
// key, it also does if no provider is ready and one that glmflow knows could serve the name.
func (c *Client) Plausible(name string) error {
	_, unresolved := c.Resolve(name)
	if unresolved == nil || slices.ContainsFunc(c.providers, func(p *provider) bool { return p.Problem == "" && !p.Implicit }) {
		return unresolved
	}
	id, _, viaDefault, err := c.expand(name)
	if viaDefault {
		return nil
	}
	if err == nil {
		_, _, err = c.route(id)
	}
	return err
}

func splitName(name string) (id, effort string, err error) {
	id, effort, hasEffort := strings.Cut(strings.TrimSpace(name), "$")
	id, effort = strings.TrimSpace(id), strings.ToLower(effort)
	if effort == "none" || effort == "disabled" {
		effort = "off"
	}
	if levels := facade.Efforts(); hasEffort && !slices.Contains(levels, effort) {
		return "", "", fmt.Errorf("model %q has an unknown effort: after the $ write one of %s", name, strings.Join(levels, ", "))
	}
	if strings.HasSuffix(id, "/") || strings.ContainsFunc(id, unicode.IsControl) {
		return "", "", fmt.Errorf("model %q is not a name: write id or provider/id, as in zai/%s", name, defaultGLM)
	}
	return id, effort, nil
}

func (c *Client) resolve(name, effort string) (Model, error) {
	p, id, err := c.route(name)
	if err != nil {
		return Model{}, err
	}
	if p.Problem != "" {
		return Model{}, fmt.Errorf("model %q cannot be used: %s", name, p.Problem)
	}
	m := Model{provider: p, id: id, effort: effort}
	if p != c.acp && isGLM(id) {
		m.effort = glmEffort(m, effort)
	}
	return m, nil
}

// impliedModel is the default model of the first provider that the user set up.
func (c *Client) impliedModel() (string, error) {
	chosen := c.chosen()
	if at := slices.IndexFunc(c.providers, func(p *provider) bool { return p.Declared }); len(chosen) == 0 && at >= 0 {
		return "", c.noDefault(c.providers[at])
	}
	if len(chosen) == 0 {
		return "", errors.New("no model is set up. For GLM at Z.ai:\n    export ZAI_API_KEY=<your key>\n" +
			"For any OpenAI-compatible server:\n    export GLMFLOW_BASE_URL=<its address> GLMFLOW_MODEL=<a model's id> GLMFLOW_API_KEY=<its key, if any>\n" +
			"For Ollama:\n    export GLMFLOW_MODEL=ollama/<a model's name>")
	}
	switch p := chosen[0]; {
	case len(p.Models) > 0:
		return p.Name + "/" + p.Models[0], nil
	case p.Name == config.ZAI:
		return p.Name + "/" + defaultGLM, nil
	default:
		return "", c.noDefault(p)
	}
}

func (c *Client) noDefault(p *provider) error {
	example := strings.TrimPrefix(p.Name+"/<a model's id>", config.Custom+"/")
	return fmt.Errorf("no default model is chosen for %s:\n    export GLMFLOW_MODEL=%s\nor put model = %q in %s",
		p.host(), example, example, c.settingsFile)
}

// route picks the provider of a name, ready or not, and returns the id as that provider spells it.
func (c *Client) route(name string) (*provider, string, error) {
	custom := c.named(config.Custom)
	hasCustom := custom != nil && custom.Declared
	prefix, id, hasPrefix := strings.Cut(name, "/")
	if hasPrefix && strings.EqualFold(prefix, config.ACP) {
		return c.routeAgent(id)
	}
	var prefixed *provider
	if hasPrefix {
		prefixed = c.named(prefix)
	}
	// Gateways have ids such as openai/gpt-6-sol, so a provider that is not set up gives way. So does
	// one that only a key has set up, until all of the user's own have been passed over.
	if prefixed != nil && !prefixed.Implicit && (prefixed.Declared || !hasCustom) {
		return c.at(prefixed, id)
	}
	if hasCustom {
		return c.at(custom, name)
	}
	preferred := c.preferred()
	if preferred != nil && preferred.claims(name) {
		return c.at(preferred, name)
	}
	for _, p := range c.providers {
		if p.Declared && !p.Implicit && p.claims(name) {
			return c.at(p, name)
		}
	}
	if preferred != nil && preferred.takesAny() {
		return c.at(preferred, name)
	}
	if prefixed != nil {
		return c.at(prefixed, id)
	}
	for _, p := range c.providers {
		if p.claims(name) {
			return c.at(p, name)
		}
	}
	return nil, "", fmt.Errorf("no provider serves model %q: use a GLM model such as %s, write provider/id, "+
		"or add its server with export GLMFLOW_BASE_URL=<its address> or as [providers.NAME] in %s", name, defaultGLM, c.settingsFile)
}

// preferred is the provider that the default model names, or else the only one that is set up.
func (c *Client) preferred() *provider {
	id, _, _, _ := c.expand("") // A default that is at fault prefers none.
	if prefix, _, ok := strings.Cut(id, "/"); ok && c.named(prefix) != nil && !c.named(prefix).Implicit {
		return c.named(prefix)
	}
	if chosen := c.chosen(); len(chosen) == 1 {
		return chosen[0]
	}
	return nil
}

// chosen returns the providers that could give the default. A vendor's key is often in the environment
// for another program's sake, so without a list of models a vendor gives way, and a preset does not count.
func (c *Client) chosen() []*provider {
	declared := slices.DeleteFunc(slices.Clone(c.providers), func(p *provider) bool { return !p.Declared || p.Preset && len(p.Models) == 0 })
	meant := slices.DeleteFunc(slices.Clone(declared), func(p *provider) bool { return p.isVendor() && len(p.Models) == 0 })
	if len(meant) > 0 {
		return meant
	}
	return declared
}

func (p *provider) isVendor() bool {
	return p.Name == config.OpenAI || p.Name == config.Anthropic || p.Preset
}

func (c *Client) named(name string) *provider {
	for _, p := range c.providers {
		if strings.EqualFold(p.Name, name) {
			return p
		}
	}
	return nil
}

func (c *Client) at(p *provider, id string) (*provider, string, error) {
	if listed := p.listed(id); listed != "" {
		return p, listed, nil
	}
	switch {
	case len(p.Models) > 0:
		return nil, "", fmt.Errorf("provider %s has no model %q: use one of %s, or add it to models under [providers.%s] in %s",
			p.Name, id, strings.Join(p.Models, ", "), p.Name, c.settingsFile)
	case p.Name == config.ZAI || p.isVendor() && p.claims(id):
		return p, strings.ToLower(id), nil
	}
	return p, id, nil
}

func (p *provider) listed(id string) string {
	for _, listed := range p.Models {
		if strings.EqualFold(listed, id) {
			return listed
		}
	}
	return ""
}

// claims reports whether an id without a provider is known to be this provider's.
func (p *provider) claims(id string) bool {
	id = strings.ToLower(id)
	switch {
	case len(p.Models) > 0:
		return p.listed(id) != ""
	case p.Name == config.ZAI:
		return isGLM(id)
	case p.Name == config.Anthropic:
		return strings.HasPrefix(id, "claude-")
	case p.Name == config.OpenAI:
		return strings.HasPrefix(id, "gpt-") || len(id) > 1 && id[0] == 'o' && unicode.IsDigit(rune(id[1]))
	case p.Preset && p.Name == config.Moonshot:
		return strings.HasPrefix(id, "kimi-") || strings.HasPrefix(id, "moonshot-")
	case p.Preset && (p.Name == config.Gemini || p.Name == config.DeepSeek):
		// A colon marks a name in Ollama, such as deepseek-r1:8b.
		return strings.HasPrefix(id, p.Name+"-") && !strings.ContainsAny(id, ":/")
	}
	return false
}

func (p *provider) takesAny() bool {
	return len(p.Models) == 0 && p.Name != config.ZAI && !p.isVendor()
}
