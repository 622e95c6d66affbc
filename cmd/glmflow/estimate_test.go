//go:build unix

package main

import (
	"context"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// newAuditor is a model that finds six faults in each file. A review costs about ten times what any other ask does.
func newAuditor(t *testing.T) *modeltest.Server {
	return modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if !strings.HasPrefix(r.Prompt(), "Review") {
			return modeltest.Reply{Text: "ok", Usage: modeltest.Usage{Input: 9000, Output: 100}}
		}
		reply := modeltest.Submit(strings.Fields("a b c d e f"))
		reply.Usage = modeltest.Usage{Input: 90_000, Output: 1000}
		return reply
	})
}

const auditOfFaults = `const found = await Promise.all((await files.glob("*.txt")).map((f) => agent().ask<string[]>("Review " + f)));
await Promise.all(found.flat().map((fault) => agent().ask("Verify " + fault)));
return agent().ask("Sum it up");`

func TestARehearsalGivesTheFloorAndThenARange(t *testing.T) {
	u := newUser(t, newAuditor(t).URL, "touch 1.txt 2.txt")
	u.write("s.ts", auditOfFaults)
	bare := u.rehearse(0, "run", "s.ts").Estimate
	u.write("AGENTS.md", strings.Repeat("Be brief. ", 700))
	floor := u.rehearse(0, "run", "s.ts").Estimate
	if added := (floor.Tokens.Low - bare.Tokens.Low) / floor.Asks.Low; floor.Basis != view.FromPrompts ||
		added < 2000 || added > 2100 || floor.CostUSD.Low <= 0 || floor.CostUSD.Low >= floor.UncachedUSD {
		t.Errorf("got %+v, and with instructions %+v", bare, floor)
	}
	u.sh("test ! -e ~/journal.db")

	// The fan-out grows, and an edit renumbers the sites.
	first := u.glmflow(0, "run", "s.ts")
	u.sh("touch 3.txt 4.txt")
	u.write("s.ts", `await agent().ask("Get ready");`+"\n"+auditOfFaults)
	e := u.rehearse(0, "run", "s.ts", "--concurrency", "2").Estimate
	contains(t, e.Text(), "15 asks in 1 earlier run", view.ShortID(first.RunID), "2 asks at once",
		"line 1: no earlier run", "line 3: answers may decide", "another version of the script")
	u.connect(nil).call("CreateWorkflow", object{"path": "s.ts", "dry_run": true}).has("estimate.asks.high", 30)
	second := u.glmflow(0, "run", "s.ts")
	if cost := *second.Usage.CostUSD; cost < e.CostUSD.Low || cost > e.CostUSD.High || e.CostUSD.High > 2*cost || second.Asks != 30 {
		t.Errorf("%d asks cost %f, after %s", second.Asks, cost, e.Text())
	}

	contains(t, u.sh("glmflow run s.ts --dry-run --model mystery"), "price is unknown", "had another model", " tokens, in ")
	u.write("other.ts", auditOfFaults)
	contains(t, u.sh("glmflow run other.ts --dry-run"), "estimate: at least $")
}
