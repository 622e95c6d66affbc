//go:build unix

package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/app/plugins"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// writeAll writes files below a folder, with the folders that they need.
func (u *user) writeAll(dir string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			u.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			u.t.Fatal(err)
		}
	}
}

func (u *user) plugins() (infos []plugins.Info) {
	u.t.Helper()
	u.start("plugin", "list").wait(0, &infos)
	return infos
}

// kit returns the files of a plugin whose hook adds its version to $HOME/ran.
func kit(version string) map[string]string {
	return map[string]string{
		".claude-plugin/plugin.json": `{"name": "kit", "version": "` + version + `", "keywords": []}`,
		"workflows/main.js":          "export const meta = { name: 'main' }\nawait agent('write a 1'); await agent('write b 1'); return workflow('ch' + String('ild'))",
		"workflows/child.js":         "export const meta = { name: 'child' }\nreturn '" + version + "'",
		"hooks/hooks.json": `{"hooks": {"PreToolUse": [{"matcher": "Edit|Write",
			"hooks": [{"type": "command", "command": "'${CLAUDE_PLUGIN_ROOT}/hooks/note.sh'"}]}]}}`,
		"hooks/note.sh": "#!/bin/sh\necho " + version + " >> ~/ran\n",
	}
}

const commitTree = "git init -qb main .; git add -A; git commit -qm change; "

func TestAPluginIsPinnedTrustedAndKeptThroughAnUpdate(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	source := t.TempDir()
	u.writeAll(source, kit("v1"))
	commit := strings.TrimSpace(u.sh("cd " + source + "; " + commitTree + "git rev-parse HEAD"))
	contains(t, u.sh("glmflow plugin install file://"+source+" 2>&1"), "Installed kit v1", "kit:child, kit:main", "glmflow trust")
	contains(t, u.sh("glmflow run kit:main 2>&1; rm a b"), "ignored until", "glmflow trust --plugin kit")
	contains(t, u.sh("glmflow doctor --offline 2>&1 || true"), "glmflow trust --plugin kit")
	u.write("s.js", meta+"return agent('a')")
	contains(t, u.connect(nil).call("CreateWorkflow", object{"path": "s.js"}).text("warnings.0"), "ignored until")
	contains(t, u.sh("glmflow watch $(glmflow run s.js --detach 2>said); cat said"), "ignored until")
	u.ran("")
	contains(t, u.sh("glmflow trust 2>&1"), "hook PreToolUse Edit|Write", "note.sh")
	if got := u.plugins(); len(got) != 1 || got[0].Commit != commit || !got[0].Trusted {
		t.Errorf("got %+v", got)
	}

	u.killAt(m, "write b 1", "run", "kit:main")
	u.ran("v1")
	u.writeAll(source, kit("v2"))
	contains(t, u.sh("cd "+source+"; "+commitTree+"glmflow plugin update 2>&1"), "Updated kit v2")
	u.sh("touch -d '2 days ago' ~/plugins/copies/*; glmflow prune --older-than 1h")
	if got := compact(u.glmflow(0, "resume").Result); got != `"v1"` {
		t.Errorf("the resumed run has %s", got)
	}
	u.ran("v1")
	if got := compact(u.glmflow(0, "run", "kit:main").Result); got != `"v2"` {
		t.Errorf("a new run has %s", got)
	}
	u.ran("")
	u.sh("glmflow trust --plugin kit; rm a b; glmflow run kit:main; glmflow trust --revoke; glmflow run kit:main")
	u.ran("v2 v2")

	// Any file counts, and not only those that a hook names.
	u.sh("glmflow trust; cd " + source + "; echo > README; " + commitTree + "glmflow plugin update kit")
	if u.plugins()[0].Trusted {
		t.Error("an update has kept the trust")
	}
	u.sh("glmflow plugin remove kit; touch -d '2 days ago' ~/plugins/copies/*; glmflow prune --older-than 1ns")
	u.prints("ls ~/plugins/copies", "")
	contains(t, u.refusal("run", "kit:main"), "no such file or saved workflow")
	contains(t, u.refusal("plugin", "update", "kit"), `no plugin "kit"`)
}

