package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/internal/memory"
	"github.com/glmflow/glmflow/internal/workspace/undo"
)

// Memory returns that of the workspace's project, whether or not the settings let agents use it.
func (a *App) Memory(ctx context.Context) (*memory.Store, error) {
	return a.memoryOf(ctx, a.Workspace())
}

func (a *App) memoryOf(ctx context.Context, root string) (*memory.Store, error) {
	executor := a.env.NewExecutor()
	defer executor.EndBackground()
	return executor.Memory(ctx, root)
}

// retract takes back what runs in the workspace root have written to memory, and adds that to their undo's report.
func (a *App) retract(ctx context.Context, root string, report *undo.Report, runs ...string) error {
	return a.changeMemory(ctx, root, report, func(s *memory.Store) ([]memory.Change, error) { return s.Retract(runs...) })
}

// reinstate is retract for a redo. The runs stay undone if that has refused a file, and then so does their memory.
func (a *App) reinstate(ctx context.Context, root string, report *undo.Report, runs ...string) error {
	if hasRefused(report) {
		return nil
	}
	return a.changeMemory(ctx, root, report, func(s *memory.Store) ([]memory.Change, error) { return s.Reinstate(runs...) })
}

func hasRefused(report *undo.Report) bool {
	return slices.ContainsFunc(report.Files, func(file undo.File) bool { return file.Outcome == undo.Refused })
}

// changeMemory fails only if nothing was tried. What could not be changed is in the report, beside the files.
func (a *App) changeMemory(
	ctx context.Context, root string, report *undo.Report, change func(*memory.Store) ([]memory.Change, error),
) error {
	store, err := a.memoryOf(ctx, root)
	if err != nil {
		return fmt.Errorf("the files are done, but not the project's memory; run this again: %w", err)
	}
	changes, err := change(store)
	for _, c := range changes {
		report.Memory = append(report.Memory, undo.Remembered{Kind: c.Kind, Name: c.Name, Outcome: undo.Outcome(c.Outcome)})
	}
	if err != nil {
		refused := undo.Remembered{Kind: "memory", Name: store.Folder, Outcome: undo.Refused, Reason: err.Error()}
		report.Memory = append(report.Memory, refused)
	}
	return nil
}
