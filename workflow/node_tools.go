package workflow

import (
	"slices"

	"github.com/glmflow/glmflow/facade"
)

// openCalls are the tool calls of an ask that have no result yet. They are carried out in order, and only those
// that cannot write run side by side. So the first one tells whether the ask may be writing.
type openCalls struct {
	// writes says for each call whether its tool can change the workspace.
	writes []bool
	// asking says that the first waits for a person's approval.
	asking bool
}

// mayWrite reports whether the call at hand may be changing the workspace.
func (c openCalls) mayWrite() bool { return len(c.writes) > 0 && c.writes[0] && !c.asking }

// after returns the calls that are open after a step.
func (c openCalls) after(progress facade.Progress) openCalls {
	for _, turn := range progress.Turns {
		if turn.Subagent != "" { // All of a subagent's turns are within one tool call of the ask.
			continue
		}
		c.asking = turn.Mark == facade.MarkAsking
		switch {
		case turn.Speaker == facade.SpeakerModel:
			c.writes = nil
			for _, call := range turn.ToolCalls {
				c.writes = append(c.writes, !slices.Contains(progress.ReadOnlyTools, call.Name))
			}
		case turn.Speaker == facade.SpeakerTool && len(c.writes) > 0:
			c.writes = c.writes[1:]
		}
	}
	return c
}
