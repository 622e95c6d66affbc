package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/runtime"
)

// drainTime is how long running work may go on after a limit or a provider has stopped the run.
const drainTime = 2 * time.Minute

// A status says whether a launch is over. The loop and its parts share one.
type status struct {
	// ending is set once the script has completed or errored.
	ending *journal.Ending
	// stop is the first fault of the machinery, or wish to pause.
	stop error
}

// halt stops the run for err, unless that is nil or the run is stopping already.
func (s *status) halt(err error) {
	if s.stop == nil {
		s.stop = err
	}
}

// isOver reports whether the script will be given nothing more.
func (s *status) isOver() bool { return s.ending != nil || s.stop != nil }

// letsWorkFinish reports whether a limit or a provider's refusal is what ends the launch.
func (s *status) letsWorkFinish() bool {
	stop, ok := errors.AsType[*facade.Stop](s.stop)
	return ok && s.ending == nil && (stop.Reason == facade.StopLimit || stop.Reason == facade.StopProvider)
}

// windDown ends the tasks of a launch that is over. After a limit or a provider's refusal, those
// that are at work may finish what would otherwise be paid for twice.
func (l *loop) windDown(abort context.CancelFunc) {
	if !l.status.letsWorkFinish() {
		abort()
		return
	}
	// Asks that were within the limit on asks may run to their end, however long that takes.
	mayRunToEnd := l.budget.ranOutOfAsks()
	working := 0
	for n := range l.active {
		if n.parked || n.idle {
			n.cancel(nil)
		} else if n.isCostly() && !n.ended {
			working++
		}
		if !mayRunToEnd {
			n.callBack()
		}
	}
	if l.drain != nil {
		return
	}
	l.drain = time.AfterFunc(drainTime, abort)
	if mayRunToEnd {
		l.drain.Stop()
	}
	if working > 0 && l.work.Err() == nil {
		text := fmt.Sprintf("nothing more starts, and what is running (%d) may finish: %v", working, l.status.stop)
		l.log.append(journal.Event{Kind: journal.RunStopping, Text: text})
		l.status.halt(l.log.commit())
	}
}

// finish records how the launch ended.
func (l *loop) finish(ctx context.Context) journal.Run {
	if l.drain != nil {
		l.drain.Stop()
	}
	l.questions.stopDeadlines()

	ending, stop := l.status.ending, l.status.stop
	if errors.Is(stop, runtime.ErrInterrupted) {
		stop = context.Cause(ctx)
	}
	// A script that has ended is not done until its artifacts are published, and its values kept.
	if stop != nil && (ending == nil || l.calls.isPublishing() || l.calls.isKeeping()) {
		ending = stopped(stop, ctx.Err() != nil)
	}
	ending.Reusable = l.standing.isMissed
	settled := journal.Event{Kind: journal.RunSettled, Ending: ending}
	if ending.Status == journal.Completed {
		l.distil(ctx, &settled)
	}
	if releaser := l.executor.releaser; releaser != nil {
		ctx := context.WithoutCancel(ctx)
		ending.Controls = l.tracker.changedControls(ctx, releaser)
		ending.Branches = releaser.Release(ctx, l.log.runID, ending.Status.IsFinal())
		ending.Released = true
	}

	l.log.append(settled)
	if l.log.writer.Run().Nodes != (journal.Nodes{}) {
		l.log.makeDurable()
	}
	err := l.log.commit()
	run := l.log.writer.Run()
	if err != nil {
		run.Ending = *stopped(err, false)
	}
	return run
}

// stopped returns the ending of a run that err has stopped. cancelled says that the launch's context has ended.
func stopped(err error, cancelled bool) *journal.Ending {
	stop, ok := errors.AsType[*facade.Stop](err)
	if !ok {
		stop = &facade.Stop{Reason: facade.StopMachine, Message: err.Error()}
		if cancelled {
			stop.Reason = facade.StopInterrupted
		}
	}
	failure := &facade.Failure{
		Code:         facade.Interrupted,
		Message:      stop.Message,
		ProviderStop: stop.Provider,
		Limit:        stop.Limit,
	}
	if stop.Reason == facade.StopProvider {
		failure.Code = facade.ProviderStop
	}
	return &journal.Ending{Status: journal.Stopped, StopReason: stop.Reason, Failure: failure}
}
