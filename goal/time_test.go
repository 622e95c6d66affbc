package goal_test

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/journal"
)

func TestAKillLosesLittleOfAGoalsTime(t *testing.T) {
	b := newBench(t, "true", says("ok"), says("ok"))
	spec := b.withWorkflow(`await sleep(60_000)`, "false")
	spec.Workspace, spec.Objective = b.dir, "Make it so"
	killed := t.TempDir() // It gets the journal as a kill would leave it.
	var g goal.Goal
	var err error
	synctest.Test(t, func(t *testing.T) {
		ctx, pause := context.WithCancel(t.Context())
		time.AfterFunc(12*time.Second, func() {
			if err := os.CopyFS(killed, os.DirFS(b.opts.Journal.Dir())); err != nil {
				t.Error(err)
			}
			pause()
		})
		if g, err = goal.Start(ctx, spec, b.opts); err != nil {
			t.Fatal(err)
		}
	})
	j, err := journal.Open(killed)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = j.Close() }()
	if g, err = goal.Get(j, g.ID); err != nil || !g.Interrupted || g.Elapsed != 10*time.Second {
		t.Errorf("it is %s after %s: %v", g.Status, g.Elapsed, err)
	}
}
