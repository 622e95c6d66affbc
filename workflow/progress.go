package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
)

// recordProgress adds a step of a task to the batch. An error is for the task, and stops the run.
func (l *loop) recordProgress(ctx context.Context, n *node, progress facade.Progress) error {
	if progress.Dispatch != nil && progress.Dispatch.ID != n.dispatch.ID {
		l.log.makeDurable()
	}
	if !l.budget.charge(n, progress) {
		return l.status.stop
	}
	event := journal.Event{
		Kind:      journal.NodeProgressed,
		Node:      n.call.Node,
		Subagent:  progress.StartsSubagent,
		Usage:     progress.Usage,
		Text:      textfile.Clip(progress.Notice, maxLogBytes),
		Warning:   textfile.Clip(progress.Warning, maxLogBytes),
		Footprint: l.tracker.note(ctx, n, progress.Footprint),
		WaitOver:  progress.WaitOver,
		Dispatch:  progress.Dispatch,
		Todo:      progress.Todo,
		Switch:    progress.Switch,
		Intent:    progress.Intent,
		State:     progress.State,

		Backoff:     progress.Backoff,
		BackoffOver: progress.BackoffOver,
	}
	l.notebook.store(ctx, progress.Notes, &event)
	n.dispatch.State = cmp.Or(progress.State, n.dispatch.State)
	n.usage = n.usage.Add(progress.Usage)
	n.switched = n.switched || progress.Switch != nil
	n.idle = progress.Wait != nil || progress.Notice != "" && !n.isAway()
	n.actsFreely = n.actsFreely || progress.Acts
	if n.call.Op == facade.OpMerge && progress.Footprint != nil {
		// The tracker has just looked at them, so an earlier edit of the user's is known as theirs.
		n.merging = map[string]bool{}
		for _, path := range progress.Footprint.Read {
			n.merging[path] = true
		}
	}
	if progress.Intent != "" {
		n.intent = progress.Intent
		l.log.makeDurable()
	}
	var refusal error
	if progress.Wait != nil && l.launch.NoWait {
		refusal = refuseWait(progress.Wait)
	} else {
		event.Wait = progress.Wait
	}
	if err := l.recordTurns(n, progress, &event); err != nil {
		return err
	}
	n.tools = n.tools.after(progress)
	event.Calling = n.mayWrite()
	l.log.append(event)
	return refusal
}

// recordTurns adds a step's turns to the node's conversation, and sums them up in their event.
func (l *loop) recordTurns(n *node, step facade.Progress, event *journal.Event) error {
	turns := step.Turns
	if len(turns) == 0 {
		return nil
	}
	head, err := l.log.batch.AddTurns(n.head, turns)
	if err != nil {
		return fmt.Errorf("record a turn of %s: %w", n.call.Node, err)
	}
	n.head = head
	event.Head = head

	var tools []string
	for _, turn := range turns {
		switch {
		case turn.Compaction != nil && turn.Text == "":
			event.Compacted = "cleared"
		case turn.Compaction != nil:
			event.Compacted = "summarised"
		case turn.Subagent != "": // All of a subagent's turns are within one tool call of the ask.
		case turn.Speaker == facade.SpeakerModel:
			n.acting = ""
		}
		for _, call := range turn.ToolCalls {
			tools = append(tools, call.Name+" "+textfile.Clip(call.Arguments, maxLabelBytes/2))
			if !slices.Contains(step.ReadOnlyTools, call.Name) {
				n.acting += call.Arguments
			}
		}
		if turn.Mark == facade.MarkRejected {
			event.Rejections++
		}
		if turn.Mark == facade.MarkSteer {
			event.Heard++
			n.heard++
		}
		if turn.Speaker != facade.SpeakerUser { // Only a user's turn is free to make again.
			l.log.makeDurable()
		}
	}
	event.Label = oneLine(strings.Join(tools, ", "))
	return nil
}

// refuseWait returns the stop of a launch that may not wait.
func refuseWait(wait *facade.Wait) error {
	reason := facade.StopProvider
	if wait.Reason == facade.WaitWorker {
		reason = facade.StopMachine
	}
	return &facade.Stop{
		Reason:   reason,
		Provider: wait.Provider,
		Message:  wait.Message + "\nThe run was told not to wait; resume it later.",
	}
}
