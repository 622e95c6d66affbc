//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func hook(event, matcher, command string) string {
	return fmt.Sprintf("[[hooks.%s]]\nmatcher = %q\ncommand = %q\n", event, matcher, command)
}

func says(fields string) string { return `echo '{"hookSpecificOutput": {` + fields + `}}'` }

func shell(command string) modeltest.Reply {
	return modeltest.Call("shell", object{"command": command})
}

func TestHooksSeeEveryEvent(t *testing.T) {
	m := modeltest.Script(t, shell("true"), shell("false"), modeltest.Reply{Text: "early"}, modeltest.Reply{Text: "1"}, modeltest.Reply{Text: "2"}, modeltest.Reply{Text: "3"})
	u := newUser(t, m.URL, "")
	settings := hook("SessionStart", "", "echo It is Friday.") + hook("PreToolUse", "Bash", says(`"permissionDecision": "ask"`)) +
		hook("PostToolUse", "shell", says(`"additionalContext": "Linted."`)) + hook("UserPromptSubmit", "", "if grep -q forbidden; then echo not that >&2; exit 2; fi")
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop"} {
		settings += hook(event, "*", "tee -a ~/inputs | cut -d'\"' -f4 >> ~/ran")
	}
	u.settings(settings + hook("PermissionRequest", "", says(`"decision": {"behavior": "allow"}`)) + hook("Stop", "", `echo '{"decision": "block", "reason": "Run the tests."}'`))
	u.write("s.ts", `const a = agent("a"); return [await a.ask("work"), await a.ask("forbidden").then(null, (e) => e.message)]`)
	if got := compact(u.glmflow(0, "run", "s.ts").Result); got != `["3","a hook refused the instructions: not that"]` {
		t.Errorf("got %s", got)
	}
	u.ran("SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse PreToolUse PermissionRequest PostToolUseFailure Stop Stop Stop")
	contains(t, string(m.Requests()[3].Body), `work\n\nIt is Friday.`, `(exit code 0)\n\nLinted.`, "Run the tests.")
	contains(t, readFile(t, u.env, "inputs"), `"tool_name":"shell","tool_input":{"command":"false"}`, `"role":"a"`, `"last_assistant_message":"early"`, `"stop_hook_active":true`)
}

func TestInputThatAHookRewritesIsCheckedAgain(t *testing.T) {
	write := modeltest.Call("write_file", object{"path": "f", "content": "x"})
	m := modeltest.Script(t, shell("echo a"), shell("echo b"), shell("echo c"), write, modeltest.Reply{Text: "done"})
	u := newUser(t, m.URL, "")
	rewrite := func(when, input string) string {
		return hook("PreToolUse", "", "if grep -q '"+when+"'; then "+says(`"updatedInput": `+input)+"; fi")
	}
	u.settings(hook("PreToolUse", "shell", "if grep -q danger; then echo too risky >&2; exit 2; fi") +
		rewrite("echo a", `{"command": "echo rewritten"}`) + rewrite("echo b", `{"command": "touch danger"}`) +
		rewrite("echo c", `{"cmd": 1}`) + rewrite("write_file", `{"path": "../out", "content": ""}`))
	u.write("s.ts", `await agent().ask("work")`)
	u.glmflow(0, "run", "s.ts")
	for i, want := range []string{"rewritten\n(exit code 0)", "a hook refused this call: too risky", "command is required", "outside the workspace"} {
		contains(t, m.Requests()[i+1].Last().Content, want)
	}
	u.sh("test ! -e danger -a ! -e f -a ! -e ../out")
}

func TestAHookAsksAPersonOrStopsTheRun(t *testing.T) {
	call := shell("echo made >> ~/ran")
	m := modeltest.Script(t, call, call, call, modeltest.Reply{Text: "done"})
	u := newUser(t, m.URL, "")
	u.write("s.ts", `await agent().ask("work")`)
	u.settings(hook("PreToolUse", "shell", "no-such-guard"))
	got := u.glmflow(3, "run", "s.ts", "--access", "full")
	if contains(t, got.Error.Message, "config.toml:3 exited with 127"); got.StopReason != facade.StopMachine {
		t.Errorf("got %+v", got)
	}

	u.settings(hook("PreToolUse", "shell", says(`"permissionDecision": "ask", "permissionDecisionReason": "it writes"`)))
	for _, answer := range []string{"no", "yes"} {
		question := u.glmflow(3, "resume", "--no-wait").Waiting.Questions()[0]
		if u.ran(""); question.Reason != "approval" || question.Context != "it writes" {
			t.Errorf("got %+v", question)
		}
		u.glmflow(0, "answer", got.RunID, answer)
	}
	u.glmflow(0, "resume", "--no-wait")
	u.ran("made")
	contains(t, string(m.Requests()[3].Body), "this call was not run", "did not get it")
}

func TestAProjectsProgramsNeedTrust(t *testing.T) {
	u := newUser(t, "", "mkdir .glmflow")
	const notify = `notify = 'echo "$GLMFLOW_EVENT" >> ~/ran; cat >> ~/notices'` + "\n"
	u.write(".glmflow/config.toml", notify)
	u.write("s.ts", `await human.ask("Ship $(touch pwned)?")`)
	run := func(flags ...string) string {
		p := u.start(append([]string{"run", "s.ts", "--no-wait"}, flags...)...)
		p.wait(3, new(any))
		return p.stderr.String()
	}
	contains(t, run(), "glmflow trust: notify")
	u.ran("")

	contains(t, u.sh("glmflow trust"), "GLMFLOW_EVENT")
	u.write(".glmflow/config.toml", "# A comment.\nconcurrency = 2\n"+notify)
	run()
	u.ran("question stopped")
	contains(t, readFile(t, u.env, "notices"), "needs an answer: Ship $(touch pwned)?")
	run("--no-project-config")
	u.sh("mkdir copy; cp -r .glmflow s.ts copy; test ! -e pwned")
	run("-C", "copy")
	u.write(".glmflow/config.toml", strings.Replace(notify, "cat", "tac", 1))
	run()
	u.ran("")

	u.write(".glmflow/config.toml", notify+hook("Stop", "", "true")+"[[hooks.Stop]]\ncomand = 'true'\n")
	contains(t, u.glmflow(2, "trust").Error.Message, "config.toml:6: hooks.Stop.2.comand is not a setting; did you mean command?")
	u.write(".glmflow/config.toml", notify)
	u.sh("glmflow trust; glmflow trust --revoke")
	run()
	u.ran("")
}
