//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func (u *user) settings(text string) {
	if err := os.WriteFile(filepath.Join(u.env, "config.toml"), []byte(text), 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func TestThreeHundredTurnsInASmallWindowThroughAKill(t *testing.T) {
	var mu sync.Mutex
	summaries, sent, compacted := 0, map[int]int{}, make(chan struct{})
	// The model has no memory: it tells its step from the last call in the conversation.
	m := modeltest.Start(t, func(ctx context.Context, request modeltest.Request) (reply modeltest.Reply) {
		mu.Lock()
		defer mu.Unlock()
		tokens, step := len(request.Body)/4, 0
		defer func() { reply.Usage = modeltest.Usage{Input: tokens, Output: 50} }()
		if tokens > 32000 {
			t.Errorf("a request has %d tokens", tokens)
		}
		if request.Tools == nil {
			summaries++
			return modeltest.Reply{Text: fmt.Sprint("summary ", summaries)}
		}
		for _, message := range request.Messages {
			_, _ = fmt.Sscanf(message.Content, "step %d", &step)
		}
		if step++; summaries == 2 && compacted != nil {
			close(compacted)
			compacted = nil
			<-ctx.Done()
			return reply
		}
		switch sent[step]++; {
		case step > 300:
			return modeltest.Submit(step - 1)
		case step%2 == 0:
			reply = modeltest.Call("read_file", object{"path": "big"})
		default:
			reply = modeltest.Call("write_file", object{"path": fmt.Sprint("out/", step), "content": strings.Repeat("word ", 300)})
		}
		reply.Text = fmt.Sprint("step ", step)
		return reply
	})
	killAt := compacted
	u := newUser(t, m.URL, "seq 1000 > big")
	u.settings("[providers.custom]\ncontext_window = 32000")
	u.write("s.ts", `return agent().ask<number>("Work through it.")`)
	first := u.start("run", "s.ts")
	<-killAt
	_ = first.Process.Kill()
	_ = first.Wait()
	contains(t, first.stderr.String(), "old tool results are cleared", "the conversation is summarised")

	before := len(m.Requests())
	got := u.glmflow(0, "resume")
	requests := m.Requests()
	if compact(got.Result) != "300" || len(sent) != 301 || len(requests) != 301+summaries+1 || string(requests[before].Body) != string(requests[before-1].Body) {
		t.Errorf("got %s after %d steps, %d summaries and %d requests", got.Result, len(sent), summaries, len(requests))
	}
}

func TestAgentsKnowTheProject(t *testing.T) {
	m := modeltest.Script(t,
		modeltest.Call("skill", object{"name": "release"}), modeltest.Reply{Text: "one"}, modeltest.Reply{Text: "two"},
		modeltest.Reply{Text: "three"}, modeltest.Reply{Text: "four"}, modeltest.Reply{Text: "five"})
	u := newUser(t, m.URL, `echo 'Project rule.' > AGENTS.md; echo 'My rule.' > ~/AGENTS.md; mkdir -p .claude/skills/release .claude/agents
		printf -- '---\ndescription: Cutting a release\n---\nTag it first.' > .claude/skills/release/SKILL.md
		printf -- '---\ntools: Read, Skill\nmodel: sonnet\n---\nYou review.' > .claude/agents/reviewer.md`)
	u.write("s.ts", `const r = agent("r", {role: "reviewer", system: "Be brief."}); await r.ask("first"); await r.ask("second")`)
	id := u.glmflow(3, "run", "s.ts", "--max-asks", "1").RunID
	first := m.Requests()[0]
	contains(t, first.Messages[0].Content, "My rule.", "Project rule.", "- release: Cutting a release", "You review.\n\nBe brief.")
	if contains(t, m.Requests()[1].Last().Content, "Tag it first."); strings.Contains(string(first.Body), "Tag it") || len(first.Tools) != 2 || first.Model != "glm-5.3" {
		t.Errorf("the first request is %s", first.Body)
	}

	// A resume keeps the role as it was, and a successor sees that it has changed.
	u.sh("echo ' Closely.' >> .claude/agents/reviewer.md")
	u.glmflow(0, "resume", "--max-asks", "2")
	u.glmflow(3, "amend", id, "s.ts", "--max-asks", "1")
	if requests := m.Requests(); strings.Contains(string(requests[2].Body), "Closely") || !strings.Contains(string(requests[3].Body), "Closely") {
		t.Error("the role's file was read at the wrong time")
	}

	contains(t, u.glmflow(2, "run", "s.ts", "--no-project-config").Error.Message, `role "reviewer"`)
	u.write("s.ts", `await agent().ask("a"); await agent().ask("b")`)
	u.glmflow(3, "run", "s.ts", "--no-project-config", "--max-asks", "1")
	u.glmflow(0, "resume", "--max-asks", "2")
	for _, request := range m.Requests()[4:] {
		if system := request.Messages[0].Content; !strings.Contains(system, "My rule.") || strings.Contains(system, "Project rule") || request.Offers("skill") {
			t.Errorf("the agent was told %s", system)
		}
	}
}

func TestASubagentCountsInTheBudget(t *testing.T) {
	m := modeltest.Script(t, modeltest.Call("explore", object{"task": "look"}), modeltest.Reply{Text: "found"}, modeltest.Reply{Text: "done"})
	u := newUser(t, m.URL, "")
	u.write("s.ts", `return agent().ask("q")`)
	if got := u.glmflow(3, "run", "s.ts", "--max-asks", "1"); got.StopReason != facade.StopLimit || len(m.Requests()) != 1 {
		t.Fatalf("got %+v", got)
	}
	if got := u.glmflow(0, "resume", "--max-asks", "2"); got.Asks != 2 || got.Usage.OutputTokens != 30 {
		t.Errorf("got %+v", got)
	}
}
