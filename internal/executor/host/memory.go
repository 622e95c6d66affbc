package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/memory"
)

// Memory returns that of the project which the workspace at dir belongs to, whatever the settings say.
func (e *Executor) Memory(ctx context.Context, dir string) (*memory.Store, error) {
	w, err := e.open(dir)
	if err != nil {
		return nil, err
	}
	git, err := w.gitFolders(ctx)
	if err != nil {
		return nil, err
	}
	folder := memory.FolderOf(e.settings.StateDir, w.Root(), git)
	if w.ofGoal != nil {
		folder = w.ofGoal.memory
	}
	return memory.Open(folder, w.Root(), git, e.Redact), nil
}

// MemorySettings says what runs do with notes. It implements workflow.NoteKeeper.
func (e *Executor) MemorySettings() facade.MemorySettings {
	set := e.settings.Memory
	return facade.MemorySettings{Enabled: set.Enabled && !e.settings.NoProject, Distil: !set.NoDistil, Model: set.Model}
}

// Notes returns the project's, as they stand in the workspace at dir. It implements workflow.NoteKeeper.
func (e *Executor) Notes(ctx context.Context, dir string) (*facade.Memory, error) {
	store, err := e.Memory(ctx, dir)
	if err != nil {
		return nil, err
	}
	return store.Snapshot()
}

// Remember stores a note that a run has written. It implements workflow.NoteKeeper.
func (e *Executor) Remember(ctx context.Context, dir, run string, note facade.Note) error {
	store, err := e.Memory(ctx, dir)
	if err != nil {
		return err
	}
	return store.Remember(run, note)
}

// useMemory serves memory.get and memory.set. A store that cannot be used stops the run: a script that caught
// such an error would take it that nothing was kept.
func (e *Executor) useMemory(ctx context.Context, task facade.Task) (outcome facade.Outcome, err error) {
	key, value, refusal := task.Call.KeyAndValue()
	if refusal != nil {
		return failed(refusal)
	}
	if e.settings.NoProject {
		return outcome, task.Record(ctx, facade.Progress{Warning: "under --no-project-config, memory.get finds " +
			"nothing of earlier runs, and memory.set keeps nothing for later ones"})
	}
	store, err := e.Memory(ctx, task.Workspace)
	switch {
	case err != nil:
	case task.Call.Op == facade.OpMemoryGet:
		outcome.Value, err = store.Get(key)
	default:
		err = store.Set(task.Run, key, value)
	}
	if errors.Is(err, memory.ErrRefused) {
		return failed(facade.Failf(facade.DriverError, "memory.set: %v", err))
	}
	if err != nil {
		return facade.Outcome{}, fmt.Errorf("use the project's memory: %w", err)
	}
	return outcome, nil
}
