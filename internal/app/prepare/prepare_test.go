package prepare_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

func open(t *testing.T, settings string, environ ...string) *prepare.Env {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	environ = append(environ, "PATH="+os.Getenv("PATH"), "HOME="+home, "GLMFLOW_HOME="+home)
	env, err := prepare.Open(t.TempDir(), prepare.Options{Environ: environ, Warn: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(env.Close)
	return env
}

func inputOf(plan facade.Plan) workflow.Input {
	return workflow.Input{Program: &facade.Program{Name: "s.ts", Plan: plan}}
}

func TestALaunchComesFromTheRequestThenTheLastThenTheSettings(t *testing.T) {
	env := open(t, "concurrency = 3\nmax_commands = 5\nwarn_cost = 4\naccess = 'read-only'")
	last := journal.Launch{Concurrency: 7, MaxCommands: 8, Access: facade.AccessFull, NoWait: true, Budget: journal.Budget{Asks: 9}}
	for _, c := range []struct {
		last *journal.Launch
		want journal.Launch
	}{
		{nil, journal.Launch{Concurrency: 2, MaxCommands: 5, Access: facade.AccessReadOnly, WarnCost: 4}},
		{&last, journal.Launch{Concurrency: 2, MaxCommands: 8, Access: facade.AccessFull, Budget: last.Budget, WarnCost: 4}},
	} {
		prepared, err := env.Prepare(t.Context(), prepare.Request{Input: inputOf(facade.Plan{}), Launch: journal.Launch{Concurrency: 2}, Last: c.last})
		got := prepared.Options.Launch
		got.Commands, got.ApprovalTimeout = journal.CommandRules{}, 0
		if err != nil || !reflect.DeepEqual(got, c.want) || prepared.Input.Workspace != env.Workspace {
			t.Errorf("got %+v, %v\nwant %+v", got, err, c.want)
		}
	}
}

func TestWhatCouldNotWorkIsRefused(t *testing.T) {
	env := open(t, "")
	asks := inputOf(facade.Plan{Sites: []facade.Site{{Op: facade.OpAsk}}})
	for want, request := range map[refusal.Code]prepare.Request{
		refusal.ModelNotAvailable: {Input: asks},
		refusal.UnknownPhase:      {Input: workflow.Input{Program: asks.Program, Rerun: []string{"review"}}},
		refusal.RoleNotFound:      {Purpose: prepare.ForCase, Input: inputOf(facade.Plan{Definitions: []string{"critic"}})},
		refusal.NotARepository:    {Purpose: prepare.ForRehearsal, Input: inputOf(facade.Plan{Isolates: true})},
		refusal.InvalidInput:      {Input: inputOf(facade.Plan{}), Launch: journal.Launch{Fallback: []string{facade.NoFallback, "other"}}},
		refusal.NeedsPerson:       {Purpose: prepare.ForSnippet, Input: inputOf(facade.Plan{Commands: []string{"make"}}), Launch: journal.Launch{Confirm: new(true)}},
	} {
		_, err := env.Prepare(t.Context(), request)
		if refused, ok := errors.AsType[*refusal.Error](err); !ok || refused.Code != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := env.Prepare(t.Context(), prepare.Request{Purpose: prepare.ForRehearsal, Input: asks}); err != nil {
		t.Errorf("a rehearsal needs no model, and got %v", err)
	}
}

func TestAKeyInTheDescriptionOfWorkIsRefused(t *testing.T) {
	const key = "sk-0123456789abcdef0123456789abcdef"
	env := open(t, "", "GLMFLOW_BASE_URL=http://127.0.0.1:1", "GLMFLOW_MODEL=m", "GLMFLOW_API_KEY="+key)
	named := inputOf(facade.Plan{})
	named.Name = key
	_, ofName := env.Prepare(t.Context(), prepare.Request{Input: named})
	_, ofObjective := env.PrepareGoal(t.Context(), &goal.Goal{Spec: goal.Spec{Objective: key}}, goal.Options{})
	checked := goal.Spec{Objective: "x", Checks: []string{"login " + key}}
	_, ofCheck := env.PrepareGoal(t.Context(), &goal.Goal{Spec: checked}, goal.Options{})
	for what, err := range map[string]error{"name": ofName, "objective": ofObjective, "check": ofCheck} {
		if err == nil || !strings.Contains(err.Error(), "a provider's key") {
			t.Errorf("a key in the %s gave %v", what, err)
		}
	}
}

func TestOnlyCommandsThatWouldBeFreeAreAskedAbout(t *testing.T) {
	input := inputOf(facade.Plan{Commands: []string{"go", "make"}})
	input.Untrusted, input.Unconfined = true, []string{"go", "make"}
	prepared, err := open(t, "allow_commands = ['go']").Prepare(t.Context(), prepare.Request{Input: input})
	if rules := prepared.Options.Launch.Commands; err != nil || !slices.Equal(rules.Ask, []string{"make"}) || !slices.Equal(rules.Free, rules.Ask) {
		t.Errorf("got %+v, %v", rules, err)
	}
}
