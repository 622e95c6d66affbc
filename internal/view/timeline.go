package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
)

const (
	// keptEntries and entryBytes bound the log of a Timeline. The journal has the rest.
	keptEntries = 1000
	entryBytes  = 4 << 10
)

// A Timeline adds to a State what happened when, so that a reader can ask for what has changed
// since an event. The zero value is a run with no events.
type Timeline struct {
	// Launches are in order. Each ends with its owner's latest event or sign of life.
	Launches []Interval
	// Calls counts by site the calls that are not awaited, and Fed the reports by artifact.
	Calls, Fed map[string]int

	// watch tells when the owner was last alive.
	watch journal.Stopwatch
	rows  map[string]*Row
	// touched holds for each event the row that it changed, or nil.
	touched []*Row
	entries []Entry
	// heads holds the last turn of each role's settled asks, and inherited is the header's Conversations.
	heads, inherited map[string]string
}

// An Interval is in milliseconds since 1970.
type Interval struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// A Row is a node with its past.
type Row struct {
	Node
	// Index is its place among the run's nodes, and Changed its latest event.
	Index   int   `json:"index"`
	Changed int64 `json:"changed"`
	// RoleNode is the node that opened its role.
	RoleNode string `json:"roleNode,omitempty"`
	// Tool is the call that a running ask is in, or its latest notice, and Delay why it is held up.
	Tool  string `json:"tool,omitempty"`
	Delay string `json:"delay,omitempty"`
	// Marks are the changes of its status. It counts as waiting during a delay.
	Marks []Mark `json:"marks"`

	// Since and Head are the turn before an ask's own, and its last. Settled is the event with its outcome, or zero.
	Since, Head string `json:"-"`
	Settled     int64  `json:"-"`
}

// A Mark is a status, from a time in milliseconds since 1970.
type Mark struct {
	Status NodeStatus `json:"status"`
	At     int64      `json:"at"`
}

// An Entry is a line of a run's log.
type Entry struct {
	Seq  int64     `json:"seq"`
	At   time.Time `json:"at"`
	Kind string    `json:"kind"`
	Node string    `json:"node,omitempty"`
	Text string    `json:"text"`
}

// Apply folds in the next event. n is what State.Apply returned for it.
func (t *Timeline) Apply(event journal.Event, n *Node) {
	if t.rows == nil {
		t.rows, t.heads, t.Calls, t.Fed = map[string]*Row{}, map[string]string{}, map[string]int{}, map[string]int{}
	}
	reach(t.Launches, t.watch.Read(&event))
	if at := event.At.UnixMilli(); event.Kind == journal.RunLaunched {
		t.Launches = append(t.Launches, Interval{at, at})
	}
	switch event.Kind {
	case journal.RunCreated:
		t.inherited = event.Header.Conversations
	case journal.RoleOpened:
		t.heads[event.Node] = t.inherited[event.Label]
	case journal.Reported:
		t.Fed[event.Label]++
	}
	if site, _, _ := strings.Cut(event.Node, "@"); n == nil && site != "" {
		t.Calls[site]++
	}
	t.log(event)
	t.touched = append(t.touched, t.applyToRow(event, n))
}

// LaunchesTo returns a copy of the Launches, in which the last reaches a sign of life that it has left. That may be nil.
func (t *Timeline) LaunchesTo(sign *journal.Sign) []Interval {
	launches := slices.Clone(t.Launches)
	if sign != nil {
		reach(launches, *sign)
	}
	return launches
}

// reach lets the last launch go on to a sign of life.
func reach(launches []Interval, sign journal.Sign) {
	if last := len(launches) - 1; last >= 0 {
		launches[last].To = max(launches[last].To, sign.At.UnixMilli())
	}
}

func (t *Timeline) applyToRow(event journal.Event, n *Node) *Row {
	if n == nil || n.ID == journal.LaunchNode {
		return nil
	}
	row := t.rows[n.ID]
	if row == nil {
		row = &Row{Index: len(t.rows), RoleNode: event.Role}
		t.rows[n.ID] = row
	}
	row.Node, row.Changed, row.Tool, row.Delay = *n, event.Seq, n.doing, n.HeldUp()
	if event.Since != "" {
		t.heads[row.RoleNode] = event.Since
	}
	if event.Head != "" {
		if row.Head == "" {
			row.Since = t.heads[row.RoleNode]
		}
		row.Head = event.Head
	}
	if event.Kind == journal.NodeSettled {
		row.Settled, row.Tool = event.Seq, ""
		t.heads[row.RoleNode] = cmp.Or(row.Head, t.heads[row.RoleNode])
	}
	status := n.Status
	if row.Delay != "" {
		status = NodeWaiting
	}
	if len(row.Marks) == 0 || row.Marks[len(row.Marks)-1].Status != status || event.Kind == journal.NodeStarted {
		row.Marks = append(row.Marks, Mark{status, event.At.UnixMilli()})
	}
	return row
}

func (t *Timeline) log(event journal.Event) {
	entry := Entry{Seq: event.Seq, At: event.At, Text: event.Text}
	switch event.Kind {
	case journal.Logged:
		entry.Kind = "log"
	case journal.PhaseEntered:
		entry.Kind, entry.Text = "phase", event.Phase
	case journal.Reported:
		if event.Label == "" { // The others are in their artifacts.
			entry.Kind, entry.Text = "report", string(event.Item)
		}
	case journal.NodeProgressed:
		entry.Kind, entry.Node = "note", event.Node
	case journal.NodeSteered:
		entry.Kind, entry.Node, entry.Text = "note", event.Node, "is skipped"
		if !event.Steering.Skip {
			entry.Text = "was sent the message: " + event.Steering.Text
		}
	case journal.ChildFailed:
		entry.Kind, entry.Text = "note", fmt.Sprintf("the workflow %s failed: %s", event.Child.Child, event.Child.Error.Message)
	case journal.WorkspaceChanged:
		entry.Kind = "changed"
	case journal.RunStopping:
		entry.Kind = "stop"
	case journal.RunLaunched:
		entry.Kind, entry.Text = "run", "resumed"
		if len(t.Launches) == 1 {
			entry.Text = "started"
		}
	case journal.RunSettled:
		entry.Kind, entry.Text = "run", strings.TrimSpace(string(event.Ending.Status)+" "+
			string(event.Ending.StopReason))
	}
	if entry.Text = textfile.Clip(entry.Text, entryBytes); entry.Kind != "" && entry.Text != "" {
		t.entries = append(t.entries[max(0, len(t.entries)-keptEntries+1):], entry)
	}
}

// Between returns the rows that the events from one up to another changed, as they are now, and
// what is kept of those events' entries. The results share nothing that Apply changes.
func (t *Timeline) Between(from, to int64) (rows []Row, entries []Entry) {
	rows, entries = []Row{}, []Entry{}
	seen := map[*Row]bool{nil: true}
	for _, row := range t.touched[from:to] {
		if !seen[row] {
			seen[row], rows = true, append(rows, *row)
		}
	}
	for _, entry := range t.entries {
		if entry.Seq >= from && entry.Seq < to {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return a.Index - b.Index })
	return rows, entries
}

// Row returns that of a node.
func (t *Timeline) Row(node string) (Row, bool) {
	if row := t.rows[node]; row != nil {
		return *row, true
	}
	return Row{}, false
}
