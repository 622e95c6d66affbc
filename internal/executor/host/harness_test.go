//go:build unix

package host_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/llm"
)

const (
	key   = "0123456789abcdef.the-providers-key"
	runID = "run-0123456789abcdef"
)

type object = map[string]any

// A rig is an Executor with a repository and a home folder of its own.
type rig struct {
	*host.Executor
	t        *testing.T
	dir      string
	home     string
	environ  []string
	settings config.Settings
	// notices holds those that tasks have recorded.
	notices []string
}

// newRig runs the shell script setup in a new repository, and then reads the settings. Programs in
// ~/bin come first on the PATH.
func newRig(t *testing.T, setup string, environ ...string) *rig {
	t.Helper()
	t.Parallel()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, dir: filepath.Join(top, "work"), home: filepath.Join(top, "home")}
	r.environ = append(environ,
		"PATH="+r.home+"/bin:"+os.Getenv("PATH"), "HOME="+r.home, "GLMFLOW_HOME="+r.home+"/state", "ZAI_API_KEY="+key,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+top,
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com",
		"GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	r.sh("mkdir -p ~/bin ~/state; git init -qb main --template=\n" + setup)
	r.settings, err = config.Load(r.environ, r.dir)
	if err != nil {
		t.Fatal(err)
	}
	r.Executor = host.New(r.settings, llm.New(llm.Options{Settings: r.settings}))
	t.Cleanup(r.EndBackground)
	return r
}

// sh runs a script in the workspace, as its user would, and returns the output.
func (r *rig) sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.dir
	cmd.Env = r.environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

// task returns a call with full access.
func (r *rig) task(op facade.Op, args ...any) facade.Task {
	call := facade.Call{Node: "site#1@1", Op: op}
	for _, arg := range args {
		data, _ := json.Marshal(arg)
		call.Args = append(call.Args, data)
	}
	record := func(_ context.Context, progress facade.Progress) error {
		if progress.Notice != "" {
			r.notices = append(r.notices, progress.Notice)
		}
		return nil
	}
	return facade.Task{Run: runID, Call: call, Workspace: r.dir, Access: facade.AccessFull, Record: record}
}

// shell returns the task of a script's command.
func (r *rig) shell(script string, options ...any) facade.Task {
	return r.task(facade.OpRun, append([]any{"sh", []string{"-c", script}}, options...)...)
}

// isolated makes a task that of a role with a checkout, which is in a state.
func isolated(task facade.Task, state string) facade.Task {
	task.Checkout = &facade.Checkout{Role: "actor#1@1", Name: "fixer", State: state}
	return task
}

// do demands an outcome, which may be a failure.
func (r *rig) do(task facade.Task) facade.Outcome {
	r.t.Helper()
	outcome, err := r.Execute(r.t.Context(), task)
	if err != nil {
		r.t.Fatalf("%s %s: %v", task.Call.Op, task.Call.Args, err)
	}
	return outcome
}

// want demands a value, as JSON.
func (r *rig) want(task facade.Task, value string) facade.Outcome {
	r.t.Helper()
	outcome := r.do(task)
	if string(outcome.Value) != value {
		r.t.Errorf("%s %s: got %s, %v; want %s", task.Call.Op, task.Call.Args, outcome.Value, outcome.Failure, value)
	}
	return outcome
}

// wantFailure demands a failure whose code or message holds each of the parts.
func (r *rig) wantFailure(task facade.Task, parts ...string) {
	r.t.Helper()
	failure := r.do(task).Failure
	for _, part := range parts {
		if failure == nil || !strings.Contains(string(failure.Code)+" "+failure.Message, part) {
			r.t.Errorf("%s %.200s: got %v, want a failure with %q", task.Call.Op, task.Call.Args, failure, part)
		}
	}
}
