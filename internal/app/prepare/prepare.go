package prepare

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A Purpose is what a launch is for.
type Purpose int

// The purposes of a launch.
const (
	// ForRun is for a new run, or the successor of one.
	ForRun Purpose = iota
	// ForRehearsal is for a run that makes up all but its reads.
	ForRehearsal
	// ForCase is for a run that a test case answers.
	ForCase
	// ForSnippet is for a model's script with no agents, which nobody is there to approve.
	ForSnippet
	// ForWorker is for a worker, which has no script of its own.
	ForWorker

	// These have entries of their own: PrepareResume and PrepareGoal.
	forResume
	forNewGoal
	forResumedGoal
)

// A Request asks for a launch.
type Request struct {
	// Purpose decides which steps prepare it.
	Purpose Purpose
	// Input has the program, its arguments and who wrote it. Prepare fills in where it runs, its roles
	// and its aliases.
	Input workflow.Input
	// Launch holds the settings that were asked for. What it leaves open comes from Last, or else from
	// the user's settings.
	Launch journal.Launch
	// Last is the launch that this one takes over from. It is nil for a first launch.
	Last *journal.Launch
	// LastFailure is how that one stopped, if it did.
	LastFailure *facade.Failure
}

// Prepared is a launch that is ready for the engine.
type Prepared struct {
	// Input is complete.
	Input workflow.Input
	// Options lack only the Journal, the Executor and any observers.
	Options workflow.Options
}

// A preparation is a request on its way through the steps.
type preparation struct {
	// Env is replaced by the step that gives the launch its plugins.
	*Env
	// input is the request's, which the steps complete.
	input workflow.Input
	// launch is the result. The steps complete it.
	launch journal.Launch
	// asked is the launch as it was requested.
	asked journal.Launch
	// last is the launch before. It is zero if isFirst is set.
	last journal.Launch
	// isFirst says that there was none.
	isFirst bool
	// lastFailure is how it stopped, or nil.
	lastFailure *facade.Failure
	// goal is set if the launch is a goal's.
	goal *goalRequest
}

// A step completes one part of a launch, or refuses it.
type step func(context.Context) error

// stepsFor is the one list of what each kind of launch goes through.
func (p *preparation) stepsFor(purpose Purpose) []step {
	switch purpose {
	case ForRehearsal:
		return []step{p.inherit, p.warnOfArgs, p.readPlugins, p.loadRoles, p.requireRepository, p.loadAliases}
	case ForCase:
		return []step{p.readPlugins, p.loadRoles}
	case ForSnippet:
		return []step{p.inherit, p.setRules, p.requireNoApproval, p.recoverMerge}
	case ForWorker:
		return []step{p.inherit, p.setRules}
	case forResume:
		return []step{
			p.requireSameProviders, p.reviseModel, p.inherit, p.keepPlugins, p.requireModelPrices,
			p.setRules, p.admitModels, p.recoverMerge,
		}
	case forNewGoal:
		return []step{
			p.keepKeysOut, p.inherit, p.pinPlugins, p.loadRoles, p.requireRepository, p.chooseGoalModels,
			p.loadAliases, p.setRules, p.admitModels, p.requireAllowedChecks, p.recoverMerge,
		}
	case forResumedGoal:
		return []step{
			p.requireSameProviders, p.inherit, p.keepPlugins, p.chooseGoalModels, p.loadAliases,
			p.setRules, p.admitModels, p.requireAllowedChecks, p.recoverMerge,
		}
	default:
		return []step{
			p.keepKeysOut, p.checkRerun, p.requireSameProviders, p.reviseModel, p.inherit, p.chooseModel,
			p.warnOfArgs, p.pinPlugins, p.loadRoles, p.requireRepository, p.loadAliases, p.setRules, p.admitModels,
			p.recoverMerge,
		}
	}
}

// Prepare completes a request. An error means that the launch could not work.
func (e *Env) Prepare(ctx context.Context, request Request) (Prepared, error) {
	return e.prepare(ctx, request, nil)
}

