package workflow

import (
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// failedReason is why work that failed runs again.
const failedReason = "it failed"

// lastGoodTurn returns the turn from which a node goes on with an earlier ask that has failed, or "" if it starts anew.
func (m *matcher) lastGoodTurn(n *node, w *work) string {
	h := m.history
	if w.op != facade.OpAsk || w.fault != failedReason || w.head == "" || n.isIsolated() || n.skipped {
		return ""
	}
	// What it has seen must hold as well. Whoever retries may have mended what a shell or a search had shown it.
	w.fault = ""
	stale := h.staleness(w)
	doubt, _ := h.doubtOf(w)
	w.fault = failedReason
	outcome, err := h.outcomeOf(w)
	if err != nil || stale != "" || doubt != "" {
		return ""
	}
	turns, err := h.journal.Turns(n.role.head, w.head)
	if err != nil || len(turns) == 0 || isConversationsFault(outcome.Failure, turns, w.isRetried) {
		return ""
	}
	good, replies := goodStart(turns)
	if limit := n.maxTurns(); good == nil || limit > 0 && replies >= limit {
		return ""
	}
	head, _ := new(journal.Batch).AddTurns(n.role.head, good) // They have been stored before.
	return head
}

// isConversationsFault reports whether an ask would likely fail again from the same turns: they have overflowed the
// window, a filter has refused them, the agent was going in circles, or someone has ended it.
func isConversationsFault(failure *facade.Failure, turns []facade.Turn, isRetried bool) bool {
	switch {
	case slices.ContainsFunc(turns, func(turn facade.Turn) bool { return turn.Mark == facade.MarkSteer || turn.IsOfInstalledAgent() }):
		return true
	case failure.Code == facade.AskLimitExceeded:
		return false
	case isRetried: // Going on has been tried.
		return true
	case failure.Code == facade.ValidationFailed, failure.Code == facade.ResultNotSubmitted, failure.ProviderStop != nil:
		return false
	}
	// Of the other failures, those that end with a reply are about that reply: it was empty, or was cut.
	return failure.Code != facade.DriverError || turns[len(turns)-1].Speaker != facade.SpeakerModel
}

// goodStart returns the turns up to the last results of tools that came before any attempt at an answer, and how many
// replies are among them. It returns nil if there are no such results.
func goodStart(turns []facade.Turn) (good []facade.Turn, replies int) {
	open, seen := 0, 0
	for i, turn := range turns {
		isSubmission := func(call facade.ToolCall) bool { return call.Name == facade.SubmitTool }
		switch {
		case turn.Subagent != "":
		case turn.Speaker == facade.SpeakerModel && (turn.ToolCalls == nil || slices.ContainsFunc(turn.ToolCalls, isSubmission)),
			turn.Mark == facade.MarkInterrupted:
			return good, replies
		case turn.Speaker == facade.SpeakerModel:
			open = len(turn.ToolCalls)
			seen++
		case turn.Speaker == facade.SpeakerTool:
			if open--; open == 0 {
				good, replies = turns[:i+1], seen
			}
		}
	}
	return good, replies
}
