package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"time"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const maxName = 200

func runTools() []tool {
	scopes := []string{"project", "global"}
	return []tool{{
		name: "CreateWorkflow", title: "Start a workflow", destructive: true, openWorld: true, run: create,
		description: "Check a TypeScript workflow and start it: a script that directs many agents and commands in the workspace. " +
			"Read GetWorkflowGuide before your first script. A script is the body of an async function with no imports, such as:\n\n" +
			exampleScript + "\n\nGive exactly one of script, path and saved. A script with faults starts nothing, and comes back with " +
			"diagnostics and a draftPath to edit and resubmit. The call waits: a quick run returns its result, and a slow one its runId, " +
			"to follow with GetWorkflowRun. Runs go on after you disconnect, and their agents can edit files and cost money.",
		params: append([]param{
			{name: "script", kind: "string", about: "The script's text"},
			{name: "path", kind: "string", about: "A script's file in the workspace"},
			{name: "saved", kind: "object", about: "A saved workflow", fields: []param{
				{name: "name", kind: "string", about: "As ListSavedWorkflows gives it", required: true},
				{name: "args", kind: "args", about: "Its arguments"},
				{name: "scope", kind: "string", about: "Default: the project's, or else the global one", choices: scopes},
			}},
			{name: "args", kind: "args", about: "What the script sees as args: an object, or for a Claude Code script any JSON or plain text"},
			{name: "name", kind: "string", about: "A short label for the run"},
			{name: "max_concurrency", kind: "number", about: "How many asks run at once", least: 1, most: 1_000_000},
			{name: "subagent_model", kind: "string", about: "The model of roles that name none, as ListModels gives it"},
			accessParam(), unconfinedParam(),
			{name: "dry_run", kind: "boolean", about: "Only rehearse, for free: asks and commands get placeholders, reads are real, and nothing is kept"},
			{name: "allow_duplicate", kind: "boolean", about: "Start a second run even though the same one is still running"},
			cwdParam(), waitParam(defaultWaitSeconds), maxCharsParam(),
		}, budgetParams()...),
	}, {
		name: "GetWorkflowRun", title: "Wait for a run", readOnly: true, idempotent: true,
		description: "Wait for a run, and get its status, failures, open questions and holes, progress, artifacts and result. It returns as " +
			"soon as the run ends, stops or needs an answer. Call it again while the status is running. Waiting never affects the run.",
		params: []param{
			runIDParam(), waitParam(defaultWaitSeconds), maxCharsParam(),
			{name: "skip_open_questions", kind: "boolean", about: "Wait although questions are open already. A new one still ends the wait"},
		},
		run: steer(defaultWaitSeconds, func(context.Context, *call, *app.App, journal.Run) error { return nil }),
	}, {
		name: "StopWorkflowRun", title: "Stop a run", destructive: true, idempotent: true,
		description: "Stop a run, and end its commands. Its finished work is kept, and ResumeWorkflowRun can go on with it.",
		params:      []param{runIDParam()},
		run: steer(0, func(ctx context.Context, _ *call, a *app.App, run journal.Run) error {
			_, err := a.Stop(ctx, run.ID, facade.StopModel)
			return err
		}),
	}, {
		name: "ResolveWorkflowQuestion", title: "Answer a question", destructive: true, idempotent: true, openWorld: true, run: resolve,
		description: "Answer one of a run's pendingQuestions, so that the work which waits for it goes on. One from an agent you may answer " +
			`yourself if you know. One from "script" is an approval gate: put it to your user. A stopped run takes the answer when it resumes.`,
		params: []param{
			{name: "question_id", kind: "string", about: "The questionId", required: true},
			{name: "answer", kind: "string", about: "Text, or JSON if the question has a type", required: true},
			waitParam(0), maxCharsParam(),
		},
	}, {
		name: "FillWorkflowHole", title: "Fill a hole", destructive: true, idempotent: true, openWorld: true, run: steer(0, fill),
		description: "Write the body of a hole that a run waits at. Give statements only: they run as an async function that sees the " +
			"variables around the hole, may use the whole facade, and returns the hole's type. With diagnostics, the hole stays open; their " +
			`lines are those of the whole script with your body in it. ReadWorkflowOutput's part "script" shows the script.`,
		params: []param{
			runIDParam(), {name: "hole_id", kind: "string", about: "The holeId", required: true},
			{name: "script", kind: "string", about: "The statements"}, {name: "path", kind: "string", about: "Or a file in the workspace that holds them"},
			waitParam(0), maxCharsParam(),
		},
	}, {
		name: "ListWorkflowRuns", title: "List runs", readOnly: true, idempotent: true, run: list,
		description: "List the workspace's runs, newest first, whoever started them. Use it to find a run again after a disconnect, " +
			"with the cwd that it was started with.",
		params: []param{
			{name: "limit", kind: "number", about: "Default 20, at most 50"},
			{name: "statuses", kind: "array", about: "List only these", choices: []string{"pending", "running", "completed", "errored", "stopped"}},
			cwdParam(),
		},
	}, {
		name: "ReadWorkflowOutput", title: "Read a run's output", readOnly: true, idempotent: true, run: read,
		description: "Read an artifact, the outcome of one node, or a part of a run, by range. With none named it reads the result. " +
			"If the reply has nextOffset, there is more.",
		params: []param{
			runIDParam(), {name: "artifact", kind: "string", about: "An artifact's id"}, {name: "node", kind: "string", about: "A node's id, such as ask#1@2"},
			{name: "part", kind: "string", about: "Default: result", choices: app.Parts()},
			{name: "offset", kind: "integer", about: "The character to start at. Default 0", most: 1 << 31}, maxCharsParam(),
		},
	}}
}