func (e *Env) prepare(ctx context.Context, request Request, goal *goalRequest) (Prepared, error) {
	p := &preparation{
		Env:         e,
		input:       request.Input,
		launch:      request.Launch,
		asked:       request.Launch,
		isFirst:     request.Last == nil,
		lastFailure: request.LastFailure,
		goal:        goal,
	}
	if !p.isFirst {
		p.last = *request.Last
	}
	p.input.Workspace = e.Workspace
	p.input.SearchPath = e.Settings.Getenv("PATH")
	p.input.NoProject = e.Settings.NoProject
	for _, step := range p.stepsFor(request.Purpose) {
		if err := step(ctx); err != nil {
			return Prepared{}, err
		}
	}
	if e.Admit != nil {
		if err := e.Admit(p.review()); err != nil {
			return Prepared{}, err
		}
	}
	return Prepared{Input: p.input, Options: workflow.Options{
		Launch:    p.launch,
		Child:     e.Child,
		Load:      p.LoadWorkflow,
		Rehearsal: request.Purpose == ForRehearsal || request.Purpose == ForCase,
	}}, nil
}

// PrepareResume returns the options for workflow.Resume, which lack what Prepared's do. The Env must be
// that of the run's workspace.
func (e *Env) PrepareResume(
	ctx context.Context, j *journal.Journal, run journal.Run, asked journal.Launch,
) (workflow.Options, error) {
	input, err := InputOf(j, run)
	if err != nil {
		return workflow.Options{}, err
	}
	request := Request{Purpose: forResume, Input: input, Launch: asked, Last: &run.Launch, LastFailure: run.Failure}
	prepared, err := e.Prepare(ctx, request)
	return prepared.Options, err
}

// InputOf returns what a stored run works on, with its holes as they are filled by now.
func InputOf(j *journal.Journal, run journal.Run) (workflow.Input, error) {
	header, program, err := j.Header(run.ID)
	if err != nil {
		return workflow.Input{}, err
	}
	requests, err := j.Requests(run.ID, 0)
	return workflow.Input{
		Program:    program,
		Name:       header.Name,
		Args:       header.Args,
		Workspace:  header.Workspace,
		SearchPath: header.SearchPath,
		NoProject:  header.NoProject,
		ScriptPath: header.ScriptPath,
		Roles:      header.Roles,
		Untrusted:  IsUntrusted(header, requests),
		Unconfined: header.Unconfined,

		Conversations: header.Conversations,
		States:        header.States,
	}, err
}

// IsUntrusted reports whether a model wrote a run's script, or has filled one of its holes.
func IsUntrusted(header *journal.Header, requests []journal.Request) bool {
	for _, request := range requests {
		if request.Untrusted {
			return true
		}
	}
	return header.Untrusted
}

// inherit fills in what the launch leaves open. The engine has the defaults for what is open after that.
func (p *preparation) inherit(context.Context) error {
	usual := journal.Launch{Access: p.UsualAccess()}
	if p.isFirst {
		usual.Concurrency = p.Settings.Concurrency
		usual.MaxCommands = p.Settings.MaxCommands
	}
	p.launch = p.launch.Or(p.last).Or(usual)
	return nil
}

// keepKeysOut refuses a provider's key in the texts that describe new work.
func (p *preparation) keepKeysOut(context.Context) error {
	if p.goal != nil {
		return p.KeepKeysOut("the goal", append([]string{p.goal.objective}, p.goal.checks...)...)
	}
	return p.KeepKeysOut("the run's name", p.input.Name)
}

// checkRerun refuses a name of what is to run again that could match no node.
func (p *preparation) checkRerun(context.Context) error {
	program := p.input.Program
	for _, name := range p.input.Rerun {
		if !slices.Contains(program.Plan.Phases, name) && program.Site(name) == nil {
			return refusal.New(refusal.UnknownPhase,
				"%s has no phase or site %q to run again; its phases are %s, and glmflow show lists its nodes",
				program.Name, name, cmp.Or(strings.Join(program.Plan.Phases, ", "), "none"))
		}
	}
	return nil
}

func (p *preparation) recoverMerge(context.Context) error {
	p.RecoverMerge(p.Workspace)
	return nil
}
