package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/app/upgrade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// maxMessageChars is how much of a firing's message is stored.
const maxMessageChars = 1000

// firedVariable is set if the scheduler has started this process.
const firedVariable = "GLMFLOW_FIRED"

// A Firing is one time that a schedule was due.
type Firing struct {
	// At is when it began.
	At time.Time `json:"at"`
	// Status is that of its run or its goal, or else "refused", "upgraded" or "current".
	Status string `json:"status"`
	// ID is that of its run or its goal. Empty means that it has none.
	ID string `json:"id,omitempty"`
	// Resumed says that it went on with an interrupted one, and started nothing new.
	Resumed bool `json:"resumed,omitempty"`
	// Message says what went wrong, or what an upgrade did. It may be empty.
	Message string `json:"message,omitempty"`
}

// A firing is one that is under way.
type firing struct {
	Firing
	// store holds the schedule.
	store store
	// schedule is its record.
	schedule record
	// opts are the caller's.
	opts Options
	// app is that of the workspace, or else one without a workspace. It is nil if the settings do not load.
	app *app.App
}

// Fire does a schedule's work once, and returns when that has ended. progress gets a line for each step. An error
// means that nothing ran, which is recorded and sent as a notice too. Fire gives this process the schedule's
// directory and environment.
func Fire(ctx context.Context, name string, opts Options, progress func(string)) (Outcome, error) {
	s, r, err := find(opts.Environ, name)
	if err != nil {
		if a, err := app.OpenOutside(opts.Environ, opts.Warn); err == nil {
			defer a.Close()
			a.Notify("refused", name, "the schedule "+name+" did not run: its record is missing or damaged")
		}
		return Outcome{}, err
	}
	f := &firing{Firing: Firing{At: time.Now().Truncate(time.Second)}, store: s, schedule: r, opts: opts}
	if os.Getenv(firedVariable) == "" { // A trial by hand must not pass on what only this shell has.
		os.Clearenv()
	}
	_ = os.Unsetenv(firedVariable) // The name is valid.
	work, err := r.enter(opts)
	if err = errors.Join(err, f.open()); f.app != nil {
		defer f.app.Close()
	}
	// The kernel frees the lock when this process dies.
	lock := flock.New(filepath.Join(s.dir(), name+".lock"))
	defer func() { _ = lock.Close() }()
	if isLocked, lockErr := lock.TryLock(); lockErr != nil {
		err = lockErr
	} else if !isLocked {
		return Outcome{}, f.skip(ctx, "its last firing")
	}

	var outcome Outcome
	if err == nil {
		outcome, err = f.do(ctx, work, progress)
	}
	if id := overlapped(err); id != "" {
		return Outcome{}, f.skip(ctx, id)
	} else if err != nil {
		return Outcome{}, f.refuse(ctx, err)
	}
	f.record(ctx)
	return outcome, nil
}

// open drops the variables that choose a model or a provider, since only those of the settings were checked.
func (f *firing) open() error {
	settings, err := config.Load(os.Environ(), f.schedule.Workspace)
	if err != nil {
		settings = f.store.folders
	}
	for _, name := range append(settings.ProviderVariables(), "GLMFLOW_MODEL", config.NoProjectVariable) {
		_ = os.Unsetenv(name) // The name is valid.
	}
	environ := slices.Concat(os.Environ(), f.schedule.Environ)
	if f.app, err = f.schedule.open(environ, f.opts.Warn); err != nil {
		f.app, _ = app.OpenOutside(environ, f.opts.Warn) // It is only for the notice.
	}
	return err
}

// do needs the firing's lock.
func (f *firing) do(ctx context.Context, work Work, progress func(string)) (Outcome, error) {
	if work.isUpgrade() {
		return f.upgrade(ctx, work.Source)
	}
	// Another firing may have come and gone since the record was read.
	now, err := f.store.read(f.schedule.Name)
	if err != nil {
		return Outcome{}, err
	}
	last, err := f.app.Standing(now.Launched)
	if err != nil {
		return Outcome{}, err
	}
	if last.IsLive { // The service or a person has resumed it.
		return Outcome{}, &workflow.DuplicateError{Run: last.ID}
	}

	if f.schedule.Trusts && !f.app.Env().Settings.Project.Trusted {
		return Outcome{}, fmt.Errorf("the project's trusted settings have changed, so their hooks and limits would not "+
			"hold; read them, and run glmflow trust there, or else: glmflow schedule pin %s", f.schedule.Name)
	}
	launch := app.Launch{
		Progress: progress,
		Launched: func(id string) {
			f.ID = id
			f.record(ctx)
		},
	}
	ctx, release := app.StopIfUnheard(ctx, &launch)
	defer release()
	// A new start would pass over the question, which may be whether to repeat a command.
	if f.Resumed = last.IsInterrupted || last.IsUnheard(); f.Resumed {
		launch.NoWait = work.Launch.NoWait
		return f.resume(ctx, last, launch)
	}
	f.adapt(ctx, work)
	f.app.Env().Admit = f.requirePinned
	return work.start(ctx, f.app, launch)
}

