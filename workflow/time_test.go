package workflow_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

func hang(ctx context.Context, _ facade.Task) (facade.Outcome, error) {
	<-ctx.Done()
	return facade.Outcome{}, ctx.Err()
}

// killAfter starts a run, and returns a copy of its journal as a kill after that long would have left it.
func killAfter(t *testing.T, d time.Duration, in workflow.Input, limit journal.Budget) (*journal.Journal, string) {
	j, dir := openJournal(t), t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		time.Sleep(d)
		for live := range j.Runs("") {
			if live.Active != d {
				t.Errorf("after %s, the live run has been active for %s", d, live.Active)
			}
		}
		if err := os.CopyFS(dir, os.DirFS(j.Dir())); err != nil {
			t.Error(err)
		}
	}()
	opts := workflow.Options{Journal: j, Executor: executorFunc(hang), Launch: journal.Launch{Budget: limit}}
	id := must(workflow.Run(ctx, in, opts)).ID
	hasNoSign(t, j)
	killed := must(journal.Open(dir))
	t.Cleanup(func() { _ = killed.Close() })
	return killed, id
}

func hasNoSign(t *testing.T, j *journal.Journal) {
	t.Helper()
	if left := must(filepath.Glob(filepath.Join(j.Dir(), "locks", "*.alive*"))); left != nil {
		t.Errorf("%s is left", left)
	}
}

func fold(j *journal.Journal, id string) (*view.State, *view.Timeline) {
	state, timeline := &view.State{}, &view.Timeline{}
	for _, event := range events(j, id) {
		timeline.Apply(event, state.Apply(event))
	}
	return state, timeline
}

func TestAKillLosesLittleTime(t *testing.T) {
	in := input(t, `const asked = human.ask("go?");
		try { await agent().ask("q", {timeoutMs: 15_000}) } catch (e: any) { return e.code }`)
	for _, isMarkedStopped := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			j, id := killAfter(t, 12*time.Second, in, journal.Budget{})
			time.Sleep(time.Hour)
			killed := must(j.Run(id))
			_, timeline := fold(j, id)
			first := timeline.LaunchesTo(killed.LastSign)[0]
			if killed.Status != journal.Stopped || killed.Active != 10*time.Second || first.To-first.From != 10_000 {
				t.Fatalf("it is %s after %s, and its launch is %v", killed.Status, killed.Active, first)
			}
			if isMarkedStopped { // As by glmflow stop.
				writer := must(j.Own(id))
				ended := journal.Event{Kind: journal.RunSettled, Ending: &killed.Ending}
				if err := writer.Commit(&journal.Batch{Events: []journal.Event{ended}}); err != nil {
					t.Fatal(err)
				}
				_ = writer.Close()
			}

			ended := resume(t, j, id, hang)
			state, timeline := fold(j, id)
			state.CountTo(ended.Active)
			took := state.Node("ask#1@1").Took
			if string(ended.Result) != `"AskLimitExceeded"` || ended.Active != 15*time.Second || took != ended.Active {
				t.Errorf("got %s after %s, of which the ask took %s", ended.Result, ended.Active, took)
			}
			if timeline.Launches[0] != first {
				t.Errorf("the first launch was %v, and now is %v", first, timeline.Launches[0])
			}
			has(t, state.Steps(ended.Status), "go?  [human#1@1] (15.0s so far)")
			hasNoSign(t, j)
		})
	}
}

func TestALimitOnTimeHoldsThroughAKill(t *testing.T) {
	in := input(t, `await agent().ask("q")`)
	synctest.Test(t, func(t *testing.T) {
		j, id := killAfter(t, 6*time.Second, in, journal.Budget{Time: 8 * time.Second})
		began := time.Now()
		if got := resume(t, j, id, hang); got.StopReason != facade.StopLimit || time.Since(began) != 3*time.Second {
			t.Errorf("got %s after %s more", got.StopReason, time.Since(began))
		}
	})
}

func TestAKilledRunIsPrunedWithItsSign(t *testing.T) {
	in := input(t, `await agent().ask("q")`)
	synctest.Test(t, func(t *testing.T) {
		j, id := killAfter(t, 6*time.Second, in, journal.Budget{})
		must(j.Remove(must(j.Run(id))))
		hasNoSign(t, j)
	})
}

func TestTimeLeavesOutASuspend(t *testing.T) {
	at := time.Now().Add(-8 * time.Hour)
	if active := (journal.Sign{At: at, Active: time.Second}).ActiveNow(); active > time.Minute {
		t.Errorf("a live run has been active for %s", active)
	}
	var state view.State
	state.Apply(journal.Event{Kind: journal.RunLaunched, At: at, Launch: &journal.Launch{}})
	state.Apply(journal.Event{Kind: journal.NodeStarted, At: at, Node: "n"})
	settled := journal.Event{Kind: journal.NodeSettled, At: time.Now(), Active: time.Second, Node: "n", Outcome: &facade.Outcome{}}
	if took := state.Apply(settled).Took; took != time.Second {
		t.Errorf("the node took %s", took)
	}
}
