package mcp

import (
	"context"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const (
	defaultListed = 20
	// maxListed is the most runs or goals in one reply.
	maxListed = 50
)

type listRunsInput struct {
	// Limit is nil for defaultListed. One that is out of range is brought into it, and not refused.
	Limit *float64 `json:"limit,omitempty" jsonschema:"Default 20, at most 50"`
	// Statuses is empty to list runs of any status.
	Statuses []statusName `json:"statuses,omitempty" jsonschema:"List only these"`
	cwdParam
}

// A statusName is a journal.Status, or "pending", which is accepted but matches no run.
type statusName string

func (statusName) choices() []string {
	return []string{"pending", "running", "completed", "errored", "stopped"}
}

func (listRunsInput) about() about {
	return about{
		name: "ListWorkflowRuns", title: "List runs", readOnly: true, idempotent: true,
		description: "List the workspace's runs, newest first, whoever started them. Use it to find a run again " +
			"after a disconnect, with the cwd that it was started with.",
	}
}

func (in listRunsInput) handle(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx, in.Cwd)
	if err != nil {
		return nil, err
	}
	listing := app.Listing{Limit: defaultListed}
	if in.Limit != nil {
		listing.Limit = int(min(max(*in.Limit, 1), maxListed))
	}
	for _, name := range in.Statuses {
		listing.Statuses = append(listing.Statuses, journal.Status(name))
	}
	runs, more, err := a.Runs(listing)
	if err != nil {
		return nil, err
	}
	reply := runList{Runs: []runRow{}, Truncated: more}
	for _, run := range runs {
		reply.Runs = append(reply.Runs, runRow{
			RunID:        run.RunID,
			Label:        view.Line(run.Name, lineChars/2),
			Status:       run.Status,
			StopReason:   run.StopReason,
			NeedsAnswers: len(run.Waiting.Questions()),
			CreatedAt:    run.CreatedAt,
			UpdatedAt:    run.UpdatedAt,
			SpentTokens:  run.Usage.InputTokens + run.Usage.OutputTokens,

			ActiveSeconds: run.ActiveSeconds,
			Rejections:    run.Rejections,
		})
	}
	return reply, nil
}

// A runList is the reply of ListWorkflowRuns.
type runList struct {
	// Runs has the newest first.
	Runs []runRow `json:"runs"`
	// Truncated says that there are more than these.
	Truncated bool `json:"truncated,omitempty"`
}

type runRow struct {
	// RunID is the whole id.
	RunID string `json:"runId"`
	// Label is the start of the run's name.
	Label string `json:"label"`
	// Status is the run's state now.
	Status journal.Status `json:"status"`
	// StopReason is empty unless the run is stopped.
	StopReason facade.StopReason `json:"stopReason,omitempty"`
	// NeedsAnswers counts its open questions and holes.
	NeedsAnswers int `json:"needsAnswers,omitempty"`
	// CreatedAt is when it was first started.
	CreatedAt time.Time `json:"createdAt"`
	// UpdatedAt is the time of its latest event.
	UpdatedAt time.Time `json:"updatedAt"`
	// SpentTokens counts input and output.
	SpentTokens int64 `json:"spentTokens,omitempty"`
	// ActiveSeconds is how long it has been running, over all launches.
	ActiveSeconds float64 `json:"activeSeconds,omitempty"`
	// Rejections counts the results that models submitted and that missed their schema.
	Rejections int `json:"rejections,omitempty"`
}

type listGoalsInput struct {
	cwdParam
}

func (listGoalsInput) about() about {
	return about{
		name: "ListGoals", title: "List goals", readOnly: true, idempotent: true,
		description: "List the workspace's newest goals, whoever started them. Use it to find a goal again after a " +
			"disconnect.",
	}
}

func (in listGoalsInput) handle(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx, in.Cwd)
	if err != nil {
		return nil, err
	}
	goals, err := a.Goals(false)
	if err != nil {
		return nil, err
	}
	reply := goalList{Goals: []goalRow{}, Truncated: len(goals) > maxListed}
	for _, g := range goals[:min(len(goals), maxListed)] {
		reply.Goals = append(reply.Goals, goalRow{
			GoalID:    g.GoalID,
			Status:    g.Status,
			Rounds:    g.Rounds,
			Objective: view.Line(g.Objective, lineChars),
		})
	}
	return reply, nil
}

// A goalList is the reply of ListGoals.
type goalList struct {
	// Goals has the newest first.
	Goals []goalRow `json:"goals"`
	// Truncated says that there are more than these.
	Truncated bool `json:"truncated,omitempty"`
}

type goalRow struct {
	// GoalID is the whole id.
	GoalID string `json:"goalId"`
	// Status is the goal's state now.
	Status goal.Status `json:"status"`
	// Rounds counts its attempts so far.
	Rounds int `json:"rounds"`
	// Objective is the start of what it is to achieve.
	Objective string `json:"objective"`
}
