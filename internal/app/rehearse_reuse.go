package app

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/executor/rehearsal"
	"github.com/glmflow/glmflow/journal"
)

// A recheckingRehearsal takes the earlier answers that a real run with Reuse would take. Only the other asks get
// placeholders.
type recheckingRehearsal struct {
	*rehearsal.Executor
	// host reads the files.
	host *host.Executor
	// notes returns those that a real run would have, or nil.
	notes func() *facade.Memory
}

func (a *App) withRechecks(ctx context.Context, executor *rehearsal.Executor, reader *host.Executor) recheckingRehearsal {
	return recheckingRehearsal{executor, reader, sync.OnceValue(func() *facade.Memory {
		if !reader.MemorySettings().Enabled || a.env.Settings.NoProject {
			return nil
		}
		notes, _ := reader.Notes(ctx, a.Workspace()) // A real run would go without them too.
		return notes
	})}
}

// Circumstances implements workflow.Rechecker.
func (r recheckingRehearsal) Circumstances(ctx context.Context, workspace, model string) string {
	return r.host.Circumstances(ctx, workspace, model)
}

// Recheck implements workflow.Rechecker.
func (r recheckingRehearsal) Recheck(ctx context.Context, task facade.Task, _ bool) (facade.Recheck, error) {
	task.Ask.Memory = r.notes()
	return r.host.Recheck(ctx, task, false)
}

// journalIfAny returns the user's journal, or nil. It makes none where there is none.
func (a *App) journalIfAny() (*journal.Journal, error) {
	if _, err := os.Stat(filepath.Join(a.StateDir(), "journal.db")); os.IsNotExist(err) {
		return nil, nil
	}
	return a.openJournal()
}
