// Package host is the executor that carries out tasks on this machine.
//
// It keeps the providers' keys from commands, and blanks them out of all that it returns.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/acp"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/replies"
	"github.com/glmflow/glmflow/internal/workspace"
)

const redacted = "[redacted]"

// An Executor runs tasks here. It is safe for concurrent use.
type Executor struct {
	// Child is the command that starts a helper process, as in workflow.Options. With it, commands
	// run under supervisors, and end even if this process is killed. Set it before the first task.
	Child []string

	// settings are the user's and the project's.
	settings config.Settings
	// models sends the requests of the built-in agent.
	models *llm.Client
	// agents runs the installed coding agents.
	agents *acp.Agents
	// secrets holds the providers' keys, longest first.
	secrets []string
	// redactor blanks them out, also where they are spelled as in a JSON string.
	redactor *strings.Replacer
	// replies lets other processes read what models are writing.
	replies *replies.Publisher
	// machine returns what every confined process needs of this machine. It looks once.
	machine func() sandbox.Machine
	// policies makes the policies of confined processes.
	policies policies
	// allowed is what the settings allow them, with its links resolved.
	allowed config.Sandbox
	// furnished fills the ToolsDir once, and returns what leads tools there.
	furnished func() (sandbox.Furnishings, error)
	// supported writes the files of the supportDir once.
	supported func() error
	// mountTrial sets canMount, which says that confined processes can have mounts of their own.
	mountTrial sync.Once
	canMount   bool

	// leftovers holds a *workspace.Leftovers for each ask, by its run and its node.
	leftovers sync.Map

	// keeping is held while a keptBranch is read and written.
	keeping sync.Mutex

	// mu guards workspaces. Every task takes it, so only EndBackground may hold it for long.
	mu sync.Mutex
	// workspaces holds those that tasks have named, by the path that they gave.
	workspaces map[string]*openWorkspace
}

// New returns an Executor. Call EndBackground when its runs have ended.
func New(settings config.Settings, models *llm.Client) *Executor {
	secrets := settings.Secrets()
	e := &Executor{
		settings:   settings,
		models:     models,
		secrets:    secrets,
		allowed:    withLinksResolved(settings.Sandbox),
		redactor:   newRedactor(secrets),
		workspaces: map[string]*openWorkspace{},
	}
	e.agents = acp.New(settings, e.Redact)
	e.replies = replies.NewPublisher(settings.StateDir, e.redactUnfinished)
	e.machine = sync.OnceValue(e.surveyMachine)
	e.furnished = sync.OnceValues(e.furnish)
	e.supported = sync.OnceValue(e.writeSupport)
	return e
}

func newRedactor(secrets []string) *strings.Replacer {
	var pairs []string
	for _, secret := range secrets {
		quoted, _ := json.Marshal(secret) // A string always has a JSON form.
		escaped := string(quoted[1 : len(quoted)-1])
		pairs = append(pairs, secret, redacted, escaped, redacted)
	}
	return strings.NewReplacer(pairs...)
}

// Environ returns the environment of commands.
func (e *Executor) Environ() []string { return e.settings.ChildEnviron() }

// Redact blanks the providers' keys and the tokens of logins out of text.
func (e *Executor) Redact(text string) string {
	return e.settings.RedactLogins(e.redactor.Replace(text))
}

// EndBackground ends what commands left running in the background.
func (e *Executor) EndBackground() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.agents.Close()
	for _, w := range e.workspaces {
		w.closeToolbox()
	}
	for _, w := range e.workspaces {
		w.Close()
	}
}

