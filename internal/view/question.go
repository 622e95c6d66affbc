package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

const (
	questionPrefix = "dwfq-"
	questionMargin = "        "
	// runFragment is how much of its run's id a question's id holds.
	runFragment = 13
)

// CutNotice says why a question that is Cut takes no yes.
const CutNotice = "Only the start of this question was stored, so it cannot be approved. " +
	"Answer no, or resume the run (stop it first if it is running) to be asked it whole"

// A Question is something that a run waits to be told.
type Question struct {
	// Reason is "approval" for what only a person may decide, with one of the Choices, and else "question".
	Reason string `json:"reason"`
	// ID is, for a hole, its site.
	ID string `json:"id"`
	// From is agent, script or hole.
	From string `json:"from"`
	// Message is the question. With Details, it is only a headline.
	Message string `json:"message"`
	// Details show all that a yes would allow. Whatever takes a yes must show them whole.
	Details []facade.Detail `json:"details,omitempty"`
	// Cut says that the journal has only the start of the question, so that a yes is refused.
	Cut     bool   `json:"cut,omitempty"`
	Context string `json:"context,omitempty"`
	// Name is that of the agent's role, or of the hole.
	Name string `json:"name,omitempty"`
	Node string `json:"node"`
	Line int    `json:"line,omitempty"`
	// Type is that of a hole, or of an answer that is not text. Schema is the answer's.
	Type    string          `json:"type,omitempty"`
	Schema  json.RawMessage `json:"schema,omitempty"`
	Choices []string        `json:"choices,omitempty"`
	// PersonOnly says that no model may answer it, although it has no Choices.
	PersonOnly bool `json:"personOnly,omitempty"`
	// Deadline is when a running run stops if an approval has no answer.
	Deadline time.Time `json:"deadline,omitzero"`
	// RaisedAt is when it was asked.
	RaisedAt time.Time `json:"raisedAt,omitzero"`
	// place is that of its call among the script's, from 1. Zero means unknown.
	place int
	// isTaken says that the run has read its answer.
	isTaken bool

	Run string `json:"-"`
	Key string `json:"-"`
}

// IsHole reports whether the answer is the body of a hole.
func (q Question) IsHole() bool { return q.From == "hole" }

// NeedsPerson reports whether no model may give the answer.
func (q Question) NeedsPerson() bool { return q.Choices != nil || q.PersonOnly }

// IsHoleID reports whether id has the form of a hole's.
func IsHoleID(id string) bool { return strings.HasPrefix(id, "hole#") }

func newQuestion(event journal.Event, n *Node) Question {
	run := strings.TrimPrefix(event.Run, journal.IDPrefix)
	q := Question{
		Reason:  "question",
		ID:      fmt.Sprintf("%s%s-%d", questionPrefix, run[:min(len(run), runFragment)], event.Seq),
		From:    "script",
		Message: event.Question.Text,
		Details: event.Question.Details,
		Cut:     event.Question.IsCut() && (event.Question.Choices != nil || n.Op == facade.OpHuman),
		Context: event.Question.Context,
		Node:    n.ID,
		Run:     event.Run,
		Key:     event.Question.Key,

		RaisedAt: event.At,
		place:    event.Place,
	}
	q.PersonOnly = event.Question.PersonOnly
	if q.Choices = event.Question.Choices; q.Choices != nil {
		q.Reason, q.Type = "approval", strings.Join(q.Choices, " | ")
	}
	switch n.Op {
	case facade.OpAsk:
		q.From, q.Name = "agent", n.Role
	case facade.OpHole:
		q.ID, _, _ = strings.Cut(n.ID, "@")
		if q.From, q.Name = "hole", n.Label; q.Message == "" {
			q.Message = q.Name
		}
	}
	return q
}

// RunOfQuestion returns the start of the id of a question's run, or "" if id is no question's.
func RunOfQuestion(id string) string {
	if rest, ok := strings.CutPrefix(id, questionPrefix); ok && len(rest) > runFragment {
		return journal.IDPrefix + rest[:runFragment]
	}
	return ""
}

// WasAsked reports whether the run ever raised the question with that id.
func (s *State) WasAsked(id string) bool {
	for _, q := range s.questions {
		if q.ID == id {
			return true
		}
	}
	return false
}

// withDeadline counts from the launch if that is later than the question.
func (s *State) withDeadline(q Question) Question {
	if q.Choices != nil {
		q.Deadline = slices.MaxFunc([]time.Time{q.RaisedAt, s.launched},
			time.Time.Compare).Add(cmp.Or(s.launch.ApprovalTimeout, journal.DefaultApprovalTimeout))
	}
	return q
}

// openQuestions returns them in the order in which the script made their calls.
func (s *State) openQuestions(program *facade.Program, requests []journal.Request) (open []Question) {
	settled := map[[2]string]bool{}
	for _, request := range requests {
		settled[[2]string{request.Node, request.Key}] = true
	}
	holes, skipped := map[string]bool{}, SkippedBy(requests)
	for i, q := range s.questions {
		n := s.byID[q.Node]
		if n.Status != NodeWaiting || n.question != i || settled[[2]string{q.Node, q.Key}] || holes[q.ID] || skipped[n.ID] {
			continue
		}
		site := program.Site(q.Node)
		if q.Node == journal.LaunchNode && len(s.launch.Commands.Ask) > 0 {
			site = &facade.Site{}
		}
		if site == nil || site.Filled {
			continue
		}
		if q.Line, q.Type = site.Line, cmp.Or(q.Type, site.Type); site.Op == facade.OpHuman {
			q.Schema = site.Schema
		}
		// One body serves every branch that waits at a hole.
		holes[q.ID], open = q.IsHole(), append(open, q)
	}
	s.sortByCall(open)
	return open
}

// sortByCall falls back on the order of the nodes for the questions of a journal that does not give their places.
func (s *State) sortByCall(open []Question) {
	nodeOrder := map[string]int{}
	if slices.ContainsFunc(open, func(q Question) bool { return q.place == 0 }) {
		for i, n := range s.Nodes {
			nodeOrder[n.ID] = i + 1
		}
	}
	slices.SortFunc(open, func(a, b Question) int {
		return cmp.Or(nodeOrder[a.Node]-nodeOrder[b.Node], a.place-b.place)
	})
}

// Text shows the whole question.
func (q Question) Text() string {
	text := q.Message
	if q.Name != "" && q.Name != text {
		text = q.Name + ": " + text
	}
	if q.Choices != nil {
		text = reveal(text)
	}
	if q.Details != nil {
		text += "\n" + strings.TrimSuffix(q.DetailsText(), "\n")
	}
	if q.Cut {
		text += "\n" + CutNotice + "."
	}
	if q.Context != "" {
		text += "\n" + q.Context
	}
	if q.Type != "" {
		text += "\n(" + q.Type + ")"
	}
	if !q.Deadline.IsZero() {
		text += "\nWith no answer by " + q.Deadline.Local().Format(time.DateTime) + ", the run stops."
	}
	return "asking  " + indent(text, questionMargin)
}

// Prompt shows the question, and the command that answers it.
func (q Question) Prompt() string {
	how := "TEXT"
	if q.IsHole() {
		how = "'STATEMENTS'"
	}
	return fmt.Sprintf("%s\n%sto answer: %s", q.Text(), questionMargin, q.Command(how))
}

// Command returns the command line that answers the question with the argument answer.
func (q Question) Command(answer string) string {
	return fmt.Sprintf("glmflow answer %s %s --question '%s'", ShortID(q.Run), answer, q.ID)
}
