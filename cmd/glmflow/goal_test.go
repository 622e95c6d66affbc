//go:build unix

package main

import (
	"context"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

const goRepository = `printf 'module example.com/sum\n\ngo 1.21\n' > go.mod
printf 'package sum\n\nfunc Sum(a, b int) int { return a - b }\n' > sum.go
printf 'package sum\n\nimport "testing"\n\nfunc TestSum(t *testing.T) {\n\tif got := Sum(2, 3); got != 5 {\n\t\tt.Fatal("got", got)\n\t}\n}\n' > sum_test.go
git add .; git commit -qm first`

// mender picks its next edit from the output of the failed test, and is right in round 3.
func mender(r modeltest.Request) modeltest.Reply {
	for got, edit := range map[string][2]string{"got -1": {"a - b", "a * b"}, "got 6": {"a * b", "a / b"}, "got 0": {"a / b", "a + b"}} {
		if r.Last().Role == "user" && strings.Contains(r.Prompt(), got) {
			return modeltest.Call("edit_file", object{"path": "sum.go", "old_string": edit[0], "new_string": edit[1]})
		}
	}
	return modeltest.Reply{Text: "Fixed."}
}

func (u *user) goal(status int, args ...string) (g view.Goal) {
	u.t.Helper()
	u.start(append([]string{"goal"}, args...)...).wait(status, &g)
	return g
}

func TestAGoalMendsAGoRepository(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name, killAt := range map[string]int32{"in one go": 0, "killed in round 2": 4} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			reached := make(chan struct{})
			server := modeltest.Start(t, func(ctx context.Context, r modeltest.Request) modeltest.Reply {
				if requests.Add(1) == killAt {
					close(reached)
					<-ctx.Done()
				}
				return mender(r)
			})
			u := newUser(t, server.URL, goRepository)
			u.environ = append(u.environ, "GOCACHE="+strings.TrimSpace(string(cache)), "GOTOOLCHAIN=local")
			p := u.start("goal", "start", "make the tests pass", "--check", "go test ./...", "--protect", "*_test.go")
			var g view.Goal
			if killAt == 0 {
				p.wait(0, &g)
			} else {
				<-reached
				contains(t, u.glmflow(2, "goal", "resume").Error.Message, "running in another process")
				_, _ = p.Process.Kill(), p.Wait()
				if g = u.goal(0, "show"); g.Status != goal.Paused || g.Rounds != 2 || g.Usage.InputTokens != 300 {
					t.Fatalf("got %+v", g)
				}
				// The round's run is under the goal's limits, and is not resumed on its own.
				contains(t, u.glmflow(2, "resume", g.History[2].Run).Error.Message, "glmflow goal resume")
				var resumed []view.Summary
				if u.start("resume", "--all").wait(0, &resumed); len(resumed) > 0 {
					t.Errorf("got %+v", resumed)
				}
				g = u.goal(0, "resume")
			}
			if g.Status != goal.Complete || g.Rounds != 3 || g.Usage.InputTokens != 600 || requests.Load() != 6+min(killAt, 1) {
				t.Errorf("got %+v after %d requests", g, requests.Load())
			}
			story, _ := u.command("glmflow", "goal", "show", view.ShortID(g.GoalID)).Output()
			contains(t, string(story), "== Before any work", "== Round 2 of at most 20; 200 tokens in, 20 out, $0.0004", "changed    M sum.go", "got 6", "] complete: ")
		})
	}
}

func TestGoalsOverMCP(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" {
			return modeltest.Reply{Text: "Done."}
		} else if strings.Contains(r.Prompt(), "it is in the cellar") {
			return modeltest.Call("shell", object{"command": "touch found"})
		}
		return modeltest.Call("shell", object{"command": "test -e tried || { touch tried; cat gate; }"})
	})
	u := newUser(t, server.URL, "mkfifo gate")
	c := u.connect(nil)
	create := object{"objective": "find it", "checks": []string{"echo no luck; test -e found"}, "max_rounds": 1, "wait_seconds": 0}
	id := c.call("CreateGoal", create).has("status", "active").text("goalId")
	c.call("CreateGoal", create).has("goalId", id, "duplicate", true)
	c.call("CreateGoal", object{"objective": "x", "checks": []string{"no-such-program"}}).has("response", "~does not exist")
	c.call("CreateGoal", object{"objective": "x", "max_rounds": 0}).has("response", "~max_rounds must be from 1")
	_ = c.server.Process.Kill()

	c = u.connect(nil)
	c.call("ListGoals", nil).has("goals.0.goalId", id, "goals.0.status", "active", "goals.1", "null")
	_ = u.command("sh", "-c", "until test -e tried; do sleep 0.02; done").Run()
	c.call("PauseGoal", object{"goal_id": id}).has("status", "paused", "rounds", 1)
	c.call("ResumeGoal", object{"goal_id": id, "wait_seconds": 600}).
		has("status", "budget_limited", "latestRounds.1.changed", `["A tried"]`, "latestRounds.1.output", "no luck\n")
	c.call("AddGoalNote", object{"goal_id": id, "note": "it is in the cellar"})
	c.call("ResumeGoal", object{"goal_id": id, "max_rounds": 5, "wait_seconds": 0})
	c.call("GetGoal", object{"goal_id": id, "wait_seconds": 600}).has("status", "complete", "rounds", 2)
	c.call("ClearGoal", object{"goal_id": id}).has("cleared", true)
	c.call("GetGoal", object{"goal_id": id}).has("code", "goal_not_found")
}
