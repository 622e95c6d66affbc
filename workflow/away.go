package workflow

import (
	"maps"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// Away returns the ids of the work that a run has sent to other machines, and whose end it has not journaled.
func Away(j *journal.Journal, run string) ([]string, error) {
	away := map[string]string{}
	for event, err := range j.Outlines(run, 0) {
		switch {
		case err != nil:
			return nil, err
		case event.Dispatch != nil && event.Dispatch.ID != "":
			away[event.Node] = event.Dispatch.ID
		case event.Dispatch != nil, event.Kind == journal.NodeSettled:
			delete(away, event.Node)
		}
	}
	return slices.Sorted(maps.Values(away)), nil
}

// reattach comes after a replay. Work that earlier launches have sent to other machines keeps its
// allowance, and goes first whatever the limit on concurrency. A launch with no workers forgets that work.
func (l *loop) reattach() {
	for _, n := range l.calls.open {
		dispatch := n.dispatch
		if l.launch.Workers == (journal.Workers{}) {
			dispatch = facade.Dispatch{State: dispatch.State}
		}
		l.budget.setDispatch(n, dispatch)
	}
	l.queues.reorder()
}
