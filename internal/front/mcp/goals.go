package mcp

import (
	"context"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/journal"
)

// goalLaunchParams are the parameters that starting and resuming a goal share. On a resume, one
// that is zero stays as it was.
type goalLaunchParams struct {
	// Judge is empty to name none.
	Judge string `json:"judge,omitempty" jsonschema:"A model that must find the objective met too. Without checks there is always a judge"`
	// MaxRounds counts from the goal's start.
	MaxRounds int `json:"max_rounds,omitempty" range:"1,1e6" jsonschema:"In all. Default 20"`
	// Model is empty for the default of the settings.
	Model string `json:"subagent_model,omitempty" jsonschema:"The worker's model, as ListModels gives it"`
	concurrencyParam
	waitParam
	budgetParams
}

// askedLaunch returns the launch as the call asks for it, before any ceiling is applied.
func (p goalLaunchParams) askedLaunch() journal.Launch {
	return journal.Launch{Model: p.Model, Concurrency: p.concurrency(), Budget: p.budget()}
}

type createGoalInput struct {
	// Objective is what the agent is told to achieve.
	Objective string `json:"objective" jsonschema:"What should be true at the end"`
	// Checks is empty to leave the verdict to a judge alone.
	Checks []string `json:"checks,omitempty" jsonschema:"Shell commands that must all exit 0"`
	// Passes guards against checks that pass by chance. Zero means once.
	Passes int `json:"passes,omitempty" range:"1,1000" jsonschema:"How many times in a row they must. Default 1"`
	// CheckTimeoutSeconds is zero for the default.
	CheckTimeoutSeconds float64 `json:"check_timeout_seconds,omitempty" range:"0.001,1e9" jsonschema:"For one check. Default 600"`
	// Protect is empty to let the agent change any file.
	Protect []string `json:"protect,omitempty" jsonschema:"Globs of files that must stay as they are"`
	// Only is empty to let it change any file that is not protected.
	Only []string `json:"only,omitempty" jsonschema:"Globs of the files that alone may change"`
	// Branch is empty to work on the user's own files.
	Branch string `json:"branch,omitempty" jsonschema:"A new git branch to commit each round to, from a checkout of HEAD. The user's files are left alone"`
	// Workflow is nil to have a single agent do each round.
	Workflow *string `json:"workflow,omitempty" jsonschema:"The path of a script that does each round, with objective, round, verdict and prompt in args"`
	// Args is zero if Workflow takes none.
	Args jsonObject `json:"args,omitzero" jsonschema:"That script's own arguments"`
	accessParam
	// AllowDuplicate is false to have a repeated call follow the goal that the first one started.
	AllowDuplicate bool `json:"allow_duplicate,omitempty" jsonschema:"Start it even though the same goal is active"`
	cwdParam
	goalLaunchParams
}

func (createGoalInput) about() about {
	return about{
		name: "CreateGoal", title: "Start a goal", destructive: true, openWorld: true,
		description: "Start a goal: an agent works on an objective, round after round, until the engine has proof " +
			"that it is met. Give checks whenever a command can tell, and protect the tests, so that weakening " +
			"them does not win. It ends as complete, or as blocked, budget_limited or paused, with a reason. The " +
			"call waits; follow a goal that is still active with GetGoal. Goals go on after you disconnect, edit " +
			"files and cost money. The same goal sent again while it is active points to the first.",
	}
}

func (in createGoalInput) handle(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx, in.Cwd)
	if err != nil {
		return nil, err
	}
	asked := in.askedLaunch()
	asked.Access = facade.Access(in.Access)
	launch, err := a.LaunchForModel(asked, journal.Budget{})
	if err != nil {
		return nil, err
	}
	start, err := in.start(a)
	if err != nil {
		return nil, err
	}
	stopKeepAlive := c.notifier.keepAlive(ctx) // The first record of a large workspace takes a while.
	started, err := a.DetachGoal(app.Pursuit{Start: start, Rounds: in.MaxRounds, Judge: in.Judge}, launch)
	stopKeepAlive()
	if err != nil {
		return nil, err
	}
	reply, err := c.waitForGoal(ctx, a, started.ID, in.patience())
	if err != nil {
		return nil, err
	}
	reply.Duplicate, reply.Warnings = started.Duplicate, started.Warnings
	return reply, nil
}

// start gathers what the goal is made from, and loads its workflow if it has one.
func (in createGoalInput) start(a *app.App) (*app.GoalStart, error) {
	start := &app.GoalStart{
		Spec: app.GoalOfModel(goal.Spec{
			Objective:    in.Objective,
			Checks:       in.Checks,
			Passes:       in.Passes,
			CheckTimeout: seconds(in.CheckTimeoutSeconds),
			Protect:      in.Protect,
			Only:         in.Only,
			Branch:       in.Branch,
		}),
		Args:   saved.Given{JSON: string(in.Args.RawMessage)},
		Single: !in.AllowDuplicate,
	}
	if in.Workflow == nil && isEmptyObject(in.Args.RawMessage) {
		start.Args = saved.Given{}
	}
	if in.Workflow != nil {
		script, err := a.LoadInside(*in.Workflow)
		if err != nil {
			return nil, err
		}
		start.Workflow = &script
	}
	return start, nil
}

type resumeGoalInput struct {
	goalParam
	// Note is empty to leave none.
	Note string `json:"note,omitempty" jsonschema:"What the next round should know"`
	goalLaunchParams
}

func (resumeGoalInput) about() about {
	return about{
		name: "ResumeGoal", title: "Resume a goal", destructive: true, openWorld: true,
		description: "Go on with a paused, budget_limited or blocked goal, inside the round where it was. Limits " +
			"count from the goal's start, so raise the one that was reached, if your user agrees. For a blocked " +
			"goal, say in note what has changed. A note also reopens a complete goal. It waits like CreateGoal.",
	}
}

func (in resumeGoalInput) handle(ctx context.Context, c *call) (any, error) {
	a, g, err := c.openGoal(ctx, in.GoalID)
	if err != nil {
		return nil, err
	}
	if g.Status == goal.Active {
		return nil, refusal.New(refusal.AlreadyRunning, "the goal is active already; wait for it with GetGoal")
	}
	launch, err := a.LaunchForModel(in.askedLaunch(), g.Limits.Budget())
	if err != nil {
		return nil, err
	}
	pursuit := app.Pursuit{Resume: g.GoalID, Rounds: in.MaxRounds, Judge: in.Judge, Note: in.Note}
	if _, err := a.DetachGoal(pursuit, launch); err != nil {
		return nil, err
	}
	return c.waitForGoal(ctx, a, g.GoalID, in.patience())
}
