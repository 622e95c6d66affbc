package config

import (
	"cmp"
	"maps"
	"net/url"
	"runtime"
	"slices"
	"strings"
)

// isPlaceholder recognizes what local servers are given in place of a key. Blanking such a word
// out of ordinary text would damage the files that agents write.
func isPlaceholder(key string) bool {
	const shortestKey, longestWord = 8, 12
	isWord := len(key) <= longestWord && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz") == ""
	return len(key) < shortestKey || isWord || slices.Contains([]string{"lm-studio", "not-needed", "your-api-key"}, key)
}

// Getenv returns a variable of the environment that the settings were read with.
func (s Settings) Getenv(name string) string { return s.environ.get(name) }

type environment []string

// get returns the last value of a variable, as a child process would see it.
func (e environment) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); sameVariable(key, name) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

func hasVariable(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return sameVariable(other, name) })
}

// addressVariables may hold an address with credentials in it.
func addressVariables() []string {
	return []string{"GLMFLOW_BASE_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"}
}

func builtInKeyVariables() []string {
	return []string{"GLMFLOW_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY", "ZAI_CODING_CN_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"}
}

// ProviderVariables returns the variables that set up providers, whether or not they are set.
func (s Settings) ProviderVariables() []string {
	names := slices.Concat(addressVariables(), builtInKeyVariables(), []string{"OLLAMA_HOST"})
	for _, p := range s.Providers {
		names = slices.Concat(names, p.namedVariables(), UsualVariables(p.Name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// namedVariables returns those that the provider's table takes its key and its headers from.
func (p Provider) namedVariables() []string {
	names := slices.Collect(maps.Values(p.headerVariables))
	if p.keyEnv != "" {
		names = append(names, p.keyEnv)
	}
	return names
}

// keys returns the variables that hold keys, and the keys themselves in the form of Secrets.
// counts says whether to include a provider whose key is in a preset's usual variable.
func (s Settings) keys(counts func(provider string) bool) (variables, secrets []string) {
	variables = builtInKeyVariables()
	// Whoever has one of these can give work to the user's workers.
	variables = append(variables, "TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA", "TEMPORAL_GRPC_META_AUTHORIZATION", "TEMPORAL_CODEC_AUTH")
	for _, p := range s.Providers {
		variables = append(variables, p.namedVariables()...)
		usual := UsualVariables(p.Name)
		if hasVariable(usual, p.KeySource) {
			if !counts(p.Name) {
				continue
			}
			variables = append(variables, usual...)
		}
		secrets = append(secrets, p.Credentials()...)
	}
	for _, server := range s.ToolServers {
		if server.TokenEnv != "" {
			variables = append(variables, server.TokenEnv)
		}
		if server.OAuth.ClientSecretEnv != "" {
			variables = append(variables, server.OAuth.ClientSecretEnv)
		}
		secrets = append(secrets, urlCredentials(server.URL)...)
	}
	secrets = append(secrets, s.loginSecrets()...)
	for _, name := range variables {
		secrets = append(secrets, s.environ.get(name))
	}
	return variables, forRedaction(secrets)
}

// ChildEnviron returns the environment for commands, as of now: see Use. It lacks the variables
// that hold a provider's key, under any name, except those that the user's pass_env lists. It is
// never nil, which would make a child inherit everything.
func (s Settings) ChildEnviron() []string {
	s.inUse.mu.Lock()
	defer s.inUse.mu.Unlock()
	if s.inUse.environ == nil {
		s.inUse.environ = s.withoutKeys(s.inUse.names)
	}
	return slices.Clone(s.inUse.environ)
}

func (s Settings) withoutKeys(providersInUse []string) []string {
	hidden, secrets := s.keys(func(provider string) bool { return slices.Contains(providersInUse, provider) })
	addresses := addressVariables()
	child := make([]string, 0, len(s.environ))
	for _, entry := range s.environ {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		secret := hasVariable(hidden, name) || slices.Contains(secrets, value) ||
			hasVariable(addresses, name) && len(urlCredentials(value)) > 0
		if !secret || hasVariable(s.passEnv, name) {
			child = append(child, entry)
		}
	}
	return child
}

// Secrets returns the keys to redact, longest first, so that replacing them in order leaves no
// part of one that contains another. Placeholders are left out.
func (s Settings) Secrets() []string {
	_, secrets := s.keys(func(string) bool { return true })
	return secrets
}

// PassedToServers returns the values that pass_env and plugins give to MCP servers, in the form of Secrets.
func (s Settings) PassedToServers() []string {
	var values []string
	for _, server := range s.ToolServers {
		for _, name := range server.PassEnv {
			values = append(values, s.environ.get(name))
		}
		values = append(values, server.Given...)
	}
	return forRedaction(values)
}

func forRedaction(secrets []string) []string {
	secrets = slices.DeleteFunc(secrets, isPlaceholder)
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(secrets)
}

// Credentials returns the provider's key and whatever its address and its headers hold in place of one.
func (p Provider) Credentials() []string {
	credentials := append(urlCredentials(p.BaseURL), p.headerCredentials()...)
	if p.Key != "" {
		credentials = append(credentials, p.Key)
	}
	return credentials
}

// namesCredential reports whether a parameter or a header with this name is likely to hold one.
func namesCredential(name string) bool {
	inName := func(word string) bool { return strings.Contains(strings.ToLower(name), word) }
	return slices.ContainsFunc([]string{"key", "token", "secret", "pass", "auth", "sig", "code"}, inName)
}

func urlCredentials(address string) []string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		if strings.ContainsAny(address, "@?") {
			return []string{address}
		}
		return nil
	}
	var found []string
	if u.User != nil {
		password, _ := u.User.Password()
		found = append(found, cmp.Or(password, u.User.Username()))
	}
	for name, values := range u.Query() {
		if namesCredential(name) {
			found = append(found, values...)
		}
	}
	for _, plain := range slices.Clone(found) {
		if escaped := url.QueryEscape(plain); escaped != plain {
			found = append(found, escaped)
		}
	}
	return found
}
