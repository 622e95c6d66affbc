package host

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/agent/mcptools"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/workspace"
)

// ask has an agent answer an ask. The built-in agent's tools get the confined view of the place.
// Hooks and MCP servers are programs that the user chose, and are not confined.
func (e *Executor) ask(
	ctx context.Context, p place, confined *workspace.Workspace, task facade.Task,
) (facade.Outcome, error) {
	task, end := e.publishing(task)
	defer end()
	// The built-in agent says what is wrong with a name that does not resolve.
	resolved, _ := e.models.Resolve(task.Ask.Model)
	if name, model := resolved.Agent(); name != "" {
		if task.Ask.Distils {
			return failed(facade.Failf(facade.DriverError, "acp/%s cannot be held to writing only notes; "+
				"under [memory], name a provider's model as model, or set distil = false", name))
		}
		return e.askInstalled(ctx, p, name, model, e.keepingBranch(task))
	}

	// Commands must not get the key of a provider that is in use. A launch marks the providers that it
	// knows of at its start, but a script may compute a model's name, and a worker is sent any.
	for _, model := range append(e.models.Fallbacks(task.Ask.Fallback), resolved) {
		e.settings.Use(model.Provider())
	}
	for _, problem := range p.main.takeProblems() {
		if err := task.Record(ctx, facade.Progress{Notice: e.Redact(problem)}); err != nil {
			return facade.Outcome{}, err
		}
	}
	return agent.Ask(ctx, e.builtInOptions(ctx, p, confined, task), *task.Ask, e.recordingFacts(p, task))
}

// builtInOptions returns what the built-in agent works with.
func (e *Executor) builtInOptions(ctx context.Context, p place, confined *workspace.Workspace, task facade.Task) agent.Options {
	readable, writable := e.beyond(task)
	return agent.Options{
		Models:       e.models,
		Workspace:    confined.Beyond(writable...),
		Drafts:       atomicfile.DraftsIn(e.settings.StateDir),
		Readable:     append(readable, p.linked...),
		ReadOnly:     task.Access == facade.AccessReadOnly,
		Confirm:      task.Confirm,
		Redact:       e.Redact,
		Inquire:      task.Inquire,
		Permit:       task.Permit,
		MayWrite:     e.requireBranch(task),
		Stream:       task.Stream,
		Library:      p.main.knowledge(),
		Hooks:        e.hookRunner(p, task),
		Surroundings: e.surroundings(p, confined, task.Access),
		Explain: func(command, output string) string {
			e.tellUnsigned(ctx, p, confined, task, command)
			return e.explainRefusal(confined, task.Access, output)
		},
		Outputs: e.outputDir(task.Run),
		External: func(ctx context.Context, allowed []string) ([]agent.External, []string, error) {
			view := confined.Beyond(writable...).Beyond(readable...)
			served, warnings, err := p.main.toolbox().ToolsWithin(ctx, view, task.Run, allowed)
			return slices.Concat(served, externalsOf(task.Tools)), warnings, err
		},
	}
}

// externalsOf returns a task's own tools as the built-in agent takes them.
func externalsOf(tools []facade.Tool) (externals []agent.External) {
	for _, t := range tools {
		externals = append(externals, agent.External{
			Tool:     llm.Tool{Name: t.Name, Description: t.Description, Parameters: t.Schema},
			ReadOnly: true,
			Call: func(ctx context.Context, arguments json.RawMessage) (string, []facade.Image, error) {
				text, err := t.Call(ctx, arguments)
				return text, nil, err
			},
		})
	}
	return externals
}

// hookRunner returns what runs the user's hooks for an ask, or nil if there are none.
func (e *Executor) hookRunner(p place, task facade.Task) *hooks.Runner {
	if e.settings.Hooks == nil {
		return nil
	}
	return &hooks.Runner{
		Hooks:     e.settings.Hooks,
		Workspace: p.Workspace,
		Run:       task.Run,
		Node:      task.Call.Node,
		Role:      task.Ask.Role,
		AgentType: task.Ask.AgentType,
		Prompt:    task.Ask.Instructions,
		Redact:    e.Redact,
	}
}

// outputDir returns the folder that takes those outputs of a run's tools that are too long for a model.
func (e *Executor) outputDir(run string) string { return mcptools.OutputDir(e.settings.StateDir, run) }

// ProbeTools says how the MCP servers of a workspace stand. Call EndBackground afterwards.
func (e *Executor) ProbeTools(ctx context.Context, dir string) ([]mcptools.Status, error) {
	w, err := e.open(dir)
	if err != nil {
		return nil, err
	}
	return w.toolbox().Probe(ctx), nil
}