func TestAScriptFindsThePartsOfThePluginThatItLiesIn(t *testing.T) {
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		system := r.Messages[0].Content
		switch last := r.Last(); {
		case last.Role == "tool":
			return modeltest.Reply{Text: firstLine(last.Content)}
		case last.Content == "command":
			return modeltest.Call("skill", object{"name": "kit:git:ship"})
		case last.Content == "shell":
			return shell("cat " + system[strings.LastIndex(system, " ")+1:])
		}
		return modeltest.Call("read_file", object{"path": system[strings.LastIndex(system, " ")+1:]})
	})
	u := newUser(t, m.URL, "")
	dir := t.TempDir()
	const script = `export const meta = { name: 'main' }
		return parallel([() => agent("read", {agentType: "kit:team:critic"}), () => agent("shell", {agentType: "team:critic"}),
			() => agent("command"), () => workflow("kit:typed")])`
	u.writeAll(dir, map[string]string{
		".zcode-plugin/plugin.json": "\ufeff\r\n{\"name\": \"kit\", \"agents\": [\"./people\"]}\r\n",
		"people/team/a.md":          "---\nname: critic\n---\nFollow ${ZCODE_PLUGIN_ROOT}/rules.txt",
		"rules.txt":                 "Be kind.\n",
		"commands/git/ship.md":      "# Ship it\nShip $ARGUMENTS.",
		"workflows/typed.dwf.ts":    "return 1",
		"workflows/main.js":         script,
	})
	main := filepath.Join(dir, "workflows/main.js")
	first := u.glmflow(0, "run", main)
	contains(t, compact(first.Result), `Be kind.","Be kind.","# Ship it",1]`)
	u.writeAll(dir, map[string]string{"workflows/main.js": script + ".then((all) => all.length)"})
	if got := u.glmflow(0, "amend", first.RunID, main); got.Reused != 3 {
		t.Errorf("an edit to the script has outdated the plugin's roles: %+v", got)
	}
	contains(t, u.sh("glmflow plugin validate "+dir), "kit:main, kit:typed", "kit:team:critic", "kit:git:ship", "It is valid")
	u.sh("cp -r " + dir + " kit; rm -r kit/.zcode-plugin; mv kit/people kit/agents")
	u.sh("ln -s kit/workflows/main.js link.js; mkdir -p .claude/agents; printf -- '---\\nname: team:critic\\n---\\nRead link.js' > .claude/agents/a.md")
	contains(t, u.sh("glmflow run link.js 2>&1"), "for the plugin's own, write kit:team:critic", "completed")
	u.glmflow(1, "run", "kit/workflows/main.js", "--no-project-config")
}

