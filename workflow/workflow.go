// Package workflow takes a script to a result, durably.
//
// It owns the engine's only loop. The loop commits outcomes to the journal, and only then
// settles them into the script, one at a time. So all that a script can observe follows from
// the journal, and a resume is the same loop fed from the journal in the recorded order.
//
// A retry or an edited script is a successor: a new run whose nodes are matched with earlier work
// by their content, and reuse it unless the workspace has changed under it.
//
// A fault is either the script's or the machinery's. The first is journaled and thrown into the
// script. The second stops the run resumably, and the script never sees it.
package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// Why a run cannot be resumed: it has completed or errored, or a successor has taken over.
var (
	ErrEnded      = errors.New("only a stopped run can be resumed")
	ErrSuperseded = errors.New("was superseded")
)

// An Executor carries out asks, reads and commands. It is called from many goroutines.
type Executor interface {
	// Execute returns the task's outcome, which for facade.OpFile is the file's bytes as a JSON
	// string in base64. An error leaves the node unfinished and stops the run; a *facade.Stop
	// gives the reason. Once ctx ends, Execute ends what it started and returns.
	Execute(ctx context.Context, task facade.Task) (facade.Outcome, error)
}

// A Releaser is an Executor that has something to clean up, or to tell, when a launch ends.
type Releaser interface {
	// Release is called once no task of the run is left. It returns the branches on which it has kept the
	// unmerged work of isolated roles. over says that the run will not be resumed.
	Release(ctx context.Context, run string, over bool) []facade.Branch
	// Controls returns a digest, by path, for each file by which the workspace's repository can make git run a program.
	Controls(ctx context.Context, workspace string) map[string]string
}

// Options say how to run or resume. Journal and Executor are required.
type Options struct {
	Journal  *journal.Journal
	Executor Executor
	// Launch holds the model and the limits. A field that is zero keeps its value from the
	// run's last launch, or else has its default. NoWait and Workers are for this launch alone.
	Launch journal.Launch
	// Child is the command, with its arguments, of a program that calls ServeChild. The script then
	// runs there, under limits of memory and time. Nil runs it in this process, with neither.
	Child []string
	// Rehearsal gives the Executor the calls that would wait, too: sleeps, open holes and questions to a person.
	Rehearsal bool
	// Observe, if set, gets each new event once it is committed. The run waits for it.
	Observe func(journal.Event)
	// Recall, if set, gets each earlier event of a run as Resume replays it.
	Recall func(journal.Event)
}

// Input is what a new run works on.
type Input struct {
	Program *facade.Program
	// Workspace is an absolute path.
	Workspace string
	// Args is a JSON object. Nil means an empty one.
	Args json.RawMessage
	// SearchPath is the PATH that commands are looked up in. It is only recorded.
	SearchPath string
	// Goal and Conversations are journal.Header's.
	Goal          string
	Conversations map[string]string
	// Name labels the run. Empty means the program's name.
	Name string
	// Single refuses, with a *DuplicateError, to start what is running already: the same name,
	// script, arguments and model in the same workspace.
	Single bool
	// Roles, Aliases, NoProject, Untrusted and Unconfined are journal.Header's.
	Roles                map[string]facade.Persona
	Aliases              []string
	NoProject, Untrusted bool
	Unconfined           []string
	// ScriptPath is journal.Header's. An edit to that file is not one to the work.
	ScriptPath string

	// Succeeds is the whole id of a run in the same workspace that is not running. The new run
	// reuses what still holds of its work, and of its predecessors' and successors', and takes over
	// its model and limits. Rerun names the phases, sites and nodes that reuse nothing.
	Succeeds string
	Rerun    []string
}

// A DuplicateError names the run that a Single start would have doubled.
type DuplicateError struct{ Run string }

func (e *DuplicateError) Error() string { return "the same start is already running as " + e.Run }

// Run starts a new run, and returns its summary once it has completed, errored or stopped. An
// error means that nothing ran.
//
// When ctx ends, the run stops resumably. If the cause is a *facade.Stop, that gives the reason.
func Run(ctx context.Context, input Input, opts Options) (journal.Run, error) {
	program, err := json.Marshal(input.Program)
	if err != nil {
		return journal.Run{}, fmt.Errorf("store the program: %w", err)
	}
	header := &journal.Header{
		Name: cmp.Or(input.Name, input.Program.Name), Workspace: input.Workspace, ScriptHash: input.Program.Hash, Args: input.Args,
		SearchPath: input.SearchPath, Goal: input.Goal, Conversations: input.Conversations,
		ScriptPath: input.ScriptPath, ResumedFrom: input.Succeeds, Rerun: input.Rerun, Roles: input.Roles, NoProject: input.NoProject,
		Untrusted: input.Untrusted, Unconfined: input.Unconfined, Aliases: input.Aliases,
	}
	header.Start = keyOf("start", fmt.Appendf(nil, "%q", []string{input.Name, input.Workspace, header.ScriptHash, opts.Launch.Model}), input.Args)
	release := func() {}
	if input.Single {
		if release, err = opts.Journal.LockStarts(); err != nil {
			return journal.Run{}, err
		}
		defer release()
		if twin, err := opts.Journal.RunningTwin(header.Start); err != nil {
			return journal.Run{}, err
		} else if twin != "" {
			return journal.Run{}, &DuplicateError{twin}
		}
	}
	if input.Succeeds != "" {
		predecessor, err := ownLatest(opts.Journal, input.Succeeds)
		if err != nil {
			return journal.Run{}, err
		}
		others := release
		release = sync.OnceFunc(func() {
			_ = predecessor.Close()
			others()
		})
		defer release()
		header.Follows, opts.Launch = predecessor.Run().ID, withDefaults(opts.Launch, predecessor.Run().Launch)
	}
	header.MaxTokens = opts.Launch.Budget.Tokens
	writer, err := opts.Journal.Create()
	if err != nil {
		return journal.Run{}, err
	}
	defer func() { _ = writer.Close() }()
	return own(ctx, writer, header, input.Program, opts, func(l *loop, startTimer func()) error {
		header.Program = l.batch.AddBlob(program)
		l.append(journal.Event{Kind: journal.RunCreated, Header: header})
		l.append(journal.Event{Kind: journal.RunLaunched, Launch: &l.launch})
		if err := l.commit(); err != nil {
			return err
		}
		release()
		startTimer()
		l.accept(l.script.Start())
		return nil
	})
}

