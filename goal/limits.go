package goal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/workflow"
)

const (
	// stuckRounds is how many rounds in a row may get nowhere.
	stuckRounds = 3
	// obstacleRounds is how many in a row may report an obstacle.
	obstacleRounds = 2
)

// limitReached returns a stop. limit is empty for the one on rounds, which a run's budget does not have.
func limitReached(limit facade.Limit, format string, args ...any) error {
	return &facade.Stop{Reason: facade.StopLimit, Limit: limit, Message: fmt.Sprintf(format, args...)}
}

func (g *Goal) outOfRounds(limit int) error {
	if g.last().Number >= limit {
		return limitReached("", "it has used its %d rounds; resume it with a higher limit on rounds", limit)
	}
	return nil
}

func (p *pursuit) outOfAsks() error {
	if limit := p.goal.Limits.Asks; p.goal.Asks >= limit {
		return limitReached(facade.LimitAsks, "it has made its %d asks; resume it with a higher limit on asks", limit)
	}
	return nil
}

func (p *pursuit) outOfTime() error {
	return limitReached(facade.LimitTime,
		"it has used its time of %s; resume it with a longer timeout", p.goal.Limits.Time)
}

// overBudget says why no more may be spent, or returns nil.
func (p *pursuit) overBudget() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if limit := p.goal.Limits.Time; limit > 0 && time.Since(p.started) >= limit {
		return p.outOfTime()
	}
	return workflow.Overspent(p.goal.Limits.Budget(), p.goal.Usage)
}

// whyFutile says at which of these limits a new launch would end with nothing done, or returns nil.
func (p *pursuit) whyFutile(ctx context.Context, limits Limits) error {
	g, budget := &p.goal, limits.Budget()
	if g.Status != BudgetLimited {
		return nil
	}
	if err := workflow.OutOfTime(budget, g.Elapsed); err != nil {
		return err
	}
	round := g.last()
	proof := round.Latest()
	if isAtWork := round.Number > 0 && round.Work == nil; !isAtWork && p.mayPassChecks(ctx) {
		return nil
	}
	overspent, outOfAsks := workflow.Overspent(budget, g.Usage), workflow.OutOfAsks(budget, g.Asks)
	switch {
	case proof.Verdict != nil && proof.Verdict.Passed && g.Notes == nil && round.unheardNotes() == nil:
		return nil // It has its proof.
	case proof.Verdict != nil && !g.needsPlan():
		return cmp.Or(g.outOfRounds(limits.Rounds), outOfAsks, overspent)
	case g.Limit == facade.LimitAsks:
		return cmp.Or(outOfAsks, overspent)
	}
	return overspent // An ask that has started may go on, even if it was the last.
}

// mayPassChecks reports whether the checks, which a launch runs first and which cost nothing, have anything new to
// look at.
func (p *pursuit) mayPassChecks(ctx context.Context) bool {
	evidence := p.goal.last().Latest().Evidence
	if evidence == nil {
		return len(p.goal.Checks) > 0
	}
	state, err := p.snapshots.Take(ctx)
	return err != nil || state != evidence.State || p.opts.AcceptChanges
}

// stuck returns the ending of a goal that more rounds would not help, or nil. Every round that it
// looks at has its verdict.
func (g *Goal) stuck() error {
	last := g.last()
	verdict := last.Latest().Verdict
	switch {
	case last.Number >= g.freshFrom && verdict != nil && verdict.Blocked:
		return end(Blocked, "the judge sees no way on: %s", verdict.Reason)
	case last.Number == 0 && last.Rechecks == nil && verdict != nil && (verdict.By == "protect" || verdict.By == "only"):
		evidence := last.Evidence
		return end(Blocked, "the checks themselves change guarded files, so no round could pass: %s; "+
			"run them and keep their changes, or change the globs, and start the goal again",
			strings.Join(slices.Concat(evidence.Tampered, evidence.Outside), ", "))
	case g.lastRoundsAll(obstacleRounds, reportsObstacle) && g.lastRoundsAll(obstacleRounds-1, repeatsObstacle):
		return end(Blocked,
			"the worker reported an obstacle in %d rounds in a row: %s", obstacleRounds, last.Work.Obstacle)
	case g.lastRoundsAll(stuckRounds, failedWithoutAsking):
		return end(Blocked, "%d rounds in a row failed before they asked a model: %s", stuckRounds, last.Work.Error)
	case g.hasFreshRounds(stuckRounds) && g.lastRoundsAll(stuckRounds-1, gotNowhere):
		reason := fmt.Sprintf("%d rounds ended with the same workspace and the same failures: %s",
			stuckRounds, verdict.Reason)
		if words := last.Work.Error + last.Work.Said; words != "" {
			reason += "\nThe last round ended with: " + textfile.Clip(words, 500)
		}
		return end(Blocked, "%s", reason)
	}
	return nil
}

// hasFreshRounds reports whether there have been n rounds of work that count toward being stuck.
func (g *Goal) hasFreshRounds(n int) bool { return len(g.Rounds)-n >= max(1, g.freshFrom) }

// lastRoundsAll reports whether there are n such rounds, and the last n all fit. Each is given with the one before it.
func (g *Goal) lastRoundsAll(n int, fits func(previous, round *Round) bool) bool {
	if !g.hasFreshRounds(n) {
		return false
	}
	for i := len(g.Rounds) - n; i < len(g.Rounds); i++ {
		if !fits(&g.Rounds[i-1], &g.Rounds[i]) {
			return false
		}
	}
	return true
}

func reportsObstacle(_, round *Round) bool { return round.Work.Obstacle != "" }

// repeatsObstacle also takes an obstacle for the same if no work was done in between, since a model rewords itself.
func repeatsObstacle(previous, round *Round) bool {
	return round.idleSince(previous) || strings.EqualFold(round.Work.Obstacle, previous.Work.Obstacle)
}

func failedWithoutAsking(_, round *Round) bool {
	return round.Work.Error != "" && round.Usage.InputTokens+round.Usage.OutputTokens == 0
}

func failedOnNotes(_, round *Round) bool { return round.unheardNotes() != nil }

func gotNowhere(previous, round *Round) bool {
	return round.idleSince(previous) && slices.Equal(round.failures(), previous.failures())
}

// idleSince reports whether a round left the workspace as the one before it did. The second test
// is for checks that write files of their own.
func (r *Round) idleSince(previous *Round) bool {
	checked := previous.Latest().Evidence
	return r.Work.State == r.before && (checked == nil || r.before == checked.State) ||
		previous.Work != nil && r.Work.State == previous.Work.State
}

// failures says what failed, without the wording and the timings that differ from run to run.
func (r *Round) failures() []string {
	proof := r.Latest()
	failures := slices.Concat([]string{proof.Verdict.By}, proof.Evidence.Tampered, proof.Evidence.Outside)
	for _, check := range proof.Evidence.Checks {
		failures = append(failures, fmt.Sprint(check.ExitCode))
	}
	return failures
}