// Execute carries out one task. It implements workflow.Executor.
func (e *Executor) Execute(ctx context.Context, task facade.Task) (facade.Outcome, error) {
	if facade.EndedEarly(ctx) != nil {
		e.leftoversOf(task).End()
		return facade.Outcome{}, ctx.Err()
	}
	w, err := e.open(task.Workspace)
	if err != nil {
		return facade.Outcome{}, err
	}
	switch task.Call.Op {
	case facade.OpRead, facade.OpGlob, facade.OpGrep, facade.OpFile:
		// These run no program that a file in the workspace could choose, so they need no confinement.
		return e.executeWith(ctx, place{Workspace: w.Workspace, main: w}, w.Workspace, task)
	case facade.OpMemoryGet, facade.OpMemorySet:
		return e.useMemory(ctx, task)
	}
	if err := e.beforeWriting(ctx, task); err != nil {
		return facade.Outcome{}, err
	}
	if task.Checkout != nil {
		return e.isolated(ctx, w, task)
	}
	git, err := w.gitFolders(ctx)
	if err != nil {
		return facade.Outcome{}, err
	}
	if w.ofGoal != nil {
		task = withLacks(task, e.Redact(strings.Join(w.ofGoal.lacks, "; ")))
	}
	return e.executeIn(ctx, e.tracingGit(placeOf(w, git), task), task)
}

// IsQuick tells the engine which tasks need no goroutine.
func (*Executor) IsQuick(op facade.Op) bool { return op == facade.OpRead }

// executeIn carries out a task in the workspace, or in a checkout of it.
func (e *Executor) executeIn(ctx context.Context, p place, task facade.Task) (facade.Outcome, error) {
	confined, err := e.confine(p, task)
	if err != nil {
		return facade.Outcome{}, err
	}
	return e.executeWith(ctx, p, confined, task)
}

// executeWith is executeIn, given the view of the place that the task's commands run in.
func (e *Executor) executeWith(
	ctx context.Context, p place, confined *workspace.Workspace, task facade.Task,
) (facade.Outcome, error) {
	var value any
	var err error
	var links []string
	switch task.Call.Op {
	case facade.OpAsk:
		outcome, err := e.ask(ctx, p, confined.Leaving(e.leftoversOf(task)), task)
		e.endIfCutOff(ctx, task, outcome, err)
		return outcome, err
	case facade.OpRun:
		value, err = e.runAndExplain(ctx, confined, task)
		e.tellUnsigned(ctx, p, confined, task, commandLine(task.Call))
	case facade.OpFile:
		value, err = e.readArtifact(confined, task.Call)
	default:
		noteLink := func(name string) { links = append(links, name) }
		value, err = read(ctx, confined.MeetingLinks(noteLink), task.Call)
	}
	if err != nil {
		return e.classify(ctx, err)
	}
	outcome := facade.Outcome{Footprint: footprintOf(ctx, p, task.Call, value, links)}
	if result, isCommand := value.(commandResult); isCommand && task.TextsApart {
		value, outcome.LongTexts = e.setApart(result)
	}
	data, err := json.Marshal(value)
	outcome.Value = json.RawMessage(e.Redact(string(data)))
	return outcome, err
}

// classify decides whose fault an error is. The script's is an outcome, and final. The machine's
// stays an error, so that the node runs again after a resume.
func (e *Executor) classify(ctx context.Context, err error) (facade.Outcome, error) {
	switch {
	case ctx.Err() != nil:
		return facade.Outcome{}, ctx.Err()
	case errors.Is(err, workspace.ErrSupervisor), errors.Is(err, workspace.ErrGitRefused):
		return facade.Outcome{}, err
	case isShortage(err):
		const hint = "free some of the machine's resources, or lower the limit on commands that run at once"
		return facade.Outcome{}, fmt.Errorf("%w; %s", err, hint)
	}
	failure, isFailure := errors.AsType[*facade.Failure](err)
	if !isFailure {
		failure = &facade.Failure{Code: facade.DriverError, Message: err.Error()}
		if errors.Is(err, workspace.ErrTooLarge) {
			failure.Code = facade.WorldReadCapExceeded
		}
	}
	failure.Message = e.Redact(failure.Message)
	return failed(failure)
}

// isShortage reports whether the machine ran out of open files, memory, processes or disk, or its disk failed.
func isShortage(err error) bool {
	shortages := []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EAGAIN, syscall.ENOSPC, syscall.EIO}
	return slices.ContainsFunc(shortages, func(shortage error) bool { return errors.Is(err, shortage) })
}

// failed returns the outcome of a task that fails by the script's fault.
func failed(failure *facade.Failure) (facade.Outcome, error) {
	return facade.Outcome{Failure: failure}, nil
}
