package goal

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/glmflow/glmflow/facade"
)

// pursue works on the goal until it is no longer active. A note that comes just as it completes reopens it.
func (p *pursuit) pursue(ctx context.Context) Goal {
	for {
		ended := p.takeSteps(ctx)
		if ended.Status != Complete {
			p.part(ctx)
		}
		ended.Kept = p.release(ctx, ended.Status == Complete && !p.goal.HidesWork())
		if err := p.record("", entry{Ended: ended}); err != nil {
			p.goal.Status, p.goal.Reason = Paused, err.Error()
		}
		_, _ = p.goal.readNotes(p.opts.Journal) // If that fails, they wait for a resume.
		if p.goal.Status != Complete || p.goal.Notes == nil || ctx.Err() != nil {
			return p.goal
		}
		if err := p.relaunch(ctx); err != nil {
			p.warn("a note came as the goal completed, and waits for a resume: " + err.Error())
			return p.goal
		}
	}
}

// takeSteps takes them until one ends the launch, and returns how.
func (p *pursuit) takeSteps(ctx context.Context) *ending {
	ctx, pause := context.WithCancelCause(ctx)
	var listener sync.WaitGroup
	defer listener.Wait()
	defer pause(nil)
	id, launch := p.goal.ID, p.goal.launches
	listener.Go(func() { p.opts.Journal.Listen(ctx, id, launch, pause, nil) })
	defer p.opts.Journal.LeaveSigns(id, launch, p.started)()
	if limit := p.goal.Limits.Time; limit > 0 {
		timer := time.AfterFunc(limit-time.Since(p.started), func() { pause(p.outOfTime()) })
		defer timer.Stop()
	}

	err := p.keepBranch(ctx, p.opts.Launch.ThisBranch)
	if err == nil {
		err = p.takeOver(ctx)
	}
	if err == nil && p.goal.last().Evidence != nil {
		// Anything may have happened since the last launch, also outside the files, so the checks run again.
		err = p.gather(ctx)
	} else if err == nil && p.goal.last().Number == 0 {
		_, err = p.commit(ctx) // This makes the branch.
	}
	for err == nil {
		err = p.step(ctx)
	}

	if ended, decided := errors.AsType[*ending](err); decided {
		return ended
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	ended := end(Paused, "%v", err)
	stop, isStop := errors.AsType[*facade.Stop](err)
	ended.Interrupted = isStop && stop.Reason == facade.StopInterrupted
	if isStop && stop.Reason == facade.StopLimit {
		ended.Status = BudgetLimited
		ended.Limit = stop.Limit
	}
	return ended
}

// step does the one thing that the latest round calls for.
func (p *pursuit) step(ctx context.Context) error {
	if err := p.keepBranch(ctx, false); err != nil {
		return err
	}
	round := p.goal.last()
	switch proof := round.Latest(); {
	case proof.Verdict != nil && proof.Verdict.Passed:
		return p.conclude(ctx)
	case ctx.Err() != nil:
		return ctx.Err()
	case round.Number > 0 && round.Work == nil:
		return p.work(ctx)
	case round.Number == 0 && len(p.goal.Checks) == 0: // There is nothing to check, and no work to judge yet.
	case proof.Evidence == nil:
		return p.gather(ctx)
	case proof.Verdict == nil:
		return p.judge(ctx)
	}
	if err := p.goal.stuck(); err != nil {
		return err
	}
	return p.goOn(ctx)
}

// goOn begins the next round if the limits allow one, or first has a plan made.
func (p *pursuit) goOn(ctx context.Context) error {
	if p.goal.needsPlan() {
		return p.plan(ctx)
	}
	if err := cmp.Or(ctx.Err(), p.goal.outOfRounds(p.goal.Limits.Rounds), p.outOfAsks(), p.overBudget()); err != nil {
		return err
	}
	return p.begin(ctx)
}

// conclude completes a goal that has its proof, unless there is a note that the worker has yet to act on.
func (p *pursuit) conclude(ctx context.Context) error {
	if _, err := p.goal.readNotes(p.opts.Journal); err != nil {
		return err
	}
	round := p.goal.last()
	if p.goal.Notes == nil && round.unheardNotes() == nil {
		return p.confirm(ctx)
	}
	if p.goal.Notes == nil && p.goal.lastRoundsAll(stuckRounds, failedOnNotes) {
		return end(Blocked, "%d rounds in a row failed to act on a note: %s", stuckRounds, round.Work.Error)
	}
	err := p.goOn(ctx)
	if stop, isStop := errors.AsType[*facade.Stop](err); isStop && stop.Reason == facade.StopLimit {
		return limitReached(stop.Limit, "it has its proof, but a note is unread, and %s", stop.Message)
	}
	return err
}

func (p *pursuit) warn(text string) {
	if p.opts.Warn != nil {
		p.opts.Warn(text)
	}
}
