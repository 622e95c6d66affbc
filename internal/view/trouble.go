package view

import (
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// Some trouble shows in no node's Status: a workflow that has thrown is no node, an ask that backs off is running, and
// a command has completed whatever its exit code. This file keeps those from passing for work that goes well.

// A FailedChild is a workflow that has thrown at one site, with the error of the first time.
type FailedChild struct {
	facade.FailedChild
	// Count is how many of that site's calls of it have thrown.
	Count int `json:"count"`
	// place is the file and line of the site. Empty means unknown.
	place string
}

// Text tells a model of it in one line.
func (c FailedChild) Text() string {
	return fmt.Sprintf("%s  workflow %s%s", Clean(c.Site), Line(c.Child, labelWidth), c.details())
}

// line tells a person of it.
func (c FailedChild) line() string {
	return fmt.Sprintf("workflow %s  %s%s", Line(c.Child, labelWidth), reference(c.place, c.Site), c.details())
}

func (c FailedChild) details() string {
	times := ""
	if c.Count > 1 {
		times = fmt.Sprintf(" (%d times)", c.Count)
	}
	return times + ": " + Line(c.Error.Message, 2*lineWidth)
}

func (s *State) noteFailedChild(child facade.FailedChild) {
	at := slices.IndexFunc(s.failedChildren, func(c FailedChild) bool {
		return c.Site == child.Site && c.Child == child.Child
	})
	if at < 0 {
		at, s.failedChildren = len(s.failedChildren), append(s.failedChildren, FailedChild{FailedChild: child, place: s.placeOf(child.Site)})
	}
	s.failedChildren[at].Count++
}

// applyBackoff notes that an ask waits to send its request again, or no longer does.
func (n *Node) applyBackoff(event journal.Event) {
	switch {
	case event.Backoff:
		n.Backoff = Line(event.Text, 2*lineWidth)
	case event.BackoffOver, event.Wait != nil, event.Switch != nil, event.Head != "",
		event.Kind == journal.NodeStarted, event.Kind == journal.NodeSettled:
		n.Backoff = ""
	}
}

// HeldUp says why a running ask does nothing for now: it backs off, or waits for a quota, the network or a worker.
// It returns "" for a node that is not held up.
func (n *Node) HeldUp() string {
	if n.delay != nil {
		return n.delay.Message
	}
	return n.Backoff
}

// ExitedNonzero reports whether the node is a command that ran to its end, with an exit code other than 0.
func (n *Node) ExitedNonzero() bool { return n.ExitCode != nil && *n.ExitCode != 0 }

// Word says to people how the node stands. Unlike its Status, it tells of an exit code and of being held up.
func (n *Node) Word() string {
	switch {
	case n.ExitedNonzero():
		return fmt.Sprintf("exit %d", *n.ExitCode)
	case n.HeldUp() != "":
		return string(NodeWaiting)
	}
	return string(n.Status)
}
