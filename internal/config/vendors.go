package config

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// The providers that need no table: a key in the usual variable sets each up, and Ollama needs nothing.
// Such keys are often in the environment for another program, so these providers serve only names
// that no other would, and their variables are withheld only from runs that use them.
const (
	Gemini     = "gemini"
	OpenRouter = "openrouter"
	DeepSeek   = "deepseek"
	Moonshot   = "moonshot"
	Ollama     = "ollama"
)

// A preset is what glmflow knows of one of those providers.
type preset struct {
	name, address string
	// variables may hold its key. The first that is set counts.
	variables []string
}

func presets() []preset {
	return []preset{
		{Gemini, "https://generativelanguage.googleapis.com/v1beta/openai", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}},
		{OpenRouter, "https://openrouter.ai/api/v1", []string{"OPENROUTER_API_KEY"}},
		{DeepSeek, "https://api.deepseek.com", []string{"DEEPSEEK_API_KEY"}},
		{Moonshot, "https://api.moonshot.ai/v1", []string{"MOONSHOT_API_KEY"}},
		{Ollama, "", nil},
	}
}

func presetNamed(name string) (preset, bool) {
	for _, known := range presets() {
		if known.name == name {
			return known, true
		}
	}
	return preset{}, false
}

// IsPreset reports whether a name is that of one of those providers.
func IsPreset(provider string) bool {
	_, isPreset := presetNamed(provider)
	return isPreset
}

// UsualVariables returns the variables in which the key of one of those providers is usually found.
func UsualVariables(provider string) []string {
	known, _ := presetNamed(provider)
	return known.variables
}

// vendorOf says whose API a provider has, by its host or else by its name. It is empty for any other.
func vendorOf(p Provider) string {
	switch host := hostOf(p.BaseURL); {
	case host == "api.openai.com", strings.HasSuffix(host, ".openai.azure.com"):
		return OpenAI
	case host == "api.anthropic.com":
		return Anthropic
	case host == "generativelanguage.googleapis.com":
		return Gemini
	case host == "openrouter.ai", strings.HasSuffix(host, ".openrouter.ai"):
		return OpenRouter
	case host == "api.deepseek.com":
		return DeepSeek
	case host == "api.moonshot.ai", host == "api.moonshot.cn":
		return Moonshot
	}
	if IsPreset(p.Name) || isBuiltIn(p.Name) && p.Name != Custom {
		return p.Name
	}
	return ""
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// fromPreset sets up one of those providers, with whatever the user's table of that name says.
func (s *Settings) fromPreset(known preset, t providerTable) Provider {
	// A table with another address is a provider of the user's own, and gets no key that it does not name.
	if t.BaseURL != "" {
		if hostOf(t.BaseURL) != hostOf(known.address) {
			known.variables = nil
		}
		return s.withKey(known.name, t, known.variables...)
	}
	t.BaseURL = known.address
	p := s.withKey(known.name, t, known.variables...)
	p.Preset, p.Implicit = true, !t.Declared
	switch {
	case known.name == Ollama:
		s.locateOllama(&p)
	case p.Key == "" && p.Problem == "":
		p.Problem = "provider " + known.name + " has no key: export " + known.variables[0] + "=<your key>"
	}
	return p
}

// locateOllama reads OLLAMA_HOST as Ollama's own client does: the scheme, the host and the port are each optional.
func (s *Settings) locateOllama(p *Provider) {
	const variable, usualPort = "OLLAMA_HOST", "11434"
	address := s.environ.get(variable)
	if address != "" {
		p.AddressSource = variable
	}
	if !strings.Contains(address, "://") {
		hostPort, path, _ := strings.Cut(address, "/")
		host, port, err := net.SplitHostPort(hostPort)
		if err != nil {
			host, port = strings.Trim(hostPort, "[]"), usualPort
		}
		// The variable also tells the server where to listen, which may be everywhere.
		if ip := net.ParseIP(host); ip != nil && ip.IsUnspecified() {
			host = ""
		}
		address = "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port) + "/" + path
	}
	p.BaseURL = strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1") + "/v1"
	if !IsServerURL(p.BaseURL) {
		p.Problem = variable + " must be a host and a port, such as localhost:11434"
	}
}

// providersInUse notes the providers that a launch has a model at. All copies of its Settings share one.
type providersInUse struct {
	mu    sync.Mutex
	names []string
	// environ is what ChildEnviron gives with them, or nil if that has yet to be worked out.
	environ []string
}

// Use notes that the launch has a model at a provider. From then on commands do not get its key.
func (s Settings) Use(provider string) {
	s.inUse.mu.Lock()
	defer s.inUse.mu.Unlock()
	if !slices.Contains(s.inUse.names, provider) {
		s.inUse.names, s.inUse.environ = append(s.inUse.names, provider), nil
	}
}
