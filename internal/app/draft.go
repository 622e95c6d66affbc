package app

import (
	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/replies"
	"github.com/glmflow/glmflow/journal"
)

// Draft returns the text of the reply that an ask's model is writing now, or "". The run's owner gives it only to
// a reader who keeps asking, so the first call gets "" too.
func (m *Monitor) Draft(prefix, node string) (string, error) {
	run := ""
	err := m.with(prefix, allEvents, func(f *fold) error {
		row, found := f.timeline.Row(node)
		hasEnded := row.Settled > 0
		if found && row.Op == facade.OpAsk && !hasEnded && f.run.Status == journal.Running {
			run = f.id
		}
		return nil
	})
	if run == "" {
		return "", err
	}
	return replies.Read(m.app.StateDir(), run, node)
}