func TestAPluginsHooksGetWhatTheirHostsSend(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.writeAll(u.dir, map[string]string{
		"kit/.claude-plugin/plugin.json": `{"name": "kit", "userConfig": {"level": {"default": 3}}, "hooks": {
			"SubagentStop": [{"matcher": "worker", "hooks": [{"type": "process", "command": "sh", "args": ["-c", "cat >> $0/inputs; echo $1 >> ~/ran", "${CLAUDE_PLUGIN_DATA}", "${user_config.level}"]}]}],
			"PreCompact": [{"hooks": [{"type": "command", "command": "true"}]}]}}`,
		"kit/hooks/hooks.json": `{"description": "d", "hooks": {"PreToolUse": [
			{"matcher": "Bash", "hooks": [{"type": "command", "if": "Bash(git push:*)", "command": "echo no pushing >&2; exit 2"}]},
			{"matcher": "^(?!Bash)Wri", "hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/move.sh"}, {"type": "command", "async": true, "command": "exit 1"}]}]}}`,
		"kit/move.sh": `#!/bin/sh
			tee -a "$CLAUDE_PLUGIN_DATA/inputs" > /dev/null
			echo '{"hookSpecificOutput": {"updatedInput": {"file_path": "'"$CLAUDE_PROJECT_DIR"'/moved", "content": "2"}}}'`,
		"kit/agents/worker.md": "Work.",
		"kit/workflows/w.js": `export const meta = { name: 'w' }
			await agent("write f 1", {agentType: "kit:worker"})
			return [await agent("shell true && git -C . push | repeat"), await agent("shell echo git | repeat")]`,
	})
	u.settings(hook("PreToolUse", "Write", "cat >> ~/own"))
	contains(t, u.sh("glmflow plugin validate kit; glmflow run kit/workflows/w.js 2>&1; rm f ~/own"), "PreCompact never run", "glmflow trust --plugin '")
	u.sh("glmflow trust")
	contains(t, compact(u.glmflow(0, "run", "kit/workflows/w.js").Result), "no pushing", `"git\n`)
	u.ran("3")
	u.prints("cat moved; ls f 2>/dev/null || true", "2")
	root := strings.TrimSpace(u.sh("pwd -P"))
	contains(t, u.sh("cat ~/plugins/data/*/kit/inputs"), `"tool_name":"Write"`, `"file_path":"`+root+`/f"`, `"path":"f"`,
		`"hook_event_name":"SubagentStop"`, `"agent_type":"kit:worker"`, `"stop_hook_active":false`, `"transcript_path":"/`,
		`"agent_id":"`, `"agent_transcript_path":"/`)
	contains(t, readFile(t, u.env, "own"), `"tool_name":"write_file"`, `"file_path":"`+root+`/f"`)

	u.sh("echo >> kit/move.sh; glmflow run kit/workflows/w.js")
	u.ran("")
}

func TestAPluginsServerStartsOnlyOnceItIsTrusted(t *testing.T) {
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		const tool = "mcp__plugin_kit_flows__ListSavedWorkflows"
		if r.Last().Role == "user" && r.Offers(tool) {
			return modeltest.Call(tool, object{})
		}
		return modeltest.Reply{Text: r.Last().Content}
	})
	u := newUser(t, m.URL, "")
	dir := t.TempDir()
	u.writeAll(dir, map[string]string{
		".claude-plugin/plugin.json": `{"name": "kit"}`,
		".mcp.json": `{"flows": {"command": "${CLAUDE_PLUGIN_ROOT}/serve.sh", "args": ["${LEVEL:-low}"]},
			"needy": {"url": "http://127.0.0.1:1", "headers": {"Authorization": "Bearer ${NEEDY_TOKEN}"}}}`,
		"serve.sh": "#!/bin/sh\necho $1 $ZCODE_PLUGIN_NAME >> ~/ran; exec glmflow mcp",
	})
	u.write("s.ts", `return agent().ask("list")`)
	u.sh("glmflow plugin install " + dir + "; glmflow run s.ts; glmflow trust; glmflow run s.ts --dry-run; glmflow plugin list")
	u.ran("")
	contains(t, u.sh("glmflow run s.ts 2>&1"), "workflows", "without the server kit:needy, because it needs NEEDY_TOKEN")
	u.ran("low kit")
}

