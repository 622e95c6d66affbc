package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/journal"
)

// listedTargets is how many asks a list of targets names.
const listedTargets = 50

// A DeliveryStatus says how far a message or a skip has come.
type DeliveryStatus string

// The states of a Delivery.
const (
	// Pending is for one that is stored, and that the run has yet to take in.
	Pending DeliveryStatus = "pending"
	// Delivered is for one that the run has journaled. The ask cannot finish without it.
	Delivered DeliveryStatus = "delivered"
	// Ended is for a skip whose ask has ended.
	Ended DeliveryStatus = "ended"
)

// A Delivery says what has become of a message to an ask, or of a skip.
type Delivery struct {
	RunID  string         `json:"runId"`
	Node   string         `json:"node"`
	Role   string         `json:"role"`
	Status DeliveryStatus `json:"status"`
	// Stopped says that no process has the run, so that it takes a resume.
	Stopped bool `json:"stopped,omitempty"`
	// Waits says that the agent waits for an answer, and reads the message only after that.
	Waits bool `json:"waitsForAnswer,omitempty"`
	// Skip says that it is no message.
	Skip bool `json:"-"`
}

// Text says it in a sentence or two.
func (d Delivery) Text() string {
	who := fmt.Sprintf("%s (%s)", Line(d.Role, labelWidth), d.Node)
	switch {
	case d.Status == Ended:
		return who + " is skipped, and its commands have ended."
	case d.Stopped && d.Skip:
		return who + " will be skipped when the run is resumed: glmflow resume " + ShortID(d.RunID)
	case d.Stopped:
		return who + " will get the message when the run is resumed: glmflow resume " + ShortID(d.RunID)
	case d.Status == Pending:
		return "That is stored for " + who + ", but the run has not taken it in yet; see glmflow show " + ShortID(d.RunID)
	case d.Skip:
		return who + " is being skipped."
	case d.Waits:
		return "Delivered, but " + who + " waits for an answer first; see glmflow show " + ShortID(d.RunID)
	}
	return "Delivered: " + who + " reads the message before its next request, and cannot finish without it."
}

// Targets lists asks, each on a new line, those that are at work first.
func Targets(asks []*Node) string {
	var atWork, others []*Node
	for _, n := range asks {
		if n.Status == NodeRunning || n.Status == NodeWaiting {
			atWork = append(atWork, n)
		} else {
			others = append(others, n)
		}
	}
	var b strings.Builder
	for _, n := range slices.Concat(atWork, others)[:min(len(asks), listedTargets)] {
		fmt.Fprintf(&b, "\n  %-9s %s", n.Status, n.Heading())
	}
	if len(asks) > listedTargets {
		fmt.Fprintf(&b, "\n  and %d more", len(asks)-listedTargets)
	}
	return b.String()
}

// Node returns the one with an id, or nil.
func (s *State) Node(id string) *Node { return s.byID[id] }

// RoleNode returns the id of the call that opened the node's role, or "".
func (n *Node) RoleNode() string { return n.roleNode }

// HasWorked reports whether the node has started, or has reused work that had.
func (n *Node) HasWorked() bool { return !n.started.IsZero() || n.isReused() }

// IsSettled reports whether the node has its outcome.
func (n *Node) IsSettled() bool { return n.Status == NodeCompleted || n.Status == NodeFailed }

// applySteering notes the messages that an ask has yet to read, and that it is to be skipped.
func (n *Node) applySteering(event journal.Event) {
	switch steering := event.Steering; {
	case event.Kind == journal.NodeSettled:
		n.Skipping = false
	case steering == nil:
		n.Unread -= event.Heard
	case steering.Skip:
		n.Skipping = true
	default:
		n.Unread++
	}
}

func (s *State) steeringLine(steering *journal.Steering) string {
	n := cmp.Or(s.byID[steering.Node], &Node{ID: steering.Node})
	if steering.Skip {
		return "skip    " + n.Heading()
	}
	return n.says("steer", Line(steering.Text, lineWidth))
}

// rewindWarnings say, once a run that began with a rewind has ended, where it has not done what one would expect.
func (s *State) rewindWarnings() (warnings []string) {
	if s.rewind == nil || !s.isOver {
		return nil
	}
	isReused, wentOn := map[string]bool{}, false
	for _, n := range s.Nodes {
		if n.isReused() {
			isReused[n.Match.Node] = true
		} else if n.Match != nil && n.Match.Verdict == journal.Continued {
			cut := func(w journal.RewoundWork) bool { return w.Run == n.Match.Run && w.Node == n.Match.Node }
			wentOn = wentOn || slices.ContainsFunc(s.rewind.Works, cut)
		}
	}
	if !slices.ContainsFunc(s.rewind.Works, func(w journal.RewoundWork) bool { return w.Fate == journal.FateCut }) {
		return nil
	}
	if !wentOn {
		warnings = append(warnings, "the script did not wait for the ask "+s.rewind.Node+", or did not make it with "+
			"the same input, so no agent went on from the rewound turn, or got its message")
	}
	if left := slices.DeleteFunc(slices.Clone(s.rewind.Writers), func(node string) bool { return isReused[node] }); len(left) > 0 {
		warnings = append(warnings, "these nodes of the rewound run were not reused, and their edits were not taken "+
			"back: "+Line(strings.Join(left, ", "), lineWidth))
	}
	return warnings
}
