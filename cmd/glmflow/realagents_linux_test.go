//go:build agents

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// These tests need claude-agent-acp, codex-acp, gemini and opencode on the PATH.

func realClaude() realAgent {
	return realAgent{
		table: func(url string) string {
			return fmt.Sprintf("command = 'claude-agent-acp'\nenv = {ANTHROPIC_BASE_URL = %q, "+
				"ANTHROPIC_API_KEY = 'dummy', ANTHROPIC_MODEL = 'claude-sonnet-4-5', "+
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = '1'}",
				strings.TrimSuffix(url, "/v1"))
		},
		files: func(string) map[string]string {
			// It does not ask about these tools, and would run its commands in a sandbox of its own.
			const settings = `{"permissions": {"allow": ["Bash", "Write", "Edit"]}, "sandbox": {"enabled": true}}`
			return map[string]string{".claude/settings.json": settings, ".claude.json": "{}"}
		},
		settings:     ".claude/settings.json",
		instructions: ".claude/CLAUDE.md",
		standIn:      "$CLAUDE_CONFIG_DIR",
		shell:        func(command string) modeltest.Reply { return modeltest.Call("Bash", object{"command": command}) },
		edit: func(path string) modeltest.Reply {
			return modeltest.Call("Write", object{"file_path": path, "content": "x"})
		},
	}
}

func realCodex() realAgent {
	shell := func(command string) modeltest.Reply { return modeltest.Call("exec_command", object{"cmd": command}) }
	return realAgent{
		table: func(string) string { return "command = 'codex-acp'" },
		files: func(url string) map[string]string {
			const settings = "model = 'm'\nmodel_provider = 'mock'\n" +
				"[model_providers.mock]\nname = 'mock'\nbase_url = %q\n"
			return map[string]string{".codex/config.toml": fmt.Sprintf(settings, url)}
		},
		settings:     ".codex/config.toml",
		instructions: ".codex/AGENTS.md",
		standIn:      "$CODEX_HOME",
		shell:        shell,
		// Codex takes this command for a call of its edit tool.
		edit: func(path string) modeltest.Reply {
			return shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + path + "\n+x\n*** End Patch\nEOF")
		},
	}
}

func realGemini() realAgent {
	return realAgent{
		table: func(url string) string {
			return fmt.Sprintf("command = 'gemini'\nargs = ['--acp', '--model', 'gemini-2.5-pro']\nenv = {"+
				"GOOGLE_GEMINI_BASE_URL = %q, GEMINI_API_KEY = 'dummy'}", url)
		},
		files: func(string) map[string]string {
			const settings = `{"security": {"auth": {"selectedType": "gemini-api-key"}},
				"privacy": {"usageStatisticsEnabled": false}}`
			return map[string]string{".gemini/settings.json": settings}
		},
		settings:     ".gemini/settings.json",
		instructions: ".gemini/GEMINI.md",
		standIn:      "$GEMINI_CLI_HOME/.gemini",
		shell: func(command string) modeltest.Reply {
			return modeltest.Call("run_shell_command", object{"command": command})
		},
		edit: func(path string) modeltest.Reply {
			return modeltest.Call("write_file", object{"file_path": path, "content": "x"})
		},
		serve: serveGemini,
	}
}

func realAgents() map[string]realAgent {
	return map[string]realAgent{
		"claude": realClaude(), "codex": realCodex(), "gemini": realGemini(), "opencode": realOpenCode("opencode"),
	}
}

func TestRealAgentsAreHeldToTheRolesAccess(t *testing.T) {
	for name, a := range realAgents() {
		t.Run(name, func(t *testing.T) { checkConfinement(t, a) })
	}
}

func TestRealAgentsStartInAFreshHome(t *testing.T) {
	for name, a := range realAgents() {
		t.Run(name, func(t *testing.T) {
			u, _, _, _ := newRealAgentUser(t, a)
			want := "opens a session"
			if name == "codex" {
				want = "it needs a login"
			}
			contains(t, u.sh("glmflow doctor || true"), want)
		})
	}
}

func TestRealAgentsGoOnWithASessionFromBeforeTheyWereConfined(t *testing.T) {
	for name, a := range realAgents() {
		t.Run(name, func(t *testing.T) {
			u, home, m, url := newRealAgentUser(t, a)
			writeFiles(t, home, a.files(url))
			u.write("s.ts", `const a = agent(); await a.ask("One."); await a.ask("Two.")`)
			u.sh(`echo >> "$GLMFLOW_HOME/config.toml"; echo 'confine = false' >> "$GLMFLOW_HOME/config.toml"`)
			m.add(modeltest.Reply{Text: "The walrus."})
			u.untilItsLimit("run", "s.ts", "--max-asks", "1")
			u.sh(`sed -i '$d' "$GLMFLOW_HOME/config.toml"`)
			m.add(a.shell(`touch made; sh -c 'touch "$OUT/f"'`), modeltest.Reply{Text: "Done."})
			u.glmflow(0, "resume", "--max-asks", "2")
			// OpenCode has all sessions in one database, so it is given the record.
			heard := m.heard()
			wasBriefed := strings.Contains(heard, "record of your work")
			if !strings.Contains(heard, "The walrus.") || wasBriefed != (name == "opencode") {
				t.Errorf("it heard %s", heard)
			}
			u.sh(`test -e made -a ! -e "$OUT/f"`)
		})
	}
}

func TestRealAgentsWorkInACheckout(t *testing.T) {
	for name, a := range realAgents() {
		t.Run(name, func(t *testing.T) {
			u, home, m, url := newRealAgentUser(t, a)
			writeFiles(t, home, a.files(url))
			u.write("s.ts", `const a = agent("a", {isolation: "worktree"}); await a.ask("One."); return a.diff()`)
			u.sh("git add .; git commit -qm first")
			m.add(a.shell("echo walrus > made; sh -c 'touch $OUT/f'"), modeltest.Reply{Text: "Done."})
			contains(t, u.sh("glmflow run s.ts 2>&1"), "+walrus", "may be the sandbox")
		})
	}
}

func TestRealAgentsAreSteeredAndForked(t *testing.T) {
	for name, a := range realAgents() {
		t.Run(name, func(t *testing.T) {
			u, home, m, url := newRealAgentUser(t, a)
			writeFiles(t, home, a.files(url))
			u.write("s.ts", `const a = agent("a"); return [await a.ask("One."), await a.fork().ask("Two.")]`)
			// The agent may begin one more request before it is interrupted.
			done := modeltest.Reply{Text: "Done."}
			m.add(a.shell("touch began; until test -e onward; do sleep 0.05; done"), done, done, done)
			p := u.start("run", "s.ts")
			u.sh("until test -e began; do sleep 0.05; done")
			u.deliver(view.Delivered, "steer", u.latestRun(), "a", "Mind the walrus.")
			u.sh("touch onward")
			var got view.Summary
			p.wait(0, &got)
			contains(t, compact(got.Result), `Done.","`, `Done."]`) // Codex first warns that it does not know the model.
			contains(t, m.heard(), "Mind the walrus.", "record of your work")
		})
	}
}
