package mcp

import (
	"context"
	"errors"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func budgetParams() []param {
	return []param{
		{name: "max_asks", kind: "integer", about: "Stop after this many asks in all. Default 1000", least: 1, most: 1e9},
		{name: "max_tokens", kind: "integer", about: "Stop after this many tokens in all", least: 1, most: 1e15},
		{name: "max_cost", kind: "number", about: "Stop after this many US dollars in all", least: 0.000001, most: 1e9},
		{name: "timeout_seconds", kind: "number", about: "Stop after this much active time in all", least: 0.001, most: 1e9},
	}
}

func rerunParam() param {
	return param{name: "rerun", kind: "array", about: "Phases, sites or nodes that must run again although they could be reused"}
}

func accessParam() param {
	return param{name: "access", kind: "string", about: "Give read-only to keep the work from changing the workspace. Only your user can widen it", choices: []string{"read-only", "workspace"}}
}

func unconfinedParam() param {
	return param{name: "unconfined", kind: "array", about: "Commands of the script that cannot work confined. The run first waits for your user to approve them"}
}

func (c *call) origin() app.Origin { return app.Origin{Untrusted: true, Unconfined: c.in.Unconfined} }

// launch returns how the call asks to launch, given the budget of the last launch.
func (c *call) launch(a *app.App, last journal.Budget) (journal.Launch, error) {
	in := c.in
	budget, err := a.UnderCeiling(journal.Budget{Asks: int(in.MaxAsks), Tokens: int64(in.MaxTokens), CostUSD: in.MaxCost, Time: seconds(in.TimeoutSeconds)}, last)
	if in.Access != "" {
		in.Access = a.UsualAccess().Narrow(in.Access)
	}
	return journal.Launch{Access: in.Access, Model: in.SubagentModel, Concurrency: int(in.MaxConcurrency), Budget: budget}, err
}

func resumeTools() []tool {
	return []tool{{
		name: "ResumeWorkflowRun", title: "Resume a run", destructive: true, idempotent: true, openWorld: true, run: resume,
		description: "Go on with a stopped run: finished work is replayed at no cost, and the rest runs. For an errored run, or with " +
			"retry_failed, it starts a successor with a new runId, in which the failed nodes run again. It waits like CreateWorkflow. " +
			`Limits count from the run's start. If the stopReason is "user" or "limit", ask your user first.`,
		params: append([]param{
			runIDParam(), {name: "retry_failed", kind: "boolean", about: "Run the failed nodes of a completed or stopped run again"}, rerunParam(),
			waitParam(defaultWaitSeconds), maxCharsParam(),
		}, budgetParams()...),
	}, {
		name: "AmendWorkflow", title: "Change a run's script", destructive: true, openWorld: true, run: amend,
		description: "Start a successor of any run with an edited script, instead of starting afresh. Each ask, read and command whose input " +
			"and files are unchanged is reused at no cost, wherever it now stands in the script, so keep prompts that worked word for word. " +
			"A running run is stopped first. Arguments, model and limits are inherited. Give at most one of script and path. With only " +
			"max_concurrency, a running run is changed in place. It waits like CreateWorkflow, and returns the new runId.",
		params: append([]param{
			runIDParam(), {name: "script", kind: "string", about: "The whole new script"}, {name: "path", kind: "string", about: "Or its file in the workspace"},
			{name: "args", kind: "args", about: "Arguments to change"}, {name: "name", kind: "string", about: "A new label"}, rerunParam(), unconfinedParam(),
			{name: "max_concurrency", kind: "number", about: "How many asks run at once", least: 1, most: 1_000_000},
			{name: "subagent_model", kind: "string", about: "The model of roles that name none. Finished work is reused all the same"},
			waitParam(defaultWaitSeconds), maxCharsParam(),
		}, budgetParams()...),
	}}
}

func resume(ctx context.Context, c *call) (any, error) {
	a, run, err := c.openRun(ctx, c.in.RunID)
	if err != nil {
		return nil, err
	}
	if run.Status == journal.Running {
		return refusalAbout(run, refusal.New(refusal.AlreadyRunning, "the run is running already; wait for it with GetWorkflowRun")), nil
	}
	return c.goOn(ctx, a, run, nil)
}

func amend(ctx context.Context, c *call) (any, error) {
	in := c.in
	a, run, err := c.openRun(ctx, in.RunID)
	if err != nil {
		return nil, err
	}
	amendment := &app.Amendment{Name: view.Line(in.Name, maxName), Origin: c.origin()}
	amendment.Args.JSON = string(in.Args)
	changed := in.Name != "" || in.Args != nil || in.Rerun != nil || in.Unconfined != nil || in.SubagentModel != "" || in.MaxAsks+in.MaxTokens+in.MaxCost+in.TimeoutSeconds > 0
	if in.Script == nil && in.Path == nil {
		if !changed && in.MaxConcurrency > 0 && run.Status == journal.Running {
			return c.retune(ctx, a, run)
		}
		return c.goOn(ctx, a, run, amendment)
	}
	text, err := script(a, "script and path", in.Script, in.Path)
	if err != nil {
		return refusalAbout(run, err), nil
	}
	report, err := a.Show(run.ID)
	if err != nil {
		return nil, err
	}
	if in.Path != nil && !changed && in.MaxConcurrency == 0 && text.Text == report.Program.Source {
		return refusalAbout(run, refusal.New(refusal.ScriptUnchanged, "%s is the script that the run has; save your edit first, or use ResumeWorkflowRun", *in.Path)), nil
	}
	amendment.Script = &text
	return c.goOn(ctx, a, run, amendment)
}

// goOn resumes a run or starts its successor, and waits for that.
func (c *call) goOn(ctx context.Context, a *app.App, run journal.Run, amendment *app.Amendment) (any, error) {
	launch, err := c.launch(a, run.Launch.Budget)
	var started app.Started
	if err == nil {
		started, err = a.DetachResume(app.Resumption{Run: run.ID, RetryFailed: c.in.RetryFailed, Rerun: c.in.Rerun, Amend: amendment}, launch)
	}
	if faults, ok := errors.AsType[*app.ScriptError](err); ok && c.in.Script != nil {
		reply := draft(a, c.in.Name, faults)
		reply.RunID, reply.Status = run.ID, run.Status
		return reply, nil
	} else if err != nil {
		if now, err := a.Locate(run.ID); err == nil {
			run = now
		}
		return refusalAbout(run, err), nil
	}
	return c.follow(ctx, a, started, amendment != nil), nil
}

func (c *call) retune(ctx context.Context, a *app.App, run journal.Run) (any, error) {
	concurrency := int(c.in.MaxConcurrency)
	if err := a.Retune(run, concurrency); err != nil {
		return refusalAbout(run, err), nil
	}
	reply, _, err := c.wait(ctx, a, run.ID, 0)
	if err == nil {
		reply.Retuned = &retuned{run.ID, concurrency, run.Launch.Concurrency}
	}
	return reply, err
}

type retuned struct {
	RunID          string `json:"runId"`
	MaxConcurrency int    `json:"maxConcurrency"`
	Previous       int    `json:"previous"`
}
