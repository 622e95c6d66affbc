package goal_test

import (
	"context"
	"testing"
	"time"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/journal"
)

func TestAKillLosesLittleOfAGoalsTime(t *testing.T) {
	b := newBench(t, "true", says("ok"), says("ok"))
	b.opts.Journal.SignInterval = 10 * time.Millisecond
	killed := t.TempDir() // It gets the journal as a kill would leave it.
	ctx, pause := context.WithCancel(t.Context())
	defer pause()
	var lived time.Duration
	b.opts.Observe = func(g *goal.Goal, _ string) {
		if lived > 0 || g.Rounds[0].Evidence == nil {
			return
		}
		// The goal records nothing until this returns.
		for deadline := time.Now().Add(time.Minute); lived <= g.Elapsed && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
			if sign := b.opts.Journal.LastSign(g.ID, 1); sign != nil {
				lived = sign.Active
			}
		}
		// The sign is replaced all the while, and cp refuses a file that is replaced as it opens it.
		for _, name := range []string{"journal.db", "journal.db-wal", "locks/" + g.ID + ".alive"} {
			b.sh("cd " + b.opts.Journal.Dir() + "; mkdir -p " + killed + "/locks; cat " + name + " > " + killed + "/" + name)
		}
		pause()
	}
	g, err := goal.Start(ctx, goal.Spec{Workspace: b.dir, Objective: "Make it so", Checks: []string{"false"}}, b.opts)
	if err != nil {
		t.Fatal(err)
	}
	j, err := journal.Open(killed)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = j.Close() }()
	if g, err = goal.Get(j, g.ID); err != nil || !g.Interrupted || g.Elapsed < lived {
		t.Errorf("it is %s after %s of %s: %v", g.Status, g.Elapsed, lived, err)
	}
}