const exampleScript = `interface Verdict { risky: boolean; why: string }
const paths = await files.glob("src/**/*.ts");
const verdicts = await Promise.all(paths.map((p) => agent().ask<Verdict>("Review " + p)));
const tests = await world.run("npm", ["test"]);
return { verdicts, passed: tests.exitCode === 0 };`

// steer makes a tool that acts on a run, and then waits for it, by default for wait seconds.
func steer(wait float64, act func(context.Context, *call, *app.App, journal.Run) error) func(context.Context, *call) (any, error) {
	return func(ctx context.Context, c *call) (any, error) {
		a, run, err := c.openRun(ctx, c.in.RunID)
		if err != nil {
			return nil, err
		}
		if err := act(ctx, c, a, run); err != nil {
			if now, err := a.Locate(run.ID); err == nil {
				run = now
			}
			return refusalAbout(run, err), nil
		}
		reply, report, err := c.wait(ctx, a, run.ID, wait)
		if err == nil && c.in.HoleID != "" {
			reply.addPlan(report.Program.Plan)
		}
		return reply, err
	}
}

// follow waits for a run that the call has launched. withPlan says that its script is new.
func (c *call) follow(ctx context.Context, a *app.App, started app.Started, withPlan bool) any {
	reply, report, err := c.wait(ctx, a, started.ID, defaultWaitSeconds)
	if err != nil {
		return refusalAbout(journal.Run{ID: started.ID, Ending: journal.Ending{Status: journal.Running}}, err)
	}
	if reply.Limits = report.Limits; withPlan {
		reply.addPlan(report.Program.Plan)
		if confined := a.Confined(report); len(confined) > 0 {
			reply.Confined = "The commands run confined, with " + string(report.Access) + " access, unless your user approves them or runs: " + journal.AllowLine(confined)
		}
	}
	if started.Duplicate {
		reply.Duplicate, reply.Response = true, "The same start was still running, so this is that run; allow_duplicate starts a second. "+reply.Response
	}
	return reply
}

