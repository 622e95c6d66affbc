package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// Why a run cannot be resumed.
var (
	// ErrEnded is for a run that has completed or errored.
	ErrEnded = errors.New("only a stopped run can be resumed")
	// ErrSuperseded is for a run that a successor has taken over from.
	ErrSuperseded = errors.New("was superseded")
)

// Options say how to run or resume. Journal and Executor are required.
type Options struct {
	// Journal stores the run.
	Journal *journal.Journal
	// Executor carries out the script's calls. If it is also a Surveyor or a Releaser, it is used as one.
	Executor Executor
	// Around, if set, is called in place of Executor.Execute, and may change a task or its outcome.
	// Use it instead of wrapping the Executor, since a wrapper hides the Executor's other abilities.
	Around func(ctx context.Context, task facade.Task, next Executor) (facade.Outcome, error)
	// Launch holds the model and the limits. A field that is zero keeps its value from the
	// run's last launch, or else has its default. NoWait and Workers are for this launch alone.
	Launch journal.Launch
	// Child is the command, with its arguments, of a program that calls ServeChild. The script then
	// runs there, under limits of memory and time. Nil runs it in this process, with neither.
	Child []string
	// Load is as in CheckOptions, for the workflows whose names a script computes. Nil finds none.
	Load func(name string) (file, source string, err error)
	// Rehearsal gives the Executor the calls that would wait, too: sleeps, open holes and questions to a person.
	Rehearsal bool
	// Earlier, if set, is where the answers of earlier runs are found, instead of in Journal. It is only read.
	Earlier *journal.Journal
	// Observe, if set, gets each new event once it is committed. The run waits for it.
	Observe func(journal.Event)
	// Recall, if set, gets each earlier event of a run as Resume replays it.
	Recall func(journal.Event)
	// AtLimit, if set, is called by a Resume that would stop again at once, with the *facade.Stop of the limit that
	// has not been raised. If it returns an error, so does Resume, and the run is unchanged.
	AtLimit func(stop error) error
	// TextsApart saves memory when a command prints much. The Executor may then give outcomes with LongTexts,
	// and Around, Observe and Recall see them so; journal.Event.Whole puts such an outcome together.
	TextsApart bool
}

// withWholeEvents returns the options with observers that see no LongTexts, unless TextsApart is set. Earlier
// launches and runs may have stored some.
func (o Options) withWholeEvents() Options {
	whole := func(observe func(journal.Event)) func(journal.Event) {
		if observe == nil || o.TextsApart {
			return observe
		}
		return func(event journal.Event) { observe(event.Whole()) }
	}
	o.Observe = whole(o.Observe)
	o.Recall = whole(o.Recall)
	return o
}

// Input is what a new run works on.
type Input struct {
	// Program is what Check has made of the script.
	Program *facade.Program
	// Workspace is an absolute path.
	Workspace string
	// Checkout is the folder that the run works in instead, if it is a goal's. Empty means the Workspace itself.
	Checkout string
	// Args is a JSON object. Nil means an empty one.
	Args json.RawMessage
	// SearchPath is the PATH that commands are looked up in. It is only recorded.
	SearchPath string
	// Goal is the id of the goal that the run works for, if any.
	Goal string
	// Conversations holds, by a role's name, the stored turn that the role goes on from.
	Conversations map[string]string
	// States holds, in the same way, the files that an isolated role's checkout starts with.
	States map[string]string
	// Name labels the run. Empty means the program's name.
	Name string
	// Single refuses, with a *DuplicateError, to start what is running already: the same name,
	// script, arguments and model in the same workspace.
	Single bool
	// Roles holds, by name, the roles from files that the script may use.
	Roles map[string]facade.Persona
	// Aliases holds the user's short names for models. A script in Claude Code's dialect gets a model
	// that it names only if that is one of them, or has a provider.
	Aliases []string
	// NoProject says that the settings and instructions in the workspace are ignored. It is recorded, and
	// implies NoNotes.
	NoProject bool
	// NoNotes keeps the project's notes from the run's agents, and has them write none.
	NoNotes bool
	// Untrusted says that a model wrote the script, so that its commands are confined.
	Untrusted bool
	// Unconfined lists the commands that an untrusted script asks to have freed. It is only recorded.
	Unconfined []string
	// ScriptPath is the script's file, relative to the workspace. An edit to that file outdates no work.
	ScriptPath string

	// Succeeds is the whole id of a run in the same workspace that is not running. The new run
	// reuses what still holds of its work, and of its predecessors' and successors', and takes over
	// its model and limits.
	Succeeds string
	// Rerun names the phases, sites and nodes of a successor that reuse nothing.
	Rerun []string
	// Rewind, as PlanRewind has made it for the run Succeeds, has the successor go back into one of its asks.
	Rewind *journal.Rewind
}

// Workflow returns what all runs of the script have as their journal.Header.Workflow.
func (in Input) Workflow() string { return cmp.Or(in.ScriptPath, filepath.Base(in.Program.Name)) }

