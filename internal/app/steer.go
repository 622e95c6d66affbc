package app

import (
	"context"
	"errors"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
)

// stopPatience is how long a run or a goal may take to stop once it is asked to.
const stopPatience = 15 * time.Second

// Stop stops a run, whichever process owns it, and waits until it has. An interrupted run is
// marked as stopped on purpose. A run that has ended or stopped is only reported.
func (a *App) Stop(ctx context.Context, prefix string, reason facade.StopReason) (*Report, error) {
	j, run, err := a.find(prefix)
	start := time.Now()
	asked := 0 // The launch that has been asked to stop.
	for ; err == nil; run, err = j.Run(run.ID) {
		switch {
		case run.StopReason == facade.StopInterrupted:
			err = markStopped(j, run.ID, reason)
		case run.Status != journal.Running:
			a.fleet().callOff(ctx, j, run, !run.Status.IsFinal() && run.Successor == "")
			a.sweep(ctx, j)
			if run, err = j.Run(run.ID); err != nil {
				return nil, err
			}
			return a.report(j, run)
		case run.Launches != asked: // A resume counts only once it has replayed.
			asked = run.Launches
			err = j.RequestStop(run.ID, run.Launches, reason)
		case time.Since(start) > stopPatience:
			err = refusal.New(refusal.StillRunning,
				"%s was asked to stop, and is still running after %s; it is safe to kill its process",
				run.ID, stopPatience)
		default:
			err = pause(ctx, minPoll)
		}
		if err != nil && !errors.Is(err, journal.ErrTaken) && !errors.Is(err, journal.ErrOwned) {
			break
		}
	}
	return nil, err
}

func markStopped(j *journal.Journal, id string, reason facade.StopReason) error {
	writer, err := j.Own(id)
	if err != nil {
		return err
	}
	defer func() { _ = writer.Close() }()
	if writer.Run().StopReason != facade.StopInterrupted {
		return nil
	}
	ending := &journal.Ending{Status: journal.Stopped, StopReason: reason}
	return writer.Commit(&journal.Batch{
		Durable: true,
		Events:  []journal.Event{{Kind: journal.RunSettled, Ending: ending}},
	})
}

// Retune changes how many asks a running run has at once. It returns once the run has journaled the change, so
// that whatever the caller does next starts from the new value.
func (a *App) Retune(ctx context.Context, run journal.Run, concurrency int) error {
	if concurrency == run.Launch.Concurrency {
		return refusal.New(refusal.RetuneUnchanged, "%s runs %d asks at once already", run.ID, concurrency)
	}
	j, err := a.openJournal()
	if err != nil {
		return err
	}
	if err := j.Retune(run.ID, run.Launches, concurrency); err != nil {
		return err
	}
	return awaitRetune(ctx, j, run, concurrency)
}

// awaitRetune follows the launch that asked is in until it has taken in a new concurrency, or never will.
func awaitRetune(ctx context.Context, j *journal.Journal, asked journal.Run, concurrency int) error {
	next := asked.Events
	for start := time.Now(); ; {
		run, err := j.Run(asked.ID)
		if err != nil {
			return err
		}
		for event, err := range j.Outlines(run.ID, next) {
			if err != nil {
				return err
			}
			if event.Kind == journal.RunRetuned && event.Launch.Concurrency == concurrency {
				return nil
			}
			next = event.Seq + 1
		}
		switch {
		case run.Status != journal.Running || run.Launches != asked.Launches:
			return refusal.New(refusal.RunNotInFlight,
				"%s ended or stopped before it took the new concurrency; see how it stands now", run.ID)
		case time.Since(start) > stopPatience:
			return refusal.New(refusal.StillRunning,
				"%s has not taken the new concurrency after %s, and will once it is less busy", run.ID, stopPatience)
		}
		if err := pause(ctx, minPoll); err != nil {
			return err
		}
	}
}
