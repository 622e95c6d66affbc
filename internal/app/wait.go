package app

import (
	"context"
	"time"

	"github.com/glmflow/glmflow/journal"
)

// A waiter reads the journal often at first, so that a quick run returns quickly.
const (
	minPoll = 10 * time.Millisecond
	maxPoll = 200 * time.Millisecond
)

// Wait reports on a run once it has ended or stopped, needs an answer, or ctx has ended. The run
// is left alone in every case. With skipOpen, only a new question counts. tick, if set, gets the
// run as it is at each look.
func (a *App) Wait(ctx context.Context, prefix string, skipOpen bool, tick func(*Report)) (*Report, error) {
	j, run, err := a.find(prefix)
	if err != nil {
		return nil, err
	}
	report, known := &Report{}, run.Questions
	for poll := minPoll; ; poll = min(poll+poll/2, maxPoll) {
		if err := report.update(j, run); err != nil {
			return nil, err
		}
		if run.Status != journal.Running ||
			report.Waiting.Questions() != nil && (!skipOpen || run.Questions > known) || ctx.Err() != nil {
			return a.withArtifacts(j, run, report), nil
		}
		if tick != nil {
			tick(report)
		}
		_ = pause(ctx, poll) // There is one more look after ctx ends.
		if run, err = j.Run(run.ID); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
