package analyze_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/analyze"
	"github.com/glmflow/glmflow/internal/script/transpile/position"
	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// analyzed returns the analysis of a script that has no type errors. Only the model "known" exists.
func analyzed(t *testing.T, text string) analyze.Result {
	t.Helper()
	script, faults, err := typecheck.Check(t.Context(), text, facade.Declarations())
	if err != nil || faults != nil {
		t.Fatal(err, faults)
	}
	resolve := func(name string) error {
		if name != "known" {
			return errors.New("no such model")
		}
		return nil
	}
	return analyze.Analyze(script, analyze.Options{Locate: position.NewIndex(text).Locate, ResolveModel: resolve})
}

func TestThePlanHasEachSiteAndWhatFlowsBetweenThem(t *testing.T) {
	const text = `phase("review");
const paths = await files.glob("*.go");
const reviewer = agent("reviewer");
for (const path of paths) await reviewer.ask<{ ok: boolean }>(path);
await world.run("go", ["vet"]);
{ const files = { read: (path: string) => /a/.test(path) }; files.read("no site"); }`
	result := analyzed(t, text)
	if result.Faults != nil {
		t.Fatal(result.Faults)
	}
	var sites []string
	for _, site := range result.Plan.Sites {
		span := result.Arguments[site.ID]
		arguments := text[span.Start:span.End]
		sites = append(sites, fmt.Sprintf("%d %s(%s) %s %v", site.Line, site.Op, arguments, site.Phase, site.Repeats))
	}
	want := []string{
		`2 glob("*.go") review false`, `3 agent("reviewer") review false`,
		`4 ask(path) review true`, `5 run("go", ["vet"]) review false`,
	}
	if !slices.Equal(sites, want) {
		t.Fatalf("got %q", sites)
	}
	plan := result.Plan
	glob, role, ask := plan.Sites[0], plan.Sites[1], plan.Sites[2]
	if !slices.Equal(ask.Roles, []string{role.ID}) || ask.Schema == nil {
		t.Errorf("the ask is %+v", ask)
	}
	if !slices.Equal(plan.Edges, []facade.Edge{{From: glob.ID, To: ask.ID}}) {
		t.Errorf("the edges are %v", plan.Edges)
	}
	got := fmt.Sprint(plan.Commands, plan.Roles, plan.Phases, len(result.Patterns))
	if got != "[go] [reviewer] [review] 1" {
		t.Errorf("got %s", got)
	}
}

func TestEveryBrokenRuleIsReportedOnItsLine(t *testing.T) {
	const text = `const read = files.read;
await agent().ask<{ when: Date }>("a");
await world.run(String(args.tool));
agent("twin"); agent("twin");
model("known"); model("unknown");`
	index := position.NewIndex(text)
	var got []string
	for _, fault := range analyzed(t, text).Faults {
		line, _ := index.Locate(fault.Start)
		got = append(got, fmt.Sprint(line, ":", fault.Code))
		if fault.Hint == "" {
			t.Errorf("%+v has no hint", fault)
		}
	}
	slices.Sort(got)
	if want := []string{"1:9001", "2:9002", "3:9003", "4:9005", "5:9011"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
