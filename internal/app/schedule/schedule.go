// Package schedule has the system's scheduler start runs, goals and upgrades.
//
// A schedule is a private record in the state folder. The scheduler is told only its name, so no shell ever
// reads its words. What could be known to fail is refused when it is added, and what fails later gives a notice.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/process/self"
	"github.com/glmflow/glmflow/internal/scheduler"
	"github.com/glmflow/glmflow/internal/workspace"
)

// maxWordBytes is for all of a schedule's words together.
const maxWordBytes = 64 << 10

// Options are what every use of schedules needs. All are required.
type Options struct {
	// Environ is the whole environment.
	Environ []string
	// Binary is this program.
	Binary self.Binary
	// Parse reads a schedule's words, as if they were typed in the current directory.
	Parse func(words []string) (Work, error)
	// Warn gets what people should know but that stops nothing.
	Warn func(string)
}

// An Addition asks for a schedule.
type Addition struct {
	// Name is what it will be called.
	Name string
	// Cron gives its times.
	Cron string
	// Words are a command of glmflow's, without the program's name.
	Words []string
	// Dir is its workspace, unless the words name one.
	Dir string
	// Replace lets it take the place of a schedule of that name.
	Replace bool
}

// Add checks a schedule, and installs it. After an error all is as it was.
func Add(ctx context.Context, add Addition, opts Options) (Listed, error) {
	s, err := openStore(opts.Environ)
	if err = errors.Join(err, checkName(add.Name), opts.Binary.RequireInstalled()); err != nil {
		return Listed{}, err
	}
	when, err := scheduler.Parse(add.Cron)
	if err != nil {
		return Listed{}, err
	}
	if err := os.MkdirAll(s.dir(), 0o700); err != nil {
		return Listed{}, err
	}
	r, work, err := s.draft(add, opts)
	if err != nil {
		return Listed{}, err
	}
	r.Cron = when.String()
	if r.Pins, err = vet(ctx, &r, work, opts.Environ, opts); err != nil {
		return Listed{}, err
	}

	unlock, err := s.lock(ctx)
	if err != nil {
		return Listed{}, err
	}
	defer unlock()
	old, err := s.read(add.Name)
	isNew := errors.Is(err, fs.ErrNotExist)
	switch {
	case !isNew && !add.Replace:
		return Listed{}, fmt.Errorf("the schedule %s exists; give --replace, or choose another name", add.Name)
	case err == nil:
		r.Scheduler, r.Entry, r.history = old.Scheduler, old.Entry, old.history
		if !slices.Equal(r.Words, old.Words) || r.Workspace != old.Workspace || old.lastWork(opts.Environ).IsUnheard() {
			r.history = history{}
			old.warnOfUnfinished(opts.Environ, opts.Warn)
		}
	default:
		if r.Scheduler, err = scheduler.Find(ctx); err != nil {
			return Listed{}, err
		}
	}
	// The record comes first, since the scheduler may fire at once.
	if err := s.write(r); err != nil {
		return Listed{}, err
	}
	err = r.Scheduler.Install(ctx, scheduler.Entry{
		Name:    r.Entry,
		Command: []string{r.Binary, "schedule", "run", r.Name},
		Environ: append(s.folders.FolderVariables(), firedVariable+"=1"),
		When:    &when,
	})
	if err != nil && old.Name == "" {
		return Listed{}, errors.Join(err, os.Remove(s.path(r.Name)))
	} else if err != nil {
		return Listed{}, errors.Join(err, s.write(old))
	}
	if caution := r.Scheduler.Caution(); caution != "" {
		opts.Warn(caution)
	}
	return describe(r), nil
}

// draft returns a record that lacks only its times, its pins and its scheduler.
func (s store) draft(add Addition, opts Options) (r record, work Work, err error) {
	if len(strings.Join(add.Words, " ")) > maxWordBytes {
		return r, work, fmt.Errorf("a schedule's words may take %d KiB; put the rest in a file", maxWordBytes>>10)
	}
	if work, err = opts.Parse(add.Words); err != nil {
		return r, work, err
	}
	r = record{
		Name: add.Name, Words: add.Words, Binary: opts.Binary.Path, Entry: s.entryName(add.Name),
		Environ: s.folders.LastingVariables(),
	}
	if work.NoProject {
		r.Environ = append(r.Environ, config.NoProjectVariable+"=1")
	}
	if r.Directory, err = os.Getwd(); err != nil {
		return r, work, err
	}
	if work.Dir != "" {
		add.Dir = work.Dir
	}
	if !work.isUpgrade() {
		if r.Workspace, err = workspace.Root(add.Dir); err != nil {
			return r, work, err
		}
	}
	for _, text := range slices.Concat(r.Words, r.Environ, []string{r.Directory, r.Workspace}) {
		if !utf8.ValidString(text) {
			return r, work, fmt.Errorf("%.200q is not UTF-8, and cannot be stored as it is; convert or rename it", text)
		}
	}
	return r, work, nil
}

// Pin checks a schedule again, and accepts its files as they are now. It returns what has changed too. Like Fire,
// it gives this process the schedule's directory and environment.
func Pin(ctx context.Context, name string, opts Options) (listed Listed, changes []string, err error) {
	s, r, err := find(opts.Environ, name)
	if err != nil {
		return Listed{}, nil, err
	}
	work, err := r.enter(opts)
	if err != nil {
		return Listed{}, nil, err
	}
	trusted := r.Trusts
	pins, err := vet(ctx, &r, work, r.Environ, opts)
	if err != nil {
		return Listed{}, nil, err
	}
	changes, r.Pins = r.Pins.differences(pins), pins
	if trusted != r.Trusts {
		changes = append(changes, "project's settings")
	}
	if trusted && !r.Trusts {
		opts.Warn("the project's settings are no longer trusted, so the schedule now runs without their hooks and limits")
	}
	givesUp := r.lastWork(opts.Environ).IsUnheard()
	return describe(r), changes, s.update(ctx, name, func(stored *record) {
		if stored.Pins, stored.Trusts = pins, r.Trusts; givesUp {
			stored.Launched = ""
		}
	})
}

// Remove takes a schedule away, also if its record is lost or damaged. A firing that is under way goes on.
func Remove(ctx context.Context, name string, environ []string, warn func(string)) error {
	s, err := openStore(environ)
	if err = errors.Join(err, checkName(name)); err != nil {
		return err
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	r, unread := s.read(name)
	if unread != nil {
		r.Entry = s.entryName(name)
		r.Scheduler, err = scheduler.Find(ctx)
	}
	found := false
	if err == nil {
		found, err = r.Scheduler.Remove(ctx, r.Entry)
	}
	if isMissing := errors.Is(unread, fs.ErrNotExist); isMissing && !found {
		return errNoSchedule(name)
	} else if isMissing || err != nil {
		return err
	}
	r.warnOfUnfinished(environ, warn)
	return os.Remove(s.path(name))
}

// lastWork says how the schedule's latest run or goal stands. It is zero if that cannot be read.
func (r record) lastWork(environ []string) app.Standing {
	a, err := app.OpenOutside(environ, func(string) {})
	if err != nil {
		return app.Standing{}
	}
	defer a.Close()
	last, _ := a.Standing(r.Launched)
	return last
}

// warnOfUnfinished tells people of work that a schedule has started, and that goes on without it.
func (r record) warnOfUnfinished(environ []string, warn func(string)) {
	if last := r.lastWork(environ); last.IsLive || last.IsInterrupted {
		warn(fmt.Sprintf("its last firing is still running, or was interrupted and may be resumed by the service; "+
			"to end that: %s", last.StopLine()))
	}
}