// ownLatest takes ownership of the last run of a line, so that it stays the last.
func ownLatest(j *journal.Journal, id string) (*journal.Writer, error) {
	for {
		writer, err := j.Own(id)
		if err != nil || writer.Run().Successor == "" {
			return writer, err
		}
		id = writer.Run().Successor
		_ = writer.Close()
	}
}

// Resume goes on with the stopped run that has the whole id, from its stored program. It
// replays the finished nodes in their recorded order, and runs the rest. It returns like Run.
// If the script does not repeat itself, the error is a *facade.Failure, and the run is unchanged.
func Resume(ctx context.Context, id string, opts Options) (journal.Run, error) {
	writer, err := opts.Journal.Own(id)
	if err != nil {
		return journal.Run{}, err
	}
	defer func() { _ = writer.Close() }()
	if run := writer.Run(); run.Status != journal.Stopped {
		return journal.Run{}, fmt.Errorf("%s has %s: %w", id, run.Status, ErrEnded)
	} else if run.Successor != "" {
		return journal.Run{}, fmt.Errorf("%s %w by %s; go on with that run", id, ErrSuperseded, run.Successor)
	} else if run.Undone {
		return journal.Run{}, fmt.Errorf("%s was undone, so only a successor can go on with it", id)
	}
	header, program, err := opts.Journal.Header(id)
	if err != nil {
		return journal.Run{}, err
	}
	return own(ctx, writer, header, program, opts, func(l *loop, startTimer func()) error {
		l.replaying = true
		l.accept(l.script.Start())
		if err := cmp.Or(l.replay(), l.loadAnswers()); err != nil {
			return err
		}
		l.replaying = false
		l.findAway()
		startTimer()
		l.batch.Events = append([]journal.Event{{Kind: journal.RunLaunched, Launch: &l.launch}}, l.batch.Events...)
		return l.commit()
	})
}

// own carries out one launch. begin brings the loop to where live work starts.
func own(ctx context.Context, writer *journal.Writer, header *journal.Header, program *facade.Program, opts Options,
	begin func(l *loop, startTimer func()) error,
) (journal.Run, error) {
	l, err := newLoop(writer, header, opts)
	if err != nil {
		return journal.Run{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var listener sync.WaitGroup
	defer listener.Wait()
	defer stop(nil)
	launch := writer.Run().Launches + 1
	listener.Go(func() { l.listen(ctx, launch, stop) })

	if err := l.load(ctx, program); err != nil {
		return journal.Run{}, err
	}
	defer l.unload()
	stopTimer := func() bool { return false }
	defer func() { stopTimer() }()
	if err := begin(l, func() { stopTimer = l.limitTime(stop) }); err != nil {
		return journal.Run{}, err
	}
	return l.run(ctx), nil
}

// withDefaults fills in what launch leaves open.
func withDefaults(launch, last journal.Launch) journal.Launch {
	parallel := max(4, min(16, goruntime.NumCPU()-2))
	if len(launch.Fallback) == 0 {
		launch.Fallback = last.Fallback
	}
	return journal.Launch{
		Fallback:    launch.Fallback,
		Gateways:    launch.Gateways,
		Model:       cmp.Or(launch.Model, last.Model),
		Concurrency: max(1, cmp.Or(launch.Concurrency, last.Concurrency, parallel)),
		MaxCommands: max(1, cmp.Or(launch.MaxCommands, last.MaxCommands, parallel)),
		Budget:      launch.Budget.Or(last.Budget).Or(journal.Budget{Asks: DefaultAsks}),
		NoWait:      launch.NoWait, Workers: launch.Workers,
		Access: cmp.Or(launch.Access, last.Access).Narrow(""), Confirm: cmp.Or(launch.Confirm, last.Confirm),
		ApprovalTimeout: launch.ApprovalTimeout, Commands: launch.Commands, Cautions: launch.Cautions,
	}
}
