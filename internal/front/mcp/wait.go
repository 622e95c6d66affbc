package mcp

import (
	"context"
	"time"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

type getRunInput struct {
	runParam
	waitParam
	maxCharsParam
	// SkipOpenQuestions is false to return at once if a question is open.
	SkipOpenQuestions bool `json:"skip_open_questions,omitempty" jsonschema:"Wait although questions are open already. A new one still ends the wait"`
}

func (getRunInput) about() about {
	return about{
		name: "GetWorkflowRun", title: "Wait for a run", readOnly: true, idempotent: true,
		description: "Wait for a run, and get its status, failures, open questions and holes, progress, artifacts " +
			"and result. It returns as soon as the run ends, stops or needs an answer. Call it again while the " +
			"status is running. Waiting never affects the run.",
	}
}

func (in getRunInput) handle(ctx context.Context, c *call) (any, error) {
	a, run, err := c.openRun(ctx, in.RunID)
	if err != nil {
		return nil, err
	}
	opts := waitOptions{patience: in.patience(), maxChars: in.maxChars(), skipOpenQuestions: in.SkipOpenQuestions}
	reply, _, err := c.wait(ctx, a, run.ID, opts)
	return reply, err
}

// waitOptions say how to wait for a run, and what to tell of it then.
type waitOptions struct {
	// patience is the longest wait. Zero tells of the run as it is now.
	patience time.Duration
	// maxChars is where the result and other long values are cut. It must be set.
	maxChars int
	// skipOpenQuestions keeps the questions that are open already from ending the wait.
	skipOpenQuestions bool
	// withPlan adds the script's commands and roles to the reply, for a script that is new or has changed.
	withPlan bool
}

// limitWait returns a context that ends after patience, or once the server lets no call wait any longer.
func (c *call) limitWait(ctx context.Context, patience time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	forget := context.AfterFunc(c.server.waiting, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

// wait waits until a run ends, stops or needs an answer. It returns the reply about the run, and
// the report that this was made from.
func (c *call) wait(ctx context.Context, a *app.App, id string, opts waitOptions) (*status, *app.Report, error) {
	limited, cancel := c.limitWait(ctx, opts.patience)
	defer cancel()
	report, err := a.Wait(limited, id, opts.skipOpenQuestions, func(report *app.Report) {
		c.notifier.say(ctx, progressOf(report))
	})
	if err != nil {
		return nil, nil, err
	}
	reply := statusOf(report, opts.maxChars)
	if opts.withPlan {
		reply.addPlan(report.Program.Plan)
	}
	return reply, report, nil
}

// follow waits for a run that the call has launched. Its reply also says what the launch was given.
func (c *call) follow(ctx context.Context, a *app.App, started app.Started, opts waitOptions) any {
	reply, report, err := c.wait(ctx, a, started.ID, opts)
	if err != nil {
		return refusalAbout(journal.Run{ID: started.ID, Ending: journal.Ending{Status: journal.Running}}, err)
	}
	reply.Limits = report.Limits
	for i, warning := range started.Warnings {
		if i == listed {
			reply.Warnings = append(reply.Warnings, "more warnings are in "+a.LogFile(started.ID))
			break
		}
		reply.Warnings = append(reply.Warnings, view.Line(warning, 2*lineChars))
	}
	if opts.withPlan {
		if confined := a.Confined(report); len(confined) > 0 {
			reply.Confined = "The commands run confined, with " + string(report.Access) +
				" access, unless your user approves them or runs: " + journal.AllowLine(confined)
		}
	}
	if started.Duplicate {
		reply.Duplicate = true
		reply.Response = "The same start was still running, so this is that run; allow_duplicate starts a second. " +
			reply.Response
	}
	return reply
}
