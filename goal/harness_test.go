package goal_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/local"
	"github.com/glmflow/glmflow/workflow"
)

type (
	request = modeltest.Request
	reply   = modeltest.Reply
	object  = map[string]any
)

// A bench is a workspace, a journal, and a scripted model behind the real executor.
type bench struct {
	t      *testing.T
	dir    string
	server *modeltest.Server
	opts   goal.Options
}

// newBench makes a workspace with a shell script. The judge's model is named "judge".
func newBench(t *testing.T, setup string, worker, judge func(request) reply) *bench {
	t.Parallel()
	b := &bench{t: t, dir: t.TempDir()}
	b.server = modeltest.Start(t, func(_ context.Context, r request) reply {
		if r.Offers("submit_result") {
			return judge(r)
		}
		return worker(r)
	})
	b.sh(setup)
	home := t.TempDir()
	var err error
	b.opts.Executor, err = local.New(local.Options{Workspace: b.dir, Environ: []string{
		"PATH=" + os.Getenv("PATH"), "GLMFLOW_HOME=" + home, "GLMFLOW_BASE_URL=" + b.server.URL, "GLMFLOW_MODEL=glm-5.3", "GLMFLOW_API_KEY=key-1234-5678",
	}})
	if err == nil {
		b.opts.Journal, err = journal.Open(home)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.opts.Journal.Close() })
	return b
}

func (b *bench) sh(script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = b.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("%v: %s", err, out)
	}
}

func (b *bench) start(spec goal.Spec) outcome {
	spec.Workspace, spec.Objective = b.dir, "Make it so"
	return b.outcome(goal.Start(b.t.Context(), spec, b.opts))
}

func (b *bench) resume(g outcome) outcome { return b.outcome(goal.Resume(b.t.Context(), g.ID, b.opts)) }

func (b *bench) withWorkflow(source string, checks ...string) goal.Spec {
	program, diagnostics, err := workflow.Check(b.t.Context(), source, workflow.CheckOptions{})
	if err != nil || len(diagnostics) > 0 {
		b.t.Fatal(err, diagnostics)
	}
	return goal.Spec{Workflow: program, Checks: checks}
}

type outcome struct {
	goal.Goal
	t *testing.T
}

// outcome also demands that the journal tells the same as the launch did.
func (b *bench) outcome(g goal.Goal, err error) outcome {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
	stored, err := goal.Get(b.opts.Journal, g.ID)
	if err != nil || stored.Status != g.Status || stored.Reason != g.Reason || len(stored.Rounds) != len(g.Rounds) ||
		stored.Usage.InputTokens != g.Usage.InputTokens {
		b.t.Fatalf("the journal has %+v, %v, not %+v", stored, err, g)
	}
	return outcome{g, b.t}
}

func (o outcome) is(status goal.Status, rounds int, reason string) outcome {
	o.t.Helper()
	if o.Status != status || len(o.Rounds)-1 != rounds || !strings.Contains(o.Reason, reason) {
		o.t.Fatalf("got %s after %d rounds: %s\nwant %s after %d: %s", o.Status, len(o.Rounds)-1, o.Reason, status, rounds, reason)
	}
	return o
}

func says(text string) func(request) reply {
	return func(request) reply { return reply{Text: text} }
}

// runs has the worker run the command for its round, or else the last one, and claim success.
func runs(commands ...string) func(request) reply {
	return func(r request) reply {
		if r.Last().Role == "tool" {
			return reply{Text: "All done, and every check passes."}
		}
		round := strings.Count(string(r.Body), "This is round")
		return modeltest.Call("shell", object{"command": commands[min(round, len(commands))-1]})
	}
}

func rules(verdict object) func(request) reply {
	return func(request) reply { return modeltest.Submit(verdict) }
}

func checks(commands ...string) goal.Spec { return goal.Spec{Checks: commands} }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
