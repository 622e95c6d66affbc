package mcp

import (
	"context"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// steer does something to the run whose id starts with prefix, and then waits for it.
func (c *call) steer(
	ctx context.Context, prefix string, opts waitOptions, act func(*app.App, journal.Run) error,
) (any, error) {
	a, run, err := c.openRun(ctx, prefix)
	if err != nil {
		return nil, err
	}
	if err := act(a, run); err != nil {
		return refusalAboutLatest(a, run, err), nil
	}
	reply, _, err := c.wait(ctx, a, run.ID, opts)
	return reply, err
}

type stopInput struct {
	runParam
}

func (stopInput) about() about {
	return about{
		name: "StopWorkflowRun", title: "Stop a run", destructive: true, idempotent: true,
		description: "Stop a run, and end its commands. Its finished work is kept, and ResumeWorkflowRun can go on " +
			"with it.",
	}
}

func (in stopInput) handle(ctx context.Context, c *call) (any, error) {
	return c.steer(ctx, in.RunID, waitOptions{maxChars: defaultMaxChars}, func(a *app.App, run journal.Run) error {
		_, err := a.Stop(ctx, run.ID, facade.StopModel)
		return err
	})
}

type resolveInput struct {
	// QuestionID also says which run has asked.
	QuestionID string `json:"question_id" jsonschema:"The questionId"`
	// Answer is checked against the question's type, if it has one.
	Answer string `json:"answer" takes:"json" jsonschema:"Text, or JSON if the question has a type"`
	optionalWaitParam
	maxCharsParam
}

func (resolveInput) about() about {
	return about{
		name: "ResolveWorkflowQuestion", title: "Answer a question",
		destructive: true, idempotent: true, openWorld: true,
		description: "Answer one of a run's pendingQuestions, so that the work which waits for it goes on. One from " +
			`an agent you may answer yourself if you know. One from "script" is an approval gate: put it to your ` +
			"user. A stopped run takes the answer when it resumes.",
	}
}

func (in resolveInput) handle(ctx context.Context, c *call) (any, error) {
	unknown := refusal.New(refusal.UnknownQuestion,
		"there is no question %.80q; take a questionId from GetWorkflowRun", in.QuestionID)
	runID := view.RunOfQuestion(in.QuestionID)
	if runID == "" {
		return nil, unknown
	}
	opts := waitOptions{patience: in.patience(), maxChars: in.maxChars()}
	reply, err := c.steer(ctx, runID, opts, func(a *app.App, run journal.Run) error {
		_, err := a.Answer(ctx, run.ID, in.QuestionID, in.Answer, app.OriginOfModel(nil))
		return err
	})
	if app.CodeOf(err) == refusal.RunNotFound {
		return nil, unknown
	}
	return reply, err
}

type fillInput struct {
	runParam
	// HoleID names the hole, which the run must be waiting at.
	HoleID string `json:"hole_id" jsonschema:"The holeId"`
	// Script is nil if Path is given instead.
	Script *string `json:"script,omitempty" jsonschema:"The statements"`
	// Path is nil if Script is given instead.
	Path *string `json:"path,omitempty" jsonschema:"Or a file in the workspace that holds them"`
	optionalWaitParam
	maxCharsParam
}

func (fillInput) about() about {
	return about{
		name: "FillWorkflowHole", title: "Fill a hole", destructive: true, idempotent: true, openWorld: true,
		description: "Write the body of a hole that a run waits at. Give statements only: they run as an async " +
			"function that sees the variables around the hole, may use the whole facade, and returns the hole's " +
			"type. With diagnostics, the hole stays open; their lines are those of the whole script with your body " +
			`in it. ReadWorkflowOutput's part "script" shows the script.`,
	}
}

func (in fillInput) handle(ctx context.Context, c *call) (any, error) {
	opts := waitOptions{patience: in.patience(), maxChars: in.maxChars(), withPlan: true}
	return c.steer(ctx, in.RunID, opts, func(a *app.App, run journal.Run) error {
		body, err := loadScript(a, "script and path", in.Script, in.Path)
		if err != nil {
			return err
		}
		if !view.IsHoleID(in.HoleID) {
			return refusal.New(refusal.HoleNotWaiting,
				"%.80q is not a hole's id; take a holeId from GetWorkflowRun", in.HoleID)
		}
		_, err = a.Answer(ctx, run.ID, in.HoleID, body.Text, app.OriginOfModel(nil))
		return err
	})
}
