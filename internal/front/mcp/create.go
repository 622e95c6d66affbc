package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// maxName is the length at which the name of a run is cut.
const maxName = 200

const exampleScript = `interface Verdict { risky: boolean; why: string }
const paths = await files.glob("src/**/*.ts");
const verdicts = await Promise.all(paths.map((p) => agent().ask<Verdict>("Review " + p)));
const tests = await world.run("npm", ["test"]);
return { verdicts, passed: tests.exitCode === 0 };`

type createInput struct {
	// Script is nil if Path or Saved is given instead.
	Script *string `json:"script,omitempty" jsonschema:"The script's text"`
	// Path is nil if Script or Saved is given instead.
	Path *string `json:"path,omitempty" jsonschema:"A script's file in the workspace"`
	// Saved is nil if Script or Path is given instead.
	Saved *savedWorkflow `json:"saved,omitempty" jsonschema:"A saved workflow"`
	// Args is nil if there are none, or if they are in Saved.
	Args json.RawMessage `json:"args,omitempty" jsonschema:"What the script sees as args: an object, or for a Claude Code script any JSON or plain text"`
	// Name is empty to name the run after its file, or after the start of Script.
	Name string `json:"name,omitempty" jsonschema:"A short label for the run"`
	concurrencyParam
	// Model is empty for the default of the settings.
	Model string `json:"subagent_model,omitempty" jsonschema:"The model of roles that name none, as ListModels gives it"`
	accessParam
	unconfinedParam
	// Reuse is as in journal.Launch.
	Reuse bool `json:"reuse,omitempty" jsonschema:"Take the answers of this workflow's earlier runs that still hold"`
	// DryRun makes the reply a rehearsalReply.
	DryRun bool `json:"dry_run,omitempty" jsonschema:"Only rehearse, for free: asks and commands get placeholders"`
	// FailCommands has the rehearsal take other branches.
	FailCommands bool `json:"fail_commands,omitempty" jsonschema:"With dry_run: the first command from each place exits 1"`
	// AllowDuplicate is false to have a repeated call follow the run that the first one started.
	AllowDuplicate bool `json:"allow_duplicate,omitempty" jsonschema:"Start it even though the same run is active"`
	cwdParam
	waitParam
	maxCharsParam
	budgetParams
}

// A savedWorkflow names a saved workflow to start.
type savedWorkflow struct {
	// Name is that of its file, without the extension.
	Name string `json:"name" jsonschema:"As ListSavedWorkflows gives it"`
	// Args is nil if there are none, or if the call gives them beside saved.
	Args json.RawMessage `json:"args,omitempty" jsonschema:"Its arguments"`
	// Scope is empty to look in all.
	Scope listedScope `json:"scope,omitempty" jsonschema:"Default: the first that has it"`
}

// listedScope is a scope in which a workflow can be found, though perhaps not saved.
type listedScope string

func (listedScope) choices() []string { return []string{saved.Project, saved.Global, saved.OfProgram} }

func (createInput) about() about {
	return about{
		name: "CreateWorkflow", title: "Start a workflow", destructive: true, openWorld: true,
		description: "Check a TypeScript workflow and start it: a script that directs many agents and commands in " +
			"the workspace. Read GetWorkflowGuide before your first script. A script is the body of an async " +
			"function with no imports, such as:\n\n" + exampleScript + "\n\n" +
			"Give exactly one of script, path and saved. A script with faults starts nothing, and comes back with " +
			"diagnostics and a draftPath to edit and resubmit. The call waits: a quick run returns its result, and " +
			"a slow one its runId, to follow with GetWorkflowRun. Runs go on after you disconnect, and their " +
			"agents can edit files and cost money.",
	}
}

func (in createInput) handle(ctx context.Context, c *call) (any, error) {
	if err := exactlyOne("script, path and saved", in.Script != nil, in.Path != nil, in.Saved != nil); err != nil {
		return nil, err
	}
	a, err := c.open(ctx, in.Cwd)
	if err != nil {
		return nil, err
	}
	start, err := in.start(a)
	if err != nil {
		return nil, err
	}
	asked := journal.Launch{
		Access:      facade.Access(in.Access),
		Model:       in.Model,
		Concurrency: in.concurrency(),
		Budget:      in.budget(),
		Reuse:       in.Reuse,
	}
	launch, err := a.LaunchForModel(asked, journal.Budget{})
	if err != nil {
		return nil, err
	}
	if in.FailCommands && !in.DryRun {
		return nil, refusal.New(refusal.InvalidInput, "fail_commands is for a rehearsal; add dry_run")
	}
	if in.DryRun {
		trial := app.Trial{Seed: 1}
		if in.FailCommands {
			trial.FailCommands = app.FailFirst
		}
		rehearsal, err := a.Rehearse(ctx, start, launch, trial)
		if err != nil {
			return in.refuse(a, err), nil
		}
		const response = "This was a rehearsal with placeholders, and no run was started."
		return rehearsalReply{OK: true, Response: response, Rehearsal: rehearsal.Brief()}, nil
	}
	started, err := a.Detach(start, launch)
	if err != nil {
		return in.refuse(a, err), nil
	}
	return c.follow(ctx, a, started, waitOptions{patience: in.patience(), maxChars: in.maxChars(), withPlan: true}), nil
}

// start loads the script, and gathers what the run is started with.
func (in createInput) start(a *app.App) (start app.Start, err error) {
	start.Name = view.Line(in.Name, maxName)
	if start.Name == "" && in.Script != nil {
		start.Name = view.Line(*in.Script, lineChars/2)
	}
	start.Single = !in.AllowDuplicate
	start.Origin = app.OriginOfModel(in.Unconfined)
	start.Args.JSON = string(in.Args)
	if in.Saved == nil {
		start.Script, err = loadScript(a, "script and path", in.Script, in.Path)
		return start, err
	}
	if in.Saved.Args != nil && (in.Args == nil || !isEmptyObject(in.Saved.Args)) {
		if in.Args != nil && !isEmptyObject(in.Args) {
			return start, refusal.New(refusal.InvalidInput, "give args or saved.args, not both")
		}
		start.Args.JSON = string(in.Saved.Args)
	}
	start.Script, err = a.LoadSaved(in.Saved.Name, string(in.Saved.Scope))
	return start, err
}

// refuse is the reply when nothing could be started.
func (in createInput) refuse(a *app.App, err error) *refusalReply {
	if faults, ok := errors.AsType[*app.ScriptError](err); ok && in.Script != nil {
		return refuseWithDraft(a, in.Name, faults)
	}
	return refusalOf(err)
}

// A rehearsalReply is the reply to a dry run.
type rehearsalReply struct {
	// OK is always true, even if the script failed in the rehearsal.
	OK bool `json:"ok"`
	// Response reminds the model that nothing was started.
	Response string `json:"response"`
	// Rehearsal says what the script did.
	view.Rehearsal
}
