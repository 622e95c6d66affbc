package view

import (
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/journal"
)

const lineWidth = 200

// Progress folds in a live event, and returns the line that tells of it. Most events have one;
// for the others it is empty.
func (s *State) Progress(event journal.Event) string {
	n := s.Apply(event)
	switch event.Kind {
	case journal.PhaseEntered:
		return "== " + Line(event.Phase, lineWidth)
	case journal.Logged:
		return "log     " + indent(event.Text, "        ")
	case journal.Reported:
		return "report  " + Line(event.Label+" "+string(event.Item), lineWidth)
	case journal.ChildFailed:
		return "failed  " + FailedChild{FailedChild: *event.Child, place: s.placeOf(event.Child.Site)}.line()
	case journal.QuestionRaised:
		return s.questions[n.question].Prompt()
	case journal.QuestionAnswered:
		return n.says("answer", "it goes on")
	case journal.NodeStarted:
		line := "start   " + n.Heading() + s.standing()
		if event.Match != nil && event.Match.Run != "" {
			line += "\n        " + n.why()
		}
		return line
	case journal.NodeSettled:
		word := map[NodeStatus]string{NodeCompleted: "done", NodeFailed: "failed"}[n.Status]
		if n.isReused() {
			word = "reused"
		} else if n.ExitedNonzero() {
			word = n.Word()
		}
		return fmt.Sprintf("%-7s %s%s", word, n.Heading(), n.details())
	case journal.NodeSteered:
		return s.steeringLine(event.Steering)
	case journal.RunStopping:
		return "stop    " + indent(event.Text, "        ")
	case journal.RunRetuned:
		return fmt.Sprintf("limit   %s at once from now on", count(event.Launch.Concurrency, "ask"))
	case journal.WorkspaceChanged:
		if event.Text != "" && s.settled > 0 {
			return "warning " + editWarning(event.Text)
		} else if event.Text != "" {
			return "changed " + Line(event.Text, 2*lineWidth)
		}
	case journal.NodeProgressed:
		switch {
		case s.news && n.delay != nil:
			return delayText(n.delay)
		case s.news:
			return "going on: the wait is over"
		case event.Switch != nil:
			return n.says("switch", switchText(*event.Switch))
		case event.Todo != nil:
			return n.says("todo", n.TodoText())
		case event.Warning != "":
			return "warning " + Line(event.Warning, 4*lineWidth)
		case event.Heard > 0:
			return n.says("heard", "the message is in its conversation")
		case event.Text != "":
			return n.says("note", Line(event.Text, 2*lineWidth))
		case event.Compacted == "cleared":
			return n.says("compact", "old tool results are cleared")
		case event.Compacted != "":
			return n.says("compact", "the conversation is summarised")
		case event.Rejections > 0:
			return n.says("repair", fmt.Sprintf("the result does not fit its type (attempt %d)", n.Rejections))
		case event.Label != "":
			return n.says("tool", Line(ToolText(event.Label), lineWidth/2))
		}
	}
	return ""
}

// standing tells how much is still to come and what has been spent, while there is a queue.
func (s *State) standing() string {
	if s.queued == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d queued%s)", s.queued, usageOf(s.usage).text())
}

// details says how a node went, or has gone so far.
func (n *Node) details() string {
	var facts []string
	if n.ExitCode != nil {
		facts = append(facts, fmt.Sprintf("exit %d", *n.ExitCode))
	}
	if n.IsSettled() && n.Took > 0 {
		facts = append(facts, duration(n.Took))
	} else if !n.IsSettled() && n.tookSoFar > 0 {
		facts = append(facts, duration(n.tookSoFar)+" so far")
	}
	if n.Usage != nil {
		facts = append(facts, count(int(n.Usage.tokens()), "token"))
	}
	if n.Rejections > 0 {
		facts = append(facts, count(n.Rejections, "rejected result"))
	}
	if open := len(n.Todo) - n.todosDone(); open > 0 {
		facts = append(facts, count(open, "open to-do"))
	}
	if n.Fallback != "" {
		facts = append(facts, "with "+Line(n.Fallback, labelWidth))
	}
	text := ""
	if len(facts) > 0 {
		text = " (" + strings.Join(facts, ", ") + ")"
	}
	if n.Failure != nil {
		text += ": " + Line(n.Failure.Error(), 2*lineWidth)
	}
	return text
}
