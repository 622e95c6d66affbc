// Package host is the executor that carries out tasks on this machine.
//
// It keeps the providers' keys from commands, and blanks them out of all that it returns.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/acp"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/agent/mcptools"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

const redacted = "[redacted]"

// An Executor runs tasks here. It is safe for concurrent use.
type Executor struct {
	// Child, as in workflow.Options, supervises commands. Set it before the first task.
	Child []string

	policies policies

	models   *llm.Client
	agents   *acp.Agents
	settings config.Settings
	secrets  []string
	redactor *strings.Replacer

	machine func() sandbox.Machine

	// opening guards stores, and mu the rest.
	opening    sync.Mutex
	stores     map[*workspace.Workspace]*worktree.Store
	mu         sync.Mutex
	workspaces map[string]*workspace.Workspace
	gitFolders map[*workspace.Workspace]workspace.GitFolders
	toolboxes  map[*workspace.Workspace]*mcptools.Box
	libraries  map[*workspace.Workspace]knowledge.Library
	surveyors  map[*workspace.Workspace]*workspace.Surveyor
}

// New returns an Executor. Call EndBackground when its runs have ended.
func New(settings config.Settings, models *llm.Client) *Executor {
	var pairs []string
	for _, secret := range settings.Secrets() {
		quoted, _ := json.Marshal(secret) // A string always has a JSON form.
		pairs = append(pairs, secret, redacted, string(quoted[1:len(quoted)-1]), redacted)
	}
	e := &Executor{
		models: models, secrets: settings.Secrets(),
		redactor: strings.NewReplacer(pairs...), workspaces: map[string]*workspace.Workspace{},
		settings: settings, toolboxes: map[*workspace.Workspace]*mcptools.Box{}, libraries: map[*workspace.Workspace]knowledge.Library{}, surveyors: map[*workspace.Workspace]*workspace.Surveyor{},
	}
	e.gitFolders, e.stores = map[*workspace.Workspace]workspace.GitFolders{}, map[*workspace.Workspace]*worktree.Store{}
	e.agents, e.machine = acp.New(settings, e.Redact), sync.OnceValue(e.surveyMachine)
	return e
}

// Environ returns the environment of commands.
func (e *Executor) Environ() []string { return e.settings.ChildEnviron() }

// Redact blanks the providers' keys out of text.
func (e *Executor) Redact(text string) string { return e.redactor.Replace(text) }

// EndBackground ends what commands left running in the background.
func (e *Executor) EndBackground() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.agents.Close()
	for _, box := range e.toolboxes {
		box.Close()
	}
	for _, ws := range e.workspaces {
		ws.Close()
	}
}

// Execute implements workflow.Executor.
func (e *Executor) Execute(ctx context.Context, task facade.Task) (facade.Outcome, error) {
	ws, err := e.workspace(task.Workspace)
	if err != nil {
		return facade.Outcome{}, err
	}
	switch task.Call.Op {
	case facade.OpRead, facade.OpGlob, facade.OpGrep, facade.OpFile: // These start nothing that the workspace could name.
		task.Access = facade.AccessFull
		return e.executeIn(ctx, place{Workspace: ws}, task)
	}
	if task.Checkout != nil {
		return e.isolated(ctx, ws, task)
	}
	return e.executeIn(ctx, e.placeOf(ctx, ws), task)
}

// IsQuick tells the engine which tasks need no goroutine.
func (*Executor) IsQuick(op facade.Op) bool { return op == facade.OpRead }

func (e *Executor) executeIn(ctx context.Context, p place, task facade.Task) (facade.Outcome, error) {
	ws, err := e.confine(p, task)
	if err != nil {
		return facade.Outcome{}, err
	}
	var value any
	switch task.Call.Op {
	case facade.OpAsk:
		return e.ask(ctx, p, ws, task)
	case facade.OpRun:
		value, err = e.runAndExplain(ctx, ws, task)
	case facade.OpFile:
		value, err = e.snapshot(ws, task.Call)
	default:
		value, err = read(ctx, ws, task.Call)
	}
	if err != nil {
		return e.classify(ctx, err)
	}
	data, err := json.Marshal(value)
	return facade.Outcome{Value: json.RawMessage(e.redactor.Replace(string(data))), Footprint: footprintOf(ctx, ws, task.Call, value)}, err
}

func (e *Executor) workspace(dir string) (*workspace.Workspace, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.workspaces[dir] == nil {
		ws, err := workspace.OpenWith(dir, e.Environ)
		if err != nil {
			return nil, err
		}
		ws.Supervise(e.Child)
		e.workspaces[dir] = ws
	}
	return e.workspaces[dir], nil
}

// classify decides whose fault an error is. The script's is an outcome, and final. The machine's
// stays an error, so that the node runs again after a resume.
func (e *Executor) classify(ctx context.Context, err error) (facade.Outcome, error) {
	if ctx.Err() != nil {
		return facade.Outcome{}, ctx.Err()
	}
	if errors.Is(err, workspace.ErrSupervisor) {
		return facade.Outcome{}, err
	}
	for _, shortage := range []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EAGAIN, syscall.ENOSPC, syscall.EIO} {
		if errors.Is(err, shortage) {
			return facade.Outcome{}, fmt.Errorf("%w; free some of the machine's resources, or lower --max-commands", err)
		}
	}
	failure := &facade.Failure{Code: facade.DriverError, Message: err.Error()}
	if !errors.As(err, &failure) && errors.Is(err, workspace.ErrTooLarge) {
		failure.Code = facade.WorldReadCapExceeded
	}
	failure.Message = e.redactor.Replace(failure.Message)
	return facade.Outcome{Failure: failure}, nil
}
