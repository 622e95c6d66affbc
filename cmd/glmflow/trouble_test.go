//go:build unix

package main

import (
	"context"
	"net/http"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestTroubleInARunThatCompletesIsTold(t *testing.T) {
	m := modeltest.Script(t, modeltest.Submit("one"), modeltest.Submit("two"), modeltest.Submit([]int{3}))
	u := newUser(t, m.URL, `mkdir -p .glmflow/workflows; echo 'throw new Error("no luck")' > .glmflow/workflows/kid.ts`)
	u.write("s.ts", `await workflow("kid").catch(() => {}); await world.run("false");
		return agent("counter", "Count well.").ask<number[]>("q");`)
	id := u.glmflow(0, "run", "s.ts").RunID
	contains(t, u.sh("glmflow show "+id), "exit 1     run ", " world-read#1@1]", "failed: workflow kid  [s.ts:", " workflow#1]: no luck",
		"1 exited non-zero", "used: 1 of 1000 asks")
	contains(t, u.sh("glmflow show "+id+" ask#1@1"), "glm-5.3\npersona    Count well.")
	c := u.connect(nil)
	c.call("GetWorkflowRun", object{"run_id": id}).has("failures.0", "~no luck", "exited.0", "~exit 1",
		"repaired.0", "~attempt 3", "rejections", 2, "asks", 1)
	c.call("ReadWorkflowOutput", object{"run_id": id}).has("rejections", 2)
	c.call("ListWorkflowRuns", object{}).has("runs.0.rejections", 2)
}

func TestAnAskThatBacksOffIsNotRunning(t *testing.T) {
	m := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
		reply := modeltest.Error(503, "", "busy")
		reply.Header = http.Header{"Retry-After": {"50"}}
		return reply
	})
	u := newUser(t, m.URL, "")
	t.Cleanup(u.stopAll)
	u.write("s.ts", `await agent().ask("q")`)
	id, c := u.glmflow(0, "run", "s.ts", "--detach").RunID, u.connect(nil)
	status := func() reply { return c.call("GetWorkflowRun", object{"run_id": id, "wait_seconds": 0}) }
	eventually(t, "the ask backs off", func() bool { return status().at("heldUp") != nil })
	status().has("nodes.waiting", 1, "nodes.running", "null", "waiting", "null", "heldUp.0", "~retry 1")
	contains(t, u.sh("glmflow show "+id), "waiting    ", " ask#1@1]", "so far", "retry 1")
}

func TestAResumeAtTheSameLimitIsNotSilent(t *testing.T) {
	u := newUser(t, newLiteral(t).URL, "")
	t.Cleanup(u.stopAll)
	u.write("s.ts", `for (;;) await agent().ask("q")`)
	id, c := u.glmflow(3, "run", "s.ts", "--max-asks", "1").RunID, u.connect(nil)
	c.call("ResumeWorkflowRun", object{"run_id": id}).has("code", "limit_reached", "response", "~1 of its 1 asks", "response", "~max_asks")
	contains(t, u.sh("glmflow resume --detach 2>&1"), "stop again at once", "--max-asks")
	u.until(id, over)

	id = c.call("CreateGoal", object{"objective": "o", "checks": []string{"test -f done"}, "max_rounds": 1, "wait_seconds": 120}).
		has("status", "budget_limited", "asks", 1).text("goalId")
	c.call("ResumeGoal", object{"goal_id": id}).has("code", "limit_reached", "response", "~max_rounds")
	u.write("done", "")
	c.call("ResumeGoal", object{"goal_id": id, "wait_seconds": 120}).has("status", "complete")
}
