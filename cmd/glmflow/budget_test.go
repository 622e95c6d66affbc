//go:build unix

package main

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func TestALimitOnAsksCountsOverLaunches(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.ts", `for (const q of ["a", "b", "c"]) await agent().ask(q);`)
	if got := u.glmflow(3, "run", "s.ts", "--max-asks", "2"); got.StopReason != facade.StopLimit || got.Limits.MaxAsks != 2 {
		t.Errorf("got %+v", got)
	}
	u.glmflow(3, "resume")
	m.wasAsked(t, "a", "b")
	u.glmflow(0, "resume", "--max-asks", "3")
	m.wasAsked(t, "c")
}

func TestAScriptCannotCatchItsLimit(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	m.set(func() { m.broken = []string{"again"} })
	u.write("s.ts", `for (;;) try { await agent().ask("again"); } catch {}`)
	if got := u.glmflow(3, "run", "s.ts"); got.StopReason != facade.StopLimit || len(m.Requests()) != 1000 {
		t.Errorf("got %s after %d requests", got.StopReason, len(m.Requests()))
	}
}

func TestAFanOutShowsItsQueueAndHoldsItsCap(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.ts", `await agent().ask("list");
		await Promise.all(Array.from({length: 600}, (_, i) => agent().ask("read s.ts | " + i)));`)
	p, got := u.start("run", "s.ts", "--max-asks", "10"), view.Summary{}
	p.wait(3, &got)
	// Those that were within the cap ran to their end.
	if len(m.forget()) != 10 || got.Nodes.Executed != 10 || got.Queued != 591 {
		t.Errorf("got %+v", got)
	}
	contains(t, p.stderr.String(), "(599 queued; 100 tokens in, 10 out, $0.0002)")
}

func TestRepliesInFlightAreKeptWhenTheBudgetRunsOut(t *testing.T) {
	for _, limit := range [][]string{{"--max-tokens", "50", "5000"}, {"--max-cost", "0.0001", "1"}} {
		t.Run(limit[0], func(t *testing.T) {
			m := newLiteral(t)
			u := newUser(t, m.URL, "")
			t.Cleanup(u.stopAll)
			var arrived sync.WaitGroup
			arrived.Add(4)
			release := make(chan struct{})
			m.set(func() {
				m.hold = func(_ context.Context, prompt string, step int) {
					if step == 0 {
						arrived.Done()
						if arrived.Wait(); !strings.HasSuffix(prompt, "0") {
							<-release
						}
					}
				}
			})
			u.write("s.ts", `await Promise.all([0, 1, 2, 3].map((i) => agent().ask("read s.ts | " + i)));`)
			id := u.glmflow(0, "run", "s.ts", "--detach", limit[0], limit[1]).RunID
			u.sh("until grep -q 'nothing more starts' ~/logs/" + id + ".log; do sleep 0.02; done")
			close(release)
			if got := u.until(id, over); got.StopReason != facade.StopLimit || got.Usage.OutputTokens != 40 || len(m.Requests()) != 4 {
				t.Fatalf("got %+v after %d requests", got, len(m.Requests()))
			}
			if got := u.glmflow(0, "resume", limit[0], limit[2]); got.Usage.OutputTokens != 80 || len(m.Requests()) != 8 {
				t.Errorf("got %+v after %d requests", got.Usage, len(m.Requests()))
			}
		})
	}
}

func TestUsageIsDividedAndALastReplyMayPassTheBudget(t *testing.T) {
	m := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "ok", Usage: modeltest.Usage{Input: 100, Cached: 60, Output: 10}}
	})
	u := newUser(t, m.URL, "")
	u.write("s.ts", `const a = agent("a"); phase("One"); await a.ask("x"); phase("Two"); await a.ask("y"); await agent("b").ask("z");`)
	got := reply{t: t}
	u.start("show", u.glmflow(0, "run", "s.ts", "--max-tokens", "300").RunID).wait(0, &got.value)
	got.has("usage.cachedTokens", 180, "spend.roles.0.name", "a", "spend.roles.0.inputTokens", 200, "spend.roles.1.cachedTokens", 60,
		"spend.phases.0.name", "Two", "spend.phases.0.asks", 2, "steps.2.usage.outputTokens", 10)

	u.write("s.ts", `await agent("a", {model: "mystery"}).ask("x")`)
	contains(t, u.glmflow(2, "run", "s.ts", "--max-cost", "5").Error.Message, "price of", "mystery")
}

func TestASleepSurvivesARestartAndTimeIsLimited(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `await sleep(1); for (const bad of [NaN, 1e15]) await sleep(bad).catch((e) => log(e.code)); await sleep(3_600_000);`)
	first := u.glmflow(3, "run", "s.ts", "--timeout", "1s")
	second := u.glmflow(3, "resume", "--timeout", "2s")
	if first.StopReason != facade.StopLimit || second.ActiveSeconds < 1.99 || second.Nodes.Failed != 2 {
		t.Fatalf("got %+v, then %+v", first, second)
	}
	j, err := journal.Open(u.env)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = j.Close() }()
	var ends []time.Time
	for event := range j.Events(first.RunID, 0) {
		if event.Node == "sleep#3@1" {
			ends = append(ends, event.Until)
		}
	}
	if len(ends) != 2 || !ends[0].Equal(ends[1]) || time.Until(ends[0]) < 50*time.Minute {
		t.Errorf("the sleep ends at %v", ends)
	}
}

func TestASpentQuota(t *testing.T) {
	var requests atomic.Int64
	var message atomic.Value
	m := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
		if text := message.Load().(string); requests.Add(1) > 2 && text != "" {
			return modeltest.Error(429, "1308", text)
		}
		return modeltest.Reply{Text: "real"}
	})
	resetIn := func(d time.Duration) string {
		return "Usage limit reached. Your limit will reset at " + time.Now().Add(d).In(time.FixedZone("", 8*3600)).Format(time.DateTime)
	}
	u := newUser(t, m.URL, "")
	t.Cleanup(u.stopAll)
	u.write("s.ts", `return [...new Set(await Promise.all(Array.from({length: 50}, (_, i) => agent().ask("q" + i).then((a) => a, () => "caught"))))];`)

	message.Store("Usage limit reached")
	got := u.glmflow(3, "run", "s.ts", "--concurrency", "4")
	if got.StopReason != facade.StopProvider || got.Nodes != (journal.Nodes{Executed: 2}) || requests.Load() > 8 {
		t.Fatalf("got %+v after %d requests", got, requests.Load())
	}
	message.Store(resetIn(time.Hour))
	if got = u.glmflow(3, "resume", "--no-wait"); got.Error.ProviderStop.Kind != "quota" || got.Waiting != nil {
		t.Fatalf("got %+v", got)
	}
	got = u.until(u.glmflow(0, "resume", "--detach").RunID, waiting)
	if delays := got.Waiting.Delays(); len(delays) != 1 || delays[0].Reason != facade.WaitQuota || time.Until(delays[0].Until) < 50*time.Minute {
		t.Fatalf("got %+v", delays)
	}
	contains(t, u.sh("glmflow runs"), "waits for the quota")
	u.glmflow(0, "stop", got.RunID)

	message.Store(resetIn(4 * time.Second))
	u.until(u.glmflow(0, "resume", "--detach").RunID, waiting)
	message.Store("")
	if got = u.until(got.RunID, over); compact(got.Result) != `["real"]` {
		t.Errorf("got %+v", got)
	}
}

func TestTheCeilingHoldsOverMCP(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.settings("[mcp]\nmax_asks = 3\nmax_cost = 2\n")
	c, script := u.connect(nil), `for (;;) await agent().ask("q")`
	c.call("CreateWorkflow", object{"script": script, "max_cost": 2.5}).has("code", "above_ceiling", "response", "~[mcp]")
	c.call("CreateGoal", object{"objective": "o", "max_asks": 4}).has("code", "above_ceiling")
	id := c.call("CreateWorkflow", object{"script": script, "max_asks": 1}).has("stopReason", "limit", "limits", `{"maxAsks":1,"maxCostUsd":2}`).text("runId")
	c.call("ResumeWorkflowRun", object{"run_id": id, "max_asks": 4}).has("code", "above_ceiling")
	c.call("ResumeWorkflowRun", object{"run_id": id, "max_asks": 3}).has("stopReason", "limit", "limits.maxAsks", 3)
	m.wasAsked(t, "q", "q", "q")
}
