package config

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// readHeaders reads a provider's choice of header for its key, and its extra headers.
func readHeaders(t *table, p *providerTable) {
	p.AuthHeader = t.text("auth_header")
	if p.AuthHeader != "" && !isHeaderName(p.AuthHeader) {
		t.refuse("auth_header", `must be the name of a header, such as "authorization", "x-api-key" or "api-key"`)
	}
	p.Headers, p.headerVariables = t.texts("headers"), t.texts("headers_env")
	for _, name := range slices.Sorted(maps.Keys(p.Headers)) {
		if !isHeaderName(name) || !isHeaderValue(p.Headers[name]) {
			t.refuse("headers", `must hold names of headers, each with one line of text, as in { "X-Team" = "tools" }`)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.headerVariables)) {
		if !isHeaderName(name) || !isVariableName(p.headerVariables[name]) {
			t.refuse("headers_env", `must hold names of headers, each with the name of a variable, as in { "X-Token" = "MY_TOKEN" }`)
		}
	}
}

// completeHeaders adds the headers whose values are in the environment.
func (s *Settings) completeHeaders(p *Provider) {
	for _, name := range slices.Sorted(maps.Keys(p.headerVariables)) {
		variable := p.headerVariables[name]
		value := s.environ.get(variable)
		p.Headers[name] = value
		if p.Problem == "" && (value == "" || !isHeaderValue(value)) {
			p.Problem = fmt.Sprintf("provider %s has no value for its header %s: export %s=<one line of text>", p.Name, name, variable)
		}
	}
}

// headerCredentials returns the values of the extra headers that are secret: those from the
// environment, and those whose name says so.
func (p Provider) headerCredentials() []string {
	var credentials []string
	for name, value := range p.Headers {
		if p.headerVariables[name] != "" || namesCredential(name) || http.CanonicalHeaderKey(name) == "Cookie" {
			credentials = append(credentials, strings.TrimPrefix(value, "Bearer "))
		}
	}
	return credentials
}

func isHeaderName(name string) bool {
	return onlyOf(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.")
}

func isHeaderValue(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r == 0x7f })
}

func isVariableName(name string) bool {
	return onlyOf(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_")
}
