package prepare

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/workflow"
)

// A goalRequest is what a goal's launch has besides a run's.
type goalRequest struct {
	// objective is what the goal is to reach.
	objective string
	// checks are the goal's.
	checks []string
	// judge is the judge's model, or empty. chooseGoalModels gives it its full name.
	judge string
}

// PrepareGoal completes the options for goal.Start or goal.Resume, but for their Journal, Executor and
// observers. If g has no ID it is new, and its Spec is completed too.
func (e *Env) PrepareGoal(ctx context.Context, g *goal.Goal, opts goal.Options) (goal.Options, error) {
	request := Request{
		Purpose: forNewGoal,
		Input:   workflow.Input{Program: g.Workflow, Roles: g.Roles, Untrusted: g.Untrusted},
		Launch:  opts.Launch,
	}
	request.Launch.Budget = opts.Limits.Budget()
	if g.ID != "" {
		request.Purpose = forResumedGoal
		request.Last = new(g.Launch())
		request.Last.Budget = g.Limits.Budget()
	}
	extra := &goalRequest{objective: g.Objective, checks: g.Checks, judge: cmp.Or(opts.Judge, g.Judge)}
	prepared, err := e.prepare(ctx, request, extra)
	if err != nil {
		return opts, err
	}
	if g.ID == "" {
		g.Workspace = prepared.Input.Workspace
		g.SearchPath = prepared.Input.SearchPath
		g.NoProject = prepared.Input.NoProject
		g.Roles = prepared.Input.Roles
	}
	opts.Launch = prepared.Options.Launch
	opts.Child = prepared.Options.Child
	opts.Load = prepared.Options.Load
	opts.Aliases = prepared.Input.Aliases
	opts.Judge = extra.judge
	return opts, nil
}

// chooseGoalModels gives the worker's and the judge's models their full names. It refuses one that
// cannot be used, or cannot be held to a limit on cost.
func (p *preparation) chooseGoalModels(context.Context) (err error) {
	program := p.input.Program
	if program != nil {
		if err := p.requirePrices(program.Plan.Models...); err != nil {
			return err
		}
	}
	choose := func(who, name string) (string, error) {
		model, err := p.Models.Resolve(name)
		if err != nil {
			return "", refusal.New(refusal.ModelNotAvailable, "%s needs a model, but %v", who, err)
		}
		return model.String(), p.requirePrices(model.String())
	}
	if p.goal.judge != "" {
		if p.goal.judge, err = choose("the judge", p.goal.judge); err != nil {
			return err
		}
	}
	workNeedsModel := program == nil || program.Asks() && len(program.Plan.Models) == 0
	judgeNeedsModel := len(p.goal.checks) == 0 && p.goal.judge == ""
	if workNeedsModel || judgeNeedsModel || p.asked.Model != "" {
		p.launch.Model, err = choose("the goal", p.launch.Model)
	}
	return err
}

// requireAllowedChecks refuses a model's goal where nothing can confine its commands, unless the user
// has allowed them all.
func (p *preparation) requireAllowedChecks(context.Context) error {
	rules := p.launch.Commands
	unallowed := slices.DeleteFunc(slices.Concat(p.goal.checks, rules.Ask), p.Settings.IsAllowed)
	if p.input.Untrusted && rules.NoSandbox && len(unallowed) > 0 {
		return needsApproval(unallowed)
	}
	return nil
}

// BindForGoal is Bind for a goal's workflow, whose header may also declare what each round brings.
func BindForGoal(program *facade.Program, args saved.Given) (json.RawMessage, error) {
	header, _, err := saved.Parse(program.Source)
	if err != nil {
		return nil, err
	}
	for _, name := range goal.RoundArgNames() {
		delete(header.Args, name)
	}
	bound, err := header.Bind(args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program.Name, err)
	}
	return bound, nil
}
