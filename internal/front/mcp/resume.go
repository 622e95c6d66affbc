package mcp

import (
	"context"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
)

type resumeInput struct {
	runParam
	// RetryFailed makes a successor, if any node has failed.
	RetryFailed bool `json:"retry_failed,omitempty" jsonschema:"Run the failed nodes of a completed or stopped run again"`
	rerunParam
	waitParam
	maxCharsParam
	budgetParams
}

func (resumeInput) about() about {
	return about{
		name: "ResumeWorkflowRun", title: "Resume a run", destructive: true, idempotent: true, openWorld: true,
		description: "Go on with a stopped run: finished work is replayed at no cost, and the rest runs. For an " +
			"errored run, or with retry_failed, it starts a successor with a new runId, in which the failed nodes " +
			"run again. It waits like CreateWorkflow. Limits count from the run's start. " +
			`If the stopReason is "user" or "limit", ask your user first.`,
	}
}

func (in resumeInput) handle(ctx context.Context, c *call) (any, error) {
	a, run, err := c.openRun(ctx, in.RunID)
	if err != nil {
		return nil, err
	}
	if run.Status == journal.Running {
		err := refusal.New(refusal.AlreadyRunning, "the run is running already; wait for it with GetWorkflowRun")
		return refusalAbout(run, err), nil
	}
	launch, err := a.LaunchForModel(journal.Launch{Budget: in.budget()}, run.Launch.Budget)
	if err != nil {
		return refusalAboutLatest(a, run, err), nil
	}
	started, err := a.DetachResume(app.Resumption{Run: run.ID, RetryFailed: in.RetryFailed, Rerun: in.Rerun}, launch)
	if err != nil {
		return refusalAboutLatest(a, run, err), nil
	}
	return c.follow(ctx, a, started, waitOptions{patience: in.patience(), maxChars: in.maxChars()}), nil
}
