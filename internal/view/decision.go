package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// quotedAnswerWidth is how much of an answer a sentence repeats.
const quotedAnswerWidth = 200

// A Decision is what has become of a question or a hole.
type Decision struct {
	// Open says that it still waits for an answer.
	Open bool `json:"open"`
	// Answer is the one that counts. It is empty for a hole, and if the question has ended without one.
	Answer string `json:"answer,omitempty"`
	// Text says it all in one sentence.
	Text string `json:"text"`
	// Pending says that the run has yet to read the Answer.
	Pending bool `json:"-"`
	// Lapsed says that it has ended without an answer.
	Lapsed bool `json:"-"`
}

// Clause returns the Text as a part of a longer sentence.
func (d Decision) Clause() string {
	return strings.ToLower(d.Text[:1]) + strings.TrimSuffix(d.Text[1:], ".")
}

// Decision says what has become of the question with that id, which the run must have asked. run, program and
// requests are the run's latest.
func (s *State) Decision(id string, run Summary, program *facade.Program, requests []journal.Request) Decision {
	if slices.ContainsFunc(run.Waiting.Questions(), func(q Question) bool { return q.ID == id }) {
		return Decision{Open: true, Text: "This is still open."}
	}
	at := slices.IndexFunc(s.questions, func(q Question) bool { return q.ID == id })
	q := s.questions[at]
	if site := program.Site(q.Node); q.IsHole() && site != nil && site.Filled {
		return Decision{Text: "This hole was already filled."}
	}
	why := s.whyNotAsked(at, run, requests)
	given := slices.IndexFunc(requests, func(r journal.Request) bool {
		return r.Answer != nil && r.Node == q.Node && r.Key == q.Key
	})
	if given < 0 || !q.isTaken && why != "" {
		return Decision{Text: "This is no longer asked" + why + ".", Lapsed: true}
	}
	answer := ValueText(requests[given].Answer)
	return Decision{
		Answer:  answer,
		Text:    fmt.Sprintf(`This was already answered "%s".`, Line(answer, quotedAnswerWidth)),
		Pending: !q.isTaken,
	}
}

// whyNotAsked returns the end of a sentence that says why nothing waits for the answer to the question with that
// index. It returns "" if something does.
func (s *State) whyNotAsked(index int, run Summary, requests []journal.Request) string {
	n := s.byID[s.questions[index].Node]
	switch {
	case SkippedBy(requests)[n.ID]:
		return ", because its ask was skipped"
	case n.Failure != nil:
		return ", because its call has ended: " + strings.TrimSuffix(Line(n.Failure.Message, quotedAnswerWidth), ".")
	case run.SupersededBy != "":
		return ", because another run has taken over"
	case run.Status.IsFinal():
		return ", because the run has " + string(run.Status)
	case n.question != index:
		return ", because another question has taken its place"
	case n.Status != NodeWaiting:
		return ", because its call has gone on without an answer"
	}
	return ""
}

// SkippedBy returns the nodes that requests ask to be skipped.
func SkippedBy(requests []journal.Request) map[string]bool {
	skipped := map[string]bool{}
	for _, request := range requests {
		if request.Steering != nil && request.Steering.Skip {
			skipped[request.Steering.Node] = true
		}
	}
	return skipped
}

// LastAsked returns the id of the latest question, or "" when there has been none.
func (s *State) LastAsked() string {
	if len(s.questions) == 0 {
		return ""
	}
	return s.questions[len(s.questions)-1].ID
}

// noteAnswer takes in a QuestionAnswered. It drops the question's details, which may be large.
func (s *State) noteAnswer(event journal.Event) {
	for i, q := range slices.Backward(s.questions) {
		if q.Node == event.Node && q.Key == event.Question.Key {
			s.questions[i].isTaken = true
			s.questions[i].Details = nil
			return
		}
	}
}
