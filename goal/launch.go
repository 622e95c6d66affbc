package goal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/guard"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

const defaultRounds = 20

// An Executor is a workflow's, with what a goal needs besides. Package local has the real one. If it
// is a workflow.Surveyor too, the rounds record what they change, and can be undone.
type Executor interface {
	workflow.Executor
	workflow.Releaser
	// Environ returns the environment of commands.
	Environ() []string
	// Redact blanks secrets out of text.
	Redact(text string) string
	// EndBackground ends what commands have left running.
	EndBackground()
}

// A Brancher is an Executor that can give a goal a branch of its own. The one of package local is.
type Brancher interface {
	// OpenBranch returns the checkout to work in. Release, with the goal's id, cleans up after it.
	OpenBranch(ctx context.Context, request facade.BranchRequest) (*facade.BranchCheckout, error)
}

// Options say how to start or resume. Journal and Executor are required. A setting that is zero
// keeps its value from the last launch.
type Options struct {
	// Journal stores the goal and its runs.
	Journal *journal.Journal
	// Executor carries out their calls, and the checks.
	Executor Executor
	// Launch is for the runs that do the work. Its Budget is not used.
	Launch journal.Launch
	// Limits end the goal if it does not complete first.
	Limits Limits
	// Child is as in workflow.Options.
	Child []string
	// Load is as in workflow.Options.
	Load func(name string) (file, source string, err error)
	// Judge is the judge's model. A goal with checks has a judge only if this is given. One
	// without checks always has one, by default on the model of the work.
	Judge string
	// Aliases holds the user's short names for models, as in workflow.Input. They are for this launch alone.
	Aliases []string
	// Single refuses, with a *DuplicateError, to start a goal whose Spec an active one has.
	Single bool

	// AcceptChanges, on a resume, takes the guarded files that have changed since the last launch for the start.
	AcceptChanges bool

	// AtLimit, if set, is called by a Resume that would end at once as the last launch did, with the *facade.Stop of
	// the limit that has not been raised. If it returns an error, so does Resume, and the goal is unchanged.
	AtLimit func(stop error) error

	// Warn gets what people should know but that stops nothing, if it is set.
	Warn func(string)
	// Observe gets the goal after each step, if it is set, with a line for people that tells of it. The goal
	// is valid only during the call.
	Observe func(g *Goal, step string)
	// ObserveRun gets the events of the goal's runs, if it is set.
	ObserveRun func(journal.Event)
}

// A DuplicateError names the goal that a Single start would have doubled.
type DuplicateError struct {
	// Goal is the id of the one that is active.
	Goal string
}

func (e *DuplicateError) Error() string { return "the same goal is already active as " + e.Goal }

// A pursuit is one launch of a goal.
type pursuit struct {
	// opts are the caller's.
	opts Options
	// writer owns the goal in the journal.
	writer *journal.GoalWriter
	// checkout is nil unless the goal has a branch.
	checkout *facade.BranchCheckout
	// workspace is where the goal's files are, which may be that checkout.
	workspace *workspace.Workspace
	// guard compares them with the start. It is nil unless the goal is guarded.
	guard *guard.Guard
	// lastCommit is the one that the goal had given its branch before this launch.
	lastCommit string
	// mayPart says that the guard is to record the files when the launch ends.
	mayPart bool
	// setAside lists what that has moved away since the last evidence.
	setAside []string
	// snapshots records their states, to tell what each round has changed.
	snapshots *workspace.Snapshots
	// started is when the goal would have started, had it been active without a break.
	started time.Time
	// upsets counts the passes of the judge that a change to the files has voided.
	upsets int

	// mu guards what the tasks of a run touch: the goal's usage, and the entries.
	mu sync.Mutex
	// goal is how it stands.
	goal Goal
}

// Start begins a goal, and returns it once it is no longer active. An error means that no model
// was called, and that there is no goal. When ctx ends, the goal is paused.
func Start(ctx context.Context, spec Spec, opts Options) (Goal, error) {
	if err := errors.Join(spec.normalize(), opts.Limits.validate()); err != nil {
		return Goal{}, err
	}
	writer, err := opts.Journal.CreateGoal(spec.Workspace)
	if err != nil {
		return Goal{}, err
	}
	defer func() { _ = writer.Close() }()
	p := &pursuit{opts: opts, writer: writer, started: time.Now(), goal: Goal{ID: writer.ID, Spec: spec}}
	if err := p.create(ctx); err != nil {
		p.release(ctx, true)
		return Goal{}, err
	}
	return p.pursue(ctx), nil
}