// A DuplicateError names the run that a Single start would have doubled.
type DuplicateError struct {
	// Run is the id of the one that is running.
	Run string
}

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
	header := headerOf(input, opts.Launch.Model)

	// The locks are held until the run is in the journal, where a rival start would see it.
	var locks []func()
	unlock := sync.OnceFunc(func() {
		for _, release := range slices.Backward(locks) {
			release()
		}
	})
	defer unlock()
	if input.Single {
		release, err := opts.Journal.LockStarts()
		if err != nil {
			return journal.Run{}, err
		}
		locks = append(locks, release)
		twin, err := opts.Journal.RunningTwin(header.Start)
		if err != nil {
			return journal.Run{}, err
		}
		if twin != "" {
			return journal.Run{}, &DuplicateError{twin}
		}
	}
	if input.Succeeds != "" {
		predecessor, err := ownLatest(opts.Journal, input.Succeeds)
		if err != nil {
			return journal.Run{}, err
		}
		locks = append(locks, func() { _ = predecessor.Close() })
		header.Follows = predecessor.Run().ID
		if input.Rewind != nil && header.Follows != input.Succeeds {
			return journal.Run{}, fmt.Errorf("%s %w by %s; rewind that run", input.Succeeds, ErrSuperseded, header.Follows)
		}
		opts.Launch = opts.Launch.Or(predecessor.Run().Launch)
	}
	header.MaxTokens = opts.Launch.Budget.Tokens

	writer, err := opts.Journal.Create()
	if err != nil {
		return journal.Run{}, err
	}
	defer func() { _ = writer.Close() }()
	return own(ctx, writer, header, input.Program, opts, func(l *loop, startTimer func()) error {
		header.Program = l.log.batch.AddBlob(program)
		if !input.NoNotes {
			l.readNotes(ctx)
		}
		l.log.append(journal.Event{Kind: journal.RunCreated, Header: header})
		l.log.append(journal.Event{Kind: journal.RunLaunched, Launch: &l.launch})
		if rewind := header.Rewind; rewind != nil {
			l.tracker.recordFiles(journal.Change{Files: rewind.Files, By: []string{journal.RewindNode}, Rewound: true})
		}
		if err := l.log.commit(); err != nil {
			return err
		}
		unlock()
		startTimer()
		l.accept(l.script.Start())
		return nil
	})
}

func headerOf(input Input, model string) *journal.Header {
	start := fmt.Appendf(nil, "%q", []string{input.Name, input.Workspace, input.Program.Hash, model})
	return &journal.Header{
		Name:          cmp.Or(input.Name, input.Program.Name),
		Workflow:      input.Workflow(),
		Workspace:     input.Workspace,
		Checkout:      input.Checkout,
		ScriptHash:    input.Program.Hash,
		ScriptPath:    input.ScriptPath,
		Args:          input.Args,
		SearchPath:    input.SearchPath,
		Goal:          input.Goal,
		Conversations: input.Conversations,
		States:        input.States,
		Start:         keyOf("start", start, input.Args),
		Roles:         input.Roles,
		Aliases:       input.Aliases,
		NoProject:     input.NoProject,
		Untrusted:     input.Untrusted,
		Unconfined:    input.Unconfined,
		ResumedFrom:   input.Succeeds,
		Rerun:         input.Rerun,
		Rewind:        input.Rewind,
	}
}

// ownLatest takes ownership of the last successor of a run, or of the run itself if it has none,
// so that no other successor can be made meanwhile.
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
	switch run := writer.Run(); {
	case run.Status != journal.Stopped:
		return journal.Run{}, fmt.Errorf("%s has %s: %w", id, run.Status, ErrEnded)
	case run.Successor != "":
		return journal.Run{}, fmt.Errorf("%s %w by %s; go on with that run", id, ErrSuperseded, run.Successor)
	case run.Undone:
		return journal.Run{}, fmt.Errorf("%s was undone, so only a successor can go on with it", id)
	}
	header, program, err := opts.Journal.Header(id)
	if err != nil {
		return journal.Run{}, err
	}
	return own(ctx, writer, header, program, opts, func(l *loop, startTimer func()) error {
		if err := l.recallNotes(); err != nil {
			return err
		}
		if err := l.replay(); err != nil {
			return err
		}
		if err := l.loadRequests(); err != nil {
			return err
		}
		l.reattach()
		if opts.AtLimit != nil {
			if stop := l.whyFutile(writer.Run()); stop != nil {
				if err := opts.AtLimit(stop); err != nil {
					return err
				}
			}
		}
		startTimer()
		// The events that the replay has left in the batch belong to the new launch.
		launched := journal.Event{Kind: journal.RunLaunched, Launch: &l.launch}
		l.log.batch.Events = slices.Insert(l.log.batch.Events, 0, launched)
		return l.log.commit()
	})
}

// own carries out one launch of the run that writer owns. begin brings the loop to where live work
// starts, and calls startTimer once the launch's time counts.
func own(ctx context.Context, writer *journal.Writer, header *journal.Header, program *facade.Program, opts Options,
	begin func(l *loop, startTimer func()) error,
) (journal.Run, error) {
	l, err := newLoop(writer, header, opts.withWholeEvents())
	if err != nil {
		return journal.Run{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var listener sync.WaitGroup
	defer listener.Wait()
	defer stop(nil)
	launchNumber := writer.Run().Launches + 1
	listener.Go(func() { l.listen(ctx, launchNumber, stop) })

	if err := l.load(ctx, program); err != nil {
		return journal.Run{}, err
	}
	defer func() { l.script.close() }() // Filling a hole replaces the script.
	defer l.budget.stopTimer()
	stopSigns := func() {}
	defer func() { stopSigns() }()
	startTimer := func() {
		l.budget.startTimer(stop)
		stopSigns = opts.Journal.LeaveSigns(l.log.runID, launchNumber, l.log.began)
	}
	if err := begin(l, startTimer); err != nil {
		return journal.Run{}, err
	}
	return l.run(ctx), nil
}

// defaultLaunch holds the values of a launch that neither the caller nor an earlier launch has set.
func defaultLaunch() journal.Launch {
	parallel := max(4, min(16, goruntime.NumCPU()-2))
	return journal.Launch{
		Concurrency: parallel,
		MaxCommands: parallel,
		Budget:      journal.Budget{Asks: DefaultAsks},
		Access:      facade.AccessWorkspace,
	}
}
