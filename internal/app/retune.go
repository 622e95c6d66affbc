package app

import (
	"context"
	"time"

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
)

// Retune changes how many asks a running run has at once, and returns how many it had. It waits until the run has
// journaled the change, so that whatever the caller does next starts from the new value.
func (a *App) Retune(ctx context.Context, run journal.Run, concurrency int) (previous int, err error) {
	j, err := a.openJournal()
	if err != nil {
		return 0, err
	}
	// The run is asked even for the value that it seems to have. An earlier request may be pending, or a resume
	// with another value may be replaying.
	previous, err = requestRetune(ctx, j, run, concurrency)
	if err == nil && previous == concurrency {
		err = refusal.New(refusal.RetuneUnchanged, "%s runs %d asks at once already", run.ID, concurrency)
	}
	return previous, err
}

// requestRetune asks a run for a concurrency, follows it until it has that, and returns the one that it had just before.
func requestRetune(ctx context.Context, j *journal.Journal, run journal.Run, concurrency int) (int, error) {
	previous, next := run.Launch.Concurrency, run.Events
	asked := 0 // The launch that has been asked.
	for start := time.Now(); ; {
		run, err := j.Run(run.ID)
		if err != nil {
			return 0, err
		}
		for event, err := range j.Outlines(run.ID, next) {
			switch {
			case err != nil:
				return 0, err
			case event.Kind == journal.RunRetuned && event.Launch.Concurrency == concurrency:
				return previous, nil
			case event.Kind == journal.RunRetuned, event.Kind == journal.RunLaunched:
				previous = event.Launch.Concurrency
			}
			next = event.Seq + 1
		}
		switch {
		case run.Status != journal.Running:
			err = refusal.New(refusal.RunNotInFlight,
				"%s ended or stopped before it took the new concurrency; see how it stands now", run.ID)
		case run.Launches != asked: // A resume counts only once it has replayed.
			asked = run.Launches
			err = j.Retune(run.ID, run.Launches, concurrency)
		case time.Since(start) > stopPatience:
			err = refusal.New(refusal.StillRunning,
				"%s has not taken the new concurrency after %s, but still may; ask again to be sure", run.ID, stopPatience)
		default:
			err = pause(ctx, minPoll)
		}
		if err != nil {
			return 0, err
		}
	}
}