// create records the workspace, and journals the goal's first entries.
func (p *pursuit) create(ctx context.Context) (err error) {
	if err := p.refuseRivals(); err != nil { // This spares a checkout. The one that counts comes below.
		return err
	}
	if err := p.checkPaths(ctx, p.opts.Executor.Environ()); err != nil {
		return err
	}
	if err := p.open(ctx); err != nil {
		return err
	}
	if err := p.checkPrograms(ctx); err != nil {
		return err
	}
	if err := p.beginGuard(ctx); err != nil {
		return err
	}
	launched := p.launchEntry(true)
	created := &creation{Spec: p.goal.Spec, Base: launched.Launched.Head}
	if created.State, err = p.snapshots.Take(ctx); err != nil {
		return fmt.Errorf("record the workspace: %w", err)
	}
	release, err := p.opts.Journal.LockStarts()
	if err != nil {
		return err
	}
	defer release()
	if err := p.refuseRivals(); err != nil {
		return err
	}
	return p.record("goal    "+p.goal.ID, entry{Created: created}, launched)
}

// refuseRivals refuses a new goal that an active one doubles, or has the branch of.
func (p *pursuit) refuseRivals() error {
	if !p.opts.Single && p.goal.Branch == "" {
		return nil
	}
	goals, err := List(p.opts.Journal, p.goal.Workspace)
	for i := range goals {
		switch other := &goals[i]; {
		case other.Status != Active:
		case p.opts.Single && other.identity() == p.goal.identity():
			return &DuplicateError{other.ID}
		case other.Branch != "" && other.Branch == p.goal.Branch:
			return fmt.Errorf("the branch %s is that of %s, which is active; give another name", other.Branch, other.ID)
		}
	}
	return err
}

// Resume goes on with the goal that has the whole id, inside the round where it was. It returns
// like Start. A goal that is complete is reopened if it has a note to read, and otherwise only returned.
func Resume(ctx context.Context, id string, opts Options) (Goal, error) {
	if err := opts.Limits.validate(); err != nil {
		return Goal{}, err
	}
	writer, entries, err := opts.Journal.OwnGoal(id)
	if err != nil {
		return Goal{}, err
	}
	defer func() { _ = writer.Close() }()
	g, err := fold(opts.Journal, id, entries, false)
	if err != nil || g.Status == Complete && g.Notes == nil {
		return g, err
	}
	p := &pursuit{opts: opts, writer: writer, started: time.Now().Add(-g.Elapsed), goal: g}
	if err := p.relaunch(ctx); err != nil {
		return Goal{}, err
	}
	return p.pursue(ctx), nil
}

// relaunch makes a goal active again. If it was complete, all that has changed since is the user's doing, so the
// files as they are now count as the start.
func (p *pursuit) relaunch(ctx context.Context) error {
	reopens := p.goal.Status == Complete
	p.lastCommit = p.goal.Commit
	err := p.open(ctx)
	if err == nil && reopens {
		err = p.beginGuard(ctx)
	} else if err == nil && p.goal.guarded {
		p.guard, err = guard.Open(ctx, p.guardsPlace())
	}
	launched := p.launchEntry(reopens)
	if err == nil && p.opts.AtLimit != nil {
		if stop := p.whyFutile(ctx, launched.Launched.Limits); stop != nil {
			err = p.opts.AtLimit(stop)
		}
	}
	if err == nil {
		err = p.record("goal    "+p.goal.ID, launched)
	}
	if err != nil {
		p.release(ctx, reopens && !p.goal.HidesWork())
	}
	return err
}

// launchEntry returns the entry of this launch, with what it leaves open taken from the last. guarded says that
// the guard has just begun.
func (p *pursuit) launchEntry(guarded bool) entry {
	asked, g := p.opts, &p.goal
	runs := asked.Launch.Or(g.launch)
	runs.Budget = journal.Budget{} // Each run gets what is left of the Limits.
	runs.ThisBranch = false        // That is for the goal's own launch, and not for each run's.
	budget := asked.Limits.Budget().Or(g.Limits.Budget()).Or(journal.Budget{Asks: workflow.DefaultAsks})
	launched := &launch{
		Launch:  runs,
		Judge:   cmp.Or(asked.Judge, g.Judge),
		Limits:  LimitsOf(cmp.Or(asked.Limits.Rounds, g.Limits.Rounds, defaultRounds), budget),
		Guarded: guarded,
	}
	if p.checkout != nil {
		launched.Checkout, launched.Head = p.checkout.Folder, p.checkout.Head
	}
	return entry{Launched: launched}
}

// record journals entries, and only then applies them to the goal. step is the line that tells
// people of them, or empty.
func (p *pursuit) record(step string, entries ...entry) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	data := make([][]byte, len(entries))
	for i := range entries {
		entries[i].At = time.Now().UTC()
		entries[i].Elapsed = time.Since(p.started)
		var err error
		if data[i], err = json.Marshal(entries[i]); err != nil {
			return err
		}
	}
	if err := p.writer.Append(data...); err != nil {
		return err
	}
	for _, e := range entries {
		p.goal.apply(e)
	}
	if p.opts.Observe != nil && step != "" {
		p.opts.Observe(&p.goal, step)
	}
	return nil
}