// adapt is where a firing's start comes to differ from what the words say.
func (f *firing) adapt(ctx context.Context, work Work) {
	// Single also catches the work of an earlier firing that someone has resumed.
	if work.Run != nil {
		work.Run.Single = true
		return
	}
	start := work.Goal.Start
	start.Single = true
	name := start.Spec.Branch
	for n := 1; name != "" && f.app.Env().HasBranch(ctx, start.Spec.Branch); n++ {
		if start.Spec.Branch = name + "-" + f.At.Format(time.DateOnly); n > 1 {
			start.Spec.Branch += fmt.Sprint("-", n)
		}
	}
}

func (f *firing) requirePinned(r prepare.Review) error {
	if r.HasAgents && r.Lapsed != nil {
		return fmt.Errorf("the plugin %s has changed since you trusted it, so its hooks would not run; "+
			"read the change, and run: glmflow trust", strings.Join(r.Lapsed, " and "))
	}
	if changes := f.schedule.Pins.differences(pinsOf(r.Input)); len(changes) > 0 {
		return fmt.Errorf("the %s changed since it was pinned; read the change, and accept it with: "+
			"glmflow schedule pin %s", strings.Join(changes, " and the "), f.schedule.Name)
	}
	return nil
}

// resume needs no look at the pins: a run or a goal goes on with the program that it has stored.
func (f *firing) resume(ctx context.Context, last app.Standing, launch app.Launch) (outcome Outcome, err error) {
	if last.IsGoal() {
		outcome.Goal = &view.Goal{}
		*outcome.Goal, err = f.app.Pursue(ctx, app.Pursuit{Resume: last.ID}, launch)
	} else {
		outcome.Run, err = f.app.Resume(ctx, app.Resumption{Run: last.ID}, launch)
	}
	if errors.Is(err, journal.ErrOwned) {
		return outcome, &workflow.DuplicateError{Run: last.ID}
	} else if err != nil {
		return outcome, fmt.Errorf("its last firing was interrupted, and cannot go on: %w; to give that up: %s",
			err, last.StopLine())
	}
	return outcome, nil
}

func (f *firing) upgrade(ctx context.Context, source string) (Outcome, error) {
	result, err := upgrade.Install(ctx, source, upgrade.Options{
		Binary: f.opts.Binary, Version: app.Version(), Settings: f.app.Env().Settings, Warn: f.opts.Warn,
	})
	if err != nil {
		return Outcome{}, err
	}
	f.Status, f.Message = "current", result.Text()
	if result.Changed {
		f.Status = "upgraded"
		f.notify(f.Status, f.Message)
	}
	return Outcome{Upgrade: &result}, nil
}

// overlapped returns the run or the goal that an error says is at work already, or "".
func overlapped(err error) string {
	if twin, ok := errors.AsType[*workflow.DuplicateError](err); ok {
		return twin.Run
	}
	if twin, ok := errors.AsType[*goal.DuplicateError](err); ok {
		return twin.Goal
	}
	return ""
}

// skip sends a notice only for the first firing that some work holds up.
func (f *firing) skip(ctx context.Context, cause string) error {
	skipped := refusal.New(refusal.AlreadyRunning,
		"the schedule %s was skipped, because %s is still running; wait for it, or stop it", f.schedule.Name, cause)
	isFirst := true
	f.update(ctx, func(r *record) { isFirst, r.SkippedAt = r.SkippedAt.IsZero(), f.At })
	if isFirst {
		f.notify("skipped", skipped.Error())
	}
	return skipped
}

func (f *firing) refuse(ctx context.Context, cause error) error {
	f.Status, f.Message, f.ID, f.Resumed = "refused", cause.Error(), "", false
	f.record(ctx)
	err := fmt.Errorf("the schedule %s did not run: %w", f.schedule.Name, cause)
	f.notify(f.Status, err.Error())
	return err
}

// record stores the firing as it stands.
func (f *firing) record(ctx context.Context) {
	if f.ID != "" {
		standing, _ := f.app.Standing(f.ID) // The id is what matters, and a list asks the journal again.
		f.Status, f.Message = standing.Status, standing.Detail
	}
	if f.app != nil {
		prepare.BlankKeys(f.app.Env().Settings, &f.Message)
	}
	f.Message = view.Line(f.Message, maxMessageChars)
	f.update(ctx, func(r *record) {
		if r.SkippedAt.Before(f.At) {
			r.SkippedAt = time.Time{}
		}
		if r.Last = &f.Firing; f.ID != "" {
			r.Launched = f.ID
		}
	})
}

// update is also done after a signal, since that is an outcome too.
func (f *firing) update(ctx context.Context, change func(*record)) {
	if err := f.store.update(context.WithoutCancel(ctx), f.schedule.Name, change); err != nil {
		f.opts.Warn("the firing cannot be recorded: " + err.Error())
	}
}

func (f *firing) notify(event, message string) {
	if f.app != nil {
		f.app.Notify(event, f.schedule.Name, message)
	}
}
