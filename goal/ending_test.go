package goal_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/journal"
)

func TestAJudgeThatAlwaysSaysNoBlocksAnIdleWorker(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many rounds or goals")
	}
	var n atomic.Int32
	b := newBench(t, "", says("Nothing to do."), func(request) reply {
		return modeltest.Submit(object{"passed": false, "reason": fmt.Sprint("No, in other words ", n.Add(1))})
	})
	g := b.start(goal.Spec{}).is(goal.Blocked, 3, "same workspace and the same failures: No, in other words 3\nThe last round ended with: Nothing to do.")
	b.resume(g).is(goal.Blocked, 6, "")
}

func TestFilesThatChecksWriteAreNoProgress(t *testing.T) {
	newBench(t, "", says("Hm."), nil).start(checks("echo x >> log; false")).is(goal.Blocked, 3, "same workspace")
}

func TestAJudgeCanBlock(t *testing.T) {
	newBench(t, "", says("Hm."), rules(object{"passed": false, "reason": "The service is gone", "blocked": true})).
		start(goal.Spec{}).is(goal.Blocked, 1, "The service is gone")
}

func TestAWorkerWhoseEveryToolIsRefusedIsEnded(t *testing.T) {
	// It never ends a turn by itself, and never learns.
	b := newBench(t, "", func(request) reply { return modeltest.Call("write_file", object{"path": "../outside", "content": ""}) }, nil)
	b.start(checks("false")).is(goal.Blocked, 3, "same failing call")
	if n := len(b.server.Requests()); n > 100 {
		t.Errorf("it took %d requests", n)
	}
}

func TestAnObstacleThatComesTwiceBlocks(t *testing.T) {
	for name, worker := range map[string]func(request) reply{
		"in words": func(r request) reply {
			return reply{Text: fmt.Sprintf("I tried.\n**BLOCKED:** DEPLOY_TOKEN is missing (%d)", len(r.Messages))}
		},
		"escalated": func(r request) reply {
			if r.Last().Role == "tool" {
				return reply{Text: "Then I stop."}
			}
			return modeltest.Call("escalate", object{"question": "DEPLOY_TOKEN is missing. What is it?"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			newBench(t, "", worker, nil).start(checks("false")).is(goal.Blocked, 2, "DEPLOY_TOKEN is missing")
		})
	}
}

func TestRoundsThatFailForFreeBlock(t *testing.T) {
	b := newBench(t, "", nil, nil)
	b.start(b.withWorkflow(`await world.run("touch", ["f" + args.round]); throw new Error("typo")`, "false")).is(goal.Blocked, 3, "before they asked a model: typo")
}

func TestARoundThatAsksForEverIsStopped(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many rounds or goals")
	}
	b := newBench(t, "", says("Hm."), nil)
	b.start(b.withWorkflow(`for (;;) await Promise.allSettled([1, 2, 3, 4, 5, 6, 7, 8].map(() => agent().ask("more")));`, "false")).is(goal.BudgetLimited, 1, "1000 asks")
}

func TestLimitsHoldInsideARoundAndCanBeRaised(t *testing.T) {
	// A request takes 110 tokens, or $0.000184. The work takes six.
	for name, limits := range map[string][2]goal.Limits{"tokens": {{Tokens: 300}, {Tokens: 660}}, "cost": {{CostUSD: 0.0005}, {CostUSD: 0.0011}}} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "", func(r request) reply {
				if len(r.Messages) > 10 {
					return reply{Text: "Done."}
				}
				return modeltest.Call("shell", object{"command": "echo x >> steps"})
			}, nil)
			b.opts.Limits = limits[0]
			g := b.start(checks(`test "$(cat steps | wc -l)" = 5`)).is(goal.BudgetLimited, 1, "higher limit on "+name)
			b.opts.Limits = goal.Limits{}
			if b.resume(g).is(goal.BudgetLimited, 1, ""); len(b.server.Requests()) != 3 {
				t.Errorf("%d requests", len(b.server.Requests()))
			}
			// The last answer uses the budget up, and still counts.
			b.opts.Limits = limits[1]
			if b.resume(g).is(goal.Complete, 1, ""); len(b.server.Requests()) != 6 {
				t.Errorf("%d requests", len(b.server.Requests()))
			}
		})
	}
}

func TestTheTimeLimitCountsOverLaunches(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a time limit")
	}
	b := newBench(t, "", nil, nil)
	b.opts.Limits.Time = 300 * time.Millisecond
	g := b.start(checks("test -e quick || sleep 60")).is(goal.BudgetLimited, 0, "300ms")
	b.sh("touch quick")
	b.opts.Limits.Time = time.Hour
	if done := b.resume(g).is(goal.Complete, 0, ""); done.Elapsed <= g.Elapsed || g.Elapsed < 300*time.Millisecond {
		t.Errorf("%s, then %s", g.Elapsed, done.Elapsed)
	}
}

func TestAWorkflowGetsTheRoundAndItsNotes(t *testing.T) {
	b := newBench(t, "", nil, nil)
	spec := b.withWorkflow(`await world.run("touch", ["f" + args.round]);
const verdict = args.verdict as {reason: string};
return [args.objective, args.round, verdict.reason, args.notes, args.own].join("|")`, "test -e f3")
	spec.Args = []byte(`{"own": "mine", "round": 0}`)
	b.opts.Observe = func(g *goal.Goal, step string) {
		if strings.HasPrefix(step, "== Round 1 ") {
			_ = goal.Note(b.opts.Journal, g.ID, "try harder")
		}
	}
	g := b.start(spec).is(goal.Complete, 3, "")
	if said := g.Rounds[2].Work.Said + "\n" + g.Rounds[3].Work.Said; said != "Make it so|2|`test -e f3` exited with 1|try harder|mine\nMake it so|3|`test -e f3` exited with 1||mine" {
		t.Errorf("got %s", said)
	}
}

func TestAConversationThatOverflowsStartsAfresh(t *testing.T) {
	b := newBench(t, "", func(r request) reply {
		if strings.Count(string(r.Body), "This is round") > 1 {
			return modeltest.Error(400, "1261", "Prompt exceeds max length")
		} else if strings.Contains(r.Prompt(), "round 3") {
			return runs("touch done")(r)
		}
		return reply{Text: "Later."}
	}, nil)
	b.start(checks("test -e done")).is(goal.Complete, 3, "")
}

func TestPauseAndClearFromOutside(t *testing.T) {
	b := newBench(t, "", nil, nil)
	paused := make(chan goal.Goal)
	id := ""
	b.opts.Observe = func(g *goal.Goal, _ string) { id = g.ID }
	b.opts.ObserveRun = func(event journal.Event) {
		if event.Kind == journal.QuestionRaised {
			go func() {
				g, _ := goal.Pause(t.Context(), b.opts.Journal, id)
				paused <- g
			}()
		}
	}
	g := b.start(b.withWorkflow(`await human.ask("Well?")`, "false")).is(goal.Paused, 1, "asked to stop")
	if seen := <-paused; seen.Status != goal.Paused {
		t.Errorf("Pause saw %s", seen.Status)
	}
	if _, err := goal.Clear(t.Context(), b.opts.Journal, g.ID); err != nil {
		t.Fatal(err)
	}
	if _, err := goal.Resume(t.Context(), g.ID, b.opts); err == nil {
		t.Error("a goal that was cleared resumed")
	}
	b.sh("test ! -e " + b.opts.Journal.Dir() + "/goals/" + g.ID)
}
