package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A Launcher prepares runs and goals in one workspace, by the same steps as the glmflow command. It reads
// the roles and workflows that a script names, takes the limits and the access from the settings, refuses
// a missing model or price, and takes back a merge that a kill has cut short.
//
// What it returns is ready for packages workflow and goal, and may be changed first, as to add an observer.
type Launcher struct {
	// Journal is the user's own, so the command's show, resume and ui work on its runs.
	Journal *journal.Journal

	// env is the workspace, with its settings and models.
	env *prepare.Env
	// mu guards executors.
	mu sync.Mutex
	// executors holds one for all the work that has the same versions of the same plugins.
	executors map[string]executor
}

// Open returns a Launcher. Call Close when its work is over.
func Open(opts Options) (*Launcher, error) {
	env, err := openEnv(opts)
	if err != nil {
		return nil, err
	}
	j, err := journal.Open(env.Settings.StateDir)
	if err != nil {
		env.Close()
		return nil, err
	}
	return &Launcher{Journal: j, env: env, executors: map[string]executor{}}, nil
}

// Close ends what commands have left running, and closes the journal.
func (l *Launcher) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.executors {
		e.EndBackground()
	}
	l.env.Close()
	return l.Journal.Close()
}

// Check is workflow.Check with the user's models and saved workflows. name is the script's in messages.
func (l *Launcher) Check(ctx context.Context, name, source string) (*facade.Program, []facade.Diagnostic, error) {
	program, err := l.env.Compile(ctx, prepare.Script{Name: name, Text: source})
	if faults, ok := errors.AsType[*prepare.ScriptError](err); ok {
		return faults.Program, faults.Diagnostics, nil
	}
	return program, nil, err
}

// Prepare completes the input of a new run, and returns it with the options for workflow.Run. The input
// needs only its Program. Its Args are checked against the script's header, and get its defaults. What
// launch leaves open comes from the run that it Succeeds, if any, and else from the settings.
func (l *Launcher) Prepare(
	ctx context.Context, input workflow.Input, launch journal.Launch,
) (workflow.Input, workflow.Options, error) {
	request := prepare.Request{Input: input, Launch: launch}
	var err error
	if request.Input.Args, err = l.bind(prepare.Bind, input.Program, input.Args); err != nil {
		return input, workflow.Options{}, err
	}
	if input.Succeeds != "" {
		last, err := l.Journal.Latest(input.Succeeds)
		if err == nil {
			err = l.requireHere(last.ID, last.Workspace)
		}
		if err != nil {
			return input, workflow.Options{}, err
		}
		request.Last = &last.Launch
		request.LastFailure = last.Failure
	}
	prepared, err := l.env.Prepare(ctx, request)
	if err != nil {
		return prepared.Input, prepared.Options, err
	}
	opts, err := l.complete(prepared.Options)
	return prepared.Input, opts, err
}

// PrepareResume returns the options for workflow.Resume of the run with the whole id.
func (l *Launcher) PrepareResume(ctx context.Context, id string, launch journal.Launch) (workflow.Options, error) {
	run, err := l.Journal.Run(id)
	if err != nil {
		return workflow.Options{}, err
	}
	if err := l.requireHere(id, run.Workspace); err != nil {
		return workflow.Options{}, err
	}
	opts, err := l.env.PrepareResume(ctx, l.Journal, run, launch)
	if err != nil {
		return opts, err
	}
	return l.complete(opts)
}

// PrepareGoal completes a spec and its options for goal.Start.
func (l *Launcher) PrepareGoal(
	ctx context.Context, spec goal.Spec, opts goal.Options,
) (goal.Spec, goal.Options, error) {
	var err error
	if spec.Workflow != nil {
		if spec.Args, err = l.bind(prepare.BindForGoal, spec.Workflow, spec.Args); err != nil {
			return spec, opts, err
		}
	}
	g := goal.Goal{Spec: spec}
	opts, err = l.prepareGoal(ctx, &g, opts)
	return g.Spec, opts, err
}

// PrepareGoalResume completes the options for goal.Resume of the goal with the whole id.
func (l *Launcher) PrepareGoalResume(ctx context.Context, id string, opts goal.Options) (goal.Options, error) {
	g, err := goal.Get(l.Journal, id)
	if err != nil {
		return opts, err
	}
	if err := l.requireHere(id, g.Workspace); err != nil {
		return opts, err
	}
	return l.prepareGoal(ctx, &g, opts)
}

func (l *Launcher) prepareGoal(ctx context.Context, g *goal.Goal, opts goal.Options) (goal.Options, error) {
	opts.Journal = l.Journal
	opts, err := l.env.PrepareGoal(ctx, g, opts)
	if err == nil {
		opts.Executor, err = l.executorFor(opts.Launch)
	}
	return opts, err
}

func (l *Launcher) complete(opts workflow.Options) (_ workflow.Options, err error) {
	opts.Journal = l.Journal
	opts.Executor, err = l.executorFor(opts.Launch)
	return opts, err
}

func (l *Launcher) executorFor(launch journal.Launch) (executor, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := fmt.Sprint(launch.Plugins)
	if _, isMade := l.executors[key]; !isMade {
		made, err := l.env.ExecutorFor(launch)
		if err != nil {
			return executor{}, err
		}
		l.executors[key] = executor{made, l.env.Settings.StateDir}
	}
	return l.executors[key], nil
}

type binder func(*facade.Program, saved.Given) (json.RawMessage, error)

func (l *Launcher) bind(bind binder, program *facade.Program, args json.RawMessage) (json.RawMessage, error) {
	if err := l.env.KeepKeysOut("the arguments", string(args)); err != nil {
		return nil, err
	}
	return bind(program, saved.Given{JSON: string(args)})
}

// requireHere refuses work from another workspace, where other settings may hold.
func (l *Launcher) requireHere(id, workspace string) error {
	if workspace != l.env.Workspace {
		return fmt.Errorf("%s works in %s; open a Launcher for that workspace", id, workspace)
	}
	return nil
}
