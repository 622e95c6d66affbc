package host

import (
	"context"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Circumstances returns a digest of what an ask to a model is told besides the script's text, but for the index of
// notes: the model itself, the instructions, and the skills and servers on offer. It implements workflow.Rechecker.
func (e *Executor) Circumstances(ctx context.Context, dir, model string) string {
	texts := []string{e.DigestOf(ctx, dir, facade.Fact{Kind: facade.FactModel, Name: model})}
	for _, kind := range []facade.FactKind{
		facade.FactProjectInstructions, facade.FactOuterInstructions, facade.FactUserInstructions, facade.FactSkillList,
	} {
		texts = append(texts, e.DigestOf(ctx, dir, facade.Fact{Kind: kind}))
	}
	for _, server := range e.settings.ToolServers {
		texts = append(texts, server.Name)
	}
	return workspace.DigestOfTexts(append(texts, fmt.Sprint(e.settings.ZAITools))...)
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
