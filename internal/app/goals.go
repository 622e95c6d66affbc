package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// A Pursuit says how to start or resume a goal.
type Pursuit struct {
	// Resume is the start of a goal's id, or empty for the workspace's latest unfinished one.
	// It is used if Start is nil.
	Resume string
	// Start is set for a new goal.
	Start *GoalStart
	// Rounds is the limit on them. The other limits are the launch's Budget.
	Rounds int
	// Judge is the judge's model. A goal with checks has a judge only if this is given.
	Judge string
	// Note, if set, is left for the next round of a goal that is resumed. It reopens one that is complete.
	Note string
	// AcceptChanges is as in goal.Options.
	AcceptChanges bool
	// EvenAtLimit is as in a Resumption, for DetachGoal.
	EvenAtLimit bool `json:",omitempty"`
}

// A GoalStart is what a new goal is made from.
type GoalStart struct {
	// Spec says what the goal is. Its Workspace, Workflow, Args, Roles and SearchPath are filled in.
	Spec goal.Spec
	// Workflow does each round, if it is set. Otherwise one agent does.
	Workflow *Script
	// Args are the Workflow's.
	Args saved.Given
	// Single refuses to start a goal that is active already.
	Single bool
}

// Pursue starts or resumes a goal, and returns it once it is no longer active. An error means
// that no model was called.
func (a *App) Pursue(ctx context.Context, pursuit Pursuit, launch Launch) (view.Goal, error) {
	if pursuit.Start != nil {
		spec, err := a.specOf(ctx, *pursuit.Start)
		if err != nil {
			return view.Goal{}, err
		}
		return a.pursue(ctx, goal.Goal{Spec: spec}, pursuit, launch)
	}
	g, err := a.findGoal(pursuit.Resume, unfinished)
	if err != nil {
		return view.Goal{}, err
	}
	if g.Status == goal.Complete && g.Notes == nil && pursuit.Note == "" {
		return a.describeGoal(g)
	}
	there, err := a.reopen(g.Workspace, g.SearchPath, g.NoProject)
	if err != nil {
		return view.Goal{}, err
	}
	defer there.Close()
	return there.pursue(ctx, g, pursuit, launch)
}

// pursue launches a goal of the App's own workspace. One that has no ID yet is started.
func (a *App) pursue(ctx context.Context, g goal.Goal, pursuit Pursuit, launch Launch) (view.Goal, error) {
	j, err := a.openJournal()
	if err != nil {
		return view.Goal{}, err
	}
	opts, err := a.env.PrepareGoal(ctx, &g, goal.Options{
		Journal: j,
		Launch:  launch.Launch,
		Limits:  goal.LimitsOf(pursuit.Rounds, launch.Budget),
		Judge:   pursuit.Judge,
		Warn:    a.env.Warn,
		AtLimit: launch.AtLimit,

		AcceptChanges: pursuit.AcceptChanges,
	})
	if err == nil {
		opts.Executor, err = a.env.ExecutorFor(opts.Launch)
	}
	if err != nil {
		return view.Goal{}, err
	}
	if pursuit.Note != "" {
		if err := a.env.KeepKeysOut("the note", pursuit.Note); err != nil {
			return view.Goal{}, err
		}
		if err := goal.FollowUp(j, g.ID, pursuit.Note); err != nil {
			return view.Goal{}, err
		}
	}
	notices := &notifier{env: a.env, length: goalNoticeLength}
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
	described, err := a.describeGoal(g)
	notices.ended(g.ID, string(g.Status), described.Notice())
	return described, err
}

// warnOfNeighbours tells people if other goals are at work on the same files as one that has just been launched.
func (a *App) warnOfNeighbours(g *goal.Goal) {
	if g.Branch != "" {
		return
	}
	goals, _ := goal.List(a.journal, "") // If they cannot be read, there is nothing to tell.
	for i := range goals {
		other := &goals[i]
		overlaps := sandbox.Holds(other.Workspace, g.Workspace) || sandbox.Holds(g.Workspace, other.Workspace)
		if other.ID != g.ID && other.Status == goal.Active && other.Branch == "" && overlaps {
			a.env.Warn(fmt.Sprintf("%s is at work on the same files, so each may break or claim the other's changes; "+
				"give a goal a checkout of its own with --branch", other.ID))
		}
	}
}

// specOf checks a new goal's workflow, if it has one, and binds its arguments.
func (a *App) specOf(ctx context.Context, start GoalStart) (spec goal.Spec, err error) {
	spec = start.Spec
	texts := slices.Concat(spec.Checks, start.Args.Pairs, []string{spec.Objective, start.Args.JSON})
	if start.Workflow != nil {
		texts = append(texts, start.Workflow.Text)
	}
	if err := a.env.KeepKeysOut("the goal", texts...); err != nil {
		return spec, err
	}
	if start.Workflow == nil {
		if start.Args.JSON != "" || start.Args.Pairs != nil {
			return spec, errors.New("arguments are for a workflow, and the goal has none")
		}
		return spec, nil
	}
	if spec.Workflow, err = a.env.Compile(ctx, *start.Workflow); err != nil {
		return spec, err
	}
	spec.Args, err = prepare.BindForGoal(spec.Workflow, start.Args)
	return spec, err
}

// observeGoal has the goal's steps, and the events of its runs, told to the launch's listeners.
func (a *App) observeGoal(launch Launch, notices *notifier, opts *goal.Options) {
	launched := false
	opts.Observe = func(g *goal.Goal, step string) {
		if !launched {
			launched = true
			a.warnOfNeighbours(g)
			tell(launch.Launched, g.ID)
		}
		tell(launch.Progress, view.Clean(view.ShortIDs(step)))
	}
	ofRuns := launch
	ofRuns.Launched = nil // That is for the goal's own id.
	var observe func(journal.Event)
	run := "" // The one that observe is for.
	opts.ObserveRun = func(event journal.Event) {
		if event.Run != run {
			// A run that is resumed has earlier events. If they cannot be read, its lines only say less.
			report := &Report{State: &view.State{}}
			if event.Seq > 0 {
				past, _ := a.Show(event.Run)
				report = cmp.Or(past, report)
			}
			run = event.Run
			observe = a.observer(report, notices, ofRuns)
		}
		observe(event)
	}
}
