package host

import (
	"context"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/llm"
)

// OpeningTokens is agent.OpeningTokens for a task that is an ask. It runs no hook and starts no MCP server, so what
// those would add is left out. So is an installed agent's own prompt.
func (e *Executor) OpeningTokens(ctx context.Context, task facade.Task) (shared, own int, err error) {
	resolved, _ := e.models.Resolve(task.Ask.Model)
	if name, _ := resolved.Agent(); name != "" {
		return 0, llm.TokensIn(len(task.Ask.System) + len(task.Ask.Instructions)), nil
	}
	w, err := e.open(task.Workspace)
	if err != nil {
		return 0, 0, err
	}
	opts := agent.Options{
		Models:    e.models,
		Workspace: w.Workspace,
		ReadOnly:  task.Access == facade.AccessReadOnly,
		Inquire:   task.Inquire,
		Library:   w.knowledge(),
	}
	return agent.OpeningTokens(ctx, opts, *task.Ask)
}
