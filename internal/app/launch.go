package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A Launch says how to start or resume a run.
type Launch struct {
	// A field that is zero comes from the run's last launch, or else from the settings.
	journal.Launch
	// Progress, if set, gets a line for each step.
	Progress func(line string)
	// Brief gives Progress only the starts, stops and warnings, and the questions unless Asked is set.
	Brief bool
	// Event, if set, gets each event.
	Event func(journal.Event)
	// Launched, if set, gets the run's or the goal's id once the launch is in the journal.
	Launched func(id string)
	// Asked, if set, is told whenever the run may have a question that is new to this launch.
	Asked func(id string)
}

// A Start is what a new run is made from.
type Start struct {
	Script Script
	Args   saved.Given
	// Name and Single are workflow.Input's.
	Name   string
	Single bool
	Origin
}

// Run checks a script and runs it until it ends or stops. An error means that nothing ran.
func (a *App) Run(ctx context.Context, start Start, launch Launch) (*Report, error) {
	if err := a.keepKeysOut("the arguments", append([]string{start.Name, start.Args.JSON}, start.Args.Pairs...)...); err != nil {
		return nil, err
	}
	defer child.Prepare(ownChild(), child.ScriptRole)()
	program, err := a.compile(ctx, start.Script)
	if err != nil {
		return nil, err
	}
	input := workflow.Input{Program: program, Name: start.Name, Single: start.Single, ScriptPath: a.pathInside(start.Script.Path)}
	input.Untrusted, input.Unconfined = start.Untrusted, start.Unconfined
	if input.Args, err = bind(program, start.Args); err != nil {
		return nil, err
	}
	if err := a.chooseWorkers(ctx, &launch.Workers, journal.Workers{}); err != nil {
		return nil, err
	}
	if err := a.chooseModel(program, &launch, journal.Budget{}); err != nil {
		return nil, err
	}
	launch.Concurrency = cmp.Or(launch.Concurrency, a.settings.Concurrency)
	launch.MaxCommands = cmp.Or(launch.MaxCommands, a.settings.MaxCommands)
	if err := a.prepare(ctx, &input, &launch, journal.Launch{}); err != nil {
		return nil, err
	}
	return a.start(ctx, input, launch)
}

// compile checks a script that is about to run.
func (a *App) compile(ctx context.Context, script Script) (*facade.Program, error) {
	if err := a.keepKeysOut("the script", script.Text); err != nil {
		return nil, err
	}
	return a.check(ctx, script, workflow.CheckOptions{ResolveModel: a.resolvable})
}

// pathInside returns a file's path relative to the workspace, or "" if it is not in it.
func (a *App) pathInside(path string) string {
	if w, err := workspace.Open(a.workspace, nil); err == nil && path != "" {
		return strings.Join(w.Names(path), "")
	}
	return ""
}

// chooseModel puts the full name of a new run's model in launch. last is the budget that it inherits.
func (a *App) chooseModel(program *facade.Program, launch *Launch, last journal.Budget) error {
	// The body of a hole may ask, so a model that is named is kept even if nothing asks yet.
	if asks(program) || launch.Model != "" {
		model, err := a.models.Resolve(launch.Model)
		if err != nil && launch.Workers != (journal.Workers{}) {
			a.warn(fmt.Sprintf("only workers can serve the run's model, and an ask that stays here will stop the run, because %v", err))
			launch.Model = cmp.Or(launch.Model, a.settings.Model)
			return nil
		}
		// A script that names its models may never need the default.
		if err != nil && (launch.Model != "" || len(program.Plan.Models) == 0) {
			return refusal.New(refusal.ModelNotAvailable, "%s needs a model, but %v", program.Name, err)
		} else if err != nil {
			a.warn(fmt.Sprintf("the run will stop at any role that names no model, because %v", err))
		}
		launch.Model = model.String()
	}
	return a.requirePrices(launch.Budget, last, modelsOf(program, launch.Model)...)
}

// prepare completes a new run with its roles and its rules. last is the launch that it takes over from.
func (a *App) prepare(ctx context.Context, input *workflow.Input, launch *Launch, last journal.Launch) (err error) {
	if input.Roles, err = a.rolesFor(input.Program); err != nil {
		return err
	}
	if err := a.requireRepository(ctx, input.Program, input.Roles); err != nil {
		return err
	}
	input.Aliases = a.aliasesFor(input.Program)
	if err := a.govern(&launch.Launch, last, input.Program, Origin{input.Untrusted, input.Unconfined}); err != nil {
		return err
	}
	return a.admitModels(&launch.Launch, last, a.modelsNamed(input.Program, input.Roles))
}

