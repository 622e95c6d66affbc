package app

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A Launch says how to start or resume a run, and who is told of it.
type Launch struct {
	// A field that is zero comes from the run's last launch, or else from the settings.
	journal.Launch
	// Progress, if set, gets a line for each step.
	Progress func(line string)
	// Brief gives Progress only the starts, stops and warnings, and the questions unless Asked is set.
	Brief bool
	// Event, if set, gets each event.
	Event func(journal.Event)
	// Launched, if set, gets the run's or the goal's id once the launch is in the journal.
	Launched func(id string)
	// Asked, if set, is told whenever the run may have a question that is new to this launch.
	Asked func(id string)
	// Attended says that a person follows the run as it goes, so that the notify command is not run.
	Attended bool
	// Unheard, if set, is called when the run has a question of which no notice could be sent. A question that is
	// still open from an earlier launch then gets a notice too.
	Unheard func()
	// AtLimit is as in workflow.Options.
	AtLimit func(stop error) error
	// Around is as in workflow.Options.
	Around func(ctx context.Context, task facade.Task, next workflow.Executor) (facade.Outcome, error)
}

// A Start is what a new run is made from.
type Start struct {
	// Script is the workflow to run.
	Script Script
	// Args are its arguments.
	Args saved.Given
	// Name labels the run. Empty means the script's name.
	Name string
	// Single refuses to start what is running already.
	Single bool
	// Conversations and States say, as in workflow.Input, what roles go on from.
	Conversations, States map[string]string
	Origin
}

// Run checks a script and runs it until it ends or stops. An error means that nothing ran.
func (a *App) Run(ctx context.Context, start Start, launch Launch) (*Report, error) {
	if err := a.keepKeysOutOfArgs(start.Name, start.Args); err != nil {
		return nil, err
	}
	// The script's process starts while the script is checked.
	defer child.Prepare(a.env.Child, child.ScriptRole)()
	program, err := a.env.Compile(ctx, start.Script)
	if err != nil {
		return nil, err
	}
	input := workflow.Input{
		Program:    program,
		Name:       start.Name,
		Single:     start.Single,
		ScriptPath: a.pathInside(start.Script.Path),
		Untrusted:  start.Untrusted,
		Unconfined: start.Unconfined,

		Conversations: start.Conversations,
		States:        start.States,
	}
	if input.Args, err = prepare.Bind(program, start.Args); err != nil {
		return nil, err
	}
	if launch.Workers, err = a.fleet().choose(ctx, launch.Workers, journal.Workers{}); err != nil {
		return nil, err
	}
	prepared, err := a.env.Prepare(ctx, prepare.Request{Input: input, Launch: launch.Launch})
	if err != nil {
		return nil, err
	}
	return a.start(ctx, prepared, launch)
}

func (a *App) keepKeysOutOfArgs(name string, args saved.Given) error {
	return a.env.KeepKeysOut("the arguments", append([]string{name, args.JSON}, args.Pairs...)...)
}

// pathInside returns a file's path relative to the workspace, or "" if it is not in it.
func (a *App) pathInside(path string) string {
	if w, err := workspace.Open(a.Workspace(), nil); err == nil && path != "" {
		return strings.Join(w.Names(path), "")
	}
	return ""
}

// start makes a new run in the user's journal. Of listeners, only those are used.
func (a *App) start(ctx context.Context, prepared prepare.Prepared, listeners Launch) (*Report, error) {
	report := &Report{Program: prepared.Input.Program, State: &view.State{}}
	return a.launch(report, prepared.Options, listeners, func(opts workflow.Options) (journal.Run, error) {
		return workflow.Run(ctx, prepared.Input, opts)
	})
}

// launch gives prepared options the journal, the executor and the observers, calls run with them, and
// cleans up after it. report holds the run so far.
func (a *App) launch(
	report *Report, opts workflow.Options, listeners Launch, run func(workflow.Options) (journal.Run, error),
) (*Report, error) {
	j, err := a.openJournal()
	if err != nil {
		return nil, err
	}
	local, err := a.env.ExecutorFor(opts.Launch)
	if err != nil {
		return nil, err
	}
	defer local.EndBackground()
	executor, closeExecutor, err := a.fleet().executor(j, local, &opts.Launch)
	if err != nil {
		return nil, err
	}
	defer closeExecutor()
	notices := &notifier{env: a.env, isSilent: listeners.Attended}
	opts.Around = listeners.Around
	opts.AtLimit = listeners.AtLimit
	opts.Journal = j
	opts.Executor = executor
	opts.Observe = a.observer(report, notices, listeners)
	opts.TextsApart = true

	ended, err := run(opts)
	if err != nil {
		return nil, err
	}
	if err := report.update(j, ended); err != nil {
		// The journal's fault is what stopped the run, and people still need to hear how to go on.
		report.Summary = view.Summarize(ended)
	}
	a.sweep(context.Background(), j)
	report = a.withArtifacts(j, ended, report)
	notices.ended(ended.ID, string(ended.Status), report.Text(report.Program))
	return report, nil
}

// runUnrecorded runs a rehearsal, a case or a snippet, in a journal that no other run can find and
// that is deleted afterwards. The options need their Executor.
func runUnrecorded(ctx context.Context, prepared prepare.Prepared) (journal.Run, error) {
	dir, err := os.MkdirTemp("", "glmflow-scratch-")
	if err != nil {
		return journal.Run{}, fmt.Errorf("make a folder for a temporary journal: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	j, err := journal.Open(dir)
	if err != nil {
		return journal.Run{}, err
	}
	defer func() { _ = j.Close() }()
	prepared.Options.Journal = j
	return workflow.Run(ctx, prepared.Input, prepared.Options)
}
