package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A Pursuit says how to start or resume a goal.
type Pursuit struct {
	// Resume is the start of a goal's id, or empty for the workspace's latest unfinished one.
	// It is used if Start is nil.
	Resume string
	Start  *GoalStart
	// Rounds is the limit on them. The other limits are the launch's Budget.
	Rounds int
	// Judge is goal.Options'.
	Judge string
	// Note, if set, is left for the next round of a goal that is resumed.
	Note string
}

// A GoalStart is what a new goal is made from.
type GoalStart struct {
	// Spec's Workspace, Workflow, Args and SearchPath are filled in.
	Spec goal.Spec
	// Workflow, if set, does each round with Args.
	Workflow *Script
	Args     saved.Given
	Single   bool
}

// Pursue starts or resumes a goal, and returns it once it is no longer active. An error means
// that no model was called.
func (a *App) Pursue(ctx context.Context, pursuit Pursuit, launch Launch) (view.Goal, error) {
	j, err := a.openJournal()
	if err != nil {
		return view.Goal{}, err
	}
	there, g := a, goal.Goal{}
	if pursuit.Start != nil {
		g.Spec, err = a.specOf(ctx, *pursuit.Start)
		launch.Concurrency, launch.MaxCommands = cmp.Or(launch.Concurrency, a.settings.Concurrency), cmp.Or(launch.MaxCommands, a.settings.MaxCommands)
	} else if g, err = a.findGoal(pursuit.Resume, unfinished); err == nil && g.Status != goal.Complete {
		if there, err = a.reopen(g.Workspace, g.SearchPath, g.NoProject); err == nil {
			defer there.Close()
		}
	}
	if err != nil || g.Status == goal.Complete {
		return view.DescribeGoal(g), err
	}
	if err := there.requireSameProviders(launch.Launch, g.Launch()); err != nil {
		return view.Goal{}, err
	}
	budget := launch.Budget
	limits := goal.Limits{Rounds: pursuit.Rounds, Asks: budget.Asks, Tokens: budget.Tokens, CostUSD: budget.CostUSD, Time: budget.Time}
	opts := goal.Options{Journal: j, Executor: there.newExecutor(), Child: ownChild(), Launch: launch.Launch, Limits: limits, Judge: pursuit.Judge}
	if err := there.chooseModels(&g, &opts); err != nil {
		return view.Goal{}, err
	}
	if err := there.govern(&opts.Launch, g.Launch(), g.Workflow, Origin{Untrusted: g.Untrusted}); err != nil {
		return view.Goal{}, err
	}
	last := g.Launch()
	last.Budget = g.Limits.Budget()
	if err := there.admitModels(&opts.Launch, last, append(there.modelsNamed(g.Workflow, g.Roles), opts.Judge)); err != nil {
		return view.Goal{}, err
	}
	unallowed := slices.DeleteFunc(slices.Concat(g.Checks, opts.Launch.Commands.Ask), there.settings.IsAllowed)
	if g.Untrusted && opts.Launch.Commands.NoSandbox && len(unallowed) > 0 {
		return view.Goal{}, needsApproval(unallowed)
	}
	if pursuit.Note != "" {
		if _, err := a.NoteGoal(g.ID, pursuit.Note); err != nil {
			return view.Goal{}, err
		}
	}
	notices := &notifier{app: there}
	a.observeGoal(launch, notices, &opts)
	if pursuit.Start != nil {
		opts.Single = pursuit.Start.Single
		g, err = goal.Start(ctx, g.Spec, opts)
	} else {
		g, err = goal.Resume(ctx, g.ID, opts)
	}
	if err != nil {
		return view.Goal{}, err
	}
	notices.ended(g.ID, string(g.Status), fmt.Sprintf("the goal %s is %s: %s", view.ShortID(g.ID), g.Status, g.Reason))
	return a.describeGoal(g)
}

func (a *App) specOf(ctx context.Context, start GoalStart) (spec goal.Spec, err error) {
	spec = start.Spec
	spec.Workspace, spec.SearchPath, spec.NoProject = a.workspace, a.settings.Getenv("PATH"), a.settings.NoProject
	texts := slices.Concat(spec.Checks, start.Args.Pairs, []string{spec.Objective, start.Args.JSON})
	if start.Workflow != nil {
		texts = append(texts, start.Workflow.Text)
	}
	if err := a.keepKeysOut("the goal", texts...); err != nil {
		return spec, err
	}
	if start.Workflow == nil {
		if start.Args.JSON != "" || start.Args.Pairs != nil {
			err = errors.New("arguments are for a workflow, and the goal has none")
		}
		return spec, err
	}
	if spec.Workflow, err = a.check(ctx, *start.Workflow, workflow.CheckOptions{ResolveModel: a.resolvable}); err != nil {
		return spec, err
	}
	if spec.Roles, err = a.rolesFor(spec.Workflow); err != nil {
		return spec, err
	}
	if err := a.requireRepository(ctx, spec.Workflow, spec.Roles); err != nil {
		return spec, err
	}
	header, _, err := saved.Parse(spec.Workflow.Source)
	if err != nil {
		return spec, err
	}
	for _, name := range goal.RoundArgNames() {
		delete(header.Args, name) // Each round brings these.
	}
	if spec.Args, err = header.Bind(start.Args); err != nil {
		err = fmt.Errorf("%s: %w", start.Workflow.Name, err)
	}
	return spec, err
}

// chooseModels puts the full names of the worker's and the judge's models in opts, and refuses
// one that cannot be used, or cannot be held to a limit on cost.
func (a *App) chooseModels(g *goal.Goal, opts *goal.Options) error {
	if g.Workflow != nil {
		if err := a.requirePrices(opts.Limits.Budget(), g.Limits.Budget(), g.Workflow.Plan.Models...); err != nil {
			return err
		}
	}
	choose := func(who string, name *string, last string) error {
		model, err := a.models.Resolve(cmp.Or(*name, last))
		if *name = model.String(); err != nil {
			return refusal.New(refusal.ModelNotAvailable, "%s needs a model, but %v", who, err)
		}
		return a.requirePrices(opts.Limits.Budget(), g.Limits.Budget(), *name)
	}
	judge := cmp.Or(opts.Judge, g.Judge)
	if judge != "" {
		if err := choose("the judge", &opts.Judge, judge); err != nil {
			return err
		}
	}
	if g.Workflow == nil || asks(g.Workflow) && len(g.Workflow.Plan.Models) == 0 || len(g.Checks) == 0 && judge == "" || opts.Launch.Model != "" {
		return choose("the goal", &opts.Launch.Model, g.Model)
	}
	return nil
}

func (a *App) observeGoal(launch Launch, notices *notifier, opts *goal.Options) {
	launched := false
	opts.Observe = func(g *goal.Goal, step string) {
		if !launched {
			launched = true
			tell(launch.Launched, g.ID)
		}
		tell(launch.Progress, view.Clean(step))
	}
	var observe func(journal.Event)
	run := ""
	opts.ObserveRun = func(event journal.Event) {
		if event.Run != run {
			// A run that is resumed has a past. One that cannot be read is only told of less well.
			report := &Report{State: &view.State{}}
			if event.Seq > 0 {
				past, _ := a.Show(event.Run)
				report = cmp.Or(past, report)
			}
			run, observe = event.Run, observer(report, notices, Launch{Progress: launch.Progress, Brief: launch.Brief, Event: launch.Event, Asked: launch.Asked})
		}
		observe(event)
	}
}
