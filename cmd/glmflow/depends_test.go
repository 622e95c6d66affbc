//go:build unix

package main

import (
	"strings"
	"testing"
)

// linkedProject has links of each kind, ignored files, instructions, a skill, a role, and a file outside.
const linkedProject = `
	git config user.name u; git config user.email u@example.com
	mkdir -p d1 d2 build deep/gen .claude/skills/tidy .glmflow/agents ~/outside
	echo one > v1; echo two > v2; echo one > d1/x; echo two > d2/x; echo one > deep/gen/x; echo one > build/x
	ln -s v1 cur; ln -s cur chain; ln -s d1 dir; ln -s nothing dangling; ln -s v1 hidden.log
	ln -s ../v1 deep/v.md; ln -s ../gone deep/gone.md; ln -s build built
	echo one > ~/outside/f; ln -s "$PWD/v1" ~/outside/back; ln -s ~/outside/back round
	printf '*.log\nbuild/\n' > .gitignore; echo be brief > AGENTS.md
	printf -- '---\ndescription: tidies\n---\nTidy.' > .claude/skills/tidy/SKILL.md
	echo Find fault. > .glmflow/agents/critic.md
	git add -A; git commit -qm first
	for n in 1 2; do echo $n >> v2; git stash -q; done
	echo new > unstaged`

// A dependence is a script, and a change after which its last node must run again or draw a warning.
type dependence struct {
	// script is the workflow. OUTSIDE stands for a folder outside the workspace.
	script string
	// change is a shell command.
	change string
	// warning is a part of the one that is expected. Empty means that the node runs again.
	warning string
}

func ask(prompt string) string { return `return agent().ask("` + prompt + `")` }

func runGit(words string) string {
	return `return world.run("git", "` + words + `".split(" "))`
}

var dependences = map[string]dependence{
	"a link":                      {`return files.read("cur")`, "ln -sfn v2 cur", ""},
	"a link in a chain":           {`return files.read("chain")`, "ln -sfn v2 cur", ""},
	"a linked folder":             {`return files.read("dir/x")`, "ln -sfn d2 dir", ""},
	"a folder that is now a link": {`return files.read("d1/x")`, "rm -r d1; ln -s d2 d1", ""},
	"an ignored link":             {`return files.read("hidden.log")`, "ln -sfn v2 hidden.log", ""},
	"a link outside":              {`return files.read("round")`, `ln -sfn "$PWD/v2" ~/outside/back`, ""},
	"a glob through a link":       {`return files.glob("dir/*")`, "touch d1/y", ""},
	"a glob's link":               {`return files.glob("dir/*")`, "ln -sfn deep dir", ""},
	"a glob's missing start":      {`return files.glob("later/*")`, "ln -s d1 later", ""},
	"a glob's dangling link":      {`return files.glob("deep/*.md")`, "touch gone", ""},
	"a glob's broken link":        {`return files.glob("deep/*.md")`, "ln -sfn ../gone deep/v.md", ""},
	"a new ignored match":         {`return files.glob("*.log")`, "touch new.log", ""},
	"a glob of workflows":         {`return files.glob(".glmflow/**")`, "touch .glmflow/agents/notes", ""},
	"a grep through a link":       {`return files.grep("new", "dir/*")`, "echo new > d1/x", ""},
	"a grep of a linked file":     {`return files.grep("new", "*.md")`, "echo new > v1", ""},
	"a grep's missing folder":     {`return files.grep("new", "later")`, "mkdir later; echo new > later/x", ""},
	"a grep's .gitignore": {
		`await files.read("deep/gen/x"); return files.grep("one", "deep/gen")`,
		"git rm -qr --cached deep/gen; echo gen/ > deep/.gitignore", "",
	},
	"a grep's excludes": {
		`await files.read("unstaged"); return files.grep("new")`, "echo unstaged > .git/info/exclude", "",
	},

	"an agent's link":          {ask("read chain"), "ln -sfn v2 cur", ""},
	"an agent's missing file":  {ask("read dangling"), "touch nothing", ""},
	"an agent's dangling link": {ask("read dangling"), "ln -sfn v1 dangling", ""},
	"an agent's write":         {ask("write dir/new text"), "ln -sfn d2 dir", ""},
	"an agent's grep":          {ask("grep one dir"), "ln -sfn d2 dir", ""},
	"an agent's glob":          {ask("glob dir/*"), "touch d1/y", "a shell or a search"},
	"an agent's ignored glob":  {ask("glob built/*"), "touch build/y", "that git ignores"},
	"an agent's outside file":  {ask("read OUTSIDE/f"), "echo two > ~/outside/f", ""},
	"an agent's outside write": {ask("read OUTSIDE/f | write OUTSIDE/f new"), "rm ~/outside/f", ""},
	"an agent's outside grep":  {ask("grep two OUTSIDE"), "echo two > ~/outside/g", "outside the workspace"},

	"the project's instructions": {ask("go"), "echo be long > AGENTS.md", ""},
	"the user's instructions":    {ask("go"), "echo be long > ~/AGENTS.md", ""},
	"a loaded skill":             {ask("skill tidy"), "echo more >> .claude/skills/tidy/SKILL.md", ""},
	"a skill that hides it": {
		ask("skill tidy"), "cp -r .claude .agents; echo more >> .agents/skills/tidy/SKILL.md", "",
	},
	"the list of skills": {ask("go"), "rm -r .claude", "other skills"},
	"a role's file": {
		`return agent("c", {role: "critic"}).ask("go")`, "echo more >> .glmflow/agents/critic.md", "",
	},

	"the index":        {runGit("diff --cached"), "git add unstaged", ""},
	"a tag":            {runGit("tag"), "git tag v1", ""},
	"the stash":        {runGit("stash list"), "git stash drop", ""},
	"an older stash":   {runGit("stash list"), "git stash drop 'stash@{1}'", "may have asked git"},
	"a remote":         {runGit("remote"), "git remote add origin ../x", "may have asked git"},
	"git in a command": {`return world.run("sh", ["-c", "git tag"])`, "git tag v1", "may have asked git"},
	"git in a shell":   {ask("shell git diff --cached"), "git add unstaged", "may have asked git"},

	"a command's ignored file": {`return world.run("cat", ["built/x"])`, "echo more >> build/x", "that git ignores"},
	"a command's outside file": {`return world.run("cat", ["OUTSIDE/f"])`, "rm ~/outside/f", "outside the workspace"},

	"an isolated role's link": {
		`return agent("r", {isolation: "worktree"}).ask("read cur")`, "ln -sfn v2 cur", "",
	},
	"an isolated role's checkout": {
		`const r = agent("r", {isolation: "worktree"}); await r.ask("write a b"); return r.ask("read v1")`,
		"echo new > v1", "lacks later changes",
	},
}

