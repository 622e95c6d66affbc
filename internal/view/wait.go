package view

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A Wait is something that holds a run up: a question, or a delay that ends by itself.
type Wait struct {
	Question *Question
	Delay    *facade.Wait
}

// MarshalJSON gives the one that is set. Both have a reason and a message.
func (w Wait) MarshalJSON() ([]byte, error) {
	if w.Question != nil {
		return json.Marshal(w.Question)
	}
	return json.Marshal(w.Delay)
}

// UnmarshalJSON tells the two apart by their reason.
func (w *Wait) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &w.Delay); err != nil || w.Delay.Reason == facade.WaitQuota ||
		w.Delay.Reason == facade.WaitNetwork || w.Delay.Reason == facade.WaitWorker {
		return err
	}
	w.Delay = nil
	return json.Unmarshal(data, &w.Question)
}

// Waits is all that holds a run up, the questions first.
type Waits []Wait

// Questions returns those that need an answer, in the script's order.
func (waits Waits) Questions() (open []Question) {
	for _, w := range waits {
		if w.Question != nil {
			open = append(open, *w.Question)
		}
	}
	return open
}

// Delays returns the rest.
func (waits Waits) Delays() (delays []facade.Wait) {
	for _, w := range waits {
		if w.Delay != nil {
			delays = append(delays, *w.Delay)
		}
	}
	return delays
}

func (waits Waits) text() (text string) {
	for _, w := range waits[:min(len(waits), listedNodes)] {
		if w.Question != nil {
			text += w.Question.Prompt() + "\n"
		} else {
			text += delayText(w.Delay) + "\n"
		}
	}
	if rest := len(waits.Questions()) - listedNodes; rest > 0 {
		text += fmt.Sprintf("asking  %d more, which are shown as these are answered, and with --json\n", rest)
	}
	return text
}

func delayText(delay *facade.Wait) string {
	text := fmt.Sprintf("waiting for the %s: %s", delay.Reason, indent(delay.Message, "        "))
	if !delay.Until.IsZero() {
		text += "\n        it goes on by itself at " + delay.Until.Local().Format(time.DateTime)
	}
	return text
}

// Waiting returns what holds up a run with that status. program and requests are the run's latest,
// so that what has been answered is left out even before the run has heard of it.
func (s *State) Waiting(status journal.Status, program *facade.Program, requests []journal.Request) (waits Waits) {
	for _, q := range s.openQuestions(program, requests) {
		if q = s.withDeadline(q); status != journal.Running {
			q.Deadline = time.Time{}
		}
		waits = append(waits, Wait{Question: &q})
	}
	seen := map[string]bool{}
	for _, n := range s.Nodes {
		if n.delay != nil && status == journal.Running && !seen[n.delay.Message] {
			seen[n.delay.Message], waits = true, append(waits, Wait{Delay: n.delay})
		}
	}
	return waits
}

// applyDelay notes what a node waits for, and reports whether that is news for the run.
func (s *State) applyDelay(n *Node, event journal.Event) (news bool) {
	ended := event.WaitOver || event.Wait != nil || event.Head != "" ||
		event.Kind != journal.NodeProgressed && event.Kind != journal.NodeSteered
	if n.delay != nil && ended {
		s.delays[n.delay.Message]--
		news, n.delay = s.delays[n.delay.Message] == 0 && event.WaitOver, nil
	}
	if event.Wait != nil {
		s.delays[event.Wait.Message]++
		news, n.delay = s.delays[event.Wait.Message] == 1, event.Wait
	}
	return news
}
