package config_test

import (
	"slices"
	"strings"
	"testing"
)

func TestOllamaHost(t *testing.T) {
	for value, want := range map[string]string{
		"": "http://127.0.0.1:11434/v1", "0.0.0.0": "http://127.0.0.1:11434/v1", ":99": "http://127.0.0.1:99/v1", "box": "http://box:11434/v1",
		"[::1]": "http://[::1]:11434/v1", "box:99/llm/": "http://box:99/llm/v1", "https://box": "https://box/v1", "http://box:99/v1": "http://box:99/v1",
	} {
		if p := provider(mustLoad(t, "", "", "OLLAMA_HOST="+value), "ollama"); p.BaseURL != want || p.Problem != "" {
			t.Errorf("%q gives %s; %s", value, p.BaseURL, p.Problem)
		}
	}
}

func TestAPresetsKeyIsWithheldOnceItIsUsed(t *testing.T) {
	environ := []string{"GEMINI_API_KEY=gemini-key-0123", "COPY=gemini-key-0123", "DEEPSEEK_API_KEY=deepseek-key-0123", "OPENAI_BASE_URL=http://me:password-0123@gw.test"}
	s := mustLoad(t, "", "", environ...)
	before := s.ChildEnviron()
	s.Use("gemini")
	if after := s.ChildEnviron(); !slices.Equal(before[:len(before)-1], environ[:3]) || !slices.Equal(after[:len(after)-1], environ[2:3]) {
		t.Errorf("commands get %v, and then %v", before, after)
	}
	if secrets := s.Secrets(); !slices.Contains(secrets, "deepseek-key-0123") {
		t.Errorf("only %v are redacted", secrets)
	}
}

func TestHeaders(t *testing.T) {
	const table = "[providers.p]\nbase_url = 'http://p.test'\n"
	s := mustLoad(t, table+"headers = { X-Team = 'tools-team', X-Auth = 'Bearer written-0123' }\nheaders_env = { X-Id = 'ID' }", "", "ID=passed-0123")
	if got := strings.Join(s.Secrets(), " "); got != "written-0123 passed-0123" || slices.Contains(s.ChildEnviron(), "ID=passed-0123") {
		t.Errorf("the secrets are %s, and commands get %v", got, s.ChildEnviron())
	}
	if p := provider(mustLoad(t, table+"headers_env = { X-Id = 'ID' }", ""), "p"); !strings.Contains(p.Problem, "export ID=") {
		t.Errorf("with no variable: %q", p.Problem)
	}
	for _, line := range []string{`headers = { X-A = "a\r\nB: c" }`, "headers = { 'X A' = 'a' }", "headers_env = { X-A = 'sk-pasted' }", "auth_header = 'Bearer x'"} {
		if _, err := load(t, table+line, ""); err == nil || !strings.Contains(err.Error(), "config.toml:3: providers.p.") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
