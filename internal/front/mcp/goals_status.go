package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

// A goalStatus is the reply about a goal.
type goalStatus struct {
	// OK is always true, whatever has become of the goal. A call that failed gets a refusalReply.
	OK bool `json:"ok"`
	// GoalID is the whole id.
	GoalID string `json:"goalId"`
	// Status is the goal's state now.
	Status goal.Status `json:"status"`
	// Reason says why it has that status.
	Reason string `json:"reason,omitempty"`
	// Response says what to do next. It is empty if there is nothing to do.
	Response string `json:"response,omitempty"`
	// Duplicate says that the same goal was active already, and that this is that one.
	Duplicate bool `json:"duplicate,omitempty"`

	// Warnings are those of its start.
	Warnings []string `json:"warnings,omitempty"`

	// Branch is the goal's own, if it has one.
	Branch string `json:"branch,omitempty"`
	// Files lists the first few that it has changed, once it is no longer active.
	Files []string `json:"files,omitempty"`
	// Caveats are the worker's.
	Caveats string `json:"caveats,omitempty"`
	// ReportFile has the text for a pull request.
	ReportFile string `json:"reportFile,omitempty"`

	// Rounds counts the attempts so far.
	Rounds int `json:"rounds"`
	// Asks counts those that they have started.
	Asks int `json:"asks"`
	// Rejections counts the results that models submitted in them, and that missed their schema.
	Rejections int `json:"rejections,omitempty"`
	// Usage is what all of them have spent.
	Usage view.Usage `json:"usage"`
	// ElapsedSeconds is how long the goal has been active.
	ElapsedSeconds float64 `json:"elapsedSeconds"`
	// Limits are the most that it may use.
	Limits view.GoalLimits `json:"limits"`
	// LatestRounds holds the last few rounds, the oldest first.
	LatestRounds []roundStatus `json:"latestRounds,omitempty"`
}

// A roundStatus tells of one attempt at a goal.
type roundStatus struct {
	// Round counts from 1. Round 0 is the run of the checks before any work.
	Round int `json:"round"`
	// RunID is that of the run which did the round's work. Empty means that there is none.
	RunID string `json:"runId,omitempty"`
	// Changed lists the first few files that the work changed.
	Changed []string `json:"changed,omitempty"`
	// Error says why the work failed, and is empty if it did not.
	Error string `json:"error,omitempty"`
	// Verdict says why the objective was found met or unmet. It is empty until that is decided.
	Verdict string `json:"verdict,omitempty"`
	// Output is the end of what the first failing check printed. Only the last round that was checked has it.
	Output string `json:"output,omitempty"`
}

// waitForGoal waits until a goal is no longer active or needs an answer, but no longer than patience.
func (c *call) waitForGoal(ctx context.Context, a *app.App, id string, patience time.Duration) (*goalStatus, error) {
	limited, cancel := c.limitWait(ctx, patience)
	defer cancel()
	g, err := a.WaitForGoal(limited, id, func(g view.Goal) {
		c.notifier.say(ctx, fmt.Sprintf("%s: round %d", g.GoalID, g.Rounds))
	})
	if err != nil {
		return nil, err
	}
	return goalStatusOf(g), nil
}

func goalStatusOf(g view.Goal) *goalStatus {
	const shownRounds = 3
	reply := &goalStatus{
		OK:             true,
		GoalID:         g.GoalID,
		Status:         g.Status,
		Reason:         view.Line(g.Reason, 6*lineChars),
		Response:       nextStepForGoal(g),
		Rounds:         g.Rounds,
		Asks:           g.Asks,
		Rejections:     g.Rejections,
		Usage:          g.Usage,
		ElapsedSeconds: g.ElapsedSeconds,
		Limits:         g.Limits,
		Branch:         g.Branch,
		Caveats:        view.Line(strings.Join(g.Caveats, "; "), 3*lineChars),
		ReportFile:     g.ReportFile,
	}
	if len(g.Files) > 0 {
		for _, line := range g.FileLines(listed) {
			reply.Files = append(reply.Files, view.Line(line, lineChars/2))
		}
	}
	shown := g.History[max(0, len(g.History)-shownRounds):]
	for i, round := range shown {
		if round.Number > 0 || round.Evidence != nil {
			isLastChecked := i == len(shown)-1 || shown[i+1].Evidence == nil
			reply.LatestRounds = append(reply.LatestRounds, describeRound(round, isLastChecked))
		}
	}
	return reply
}

func describeRound(round goal.Round, withOutput bool) roundStatus {
	const outputChars = 500
	r := roundStatus{Round: round.Number, RunID: round.Run}
	if work := round.Work; work != nil {
		r.Error = view.Line(work.Error, lineChars)
		for _, change := range work.Changes[:min(len(work.Changes), listed)] {
			r.Changed = append(r.Changed, view.Line(change, lineChars/2))
		}
		if work.ChangeCount > listed {
			r.Changed = append(r.Changed, fmt.Sprintf("(%d more)", work.ChangeCount-listed))
		}
	}
	if round.Verdict == nil {
		return r
	}
	r.Verdict = view.Line(round.Verdict.Reason, lineChars)
	for _, check := range round.Evidence.Checks {
		if withOutput && !check.Passed && r.Output == "" {
			output := []rune(check.Output)
			r.Output = string(output[max(0, len(output)-outputChars):])
		}
	}
	return r
}