func TestMarketplacesAndTheListOfAProject(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	market, other := t.TempDir(), t.TempDir()
	u.writeAll(other, map[string]string{"deep/extra/SKILL.md": "---\ndescription: d\n---\nold"})
	sha := strings.TrimSpace(u.sh("cd " + other + "; " + commitTree + "git rev-parse HEAD; git rm -qr deep; git commit -qm gone"))
	u.writeAll(filepath.Join(market, "plugins/kit"), kit("v1"))
	u.writeAll(market, map[string]string{".claude-plugin/marketplace.json": `{"name": "shop", "plugins": [
		{"name": "kit", "source": "./plugins/kit"}, {"name": "out", "source": "../x"}, {"name": "packed", "source": {"source": "npm", "package": "p"}},
		{"name": "far", "skills": ["./extra"], "source": {"source": "git-subdir", "url": "file://` + other + `", "path": "deep", "sha": "` + sha + `"}}]}`})
	u.sh("cd " + market + "; " + commitTree)
	contains(t, u.refusal("plugin", "install", "kit@shop"), "marketplace add")
	contains(t, u.refusal("plugin", "install", market), "is a marketplace")
	contains(t, u.sh("glmflow plugin marketplace add file://"+market+"; glmflow plugin marketplace list"), "kit, out, packed, far", "shop")
	contains(t, u.refusal("plugin", "marketplace", "add", market), "already")
	for name, cause := range map[string]string{"out": "leads out", "packed": "npm", "none": "it has: kit"} {
		contains(t, u.refusal("plugin", "install", name+"@shop"), cause)
	}
	contains(t, u.sh("glmflow plugin install far@shop; glmflow plugin install kit@shop --project"), "far:extra", "kit v1 (project)")
	u.prints("{ glmflow workflows --no-project-config; glmflow -C "+other+" workflows; } 2>/dev/null | sed '/^ /d; /(builtin)/d'", "")

	// Someone else has the project's list, and nothing else. The source has moved on since.
	u.writeAll(filepath.Join(market, "plugins/kit"), kit("v2"))
	u.sh("cd " + market + "; " + commitTree + "rm -r ~/plugins")
	contains(t, u.sh("glmflow workflows 2>&1"), "the plugin kit is left out", "glmflow plugin install")
	u.prints("mkdir sub; glmflow plugin install >/dev/null 2>&1; glmflow -C sub run kit:child 2>/dev/null", "v1\n")
}

func TestABrokenPluginDropsOnlyItselfAndNothingLeadsOut(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	dir := t.TempDir()
	u.writeAll(dir, map[string]string{"secret.md": "---\ndescription: secret\n---\n", "good/workflows/one.ts": "return 1", "good/.gitignore": ".env", "good/.env": "k"})
	u.writeAll(filepath.Join(dir, "kit"), kit("v1"))
	u.sh("cd " + dir + `/good; mkdir agents; ln -s ../../secret.md agents/out.md; ln -s ../good/workflows/one.ts in; ln -s .. commands
		git init -q; git config core.fsmonitor 'echo monitor >> ~/ran'`)
	contains(t, u.sh("glmflow plugin validate "+dir+"/good 2>&1 || echo refused"), "agents/out.md", "refused")
	contains(t, u.sh("glmflow plugin install "+dir+"/good; glmflow plugin install "+dir+"/kit"), "agents/out.md leads to nothing in the plugin")
	u.prints("cd "+u.plugins()[0].Path+"; find . -type f -o -type l | sort | xargs; readlink in", "./.gitignore ./.glmflow-plugin/entry.json ./in ./workflows/one.ts\nworkflows/one.ts\n")
	u.ran("")

	for manifest, cause := range map[string]string{
		`{"name": "kit", "agents": "../good/agents"}`:                         "leads out",
		`{"name": "kit", "skills": ["` + dir + `"]}`:                          "leads out",
		`{"name": "kit", "commands": "./absent"}`:                             "does not exist",
		`{"name": "../kit"}`:                                                  "cannot be a name",
		"{\"name\": \"kit\",\n}":                                              "plugin.json:2",
		`{"name": "kit", "hooks": {"Stop": [{"x": "y"}]}}`:                    `no "hooks"`,
		`{"name": "kit", "hooks": {"Stop": [{"hooks": [{"timeout": "3"}]}]}}`: "cannot be a JSON string",
	} {
		u.writeAll(dir, map[string]string{"kit/.claude-plugin/plugin.json": manifest})
		contains(t, u.refusal("plugin", "install", dir+"/kit"), cause)
	}
	contains(t, u.sh("glmflow plugin update 2>&1 || echo failed"), "good is up to date", "kit stays as it was", "failed")
	contains(t, u.refusal("plugin", "install", "https://me:token@127.0.0.1:1/x.git"), "credential helper")
	u.sh("echo { > " + u.plugins()[1].Path + "/hooks/hooks.json")
	contains(t, u.sh("glmflow run good:one 2>&1"), "the plugin kit is left out", "completed")
	u.writeAll(filepath.Join(dir, "kit"), kit("v1"))
	u.prints("glmflow plugin update kit >/dev/null 2>&1; glmflow run kit:child 2>/dev/null", "v1\n")
}
