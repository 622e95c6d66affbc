package local_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/local"
	"github.com/glmflow/glmflow/workflow"
)

const script = `/* zcode-workflow
args:
  word: { type: string, default: "plum" }
*/
await agent().ask("first");
return agent("r", {role: "critic"}).ask(String(args.word));`

// open returns a Launcher for a project with a role, whose model says whether it was given that role's text.
func open(t *testing.T) (*local.Launcher, *facade.Program) {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if strings.Contains(string(r.Body), "Find fault.") {
			return modeltest.Reply{Text: "a critic on " + r.Prompt()}
		}
		return modeltest.Reply{Text: "nobody"}
	})
	dir, home := t.TempDir(), t.TempDir()
	for path, text := range map[string]string{
		filepath.Join(dir, ".glmflow/agents/critic.md"): "---\nname: critic\ndescription: x\n---\nFind fault.",
		filepath.Join(home, "config.toml"):              "concurrency = 3\naccess = 'read-only'",
	} {
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	launcher, err := local.Open(local.Options{Workspace: dir, Environ: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GLMFLOW_HOME=" + home, "GLMFLOW_BASE_URL=" + server.URL, "GLMFLOW_MODEL=mystery",
	}})
	check(t, err)
	t.Cleanup(func() { check(t, launcher.Close()) })
	program, faults, err := launcher.Check(t.Context(), "s.ts", script)
	if err != nil || len(faults) > 0 {
		t.Fatal(err, faults)
	}
	return launcher, program
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestALauncherPreparesARunAndItsResume(t *testing.T) {
	launcher, program := open(t)
	ctx := t.Context()
	input, opts, err := launcher.Prepare(ctx, workflow.Input{Program: program}, journal.Launch{Budget: journal.Budget{Asks: 1}})
	check(t, err)
	run, err := workflow.Run(ctx, input, opts)
	check(t, err)
	if run.Failure.Limit != facade.LimitAsks || strings.Contains(run.Failure.Message, "--") {
		t.Errorf("it stopped with %+v", run.Failure)
	}

	if _, err := launcher.PrepareResume(ctx, run.ID, journal.Launch{Budget: journal.Budget{CostUSD: 1}}); err == nil {
		t.Error("a limit on cost is taken for a model with no price")
	}
	opts, err = launcher.PrepareResume(ctx, run.ID, journal.Launch{Budget: journal.Budget{Asks: 2}})
	check(t, err)
	run, err = workflow.Resume(ctx, run.ID, opts)
	check(t, err)
	if string(run.Result) != `"a critic on plum"` || run.Launch.Concurrency != 3 || run.Launch.Access != facade.AccessReadOnly {
		t.Errorf("got %s with %+v", run.Result, run.Launch)
	}

	input, opts, err = launcher.Prepare(ctx, workflow.Input{Program: program, Args: []byte(`{"word": "fig"}`), Succeeds: run.ID}, journal.Launch{})
	check(t, err)
	run, err = workflow.Run(ctx, input, opts)
	check(t, err)
	if string(run.Result) != `"a critic on fig"` || run.Reused != 1 || run.Launch.Budget.Asks != 2 {
		t.Errorf("the successor is %+v", run)
	}
}

func TestALauncherPreparesAGoalAndItsResume(t *testing.T) {
	launcher, program := open(t)
	ctx := t.Context()
	spec := goal.Spec{Objective: "x", Checks: []string{"false"}, Workflow: program}
	spec, opts, err := launcher.PrepareGoal(ctx, spec, goal.Options{Limits: goal.Limits{Rounds: 1}})
	check(t, err)
	g, err := goal.Start(ctx, spec, opts)
	check(t, err)
	opts, err = launcher.PrepareGoalResume(ctx, g.ID, goal.Options{Limits: goal.Limits{Rounds: 2}})
	check(t, err)
	g, err = goal.Resume(ctx, g.ID, opts)
	check(t, err)
	if len(g.Rounds) != 3 || g.Rounds[2].Work.Said != "a critic on plum" || g.Launch().Concurrency != 3 {
		t.Errorf("got %+v", g)
	}
}
