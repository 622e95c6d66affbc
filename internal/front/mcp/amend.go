package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

type amendInput struct {
	runParam
	// Script is nil to keep the run's script, or if Path is given instead.
	Script *string `json:"script,omitempty" jsonschema:"The whole new script"`
	// Path is nil to keep the run's script, or if Script is given instead.
	Path *string `json:"path,omitempty" jsonschema:"Or its file in the workspace"`
	// Args are laid over the run's. Nil keeps them all.
	Args json.RawMessage `json:"args,omitempty" jsonschema:"Arguments to change"`
	// Name is empty to keep the run's.
	Name string `json:"name,omitempty" jsonschema:"A new label"`
	rerunParam
	unconfinedParam
	concurrencyParam
	// Model is empty to keep the run's.
	Model string `json:"subagent_model,omitempty" jsonschema:"The model of roles that name none. Finished work is reused all the same"`
	waitParam
	maxCharsParam
	budgetParams
}

func (amendInput) about() about {
	return about{
		name: "AmendWorkflow", title: "Change a run's script", destructive: true, openWorld: true,
		description: "Start a successor of any run with an edited script, instead of starting afresh. Each ask, " +
			"read and command whose input and files are unchanged is reused at no cost, wherever it now stands in " +
			"the script, so keep prompts that worked word for word. A running run is stopped first. Arguments, " +
			"model and limits are inherited. Give at most one of script and path. With only max_concurrency, a " +
			"running run is changed in place. It waits like CreateWorkflow, and returns the new runId.",
	}
}

func (in amendInput) handle(ctx context.Context, c *call) (any, error) {
	a, run, err := c.openRun(ctx, in.RunID)
	if err != nil {
		return nil, err
	}
	revision := app.Revision{
		Amendment: app.Amendment{
			Name:   in.Name,
			Args:   saved.Given{JSON: string(in.Args)},
			Origin: app.OriginOfModel(in.Unconfined),
		},
		Rerun:  in.Rerun,
		Launch: journal.Launch{Model: in.Model, Concurrency: in.concurrency(), Budget: in.budget()},
	}
	if isEmptyObject(in.Args) {
		revision.Amendment.Args = saved.Given{}
	}
	if in.Script != nil || in.Path != nil {
		script, err := loadScript(a, "script and path", in.Script, in.Path)
		if err != nil {
			return refusalAbout(run, err), nil
		}
		revision.Amendment.Script = &script
		report, err := a.Show(run.ID)
		if err != nil {
			return nil, err
		}
		if revision.IsUnsavedEditOf(report.Program) {
			err := refusal.New(refusal.ScriptUnchanged,
				"%s is the script that the run has; save your edit first, or use ResumeWorkflowRun", *in.Path)
			return refusalAbout(run, err), nil
		}
	}
	if revision.IsRetuneOf(run) {
		return in.retune(ctx, c, a, run)
	}
	return in.startSuccessor(ctx, c, a, run, revision), nil
}

func (in amendInput) startSuccessor(
	ctx context.Context, c *call, a *app.App, run journal.Run, revision app.Revision,
) any {
	launch, err := a.LaunchForModel(revision.Launch, run.Launch.Budget)
	if err != nil {
		return refusalAboutLatest(a, run, err)
	}
	amendment := revision.Amendment
	amendment.Name = view.Line(amendment.Name, maxName)
	started, err := a.DetachResume(app.Resumption{Run: run.ID, Rerun: revision.Rerun, Amend: &amendment}, launch)
	if faults, ok := errors.AsType[*app.ScriptError](err); ok && in.Script != nil {
		return refuseWithDraft(a, in.Name, faults).concerning(run)
	}
	if err != nil {
		return refusalAboutLatest(a, run, err)
	}
	return c.follow(ctx, a, started, waitOptions{patience: in.patience(), maxChars: in.maxChars(), withPlan: true})
}

// retune changes the concurrency of a running run in place. It waits for the run's end only if the call asks it to.
func (in amendInput) retune(ctx context.Context, c *call, a *app.App, run journal.Run) (any, error) {
	previous, err := a.Retune(ctx, run, in.concurrency())
	if err != nil {
		return refusalAboutLatest(a, run, err), nil
	}
	opts := waitOptions{maxChars: in.maxChars()}
	if in.WaitSeconds != nil {
		opts.patience = in.patience()
	}
	reply, _, err := c.wait(ctx, a, run.ID, opts)
	if err != nil {
		return nil, err
	}
	reply.Retuned = &retuned{RunID: run.ID, MaxConcurrency: in.concurrency(), Previous: previous}
	return reply, nil
}

// retuned tells of a change of concurrency that needed no successor.
type retuned struct {
	// RunID is that of the run, which goes on.
	RunID string `json:"runId"`
	// MaxConcurrency is how many asks it now runs at once.
	MaxConcurrency int `json:"maxConcurrency"`
	// Previous is how many it ran before.
	Previous int `json:"previous"`
}
