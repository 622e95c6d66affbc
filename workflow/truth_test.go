package workflow_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestAChildThatThrewIsRecordedOnceAndOlderRunsResume(t *testing.T) {
	children := map[string]string{"outer": `return workflow("inner").catch(() => 1)`, "inner": `await files.read("a"); throw new Error("no")`}
	program, diagnostics, err := workflow.Check(t.Context(),
		`for (const n of [1, 2]) { await workflow("outer"); log("after") } workflow("inner"); await files.read("b"); await files.read("c")`,
		workflow.CheckOptions{Load: func(name string) (string, string, error) { return name + ".ts", children[name], nil }})
	if err != nil || diagnostics != nil {
		t.Fatal(err, diagnostics)
	}
	j := openJournal(t)
	opts := workflow.Options{Journal: j, Executor: executorFunc(echo)}
	whole := must(workflow.Run(t.Context(), workflow.Input{Program: program, Workspace: "/w"}, opts))
	recorded := events(j, whole.ID)
	resumed := resume(t, j, forge(t, j, recorded[:len(recorded)-1]), echo)

	var summary view.Summary
	state, _ := fold(j, resumed.ID)
	summary.AddDetail(state)
	if len(summary.FailedChildren) == 0 {
		t.Fatal("no child has failed")
	}
	first := summary.FailedChildren[0]
	if first.Site != facade.ChildPrefix("outer")+"workflow#1" || first.Child != "inner" || first.Count != 2 {
		t.Errorf("got %+v", first)
	}
	counted := 0
	for _, child := range summary.FailedChildren {
		counted += child.Count
	}
	if listed := view.Summarize(resumed).FailedChildCount; listed != counted {
		t.Errorf("the list of runs counts %d, and the run %d", listed, counted)
	}
	has(t, first.Error.Message, "no (at inner.ts:1:")

	older := slices.DeleteFunc(recorded[:len(recorded)-1], func(e journal.Event) bool { return e.Kind == journal.ChildFailed })
	if got := resume(t, j, forge(t, j, older), echo); got.Status != journal.Completed || len(got.Unhandled) != len(whole.Unhandled) {
		t.Errorf("got %+v", got)
	}
}

func TestRolesShareAPersonaThatAPruneKeeps(t *testing.T) {
	j := openJournal(t)
	id := run(t, j, `for (const n of [1, 2]) agent("r" + n, {system: "Be brief.", tools: []}).fork("f" + n)`, echo).ID
	if err := j.Compact(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	state, _ := fold(j, id)
	_, first, _ := state.Role("actor#1@1")
	fork, hash, _ := state.Role("fork#1@2")
	fork.AddPersona(must(j.Persona(hash)), facade.AccessWorkspace)
	if hash != first {
		t.Error("equal personas are stored twice")
	}
	has(t, fork.Text(), "f2", "fork of    r2", "Be brief.", "tools      none")
}

func TestOnlyAResumeThatWouldDoNothingIsRefused(t *testing.T) {
	spend := executorFunc(func(ctx context.Context, task facade.Task) (facade.Outcome, error) {
		if task.Ask != nil {
			if err := task.Permit(ctx); err != nil {
				return facade.Outcome{}, err
			}
			_ = task.Record(ctx, facade.Progress{Usage: facade.Usage{InputTokens: 10}})
		}
		return echo(ctx, task)
	})
	const two = `await agent().ask("a"); await agent().ask("b")`
	oneAsk := journal.Budget{Asks: 1}
	for _, c := range []struct {
		source       string
		first, again journal.Budget
		refusal      string
	}{
		{two, oneAsk, journal.Budget{}, "made 1 of its 1 asks"},
		{two, oneAsk, journal.Budget{Tokens: 99}, "made 1 of its 1 asks"},
		{two, oneAsk, journal.Budget{Asks: 2}, ""},
		{two, journal.Budget{Tokens: 5}, journal.Budget{Tokens: 8}, "used 10 of its 8 tokens"},
		{`await sleep(1e6)`, journal.Budget{Time: 1e6}, journal.Budget{}, "of its time of 1ms"},
		{`await Promise.all([agent().ask("a"), agent().ask("b"), human.ask("go?")])`, oneAsk, journal.Budget{}, "asks"},
		{`await Promise.race([agent().ask("a"), agent().ask("b")])`, oneAsk, journal.Budget{}, ""},
		{`await Promise.all([agent().ask("a").then(() => world.run("true")), agent().ask("b")])`, oneAsk, journal.Budget{}, ""},
	} {
		j := openJournal(t)
		opts := workflow.Options{Journal: j, Executor: spend, Launch: journal.Launch{Budget: c.first}}
		stopped := must(workflow.Run(t.Context(), input(t, c.source), opts))
		opts.Launch.Budget, opts.AtLimit = c.again, func(stop error) error { return stop }
		_, err := workflow.Resume(t.Context(), stopped.ID, opts)
		stop, isRefused := errors.AsType[*facade.Stop](err)
		if stopped.StopReason != facade.StopLimit || isRefused != (c.refusal != "") {
			t.Errorf("%s stopped as %q, and its resume gave %v", c.source, stopped.StopReason, err)
		} else if isRefused && (!strings.Contains(stop.Message, c.refusal) || must(j.Run(stopped.ID)).Events != stopped.Events) {
			t.Errorf("%s was changed, or refused with %v", c.source, err)
		}
	}
}
