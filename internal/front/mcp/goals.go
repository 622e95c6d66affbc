package mcp

import (
	"context"
	"fmt"
	"time"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func goalTools() []tool {
	id := param{name: "goal_id", kind: "string", about: "The goal's id, or a unique start of it", required: true}
	note := param{name: "note", kind: "string", about: "What the next round should know"}
	requiredNote := note
	requiredNote.required = true
	launch := append([]param{
		{name: "judge", kind: "string", about: "A model that must find the objective met too. Without checks there is always a judge"},
		{name: "max_rounds", kind: "integer", about: "In all. Default 20", least: 1, most: 1_000_000},
		{name: "subagent_model", kind: "string", about: "The worker's model, as ListModels gives it"},
		{name: "max_concurrency", kind: "number", about: "How many asks run at once", least: 1, most: 1_000_000},
		waitParam(defaultWaitSeconds),
	}, budgetParams()...)
	return []tool{{
		name: "CreateGoal", title: "Start a goal", destructive: true, openWorld: true, run: createGoal,
		description: "Start a goal: an agent works on an objective, round after round, until the engine has proof that it is met. Give checks " +
			"whenever a command can tell, and protect the tests, so that weakening them does not win. It ends as complete, or as blocked, " +
			"budget_limited or paused, with a reason. The call waits; follow a goal that is still active with GetGoal. Goals go on after " +
			"you disconnect, edit files and cost money. The same goal sent again while it is active points to the first.",
		params: append([]param{
			{name: "objective", kind: "string", about: "What should be true at the end", required: true},
			{name: "checks", kind: "array", about: "Shell commands that must all exit 0"},
			{name: "passes", kind: "integer", about: "How many times in a row they must. Default 1", least: 1, most: 1000},
			{name: "check_timeout_seconds", kind: "number", about: "For one check. Default 600", least: 0.001, most: 1e9},
			{name: "protect", kind: "array", about: "Globs of files that must stay as they are"},
			{name: "workflow", kind: "string", about: "The path of a script that does each round, with objective, round, verdict and prompt in args"},
			{name: "args", kind: "object", about: "That script's own arguments"},
			accessParam(),
			{name: "allow_duplicate", kind: "boolean", about: "Start it even though the same goal is active"},
			cwdParam(),
		}, launch...),
	}, {
		name: "GetGoal", title: "Wait for a goal", readOnly: true, idempotent: true,
		description: "Wait until a goal is no longer active or needs an answer, and get its status, reason, spend and latest rounds. " +
			"Each round's runId works with GetWorkflowRun. Waiting never affects the goal.",
		params: []param{id, waitParam(defaultWaitSeconds)},
		run:    steerGoal(defaultWaitSeconds, func(context.Context, *call, *app.App, view.Goal) error { return nil }),
	}, {
		name: "ResumeGoal", title: "Resume a goal", destructive: true, openWorld: true,
		description: "Go on with a paused, budget_limited or blocked goal, inside the round where it was. Limits count from the goal's start, " +
			"so raise the one that was reached, if your user agrees. For a blocked goal, say in note what has changed. It waits like CreateGoal.",
		params: append([]param{id, note}, launch...),
		run: steerGoal(defaultWaitSeconds, func(_ context.Context, c *call, a *app.App, g view.Goal) error {
			if g.Status == goal.Active {
				return refusal.New(refusal.AlreadyRunning, "the goal is active already; wait for it with GetGoal")
			}
			pursuit := c.pursuit()
			launch, err := c.launch(a, g.Limits.Budget())
			if pursuit.Resume = g.GoalID; err == nil {
				_, err = a.DetachGoal(pursuit, launch)
			}
			return err
		}),
	}, {
		name: "PauseGoal", title: "Pause a goal", destructive: true, idempotent: true,
		description: "Pause an active goal, and end its commands. Its work is kept, and ResumeGoal goes on with it.",
		params:      []param{id},
		run: steerGoal(0, func(ctx context.Context, _ *call, a *app.App, g view.Goal) error {
			_, err := a.PauseGoal(ctx, g.GoalID)
			return err
		}),
	}, {
		name: "AddGoalNote", title: "Leave a note for a goal",
		description: "Leave a note that the goal's next round reads. It does not interrupt the round in progress.",
		params:      []param{id, requiredNote},
		run: steerGoal(0, func(_ context.Context, c *call, a *app.App, g view.Goal) error {
			_, err := a.NoteGoal(g.GoalID, c.in.Note)
			return err
		}),
	}, {
		name: "ClearGoal", title: "Delete a goal", destructive: true, idempotent: true, run: clearGoal,
		description: "Pause a goal and delete it for good. The files that it changed stay as they are.",
		params:      []param{id},
	}, {
		name: "ListGoals", title: "List goals", readOnly: true, idempotent: true, run: listGoals,
		description: "List the workspace's newest goals, whoever started them. Use it to find a goal again after a disconnect.",
		params:      []param{cwdParam()},
	}}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (c *call) pursuit() app.Pursuit {
	return app.Pursuit{Rounds: int(c.in.MaxRounds), Judge: c.in.Judge, Note: c.in.Note}
}

func createGoal(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	in := c.in
	launch, err := c.launch(a, journal.Budget{})
	if err != nil {
		return nil, err
	}
	pursuit := c.pursuit()
	pursuit.Start = &app.GoalStart{Single: !in.AllowDuplicate, Spec: goal.Spec{
		Untrusted: true, Objective: in.Objective, Checks: in.Checks, Passes: int(in.Passes), CheckTimeout: seconds(in.CheckTimeoutSeconds), Protect: in.Protect,
	}}
	if pursuit.Start.Args.JSON = string(in.Args); in.Workflow != nil {
		script, err := a.LoadInside(*in.Workflow)
		if pursuit.Start.Workflow = &script; err != nil {
			return nil, err
		}
	}
	stop := c.keepAlive(ctx) // The first record of a large workspace takes a while.
	started, err := a.DetachGoal(pursuit, launch)
	if stop(); err != nil {
		return nil, err
	}
	reply, err := c.waitForGoal(ctx, a, started.ID, defaultWaitSeconds)
	if err == nil {
		reply.Duplicate = started.Duplicate
	}
	return reply, err
}

// openGoal is openRun for the goal that the call names.
func (c *call) openGoal(ctx context.Context) (*app.App, view.Goal, error) {
	var g view.Goal
	a, err := c.openWhere(ctx, func(a *app.App) (_ string, err error) {
		if g, err = a.Goal(c.in.GoalID); app.CodeOf(err) == refusal.GoalNotFound {
			err = refusal.New(refusal.GoalNotFound, "there is no goal %.80q; list them with ListGoals", c.in.GoalID)
		}
		return g.Workspace, err
	})
	return a, g, err
}

// steerGoal is steer for a goal.
func steerGoal(wait float64, act func(context.Context, *call, *app.App, view.Goal) error) func(context.Context, *call) (any, error) {
	return func(ctx context.Context, c *call) (any, error) {
		a, g, err := c.openGoal(ctx)
		if err == nil {
			err = act(ctx, c, a, g)
		}
		if err != nil {
			return nil, err
		}
		return c.waitForGoal(ctx, a, g.GoalID, wait)
	}
}

// A goalStatus is the reply about a goal.
type goalStatus struct {
	OK        bool        `json:"ok"`
	GoalID    string      `json:"goalId"`
	Status    goal.Status `json:"status"`
	Reason    string      `json:"reason,omitempty"`
	Response  string      `json:"response,omitempty"`
	Duplicate bool        `json:"duplicate,omitempty"`

	Rounds         int             `json:"rounds"`
	Usage          view.Usage      `json:"usage"`
	ElapsedSeconds float64         `json:"elapsedSeconds"`
	Limits         view.GoalLimits `json:"limits"`
	LatestRounds   []roundStatus   `json:"latestRounds,omitempty"`
}

type roundStatus struct {
	Round   int      `json:"round"`
	RunID   string   `json:"runId,omitempty"`
	Changed []string `json:"changed,omitempty"`
	Error   string   `json:"error,omitempty"`
	Verdict string   `json:"verdict,omitempty"`
	// Output is the end of that of the first check that failed, in the last round that has any.
	Output string `json:"output,omitempty"`
}

func (c *call) waitForGoal(ctx context.Context, a *app.App, id string, wait float64) (*goalStatus, error) {
	const shownRounds = 3
	limited, cancel := c.patience(ctx, wait)
	defer cancel()
	g, err := a.WaitForGoal(limited, id, func(g view.Goal) { c.notifier.say(ctx, fmt.Sprintf("%s: round %d", g.GoalID, g.Rounds)) })
	if err != nil {
		return nil, err
	}
	reply := &goalStatus{
		OK: true, GoalID: g.GoalID, Status: g.Status, Reason: view.Line(g.Reason, 6*lineChars),
		Rounds: g.Rounds, Usage: g.Usage, ElapsedSeconds: g.ElapsedSeconds, Limits: g.Limits,
	}
	switch {
	case g.Waiting.Questions() != nil:
		reply.Response = "Its workflow needs an answer. Get the question with GetWorkflowRun for " + g.Waiting.Questions()[0].Run
	case g.Status == goal.Active:
		reply.Response = "It is still active. Wait with GetGoal; do not start it again."
	case g.Status != goal.Complete:
		reply.Response = "The objective is not proved met. Tell your user the reason. ResumeGoal goes on."
	}
	shown := g.History[max(0, len(g.History)-shownRounds):]
	for i, round := range shown {
		if round.Number > 0 || round.Evidence != nil {
			reply.LatestRounds = append(reply.LatestRounds, describeRound(round, i == len(shown)-1 || shown[i+1].Evidence == nil))
		}
	}
	return reply, nil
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

func clearGoal(ctx context.Context, c *call) (any, error) {
	a, g, err := c.openGoal(ctx)
	if err == nil {
		_, err = a.ClearGoal(ctx, g.GoalID)
	}
	return map[string]any{"ok": true, "goalId": g.GoalID, "cleared": true}, err
}

func listGoals(ctx context.Context, c *call) (any, error) {
	const most = 50
	type row struct {
		GoalID    string      `json:"goalId"`
		Status    goal.Status `json:"status"`
		Rounds    int         `json:"rounds"`
		Objective string      `json:"objective"`
	}
	a, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	goals, err := a.Goals(false)
	rows := []row{}
	for _, g := range goals[:min(len(goals), most)] {
		rows = append(rows, row{g.GoalID, g.Status, g.Rounds, view.Line(g.Objective, lineChars)})
	}
	return struct {
		Goals     []row `json:"goals"`
		Truncated bool  `json:"truncated,omitempty"`
	}{rows, len(goals) > most}, err
}
