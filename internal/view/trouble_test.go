package view

import (
	"slices"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

func TestABackoffIsMarkedAsWaiting(t *testing.T) {
	var state State
	var timeline Timeline
	tell := func(event journal.Event) Row {
		event.Seq, event.At = state.Events, time.UnixMilli(state.Events)
		timeline.Apply(event, state.Apply(event))
		row, _ := timeline.Row("ask")
		return row
	}
	tell(journal.Event{Kind: journal.RunLaunched, Launch: &journal.Launch{Model: "usual"}})
	tell(journal.Event{Kind: journal.RoleOpened, Node: "role"})
	tell(journal.Event{Kind: journal.NodeStarted, Node: "ask", Op: facade.OpAsk, Role: "role"})
	row := tell(journal.Event{Kind: journal.NodeProgressed, Node: "ask", Backoff: true, Text: "retry 1"})
	doing := state.Standing(facade.Plan{}, time.Now()).Working[0].What
	if row.Delay != "retry 1" || row.Model != "usual" || doing != "backs off: retry 1" || state.Waiting(journal.Running, nil, nil) != nil {
		t.Errorf("it %s, and has the row %+v", doing, row)
	}
	row = tell(journal.Event{Kind: journal.NodeProgressed, Node: "ask", BackoffOver: true})
	if row.Delay != "" || !slices.Equal(row.Marks, []Mark{{NodeRunning, 2}, {NodeWaiting, 3}, {NodeRunning, 4}}) {
		t.Errorf("got %+v", row)
	}
}
