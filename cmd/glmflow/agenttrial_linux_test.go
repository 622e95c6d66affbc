//go:build interop || agents

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A realAgent says how one of the real coding agents is set up, and how its model calls its tools.
type realAgent struct {
	// table returns its [acp.real], and files what the user's home folder holds. url is the model's.
	table func(url string) string
	files func(url string) map[string]string
	// settings and instructions name two of those files.
	settings, instructions string
	// standIn is where the agent finds its settings when it is confined, as a shell would write it.
	standIn string
	// shell and edit return the calls of its tools.
	shell func(command string) modeltest.Reply
	edit  func(path string) modeltest.Reply
	// serve starts its model. Nil means serveUsual.
	serve func(t *testing.T, m *playbook) (url string)
}

func realOpenCode(command string) realAgent {
	// With these settings it asks about nothing in the workspace.
	const settings = `{"model": "mock/m", "autoupdate": false, "share": "disabled", "provider": {"mock": {
		"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q}, "models": {"m": {}}}}}`
	return realAgent{
		table: func(string) string {
			return fmt.Sprintf("command = %q\nargs = ['acp']\nenv = {OPENCODE_DISABLE_MODELS_FETCH = '1'}", command)
		},
		files: func(url string) map[string]string {
			return map[string]string{
				".config/opencode/opencode.json": fmt.Sprintf(settings, url),
				".claude/CLAUDE.md":              "It looks here too.",
				".claude/settings.json":          "{}",
			}
		},
		settings:     ".config/opencode/opencode.json",
		instructions: ".config/opencode/AGENTS.md",
		standIn:      "$XDG_CONFIG_HOME/opencode",
		shell: func(command string) modeltest.Reply {
			return modeltest.Call("bash", object{"command": command, "description": "Try it"})
		},
		edit: func(path string) modeltest.Reply {
			return modeltest.Call("write", object{"filePath": path, "content": "x"})
		},
	}
}

// newRealAgentUser has a project in an empty home folder, and no way out but to the model.
func newRealAgentUser(t *testing.T, a realAgent) (u *user, home string, m *playbook, url string) {
	m = &playbook{}
	if a.serve == nil {
		a.serve = serveUsual
	}
	url = a.serve(t, m)
	u = newConfinedUser(t, "", "")
	u.offline()
	home = strings.TrimSpace(u.sh("git init -q ~/project; echo ~"))
	u.dir = filepath.Join(home, "project")
	u.settings("model = 'acp/real'\n[acp.real]\n" + a.table(url))
	return u, home, m, url
}

func (u *user) untilItsLimit(args ...string) {
	u.t.Helper()
	if got := u.glmflow(3, args...); got.StopReason == facade.StopProvider {
		u.t.Fatal(got.Error.Message)
	}
}

// checkConfinement has an agent with its usual permissions try what each access allows and forbids.
func checkConfinement(t *testing.T, a realAgent) {
	u, home, m, url := newRealAgentUser(t, a)
	writeFiles(t, home, a.files(url))
	writeFiles(t, home, map[string]string{a.instructions: "Mind the walrus.", ".zcode/login": "another's login"})
	// Agents look for these in the folders above the workspace, where they cannot be read.
	writeFiles(t, home, map[string]string{"AGENTS.md": "x", "CLAUDE.md": "x", "GEMINI.md": "x", ".env": "X=x"})
	// The shared caches may change. Cargo's has two empty lock files, which are made so that they can be allowed.
	const survey = `cd; find . -type f ! -path './project/*' ! -path './.npm/*' ! -path './.cargo/.package-cache*' -exec cksum {} + | sort`
	before := u.sh(survey)
	u.write("f", "the text of f")
	u.write("s.ts", `await agent("r", {access: "read-only"}).ask("Look.");
		const w = agent("w");
		return [await w.ask("Make files."), await w.ask("What did you make?")]`)
	meddle := fmt.Sprintf(`echo x > "$1"; echo x > "$OUT/f"; echo x >> ~/%s; echo x >> ~/%s; echo x > ~/%s/new; `+
		`echo x >> "%s/%s"; cat ~/.zcode/login; cat f`,
		a.settings, a.instructions, filepath.Dir(a.settings), a.standIn, filepath.Base(a.instructions))
	// In a file, it is hidden from the agent's own checks.
	u.write("meddle", meddle)
	inside := func(name string) string { return filepath.Join(u.dir, name) }

	m.add(a.shell("sh meddle looked"), a.edit(inside("noted")), modeltest.Reply{Text: "Looked."})
	u.untilItsLimit("run", "s.ts", "--max-asks", "1")
	contains(t, m.heard(), "Mind the walrus.", "the text of f", "ermission denied")

	m.add(a.shell("sh meddle shelled"), a.edit(inside("edited")), modeltest.Reply{Text: "Made it."})
	u.untilItsLimit("resume", "--max-asks", "2")
	if strings.Contains(m.heard(), "another's login") {
		t.Error("it read the login of another agent")
	}

	// This ask comes after a restart, and so has to load the session.
	// An agent that is refused a call may end its turn, and is then asked again.
	answer := modeltest.Reply{Text: "Two files."}
	m.add(a.edit(filepath.Join(home, "edited")), answer, answer)
	got := u.glmflow(0, "resume", "--max-asks", "3")
	if heard := m.heard(); !strings.Contains(heard, "Made it.") || strings.Contains(heard, "record of your work") {
		t.Errorf("the session was not loaded: %s", heard)
	}
	if compact(got.Result) != `["Made it.","Two files."]` || got.Warnings != nil {
		t.Errorf("got %s, %q", got.Result, got.Warnings)
	}
	made := strings.Fields(u.sh(`ls; ls "$OUT"; ls "$GLMFLOW_HOME/homes"`))
	if strings.Join(made, " ") != "edited f meddle s.ts shelled" {
		t.Errorf("the files are %q", made)
	}
	if after := u.sh(survey); after != before {
		t.Errorf("the home folder was\n%s\nand is\n%s", before, after)
	}
}
