//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

func (u *user) writeOwnSettings(format string, args ...any) {
	if err := os.WriteFile(filepath.Join(u.env, "config.toml"), fmt.Appendf(nil, format, args...), 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func TestOneRunMixesProviders(t *testing.T) {
	glm := modeltest.Script(t, modeltest.Reply{Text: "a draft"})
	read := modeltest.Call("read_file", map[string]string{"path": "notes.txt"})
	read.Reasoning, read.Usage = "I need the notes.", modeltest.Usage{Input: 1000, Written: 900, Output: 10}
	submit := modeltest.Submit(map[string]bool{"good": true})
	submit.Reasoning = "They hold anthropic-key-0123."
	claude := modeltest.Script(t, read, submit, modeltest.Reply{Text: "because"})
	u := newUser(t, "", "echo some notes > notes.txt")
	u.environ = append(u.environ, "ZAI_API_KEY=zai-key-0123", "ANTHROPIC_API_KEY=anthropic-key-0123")
	u.writeOwnSettings("[aliases]\njudge = 'claude-opus-5-5$max'\n[providers.zai]\nbase_url = %q\n[providers.anthropic]\nbase_url = %q", glm.URL, claude.URL)
	u.write("mix.ts", `const draft = await agent("writer").ask("Write.");
const judge = agent("judge", { system: "Judge.", model: "judge$low" });
const verdict = await judge.ask<{ good: boolean }>(draft);
return [draft, verdict.good, await judge.ask("Why?")];`)

	run := u.glmflow(0, "run", "mix.ts")
	if got := compact(run.Result); got != `["a draft",true,"because"]` || run.Usage.CacheWriteTokens != 900 || run.Usage.CostUSD == nil {
		t.Errorf("%s, %+v", got, run.Usage)
	}
	asked := claude.Requests()
	if len(asked) != 3 || glm.Requests()[0].Header.Get("Authorization") != "Bearer zai-key-0123" || asked[0].Header.Get("X-Api-Key") != "anthropic-key-0123" {
		t.Fatalf("%d requests, with %v", len(asked), asked[0].Header)
	}
	contains(t, string(asked[1].Body), `"effort":"low"`, `"thinking":"I need the notes."`, "some notes")
	if strings.Contains(string(asked[2].Body)+readFile(t, u.env, "journal.db"), "anthropic-key-0123") {
		t.Error("the key that the model thought of was kept")
	}
}

func TestModels(t *testing.T) {
	u := newUser(t, "", "")
	u.environ = append(u.environ, "ZAI_API_KEY=zai-key-0123")
	u.writeOwnSettings(`model = "fast"
aliases = { fast = "glm-5.3-flash$low", loop = "loop", pasted = "zai-key-0123", coder = "acp/codex" }
acp.mine.command = "mine"
providers.zai.plan = "coding"
providers.local = { base_url = "http://me:url-secret-0123@127.0.0.1:1", protocol = "anthropic", api_key_env = "MINE", models = ["q"], context_window = 9000 }`)
	var catalog setup.Catalog
	listed := u.start("models")
	listed.wait(0, &catalog)
	if first := catalog.Models[0]; catalog.Default != "zai/glm-5.3-flash$low" || len(catalog.Providers) != 2 || first.Price.Output != 0.5 || !first.Images {
		t.Errorf("%s", &listed.stdout)
	}
	out, err := u.command("glmflow", "models").CombinedOutput()
	if err != nil || strings.Contains(string(out)+listed.stdout.String(), "-0123") {
		t.Errorf("%v: %s%s", err, out, &listed.stdout)
	}
	contains(t, strings.Join(strings.Fields(string(out)), " "), "Default: zai/glm-5.3-flash$low (from ", "zai openai api.z.ai ZAI_API_KEY",
		"local anthropic 127.0.0.1:1 MINE", "zai/glm-5.3 1000000 no 1.4 / 0.26 / 1.4 / 4.4", "local/q 9000 no unknown", "acp/mine - - -", "coder acp/codex",
		"export MINE=", "Alias loop cannot be used: the aliases go round", "may suspend an account")
}

// doctor returns each finding as a line, and holds that none lacks its fix or shows a key.
func (u *user) doctor(status int, args ...string) (text string) {
	u.t.Helper()
	var reply struct {
		OK       bool
		Findings []view.Finding
	}
	u.start(append([]string{"doctor"}, args...)...).wait(status, &reply)
	for _, f := range reply.Findings {
		text += fmt.Sprintf("%s %s: %s => %s\n", f.Grade, f.Subject, f.Message, f.Fix)
		if (f.Grade == view.GradeProblem || f.Grade == view.GradeWarning) == (f.Fix == "") {
			u.t.Errorf("%+v", f)
		}
	}
	if reply.OK != (status == 0) || strings.Contains(text, "key-0123") {
		u.t.Errorf("ok is %v:\n%s", reply.OK, text)
	}
	return text
}

func TestDoctorOnTheMachine(t *testing.T) {
	server := modeltest.Script(t, modeltest.Reply{Reasoning: "hm", Finish: "length"})
	u := newUser(t, server.URL, "mkdir .glmflow; echo 'notify = \"true\"' > .glmflow/config.toml")
	contains(t, u.doctor(0), "ok settings", "warning trust", "glmflow trust", "ok journal: there is none yet", "disk of the journal", "ok git: git version",
		"ok default model: custom/glm-5.3", "ok provider custom", "next to nothing")
	contains(t, string(server.Requests()[0].Body), `"max_tokens":16`, `"reasoning_effort":"low"`)
	if files, _ := os.ReadDir(u.env); len(files) > 0 {
		t.Errorf("the doctor left %v", files)
	}

	u.start("trust").wait(0, new(any))
	u.write("one.ts", "return 1;")
	u.glmflow(0, "run", "one.ts")
	contains(t, u.doctor(0, "--offline"), "is trusted", "opens and lists its runs", "skipped provider custom")

	u.writeOwnSettings("modle = 'x'\nconcurrency = 'many'")
	if err := os.WriteFile(filepath.Join(u.env, "journal.db"), []byte(strings.Repeat("no journal", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	contains(t, u.doctor(1, "-C", t.TempDir()), "config.toml:1: modle is not a setting; did you mean model?", "config.toml:2: concurrency",
		"problem journal", "=> restore it from a backup", "warning git", "skipped provider: the settings do not load")
	out, _ := u.command("glmflow", "doctor").Output()
	contains(t, string(out), "problem  journal: ", "fix: restore it", "3 problems")

	u.environ = append(u.environ, "GLMFLOW_HOME="+filepath.Join(u.dir, "one.ts", "below"), "GLMFLOW_BASE_URL=", "GLMFLOW_MODEL=")
	contains(t, u.doctor(1), "cannot be written to", "problem default model: no model is set up => For GLM at Z.ai:")
}

func TestDoctorOnProviders(t *testing.T) {
	model := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		return map[string]modeltest.Reply{
			"glm-5.3": modeltest.Error(429, "1113", "no balance"), "busy": modeltest.Error(503, "", "later"), "good": {Text: "Hello"},
			"refused": modeltest.Error(401, "", "bad key "+r.Header.Get("Authorization")),
		}[r.Model]
	})
	lists := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.Path + " " + r.Header.Get("X-Api-Key") {
		case "GET /v1/models/claude-opus-5-5 anthropic-key-0123", "GET /open/models ":
			_, _ = io.WriteString(w, `{"data":[]}`)
		case "GET /site/models ":
			_, _ = io.WriteString(w, "<html>")
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(lists.Close)
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(down.Close)
	u := newUser(t, "", "")
	u.environ = append(u.environ, "ZAI_API_KEY=zai-key-0123", "ANTHROPIC_API_KEY=anthropic-key-0123", "MINE=my-key-0123")
	u.writeOwnSettings(`model = "good"
aliases = { fast = "glm-5.3-flash", a = "glm-5.3", loop = "loop", "x/y" = "a", gpt = "gpt-5", opus = "claude-opus-5-5" }
[providers]
zai = { base_url = %[1]q, plan = "coding" }
anthropic = { base_url = %[2]q }
good = { base_url = %[1]q, models = ["good"], protocol = "anthropic" }
busy = { base_url = %[1]q, models = ["busy"] }
refused = { base_url = %[1]q, models = ["refused"], api_key_env = "MINE" }
keyless = { base_url = %[1]q, api_key_env = "UNSET" }
open = { base_url = "%[2]s/open" }
site = { base_url = "%[2]s/site" }
unlisted = { base_url = %[2]q }
down = { base_url = %[3]q }`, model.URL, lists.URL, down.URL)
	contains(t, u.doctor(1), "warning default model: it has no price", "ok alias fast: zai/glm-5.3-flash", "problem alias loop", "problem alias x/y",
		"=> export OPENAI_API_KEY=", "problem provider zai", `remove plan = "coding"`, "warning provider zai: Z.ai restricts", "ok provider anthropic", "which is free",
		"ok provider good", "warning provider busy", "problem provider refused", "=> Check the key in MINE", "=> export UNSET=", "ok provider open",
		"problem provider site", "warning provider unlisted", "problem provider down", "cannot be reached")
}
