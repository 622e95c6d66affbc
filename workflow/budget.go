package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// DefaultAsks is how many asks a run may start unless its budget says otherwise.
const DefaultAsks = 1000

// maxSubagents bounds the subagents that one allowance covers.
const maxSubagents = 16

// A budget counts what a run has used, and decides which tasks may spend more.
//
// A task on this machine asks before each request. One on another machine cannot, so it is granted
// an allowance instead. What is used and what is granted together stay within the limits.
type budget struct {
	// limits are the launch's.
	limits journal.Budget
	// status is halted when a task wants more than the limits leave.
	status *status
	// outOfAsks is the error that it is halted with at the limit on asks.
	outOfAsks error

	// asks counts those that have started, in all launches.
	asks int
	// usage is that of all launches, with what is yet to be committed.
	usage facade.Usage
	// began is when the run would have begun, had it run without a break.
	began time.Time
	// timer ends the launch when its time is up. It is nil if there is no such limit.
	timer *time.Timer

	// granted holds the nodes that have an allowance. What is left of it is in their dispatch.
	granted map[*node]struct{}
	// waiting holds the requests that cannot be decided until others give back their allowances.
	waiting []spendRequested
	// termsChanged says that this launch has another model, access or budget than the last, so that
	// the allowances which that one granted are called back.
	termsChanged bool
}

func newBudget(run journal.Run, launch journal.Launch, status *status) *budget {
	last := run.Launch
	return &budget{
		limits: launch.Budget,
		status: status,
		outOfAsks: limitReached(facade.LimitAsks,
			"it has reached its limit on asks, %d; if the script is not in a loop, resume it with a higher one",
			launch.Budget.Asks),
		asks:    run.Asks,
		usage:   run.Usage,
		began:   time.Now().Add(-run.Active),
		granted: map[*node]struct{}{},
		termsChanged: last.Model != launch.Model || last.Access != launch.Access ||
			last.Confirms() != launch.Confirms() || last.Budget != launch.Budget,
	}
}

// limitReached returns a stop. limit is empty if no part of the budget is its cause.
func limitReached(limit facade.Limit, format string, args ...any) error {
	return &facade.Stop{Reason: facade.StopLimit, Limit: limit, Message: fmt.Sprintf(format, args...)}
}

// Overspent says why work that has used this much may send no more requests, with a *facade.Stop,
// or returns nil.
func Overspent(budget journal.Budget, used facade.Usage) error {
	switch tokens := used.InputTokens + used.OutputTokens; {
	case budget.Tokens > 0 && tokens >= budget.Tokens:
		return limitReached(facade.LimitTokens,
			"it has used %d of its %d tokens; resume it with a higher limit on tokens", tokens, budget.Tokens)
	case budget.CostUSD > 0 && used.CostUSD >= budget.CostUSD:
		return limitReached(facade.LimitCost,
			"it has cost $%.4f of its $%g; resume it with a higher limit on cost", used.CostUSD, budget.CostUSD)
	case budget.CostUSD > 0 && used.Unpriced && budget.Tokens == 0:
		return limitReached(facade.LimitTokens,
			"the cost of some tokens is unknown, so the limit on cost cannot hold; resume it with a limit on tokens")
	}
	return nil
}

// OutOfAsks says why work that has started so many asks may start no more, with a *facade.Stop, or returns nil.
func OutOfAsks(budget journal.Budget, asks int) error {
	if budget.Asks == 0 || asks < budget.Asks {
		return nil
	}
	return limitReached(facade.LimitAsks,
		"it has made %d of its %d asks; resume it with a higher limit on asks", asks, budget.Asks)
}

// OutOfTime says why work that has been active for so long may not go on, with a *facade.Stop, or returns nil.
func OutOfTime(budget journal.Budget, active time.Duration) error {
	// The time is recorded in whole milliseconds.
	if budget.Time == 0 || active < budget.Time.Truncate(time.Millisecond) {
		return nil
	}
	return limitReached(facade.LimitTime,
		"it has used %s of its time of %s; resume it with a longer timeout", active.Round(time.Millisecond), budget.Time)
}

// admitAsk counts an ask that starts for the first time. If there is no room for it, it stops the
// run and reports false.
func (b *budget) admitAsk() bool {
	err := Overspent(b.limits, b.usage)
	if err == nil && b.asks >= b.limits.Asks {
		err = b.outOfAsks
	}
	if err != nil {
		b.status.halt(err)
		return false
	}
	b.asks++
	if b.asks+b.reserved().Subagents > b.limits.Asks {
		// The ask has taken one that an allowance had set aside for a subagent.
		for n := range b.granted {
			if n.dispatch.Left.Subagents > 0 {
				n.callBack()
			}
		}
	}
	return true
}

// ranOutOfAsks reports whether the limit on asks is what has stopped the run.
func (b *budget) ranOutOfAsks() bool { return errors.Is(b.status.stop, b.outOfAsks) }

