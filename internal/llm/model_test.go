package llm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
)

const (
	zaiKey       = "ZAI_API_KEY=zai-secret"
	openAIKey    = "OPENAI_API_KEY=openai-secret"
	anthropicKey = "ANTHROPIC_API_KEY=anthropic-secret"
	geminiKey    = "GEMINI_API_KEY=gemini-secret"
	customURL    = "GLMFLOW_BASE_URL=http://custom.test/v1"
)

func settings(t testing.TB, file string, environ ...string) config.Settings {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := config.Load(append(environ, "GLMFLOW_HOME="+home), home)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestResolve(t *testing.T) {
	const local = "[providers.local]\nbase_url = 'http://local.test'\n"
	const aliases = "[aliases]\nFast = 'glm-5.3-flash$max'\nquick = 'FAST'\nlazy = '$low'\ncoder = 'acp/codex'\n" +
		"a = 'b'\nb = 'a$low'\nbad = 'x$huge'\n'zai/glm-5' = 'glm-5.2'\n"
	for _, c := range []struct{ file, environ, name, want, wantErr string }{
		{environ: zaiKey, want: "zai/glm-5.3"},
		{environ: zaiKey + " " + openAIKey, want: "zai/glm-5.3"},
		{environ: zaiKey, name: "ZAI/GLM-5.2$MAX", want: "zai/glm-5.2$max"},
		{environ: zaiKey, name: "$off", want: "zai/glm-5.3$low"},
		{environ: zaiKey + " GLMFLOW_MODEL=glm-5.2$max", want: "zai/glm-5.2$max"},
		{environ: zaiKey + " GLMFLOW_MODEL=$max", want: "zai/glm-5.3$max"},
		{environ: zaiKey + " " + openAIKey, name: "gpt-5$low", want: "openai/gpt-5$low"},
		{environ: zaiKey + " " + customURL, name: "glm-5.3", want: "custom/glm-5.3"},
		{environ: zaiKey + " " + customURL, name: "zai/glm-5.3", want: "zai/glm-5.3"},
		{environ: customURL, name: "Qwen/Qwen3:8b", want: "custom/Qwen/Qwen3:8b"},
		{environ: customURL + " GLMFLOW_MODEL=openai/gpt-oss", want: "custom/openai/gpt-oss"},
		{environ: zaiKey + " " + anthropicKey, name: "Claude-Opus-5-5$low", want: "anthropic/claude-opus-5-5$low"},
		{file: local, environ: anthropicKey, name: "any", want: "local/any"},
		{file: local + "models = ['a']", environ: anthropicKey + " " + openAIKey, want: "local/a"},
		{file: local, name: "org/any", want: "local/org/any"},
		{file: local + "models = ['Big', 'small']", want: "local/Big"},
		{file: "model = 'local/x'\n" + local, environ: zaiKey, name: "glm-5", want: "zai/glm-5"},
		{file: "model = 'local/x'\n" + local, environ: zaiKey, name: "y", want: "local/y"},
		{environ: geminiKey, name: "gemini-3.6-flash", want: "gemini/gemini-3.6-flash"},
		{environ: geminiKey + " " + zaiKey, want: "zai/glm-5.3"},
		{environ: geminiKey, wantErr: "export GLMFLOW_MODEL=gemini/"},
		{environ: geminiKey + " " + customURL, name: "gemini/gemini-3.6-flash", want: "custom/gemini/gemini-3.6-flash"},
		{environ: geminiKey, file: local, name: "gemini-3.6-flash", want: "local/gemini-3.6-flash"},
		{environ: geminiKey, file: local, name: "gemini/gemini-3.6-flash", want: "local/gemini/gemini-3.6-flash"},
		{environ: geminiKey, file: local + "models = ['a']", name: "gemini/gemini-3.6-flash", want: "gemini/gemini-3.6-flash"},
		{environ: geminiKey + " " + customURL, file: "[providers.gemini]", name: "gemini/gemini-4-neon", want: "gemini/gemini-4-neon"},
		{environ: "OPENROUTER_API_KEY=k", name: "openrouter/anthropic/claude-sonnet-5.5", want: "openrouter/anthropic/claude-sonnet-5.5"},
		{environ: "DEEPSEEK_API_KEY=k", name: "deepseek-flash", want: "deepseek/deepseek-flash"},
		{environ: "DEEPSEEK_API_KEY=k", name: "deepseek-r1:8b", wantErr: "no provider serves"},
		{environ: "MOONSHOT_API_KEY=k", name: "kimi-k3$low", want: "moonshot/kimi-k3$low"},
		{environ: zaiKey, name: "kimi-k3", wantErr: "export MOONSHOT_API_KEY="},
		{environ: zaiKey, name: "ollama/hf.co/org/Model:Q4", want: "ollama/hf.co/org/Model:Q4"},
		{environ: customURL, name: "ollama/qwen3", want: "custom/ollama/qwen3"},
		{file: aliases, environ: zaiKey, name: "Quick", want: "zai/glm-5.3-flash$max"},
		{file: aliases, environ: zaiKey, name: "quick$low", want: "zai/glm-5.3-flash$low"},
		{file: aliases, environ: zaiKey, name: "quick$high", want: "zai/glm-5.3-flash"},
		{file: aliases, environ: zaiKey + " GLMFLOW_MODEL=quick", name: "lazy", want: "zai/glm-5.3-flash$low"},
		{file: aliases, environ: zaiKey, name: "zai/glm-5", want: "zai/glm-5"},
		{file: "model = 'mine'\n[aliases]\nmine = 'local/x'\n" + local, environ: zaiKey, name: "y", want: "local/y"},
		{file: aliases, environ: customURL + " GLMFLOW_MODEL=coder", want: "acp/codex"},
		{environ: customURL, name: "ACP/OpenCode/zai/GLM-5.3", want: "acp/opencode/zai/GLM-5.3"},
		{file: "[acp.mine]\ncommand = 'x'", name: "acp/mine$low", want: "acp/mine$low"},

		{environ: customURL, name: "acp/mine", wantErr: "one of claude, codex, gemini, opencode"},
		{file: aliases, environ: customURL, name: "a", wantErr: "circle: a -> b -> a"},
		{file: aliases, environ: customURL + " GLMFLOW_MODEL=b", wantErr: "GLMFLOW_MODEL: the aliases go round"},
		{file: aliases, environ: customURL, name: "bad", wantErr: "alias bad: "},
		{wantErr: "export ZAI_API_KEY="},
		{environ: anthropicKey, wantErr: "export GLMFLOW_MODEL=anthropic/"},
		{environ: zaiKey, name: "claude-opus-5-5", wantErr: "export ANTHROPIC_API_KEY="},
		{environ: "ZAI_CODING_CN_API_KEY=secret", wantErr: `plan = "coding"`},
		{environ: customURL, wantErr: "export GLMFLOW_MODEL="},
		{environ: openAIKey, wantErr: "export GLMFLOW_MODEL=openai/"},
		{environ: "GLMFLOW_BASE_URL=localhost:80", name: "x", wantErr: "GLMFLOW_BASE_URL must be"},
		{environ: zaiKey + " GLMFLOW_MODEL=no-such", wantErr: `GLMFLOW_MODEL: no provider serves model "no-such"`},
		{environ: zaiKey, name: "openai/gpt-5", wantErr: "export OPENAI_API_KEY="},
		{environ: zaiKey, name: "custom/glm-5.3", wantErr: "export GLMFLOW_BASE_URL="},
		{environ: zaiKey, name: "glm-5.3$huge", wantErr: "unknown effort"},
		{environ: zaiKey, name: "zai/", wantErr: "is not a name"},
		{file: local + "models = ['a']", name: "local/b", wantErr: "use one of a"},
		{file: local + "api_key_env = 'MINE'", name: "local/b", wantErr: "export MINE="},
	} {
		client := llm.New(llm.Options{Settings: settings(t, c.file, strings.Fields(c.environ)...)})
		model, err := client.Resolve(c.name)
		if model.String() != c.want || c.wantErr != "" && (err == nil || !strings.Contains(err.Error(), c.wantErr)) {
			t.Errorf("%+v: got %q, %v", c, model, err)
		}
		// A preset gives way to a gateway, and a resume then refuses to follow.
		if err != nil || config.IsPreset(model.Provider()) {
			continue
		}
		later := llm.New(llm.Options{Settings: settings(t, c.file, append(strings.Fields(c.environ), zaiKey, openAIKey, customURL, "GLMFLOW_MODEL=z$low")...)})
		if again, err := later.Resolve(c.want); again.String() != c.want {
			t.Errorf("with more providers, %s resolves to %q, %v", c.want, again, err)
		}
	}
}

func TestPlausible(t *testing.T) {
	const file = "[aliases]\nfast = 'glm-5.3-flash'\nloop = 'loop'"
	bare, keyed := llm.New(llm.Options{Settings: settings(t, file)}), llm.New(llm.Options{Settings: settings(t, file, zaiKey)})
	for name, want := range map[string][2]bool{
		"glm-5.3$low": {true, true}, "zai/glm-9": {true, true}, "openai/gpt-5": {true, false},
		"fast": {true, true}, "loop": {false, false}, "acp/claude": {true, true}, "acp/nobody": {false, false},
		"no-such": {false, false}, "nobody/glm-5.3": {false, false}, "glm-5.3$huge": {false, false},
	} {
		if got := [2]bool{bare.Plausible(name) == nil, keyed.Plausible(name) == nil}; got != want {
			t.Errorf("%s without and with a key: %v", name, got)
		}
	}
}

func TestAnInstalledAgentServesNoRequest(t *testing.T) {
	s := open(t, llm.Options{Settings: settings(t, "[acp.glm-5]\ncommand = 'x'", zaiKey)}, "acp/glm-5")
	if _, err := s.complete(t.Context()); err == nil || !strings.Contains(err.Error(), "coding agent") || s.model.HasPrice() {
		t.Errorf("got %v; has a price: %v", err, s.model.HasPrice())
	}
	for name, want := range map[string][2]string{"acp/opencode/zai/x": {"opencode", "zai/x"}, "acp/claude$low": {"claude", ""}, "glm-5.3": {}} {
		model, err := s.client.Resolve(name)
		if agent, id := model.Agent(); err != nil || [2]string{agent, id} != want {
			t.Errorf("%s: %q, %q, %v", name, agent, id, err)
		}
	}
}