func resolve(ctx context.Context, c *call) (any, error) {
	unknown := refusal.New(refusal.UnknownQuestion, "there is no question %.80q; take a questionId from GetWorkflowRun", c.in.QuestionID)
	if c.in.RunID = view.RunOfQuestion(c.in.QuestionID); c.in.RunID == "" {
		return nil, unknown
	}
	reply, err := steer(0, func(ctx context.Context, c *call, a *app.App, run journal.Run) error {
		_, err := a.Answer(ctx, run.ID, c.in.QuestionID, c.in.Answer, c.origin())
		return err
	})(ctx, c)
	if app.CodeOf(err) == refusal.RunNotFound {
		return nil, unknown
	}
	return reply, err
}

func fill(ctx context.Context, c *call, a *app.App, run journal.Run) error {
	body, err := script(a, "script and path", c.in.Script, c.in.Path)
	if err == nil && !view.IsHoleID(c.in.HoleID) {
		err = refusal.New(refusal.HoleNotWaiting, "%.80q is not a hole's id; take a holeId from GetWorkflowRun", c.in.HoleID)
	}
	if err == nil {
		_, err = a.Answer(ctx, run.ID, c.in.HoleID, body.Text, c.origin())
	}
	return err
}

func list(ctx context.Context, c *call) (any, error) {
	const defaultLimit, maxLimit = 20, 50
	type row struct {
		RunID       string            `json:"runId"`
		Label       string            `json:"label"`
		Status      journal.Status    `json:"status"`
		StopReason  facade.StopReason `json:"stopReason,omitempty"`
		Waiting     int               `json:"needsAnswers,omitempty"`
		CreatedAt   time.Time         `json:"createdAt"`
		UpdatedAt   time.Time         `json:"updatedAt"`
		SpentTokens int64             `json:"spentTokens,omitempty"`
	}
	a, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	listing := app.Listing{Limit: defaultLimit}
	if c.in.Limit != nil {
		listing.Limit = int(min(max(*c.in.Limit, 1), maxLimit))
	}
	for _, name := range c.in.Statuses {
		listing.Statuses = append(listing.Statuses, journal.Status(name))
	}
	runs, more, err := a.Runs(listing)
	rows := []row{}
	for _, r := range runs {
		rows = append(rows, row{r.RunID, view.Line(r.Name, lineChars/2), r.Status, r.StopReason, len(r.Waiting.Questions()), r.CreatedAt, r.UpdatedAt, r.Usage.InputTokens + r.Usage.OutputTokens})
	}
	return struct {
		Runs      []row `json:"runs"`
		Truncated bool  `json:"truncated,omitempty"`
	}{rows, more}, err
}

func read(ctx context.Context, c *call) (any, error) {
	in := c.in
	if err := exactlyOne("artifact, node and part", in.Artifact != "", in.Node != "", in.Part != "" || in.Artifact+in.Node == ""); err != nil {
		return nil, err
	}
	a, run, err := c.openRun(ctx, in.RunID)
	if err != nil {
		return nil, err
	}
	report, err := a.Show(run.ID)
	if err != nil {
		return nil, err
	}
	reply := struct {
		RunID      string         `json:"runId"`
		Status     journal.Status `json:"status"`
		Encoding   string         `json:"encoding,omitempty"`
		TotalChars int            `json:"totalChars"`
		NextOffset int            `json:"nextOffset,omitempty"`
		Text       string         `json:"text"`
	}{RunID: run.ID, Status: report.Status}
	switch {
	case in.Artifact != "":
		var data []byte
		if data, err = a.Artifact(report, in.Artifact); utf8.Valid(data) {
			reply.Text = string(data)
		} else {
			reply.Text, reply.Encoding = base64.StdEncoding.EncodeToString(data), "base64"
		}
	case in.Node != "":
		reply.Text, err = a.NodeOutcome(report, in.Node)
	default:
		reply.Text, err = a.Part(report, cmp.Or(in.Part, "result"))
	}
	if err != nil {
		return refusalAbout(run, err), nil
	}
	end := int(in.Offset) + c.maxChars()
	if reply.Text, reply.TotalChars = slice(reply.Text, int(in.Offset), c.maxChars()); end < reply.TotalChars {
		reply.NextOffset = end
	}
	return reply, nil
}
