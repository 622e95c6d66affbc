package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzPlugin(f *testing.F) {
	f.Add(`{"name":"kit","skills":["./s"],"userConfig":{"k":{"default":1}}}`,
		`{"hooks":{"PreToolUse":[{"matcher":"Bash|Write","hooks":[{"type":"command","command":"x","if":"Bash(rm *)","timeout":5}]}]}}`,
		`{"mcpServers":{"a":{"command":"${CLAUDE_PLUGIN_ROOT}/a","env":{"K":"${K:-1}"}},"b":{"type":"http","url":"https://example.com"}}}`,
		`{"name":"shop","plugins":[{"name":"kit","source":"./"}]}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, manifest, hooks, servers, marketplace string) {
		for name, text := range map[string]string{
			".claude-plugin/plugin.json": manifest, "hooks/hooks.json": hooks, ".mcp.json": servers, ".claude-plugin/marketplace.json": marketplace,
		} {
			path := filepath.Join(dir, name)
			_ = os.MkdirAll(filepath.Dir(path), 0o700)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		CheckCatalog(dir)
		if p, err := Read(dir); err == nil {
			p.Programs()
			if p.Name == "" || p.Name == ".." || strings.ContainsAny(p.Name, `/\:`) {
				t.Errorf("a plugin is named %q", p.Name)
			}
		}
	})
}
