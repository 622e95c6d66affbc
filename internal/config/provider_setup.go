package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func (s *Settings) setUpProviders(tables map[string]providerTable) {
	s.inUse = &providersInUse{}
	s.Providers = []Provider{s.custom(tables[Custom]), s.zai(tables[ZAI]), s.openAI(tables[OpenAI]), s.anthropic(tables[Anthropic])}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if known, isPreset := presetNamed(name); isPreset {
			s.Providers = append(s.Providers, s.fromPreset(known, tables[name]))
		} else if !isBuiltIn(name) {
			s.Providers = append(s.Providers, s.withKey(name, tables[name]))
		}
	}
	for _, known := range presets() {
		if _, hasTable := tables[known.name]; !hasTable {
			s.Providers = append(s.Providers, s.fromPreset(known, providerTable{}))
		}
	}
	for i := range s.Providers {
		p := &s.Providers[i]
		p.Vendor = vendorOf(*p)
		s.completeHeaders(p)
	}
}

func (s *Settings) custom(t providerTable) Provider {
	p := s.withKey(Custom, t, "GLMFLOW_API_KEY")
	p.BaseURL = s.environ.get("GLMFLOW_BASE_URL")
	p.Declared = p.BaseURL != ""
	switch {
	case !p.Declared:
		p.Problem = "GLMFLOW_BASE_URL is not set: export GLMFLOW_BASE_URL=<the server's address>"
	case !IsServerURL(p.BaseURL):
		p.Problem = "GLMFLOW_BASE_URL " + wantServerURL
	}
	return p
}

func (s *Settings) zai(t providerTable) Provider {
	const chinaPlanVariable = "ZAI_CODING_CN_API_KEY"
	t.Plan, t.Region = cmp.Or(t.Plan, PlanPayAsYouGo), cmp.Or(t.Region, RegionGlobal)
	host, path := "https://api.z.ai", "/api/paas/v4"
	variables := []string{"ZAI_API_KEY", "Z_AI_API_KEY"}
	if t.Region == RegionChina {
		host = "https://open.bigmodel.cn"
	}
	if t.Plan == PlanCoding {
		path = "/api/coding/paas/v4"
	}
	if t.Protocol == ProtocolAnthropic {
		path = "/api/anthropic"
	}
	if t.Region == RegionChina && t.Plan == PlanCoding {
		variables = slices.Insert(variables, 0, chinaPlanVariable)
	}
	t.BaseURL = cmp.Or(t.BaseURL, host+path)
	p := s.withKey(ZAI, t, variables...)
	switch {
	case p.Key != "" || p.Problem != "":
	case s.environ.get(chinaPlanVariable) != "":
		p.Declared = true
		p.Problem = fmt.Sprintf("%s is a key for the Coding Plan in China, which is used only if you ask for it. %s. "+
			"For pay as you go, export ZAI_API_KEY=<your key>. To use the plan anyway, put this in %s:\n"+
			"    [providers.zai]\n    plan = \"coding\"\n    region = \"china\"", chinaPlanVariable, CodingPlanCaution, s.File())
	default:
		p.Problem = "Z.ai has no key: export " + variables[0] + "=<your key>"
	}
	return p
}

func (s *Settings) openAI(t providerTable) Provider {
	p := s.withKey(OpenAI, t, "OPENAI_API_KEY")
	s.locate(&p, "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1")
	if p.Key == "" && p.Problem == "" {
		p.Problem = "OpenAI has no key: export OPENAI_API_KEY=<your key>"
	}
	return p
}

func (s *Settings) anthropic(t providerTable) Provider {
	t.Protocol = ProtocolAnthropic
	p := s.withKey(Anthropic, t, "ANTHROPIC_API_KEY")
	s.locate(&p, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com")
	if p.Key == "" && p.Problem == "" {
		p.Problem = "Anthropic has no key: export ANTHROPIC_API_KEY=<your key>"
	}
	return p
}

// locate gives a vendor its address, unless the settings have. The address and the key in the
// variables that the vendor's SDK reads belong together, so neither is used with another partner.
func (s *Settings) locate(p *Provider, keyVariable, addressVariable, usual string) {
	if p.BaseURL != "" {
		return
	}
	address := s.environ.get(addressVariable)
	if address == "" || !sameVariable(p.KeySource, keyVariable) {
		p.BaseURL = usual
		return
	}
	p.BaseURL, p.AddressSource = address, addressVariable
	if !IsServerURL(address) {
		p.Problem = addressVariable + " " + wantServerURL
	}
}

// withKey finds the key where the table says, or else in the first of the variables that is set.
// A missing key is a Problem and no error, so that work which needs no model goes on.
func (s *Settings) withKey(name string, t providerTable, variables ...string) Provider {
	p := t.Provider
	p.Name, p.Protocol = name, cmp.Or(p.Protocol, ProtocolOpenAI)
	switch {
	case t.keyFile != "":
		p.KeySource = s.expandHome(t.keyFile)
		if !filepath.IsAbs(p.KeySource) {
			p.KeySource = filepath.Join(s.ConfigDir, p.KeySource)
		}
		var err error
		if p.Key, err = readKey(p.KeySource); err != nil {
			p.Problem = fmt.Sprintf("the api_key_file of provider %s cannot be used: %v", name, err)
		}
	case t.keyEnv != "":
		if p.Key, p.KeySource = s.environ.get(t.keyEnv), t.keyEnv; p.Key == "" {
			p.Problem = fmt.Sprintf("provider %s has no key: export %s=<your key>", name, t.keyEnv)
		}
	default:
		for _, variable := range variables {
			if key := s.environ.get(variable); key != "" {
				p.Key, p.KeySource, p.Declared = key, variable, true
				break
			}
		}
	}
	if p.Problem == "" && strings.ContainsFunc(p.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		p.Problem = p.KeySource + " holds a space, a line break or another character that no key has; it must hold the key alone"
	}
	return p
}

// readKey returns the key even from a file that others can read, so that it is still redacted.
func readKey(path string) (string, error) {
	text, err := readText(path, maxKeyBytes)
	if err != nil {
		return "", err
	}
	key := strings.TrimSpace(text)
	if key == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return key, err
	}
	// Windows has no mode bits to look at.
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return key, fmt.Errorf("other users have access to it; run: chmod 600 %s", path)
	}
	return key, nil
}
