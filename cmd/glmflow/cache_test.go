//go:build unix

package main

import (
	"context"
	"encoding/json"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestARolesToolsStayTheSame(t *testing.T) {
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Prompt(), "submit_result") {
			return modeltest.Submit(object{"count": 1})
		}
		return modeltest.Reply{Text: "ok"}
	})
	u := newUser(t, m.URL, "")
	u.write("s.ts", `
		type Count = { count: number };
		const counted = (role: Agent) => role.ask<Count>("mixed");
		const both = agent(), parent = agent(), typed = agent();
		await both.ask("mixed"); await counted(both);
		await parent.ask("mixed"); await parent.fork().fork().ask<Count>("mixed");
		await typed.ask<Count>("typed"); await typed.ask<Count>("typed");
		await agent().ask("text");`)
	u.glmflow(0, "run", "s.ts")
	tools := map[string]string{}
	for _, r := range m.Requests() {
		kind := strings.Fields(r.Prompt())[0]
		offered, _ := json.Marshal(r.Tools)
		if before, ok := tools[kind]; ok && before != string(offered) {
			t.Errorf("the tools changed for %q", r.Prompt())
		}
		tools[kind] = string(offered)
		if r.Offers("submit_result") == (kind == "text") || strings.Contains(tools[kind], `"count":{`) != (kind == "typed") {
			t.Errorf("%q is offered %s", r.Prompt(), offered)
		}
	}
}

func TestAnAskWithLittleTimeDoesNotWaitForTheCache(t *testing.T) {
	var arrived atomic.Int64
	all := make(chan struct{})
	m := modeltest.Start(t, func(ctx context.Context, _ modeltest.Request) modeltest.Reply {
		if arrived.Add(1) == 4 {
			close(all)
		}
		select {
		case <-all:
		case <-ctx.Done():
		}
		return modeltest.Reply{Text: "ok"}
	})
	u := newUser(t, m.URL, "")
	u.write("AGENTS.md", strings.Repeat("A rule of the house.\n", 1200))
	u.write("s.ts", `return Promise.all([1, 2, 3, 4].map((i) => agent().ask("job " + i, { timeoutMs: 4900 })))`)
	if got := compact(u.glmflow(0, "run", "s.ts").Result); got != `["ok","ok","ok","ok"]` {
		t.Errorf("got %s", got)
	}
}

func TestViewsSayWhatCachingAndReuseSaved(t *testing.T) {
	m := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "ok", Usage: modeltest.Usage{Input: 100_000, Cached: 75_000, Written: 10_000, Output: 10}}
	})
	u := newUser(t, m.URL, "")
	u.settings("[providers.custom.prices.'glm-5.3']\ninput = 4\ncached_input = 1\ncache_write = 5\noutput = 0")
	u.write("s.ts", `await agent().ask("one"); await agent().ask("two");`)
	got := u.glmflow(0, "run", "s.ts")
	if got.Usage.CachedShare != 0.75 || math.Abs(got.Usage.CacheSavingUSD-0.43) > 1e-9 {
		t.Errorf("got %+v", got.Usage)
	}
	contains(t, u.sh("glmflow show "+got.RunID), "200000 tokens in (150000 cached, 75%)", "saved by caching: $0.4300")

	// What is reused after new work counts too.
	u.write("s.ts", `await agent().ask("changed"); await agent().ask("two");`)
	if got = u.glmflow(0, "amend", got.RunID, "s.ts"); got.Saved == nil || got.Saved.InputTokens != 100_000 {
		t.Errorf("got %+v", got.Saved)
	}
}
