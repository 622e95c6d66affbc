package view

import (
	"time"

	"github.com/glmflow/glmflow/journal"
)

// A node's time is counted on the run's stopwatch, so it leaves out the time in which the run was stopped. It runs
// from each start of the node to the end of that launch. A node that only asks a person has no start, and its time
// runs from its question on.

// timeLaunch stops the time of the nodes that have to start again in a new launch.
func (s *State) timeLaunch() {
	for _, n := range s.Nodes {
		if !n.started.IsZero() {
			n.stopTime(s.watch.Active())
		}
	}
}

// applyTime starts or stops a node's time with an event, at which the run had been active for that long.
func (n *Node) applyTime(event journal.Event, active time.Duration) {
	switch {
	case event.Kind == journal.NodeSettled:
		n.stopTime(active)
	case event.Kind == journal.NodeStarted && n.started.IsZero():
		n.isTimed, n.timedFrom = true, active // The wait for an approval to start is not its own time.
	case !n.isTimed && (event.Kind == journal.NodeStarted || event.Kind == journal.QuestionRaised):
		n.isTimed, n.timedFrom = true, active
	}
}

func (n *Node) stopTime(active time.Duration) {
	n.Took, n.isTimed = n.tookBy(active), false
}

// tookBy returns the node's time once the run has been active for that long.
func (n *Node) tookBy(active time.Duration) time.Duration {
	if !n.isTimed {
		return n.Took
	}
	return n.Took + max(0, active-n.timedFrom)
}

// CountTo brings the time of the unfinished nodes up to the run's active time, which goes on after its last event.
func (s *State) CountTo(active time.Duration) {
	s.active = active
	for _, n := range s.Nodes {
		n.tookSoFar = n.tookBy(active)
	}
}
