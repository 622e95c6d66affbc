//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

const instructedProject = `mkdir -p app/pkg/deep docs .claude/rules; echo 'Root rule. @docs/style.md' > CLAUDE.md; echo 'Style rule.' > docs/style.md
	printf -- '---\npaths: "**/*.go"\n---\nGo rule.' > .claude/rules/go.md; echo 'Nested rule.' > app/pkg/AGENTS.md
	touch app/a.txt app/pkg/deep/b.txt app/pkg/c.go; git add -A; git commit -qm start`

func TestNestedInstructionsArriveOnceWithTheFirstFile(t *testing.T) {
	for _, persona := range []string{"{}", `{isolation: "worktree"}`} {
		t.Run(persona, func(t *testing.T) {
			m := newLiteral(t)
			u := newUser(t, m.URL, instructedProject)
			u.write("s.ts", `const a = agent("a", `+persona+`); await a.ask("read a.txt | read pkg/deep/b.txt | write pkg/new.go x"); await a.ask("read pkg/c.go")`)
			u.glmflow(0, "-C", "app", "run", u.dir+"/s.ts")
			counts := func(request modeltest.Request) (text string) {
				for _, rule := range []string{"Root rule.", "Style rule.", "Nested rule.", "Go rule."} {
					text += string(rune('0' + strings.Count(string(request.Body), rule)))
				}
				return text
			}
			var got []string
			for _, request := range m.Requests() {
				got = append(got, counts(request))
			}
			if strings.Join(got, " ") != "1100 1100 1110 1111 1111 1111" {
				t.Errorf("the requests hold the rules so often: %v", got)
			}
			system := m.Requests()[0].Messages[0].Content
			contains(t, system, "You may write only in: the workspace", "$TMPDIR", "the folder app of its git repository")
			if strings.Contains(system, "a checkout of your own") != (persona != "{}") || strings.Contains(system, u.env) {
				t.Errorf("the system prompt is %s", system)
			}
			u.glmflow(0, "-C", "app", "run", u.dir+"/s.ts", "--no-project-config")
			if got := counts(m.Requests()[len(m.Requests())-1]); got != "0000" {
				t.Errorf("without the project's settings: %s", got)
			}
			contains(t, u.sh("glmflow -C app doctor --offline || true"),
				"starts with ../CLAUDE.md, ../docs/style.md", "gets ../.claude/rules/go.md, pkg/AGENTS.md")
		})
	}
}

func TestAChangeOfInstructionsRunsAgainWhatHadThem(t *testing.T) {
	const outer, inner, editor = "read a.txt", "read pkg/deep/b.txt", "write pkg/AGENTS.md Mine."
	for edit, again := range map[string][]string{
		"true":                              nil,
		"echo more >> docs/style.md":        {outer, inner, editor},
		"echo new > app/CLAUDE.md":          {outer, inner, editor},
		"echo new > app/pkg/deep/AGENTS.md": {inner},
	} {
		t.Run(edit, func(t *testing.T) {
			m := newLiteral(t)
			u := newUser(t, m.URL, instructedProject)
			u.write("s.ts", `for (const text of ["`+outer+`", "`+inner+`", "`+editor+`"]) await agent().ask(text)`)
			id := u.glmflow(0, "-C", "app", "run", u.dir+"/s.ts").RunID
			m.forget()
			u.sh(edit + "; echo '// again' >> s.ts")
			u.glmflow(0, "-C", "app", "amend", id, u.dir+"/s.ts")
			m.wasAsked(t, again...)
		})
	}
}

func TestAToDoListIsShown(t *testing.T) {
	list := []object{{"content": "Read it", "status": "completed"}, {"content": "Fix \x1b[31mit", "status": "in_progress"}}
	m := modeltest.Script(t, modeltest.Call("todo", object{"todos": list}), modeltest.Reply{Text: "done"})
	u := newUser(t, m.URL, "")
	u.write("s.ts", `await agent("a", {tools: ["todo"], access: "read-only"}).ask("work")`)
	progress := u.sh("glmflow run s.ts --confirm 2>&1")
	shown := u.sh(`glmflow show $(glmflow runs | sed -n '2s/ .*//p') 'ask#1@1'`)
	contains(t, progress, "todo    a: 1/2 Fix", "1 open to-do")
	contains(t, shown, "[x] Read it", "[>] Fix")
	if strings.Contains(progress+shown, "\x1b") {
		t.Error("an escape reaches the terminal")
	}
}
