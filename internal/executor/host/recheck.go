package host

import (
	"context"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Circumstances returns a digest of what an ask to a model is told besides the script's text, but for the index of
// notes: the model itself, the instructions, the skills and servers on offer, and what the sandbox lets it reach.
// It implements workflow.Rechecker.
func (e *Executor) Circumstances(ctx context.Context, dir, model string) string {
	resolved, _ := e.models.Resolve(model) // The ask says what is wrong with it.
	texts := []string{
		e.DigestOf(ctx, dir, facade.Fact{Kind: facade.FactModel, Name: model}), resolved.Host(),
		fmt.Sprint(e.settings.Sandbox.Read, e.settings.Sandbox.Write, e.allowed.NoTCP, e.settings.ZAITools),
	}
	for _, kind := range []facade.FactKind{
		facade.FactProjectInstructions, facade.FactOuterInstructions, facade.FactUserInstructions, facade.FactSkillList,
	} {
		texts = append(texts, e.DigestOf(ctx, dir, facade.Fact{Kind: kind}))
	}
	for _, server := range e.settings.ToolServers {
		texts = append(texts, fmt.Sprintf("%q %q %q %q %q", server.Name, server.Command, server.Args, server.URL, server.Tools))
	}
	if w, err := e.open(dir); err == nil {
		texts = append(texts, w.missedServers()...)
	}
	return workspace.DigestOfTexts(texts...)
}

// missedServers returns the names of the MCP servers that agents have gone without in this launch.
func (w *openWorkspace) missedServers() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tools == nil {
		return nil
	}
	return w.tools.Missed()
}

// Recheck goes through an earlier ask again. With hooks, those of the settings run as they would for the ask itself.
// It implements workflow.Rechecker.
func (e *Executor) Recheck(ctx context.Context, task facade.Task, hooks bool) (facade.Recheck, error) {
	w, err := e.open(task.Workspace)
	if err != nil {
		return facade.Recheck{}, err
	}
	git, err := w.gitFolders(ctx)
	if err != nil {
		return facade.Recheck{}, err
	}
	p := placeOf(w, git)
	confined, err := e.confine(p, task)
	if err != nil {
		return facade.Recheck{}, err
	}
	opts := e.builtInOptions(ctx, p, confined, task)
	if !hooks {
		opts.Hooks = nil
	}
	return agent.Recheck(ctx, opts, *task.Ask), ctx.Err()
}
