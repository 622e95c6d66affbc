package workflow

import (
	"encoding/json"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// ownValues holds what the script has given to memory.set, by key. Nil stands for a key that it has deleted.
// They are what memory.get gives from then on, also where nothing is stored, and whatever other runs set.
type ownValues map[string]json.RawMessage

// noteSettled takes in a node that has its outcome.
func (v ownValues) noteSettled(n *node, outcome *facade.Outcome) {
	if n.call.Op == facade.OpMemorySet && outcome.Failure == nil {
		key, value, _ := n.call.KeyAndValue()
		v[key] = value
	}
}

// valueJob returns the job of a memory.get or a memory.set.
func (l *loop) valueJob(n *node, task facade.Task) job {
	key, _, refusal := n.call.KeyAndValue()
	own, isOwn := l.values[key]
	isGet := n.call.Op == facade.OpMemoryGet
	switch {
	case refusal != nil:
		return given(facade.Outcome{Failure: refusal})
	case isGet && isOwn:
		return given(facade.Outcome{Value: own})
	case !isGet && l.opts.Rehearsal:
		return given(facade.Outcome{})
	}
	return l.execution(task)
}

// warnOfLostValue tells people of a memory.set that has failed too late for the script to hear of it.
func (l *loop) warnOfLostValue(event *journal.Event) {
	if failure := event.Outcome.Failure; failure != nil && event.Op == facade.OpMemorySet && l.status.ending != nil {
		addWarning(event, "a memory.set that the script did not wait for has failed: "+failure.Message)
	}
}

// isKeeping reports whether a value that the script has given to memory.set is still to be stored.
func (c *calls) isKeeping() bool {
	for _, n := range c.open {
		if n.call.Op == facade.OpMemorySet {
			return true
		}
	}
	return false
}