// charge counts a step of a task. It reports false if the step begins a subagent for which there is no room.
func (b *budget) charge(n *node, step facade.Progress) bool {
	if step.Dispatch != nil {
		if step.StartsSubagent {
			b.asks++ // It has happened already, within the node's allowance.
		}
		b.setDispatch(n, *step.Dispatch)
	} else if step.StartsSubagent && !b.admitAsk() {
		return false
	}
	b.usage = b.usage.Add(step.Usage)
	return true
}

// setDispatch notes where a node's work is, and what is left of its allowance.
func (b *budget) setDispatch(n *node, dispatch facade.Dispatch) {
	n.dispatch = dispatch
	if dispatch.Left == (facade.Allowance{}) {
		b.release(n)
	} else {
		b.granted[n] = struct{}{}
	}
}

// release takes back what is left of a node's allowance.
func (b *budget) release(n *node) { delete(b.granted, n) }

// reserved sums up what is left of all allowances.
func (b *budget) reserved() (sum facade.Allowance) {
	for n := range b.granted {
		sum.Tokens += n.dispatch.Left.Tokens
		sum.CostUSD += n.dispatch.Left.CostUSD
		sum.Subagents += n.dispatch.Left.Subagents
	}
	return sum
}

// request queues a task's wish to spend, for answerRequests.
func (b *budget) request(request spendRequested) { b.waiting = append(b.waiting, request) }

// answerRequests replies to all the requests that can be decided now. work is the context of the
// tasks, and shares the number of parts into which allowances divide what is left.
func (b *budget) answerRequests(work context.Context, shares int) {
	b.waiting = slices.DeleteFunc(b.waiting, func(request spendRequested) bool {
		reply, decided := b.decide(work, request, shares)
		if decided {
			request.reply <- reply
		}
		return decided
	})
}

// decide answers one request, unless allowances hold all that is left of the budget.
func (b *budget) decide(work context.Context, request spendRequested, shares int) (reply spendReply, decided bool) {
	n := request.node
	if request.wantsAllowance && n.call.Op != facade.OpAsk { // A command uses nothing but time.
		return spendReply{granted: facade.Allowance{Time: b.timeLeft()}}, true
	}
	n.idle = false
	if err := n.whyNotRequest(); err != nil {
		return spendReply{refusal: err}, true
	}
	if err := b.whyNotSpend(); err != nil {
		return spendReply{refusal: err}, true
	}
	if request.wantsAllowance && work.Err() != nil {
		return spendReply{refusal: work.Err()}, true
	}

	reserved := b.reserved()
	tokensLeft := b.limits.Tokens - b.usage.InputTokens - b.usage.OutputTokens
	costLeft := b.limits.CostUSD - b.usage.CostUSD
	if b.limits.Tokens > 0 && tokensLeft <= reserved.Tokens || b.limits.CostUSD > 0 && costLeft <= reserved.CostUSD {
		return spendReply{}, false
	}
	if !request.wantsAllowance {
		return spendReply{}, true
	}
	if request.wantsSubagent && b.asks >= b.limits.Asks {
		b.status.halt(b.outOfAsks)
		return spendReply{refusal: b.status.stop}, true
	}

	// Half of the asks that are left stay with the script.
	freeAsks := max(0, b.limits.Asks-b.asks-reserved.Subagents)
	granted := facade.Allowance{Time: b.timeLeft(), Subagents: min(maxSubagents, freeAsks/(2*shares))}
	if request.wantsSubagent {
		granted.Subagents = max(1, granted.Subagents)
	}
	if b.limits.Tokens > 0 {
		granted.Tokens = min(max(1, tokensLeft/int64(shares)), tokensLeft-reserved.Tokens)
	}
	if b.limits.CostUSD > 0 {
		granted.CostUSD = min(costLeft/float64(shares), costLeft-reserved.CostUSD)
	}
	granted.CostUSD = n.costLeft(granted.CostUSD)
	b.setDispatch(n, facade.Dispatch{State: n.dispatch.State, Left: granted})
	return spendReply{granted: granted}, true
}

// whyNotSpend says why a running task may send no request, or returns nil. Only a wish to spend
// stops a run, so one whose last reply passes the budget still completes.
func (b *budget) whyNotSpend() error {
	if err := Overspent(b.limits, b.usage); err != nil {
		b.status.halt(err)
		return err
	}
	if b.ranOutOfAsks() {
		return nil // The asks that were within the limit go on.
	}
	return b.status.stop
}

// timeLeft returns zero only if there is no limit on time.
func (b *budget) timeLeft() time.Duration {
	if b.limits.Time == 0 {
		return 0
	}
	return max(time.Millisecond, b.limits.Time-time.Since(b.began))
}

// startTimer has stop called once the run's time is up.
func (b *budget) startTimer(stop context.CancelCauseFunc) {
	limit := b.limits.Time
	if limit == 0 {
		return
	}
	timeIsUp := func() {
		stop(limitReached(facade.LimitTime, "it has used its time of %s; resume it with a longer timeout", limit))
	}
	if left := limit - time.Since(b.began); left > 0 {
		b.timer = time.AfterFunc(left, timeIsUp)
	} else {
		timeIsUp()
	}
}

func (b *budget) stopTimer() {
	if b.timer != nil {
		b.timer.Stop()
	}
}
