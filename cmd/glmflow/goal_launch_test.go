//go:build unix

package main

import (
	"context"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestARoundOfAGoalCanBeUndone(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "user" {
			return modeltest.Call("shell", object{"command": "echo new > a.txt; rm mine.txt; touch ok"})
		}
		return modeltest.Reply{Text: "Done."}
	})
	u := newUser(t, server.URL, "echo old > a.txt; git add .; git commit -qm first; echo uncommitted > mine.txt")
	round := u.goal(0, "start", "do it", "--check", "test -f ok").History[1].Run
	contains(t, u.sh("glmflow show --diff "+round), "-old\n+new", "-uncommitted", "b/ok")
	if got := u.sh("glmflow undo " + round + " >/dev/null 2>&1; cat a.txt mine.txt; ls"); got != "old\nuncommitted\na.txt\nmine.txt\n" {
		t.Errorf("after the undo: %q", got)
	}
}

func TestARoundOfAGoalFollowsAliases(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	u.settings("[aliases]\nhaiku = 'small'")
	u.write("s.js", meta+"return await agent('a', {model: 'haiku'})")
	g := u.goal(3, "start", "x", "--check", "false", "--workflow", "s.js", "--max-rounds", "1")
	if said := g.History[1].Work.Said; said != "small" {
		t.Errorf("the model was %q", said)
	}
}

func TestAStopAtALimitNamesItsFlag(t *testing.T) {
	u := newUser(t, echo(t).URL, "")
	u.write("s.ts", `await agent().ask("a"); await agent().ask("b")`)
	for flag, limit := range map[string]string{"--max-asks": "asks", "--max-tokens": "tokens"} {
		failure := u.glmflow(3, "run", "s.ts", flag, "1").Error
		reason := u.goal(3, "start", "x", "--check", "false", "--workflow", "s.ts", flag, "1").Reason
		if !strings.HasSuffix(failure.Message, "("+flag+")") || string(failure.Limit) != limit || !strings.HasSuffix(reason, "("+flag+")") {
			t.Errorf("the run has %+v, and the goal %q", failure, reason)
		}
	}
}
