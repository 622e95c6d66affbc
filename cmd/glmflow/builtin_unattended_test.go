//go:build unix

package main

import (
	"context"
	"testing"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestAScheduleKeepsToTheBuiltInWorkflowThatItWasGiven(t *testing.T) {
	u := newSleeper(t, "echo a > a.txt; git add .; git commit -qm first; mkdir -p .glmflow/workflows")
	u.addSchedule(0, "night", nightly, "run", "health")
	contains(t, u.asCron(0, "schedule run night"), `"files": 1`)

	// A workflow that hides the built-in one later was never checked for this schedule.
	u.write(".glmflow/workflows/health.ts", `await world.run("touch", ["ran"])`)
	contains(t, u.asCron(2, "schedule run night"), "schedule pin night")
	u.sh("test ! -e ran")
}

func TestABuiltInWorkflowDoesTheRoundsOfAGoal(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "user" {
			return modeltest.Call("write_file", object{"path": "answer", "content": "42\n"})
		}
		return modeltest.Submit(object{"change": "It is 42"})
	})
	u := newUser(t, server.URL, wrongAnswer)
	got := u.goal(0, "start", "Answer", "--check", "sh test.sh", "--workflow", "fix-tests", "--arg", "test=sh test.sh")
	same(t, got.Status, goal.Complete)
	same(t, readFile(t, u.dir, "answer"), "42\n")
}
