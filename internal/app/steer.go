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
