package mcp

import "context"

type getGoalInput struct {
	goalParam
	waitParam
}

func (getGoalInput) about() about {
	return about{
		name: "GetGoal", title: "Wait for a goal", readOnly: true, idempotent: true,
		description: "Wait until a goal is no longer active or needs an answer, and get its status, reason, spend " +
			"and latest rounds. Each round's runId works with GetWorkflowRun. Waiting never affects the goal.",
	}
}

func (in getGoalInput) handle(ctx context.Context, c *call) (any, error) {
	a, g, err := c.openGoal(ctx, in.GoalID)
	if err != nil {
		return nil, err
	}
	return c.waitForGoal(ctx, a, g.GoalID, in.patience())
}

type pauseGoalInput struct {
	goalParam
}

func (pauseGoalInput) about() about {
	return about{
		name: "PauseGoal", title: "Pause a goal", destructive: true, idempotent: true,
		description: "Pause an active goal, and end its commands. Its work is kept, and ResumeGoal goes on with it.",
	}
}

func (in pauseGoalInput) handle(ctx context.Context, c *call) (any, error) {
	a, g, err := c.openGoal(ctx, in.GoalID)
	if err != nil {
		return nil, err
	}
	if _, err := a.PauseGoal(ctx, g.GoalID); err != nil {
		return nil, err
	}
	return c.waitForGoal(ctx, a, g.GoalID, 0)
}

type noteGoalInput struct {
	goalParam
	// Note is kept until a round starts, even if the goal is paused.
	Note string `json:"note" jsonschema:"What the next round should know"`
}

func (noteGoalInput) about() about {
	return about{
		name: "AddGoalNote", title: "Leave a note for a goal",
		description: "Leave a note that the goal's next round reads. It does not interrupt the round in progress.",
	}
}

func (in noteGoalInput) handle(ctx context.Context, c *call) (any, error) {
	a, g, err := c.openGoal(ctx, in.GoalID)
	if err != nil {
		return nil, err
	}
	if _, err := a.NoteGoal(g.GoalID, in.Note); err != nil {
		return nil, err
	}
	return c.waitForGoal(ctx, a, g.GoalID, 0)
}

type clearGoalInput struct {
	goalParam
}

func (clearGoalInput) about() about {
	return about{
		name: "ClearGoal", title: "Delete a goal", destructive: true, idempotent: true,
		description: "Pause a goal and delete it for good. The files that it changed stay as they are.",
	}
}

func (in clearGoalInput) handle(ctx context.Context, c *call) (any, error) {
	a, g, err := c.openGoal(ctx, in.GoalID)
	if err != nil {
		return nil, err
	}
	if _, err := a.ClearGoal(ctx, g.GoalID); err != nil {
		return nil, err
	}
	return map[string]any{"ok": true, "goalId": g.GoalID, "cleared": true}, nil
}
