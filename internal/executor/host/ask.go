package host

import (
	"context"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/agent/mcptools"
	"github.com/glmflow/glmflow/internal/workspace"
)

// ask gives the agent the confined view of its place. Hooks, servers and installed agents are the user's own, and are not confined.
func (e *Executor) ask(ctx context.Context, p place, confined *workspace.Workspace, task facade.Task) (facade.Outcome, error) {
	ws := p.Workspace
	readable, writable := e.beyond(task)
	var runner *hooks.Runner
	if e.settings.Hooks != nil {
		runner = &hooks.Runner{Hooks: e.settings.Hooks, Workspace: ws, Run: task.Run, Node: task.Call.Node, Role: task.Ask.Role, Redact: e.Redact}
	}
	// The built-in agent says what is wrong with a name that does not resolve.
	resolved, _ := e.models.Resolve(task.Ask.Model)
	if name, model := resolved.Agent(); name != "" {
		return e.agents.Ask(ctx, ws.Beyond(writable...), runner, name, model, task)
	}

	// A launch knows its models beforehand, but for those that a script computes or a worker is sent.
	for _, model := range append(e.models.Fallbacks(task.Ask.Fallback), resolved) {
		e.settings.Use(model.Provider())
	}
	library, problems := e.library(p.main, true)
	for _, problem := range problems {
		if err := task.Record(ctx, facade.Progress{Notice: e.Redact(problem)}); err != nil {
			return facade.Outcome{}, err
		}
	}
	opts := agent.Options{Models: e.models, Workspace: confined.Beyond(writable...), Redact: e.Redact, Inquire: task.Inquire, Permit: task.Permit, Library: library, Hooks: runner}
	opts.Readable, opts.ReadOnly, opts.Confirm = readable, task.Access == facade.AccessReadOnly, task.Confirm
	opts.Explain = func(output string) string { return e.explainRefusal(confined, task.Access, output) }
	opts.External = func(ctx context.Context, allowed []string) ([]agent.External, []string, error) {
		return e.toolbox(p.main).Tools(ctx, task.Run, allowed)
	}
	return agent.Ask(ctx, opts, *task.Ask, task.Record)
}

func (e *Executor) outputDir(run string) string { return mcptools.OutputDir(e.settings.StateDir, run) }

func (e *Executor) toolbox(w *workspace.Workspace) *mcptools.Box {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.toolboxes[w] == nil {
		e.toolboxes[w] = mcptools.New(e.settings, w, e.Redact)
	}
	return e.toolboxes[w]
}

// ProbeTools says how the MCP servers of a workspace stand. Call EndBackground afterwards.
func (e *Executor) ProbeTools(ctx context.Context, dir string) ([]mcptools.Status, error) {
	w, err := e.workspace(dir)
	if err != nil {
		return nil, err
	}
	return e.toolbox(w).Probe(ctx), nil
}

// ProbeAgent says why an installed coding agent cannot be used in a workspace, or returns nil.
func (e *Executor) ProbeAgent(ctx context.Context, dir, name string) error {
	w, err := e.workspace(dir)
	if err != nil {
		return err
	}
	return e.agents.Probe(ctx, w, name)
}

// library is read once, so that an edit to it during a launch does not cost every cache. Only the
// first caller that will tell of its problems gets them.
func (e *Executor) library(w *workspace.Workspace, tell bool) (library knowledge.Library, problems []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	library, known := e.libraries[w]
	if !known {
		library = knowledge.In(e.settings, w.Root()).Load()
	}
	if tell {
		problems, library.Problems = library.Problems, nil
	}
	e.libraries[w] = library
	return library, problems
}
