package app

import (
	"context"
	"time"

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
)

// Retune changes how many asks a running run has at once. It returns once the run has journaled the change, so
// that whatever the caller does next starts from the new value.
func (a *App) Retune(ctx context.Context, run journal.Run, concurrency int) error {
	j, err := a.openJournal()
	if err != nil {
		return err
	}
	if err := checkRetuneChanges(j, run, concurrency); err != nil {
		return err
	}
	next := run.Events
	asked := 0 // The launch that has been asked.
	for start := time.Now(); err == nil; run, err = j.Run(run.ID) {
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
			break
		}
	}
	return err
}

// checkRetuneChanges refuses the concurrency that a run has, unless it has yet to take in a request for another.
func checkRetuneChanges(j *journal.Journal, run journal.Run, concurrency int) error {
	requests, err := j.Requests(run.ID, 0)
	if err != nil {
		return err
	}
	coming := run.Launch.Concurrency
	for _, request := range requests {
		if request.Concurrency > 0 && request.Launch == run.Launches {
			coming = request.Concurrency
		}
	}
	if concurrency == run.Launch.Concurrency && concurrency == coming {
		return refusal.New(refusal.RetuneUnchanged, "%s runs %d asks at once already", run.ID, concurrency)
	}
	return nil
}
