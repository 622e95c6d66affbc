package chat

import (
	"context"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const noteWidth = 400

// A narrator shows what the chat's agent says and does. It is safe for concurrent use.
type narrator struct {
	// console gets it.
	console Console

	// mu guards the rest.
	mu sync.Mutex
	// node is the ask that is under way, or "".
	node string
	// shown is as much of the current reply as has been shown.
	shown string
	// hasReplied says that an ask has given a reply, which was shown, since the last question.
	hasReplied bool
	// failed counts the asks that have given no reply, and were not interrupted.
	failed int
}

// follow returns an ask's task with its replies shown.
func (n *narrator) follow(task facade.Task) facade.Task {
	record := task.Record
	task.Stream = n.stream
	task.Record = func(ctx context.Context, progress facade.Progress) error {
		for _, turn := range progress.Turns {
			if turn.Speaker == facade.SpeakerModel && turn.Subagent == "" {
				n.finish(turn.Text)
			} else if turn.Failed && turn.Subagent == "" && turn.Mark != facade.MarkInterrupted {
				n.console.Note("    " + view.Line(turn.Text, noteWidth/2))
			}
		}
		return record(ctx, progress)
	}
	return task
}

// stream shows what is new in a reply so far. If a request is tried again, its reply starts a new line.
func (n *narrator) stream(soFar string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.extend(soFar)
}

func (n *narrator) extend(soFar string) {
	if !strings.HasPrefix(soFar, n.shown) {
		n.breakLine()
	}
	if news := soFar[len(n.shown):]; news != "" {
		n.console.Say(view.Clean(news))
	}
	n.shown = soFar
}

func (n *narrator) finish(reply string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.extend(reply)
	n.breakLine()
}

func (n *narrator) endLine() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.breakLine()
}

func (n *narrator) breakLine() {
	if n.shown != "" && !strings.HasSuffix(n.shown, "\n") {
		n.console.Say("\n")
	}
	n.shown = ""
}

// tell shows what an event of the chat's run says of tools, delays and warnings.
func (n *narrator) tell(event journal.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	note := func(label, text string) {
		if text != "" {
			n.breakLine()
			n.console.Note(label + view.Line(text, noteWidth))
		}
	}
	switch event.Kind {
	case journal.RunLaunched:
		note("", "chat "+view.ShortID(event.Run)+" with "+event.Launch.Model+". Type /help for the commands.")
		for _, caution := range event.Launch.Cautions {
			note("warning: ", caution)
		}
	case journal.NodeQueued, journal.NodeStarted:
		n.node = event.Node
	case journal.NodeProgressed:
		note("  ", view.ToolText(event.Label))
		note("  ", event.Text)
		note("warning: ", event.Warning)
		if event.Wait != nil {
			note("  ", event.Wait.Message)
		}
	case journal.NodeSettled:
		n.node = ""
		switch failure := event.Outcome.Failure; {
		case event.Op != facade.OpAsk, event.Match != nil && event.Match.Verdict == journal.Reused:
		case failure == nil:
			n.hasReplied = true
		case failure.Code != facade.Skipped:
			n.failed++
		}
	}
}

// ask shows a question, without the reply in it that has just been shown.
func (n *narrator) ask(question view.Question) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.breakLine()
	hasReplied := n.hasReplied
	n.hasReplied = false
	switch text := question.Message; {
	case question.From != "script", question.Choices != nil:
		n.console.Note(view.Clean(question.Text()))
	case !hasReplied, text == planTooLong:
		n.console.Note(view.Clean(text))
	case strings.HasSuffix(text, approvalHint):
		n.console.Note(approvalHint)
	}
}

// current returns the ask that is under way, or "".
func (n *narrator) current() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.node
}

func (n *narrator) failures() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.failed
}