// start makes a new run in the workspace.
func (a *App) start(ctx context.Context, input workflow.Input, launch Launch) (*Report, error) {
	j, err := a.openJournal()
	if err != nil {
		return nil, err
	}
	input.Workspace, input.SearchPath, input.NoProject = a.workspace, a.settings.Getenv("PATH"), a.settings.NoProject
	return a.launch(j, &Report{Program: input.Program, State: &view.State{}}, launch, func(opts workflow.Options) (journal.Run, error) {
		return workflow.Run(ctx, input, opts)
	})
}

func (a *App) resolvable(model string) error {
	_, err := a.models.Resolve(model)
	return err
}

func bind(program *facade.Program, args saved.Given) ([]byte, error) {
	header, body, err := saved.Parse(program.Source)
	if err != nil {
		return nil, err
	}
	bound, err := header.Bind(args)
	if err == nil && header.Lines == 0 && (args.Pairs != nil || args.JSON != "") && string(bound) != "{}" && string(bound) != "null" && !strings.Contains(body, "args") {
		err = errors.New("unknown arguments: the script never reads args; leave them out")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program.Name, err)
	}
	return bound, nil
}

func asks(program *facade.Program) bool {
	return slices.ContainsFunc(program.Plan.Sites, func(site facade.Site) bool { return site.Op == facade.OpAsk })
}

// launch gives start all that it needs to run here. report holds the run so far.
func (a *App) launch(j *journal.Journal, report *Report, launch Launch, start func(workflow.Options) (journal.Run, error)) (*Report, error) {
	a.recoverMerge(a.workspace)
	local := a.newExecutor()
	defer local.EndBackground()
	executor, closeExecutor, err := a.withWorkers(j, local, &launch.Launch)
	if err != nil {
		return nil, err
	}
	defer closeExecutor()
	notices := &notifier{app: a}
	run, err := start(workflow.Options{Journal: j, Executor: executor, Child: ownChild(), Launch: launch.Launch, Observe: observer(report, notices, launch)})
	if err != nil {
		return nil, err
	}
	if err := report.update(j, run); err != nil {
		// The journal's fault is what stopped the run, and people still need to hear how to go on.
		report.Summary = view.Summarize(run)
	}
	a.sweep(context.Background(), j)
	report = a.withArtifacts(j, run, report)
	notices.ended(run.ID, string(run.Status), run.Name+": "+report.Text(report.Program))
	return report, nil
}

// observer folds a run's live events into report, and tells the launch's listeners of them.
func observer(report *Report, notices *notifier, launch Launch) func(journal.Event) {
	narrate := narrator(report, launch)
	return func(event journal.Event) {
		notices.question(event)
		narrate(event)
	}
}

// narrator is observer without the user's notify command, so it serves events that are only read, too.
func narrator(report *Report, launch Launch) func(journal.Event) {
	tellsQuestions := !launch.Brief || launch.Asked == nil
	return func(event journal.Event) {
		if launch.Event != nil {
			launch.Event(event)
		}
		isNews := event.Kind == journal.RunStopping || event.Kind == journal.WorkspaceChanged || event.Switch != nil ||
			event.Kind == journal.QuestionRaised && tellsQuestions
		if launch.Progress != nil && (!launch.Brief || isNews) {
			tell(launch.Progress, report.State.Progress(event))
		} else {
			report.State.Apply(event)
		}
		if event.Kind == journal.RunCreated {
			report.Name = event.Header.Name
		}
		if event.Kind == journal.RunLaunched {
			tell(launch.Launched, event.Run)
			tell(launch.Progress, strings.TrimSpace(view.Clean(fmt.Sprintf("run     %s  %s  %s", event.Run, report.Name, event.Launch.Model))))
			for _, caution := range event.Launch.Cautions {
				tell(launch.Progress, "warning "+view.Clean(caution))
			}
			for _, question := range report.Waiting.Questions() {
				if tellsQuestions {
					tell(launch.Progress, question.Prompt())
				}
			}
		}
		if event.Kind == journal.QuestionRaised || event.Kind == journal.RunLaunched && report.Waiting.Questions() != nil {
			tell(launch.Asked, event.Run)
		}
	}
}

func tell(listener func(string), text string) {
	if listener != nil && text != "" {
		listener(text)
	}
}