func TestReuseIsNeverStaleInSilence(t *testing.T) {
	for name, c := range dependences {
		t.Run(name, func(t *testing.T) {
			m := newLiteral(t)
			u := newUser(t, m.URL, linkedProject)
			u.write("s.ts", strings.ReplaceAll(c.script, "OUTSIDE", u.env+"/outside"))
			first := u.glmflow(0, "run", "s.ts", "--access", "full")
			same := u.glmflow(0, "amend", first.RunID, "s.ts")
			if same.Nodes.Executed != 0 || strings.Contains(strings.Join(same.Warnings, "\n"), "--rerun") {
				t.Fatalf("with no change:\n%s", u.sh("glmflow show "+same.RunID))
			}
			u.sh(c.change)
			changed := u.glmflow(0, "amend", same.RunID, "s.ts")
			if c.warning != "" {
				contains(t, strings.Join(changed.Warnings, "\n"), c.warning)
			} else if changed.Nodes.Executed != 1 {
				t.Errorf("after the change:\n%s", u.sh("glmflow show "+changed.RunID))
			}
		})
	}
}

func TestARunsOwnChangesOutdateNothing(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, linkedProject)
	u.write("s.ts", strings.ReplaceAll(`
		await files.read("chain"); await files.glob("dir/*"); await git.status();
		await agent().ask("read OUTSIDE/f");
		await world.run("git", ["branch"]);
		await agent("kept on a branch", {isolation: "worktree"}).ask("write a b");
		await agent().ask("write OUTSIDE/f new | write AGENTS.md new");
		await world.run("ln", ["-sfn", "v2", "cur"]); await world.run("touch", ["d1/y"]);
		await world.run("git", ["add", "-A"]); await world.run("git", ["branch", "side"]);`,
		"OUTSIDE", u.env+"/outside"))
	id := u.glmflow(0, "run", "s.ts", "--access", "full").RunID
	for range 2 {
		next := u.glmflow(0, "amend", id, "s.ts")
		id = next.RunID
		if next.Nodes.Executed != 0 || strings.Contains(strings.Join(next.Warnings, "\n"), "git") {
			t.Fatal(u.sh("glmflow show " + id))
		}
		contains(t, strings.Join(next.Warnings, "\n"), "would now be given other skills or instructions")
	}
}

func TestASyncEndsTheDoubtAboutACheckout(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, linkedProject)
	u.write("s.ts", `const r = agent("r", {isolation: "worktree"});
		await r.ask("write a b"); await r.sync(); return r.ask("read v1 | repeat");`)
	id := u.glmflow(0, "run", "s.ts").RunID
	u.write("v1", "edited")
	for range 2 {
		next := u.glmflow(0, "amend", id, "s.ts")
		id = next.RunID
		contains(t, string(next.Result), "edited")
		if strings.Contains(strings.Join(next.Warnings, "\n"), "lacks later changes") {
			t.Errorf("it warns: %q", next.Warnings)
		}
	}
}

func TestAReadThatMovesPastAWriteOutsideRunsAgain(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "echo old > ~/f")
	look, fix := `await agent().ask("read `+u.env+`/f");`, `await agent().ask("write `+u.env+`/f new");`
	u.write("s.ts", look+fix)
	id := u.glmflow(0, "run", "s.ts", "--access", "full").RunID
	m.forget()
	u.write("s.ts", fix+look)
	u.glmflow(0, "amend", id, "s.ts")
	m.wasAsked(t, "read "+u.env+"/f")
}

func TestReuseOfAnotherModelsWorkIsTold(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.ts", `await agent().ask("one"); await agent("own", {model: "glm-5.3"}).ask("two");`)
	id := u.glmflow(0, "run", "s.ts").RunID
	m.forget()
	const warning = "1 reused ask (ask#1@1) came from another model, custom/glm-5.3"
	contains(t, strings.Join(u.glmflow(0, "amend", id, "s.ts", "--model", "glm-5.2").Warnings, "\n"), warning)
	if back := u.glmflow(0, "amend", id, "s.ts", "--model", "glm-5.3"); len(back.Warnings) > 0 {
		t.Errorf("with the first model again: %q", back.Warnings)
	}
	m.wasAsked(t)
}
