package mcp

import (
	"encoding/json"

	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/view"
)

// A question is one that the run waits to have answered, or a hole that it waits to have filled.
type question struct {
	// QuestionID is what ResolveWorkflowQuestion takes. It is empty for a hole.
	QuestionID string `json:"questionId,omitempty"`
	// HoleID is what FillWorkflowHole takes. It is empty for a question.
	HoleID string `json:"holeId,omitempty"`
	// From says who asks a question: "agent" or "script".
	From string `json:"from,omitempty"`
	// Name is that of the hole, or of the agent that asks. It may be empty.
	Name string `json:"name,omitempty"`
	// Line is that of the call in the script. Zero means unknown.
	Line int `json:"line,omitempty"`
	// Question is the text of a question.
	Question string `json:"question,omitempty"`
	// Details are all that a yes to an approval would allow.
	Details string `json:"details,omitempty"`
	// Prompt says what the body of a hole should do.
	Prompt string `json:"prompt,omitempty"`
	// Context is what the asker adds to help with the answer.
	Context string `json:"context,omitempty"`
	// Type is the TypeScript type of the answer, or of what the body returns.
	Type string `json:"type,omitempty"`
	// Schema is that type as a JSON Schema. It is nil if there is none, or if it is long.
	Schema json.RawMessage `json:"schema,omitempty"`
}

// addQuestions adds the first question and the first hole, and as many more as fit.
func (s *status) addQuestions(waiting []view.Question, maxChars int) {
	for _, open := range waiting {
		list := &s.PendingQuestions
		if open.IsHole() {
			list = &s.Holes
		}
		q := questionOf(open, maxChars/8)
		if len(*list) == 0 || s.hasRoomFor(q) {
			*list = append(*list, q)
		} else {
			s.More = moreNote
		}
	}
}

// hasRoomFor is false once anything has been left out, so that a list has no gaps.
func (s *status) hasRoomFor(q question) bool {
	return s.More == "" && len(plainjson.Text(s))+len(plainjson.Text(q)) <= statusBytes
}

// questionOf cuts each text of a question to about limit characters.
func questionOf(open view.Question, limit int) question {
	shorten := func(text string) string { return cutWithDirections(text, limit+1, `read the part "questions"`) }
	q := question{
		Name:    view.Line(open.Name, lineChars),
		Line:    open.Line,
		Context: shorten(open.Context),
		Type:    shorten(open.Type),
	}
	if open.IsHole() {
		q.HoleID = open.ID
		q.Prompt = shorten(open.Message)
	} else {
		q.QuestionID = open.ID
		q.From = open.From
		q.Question = shorten(open.Message)
		q.Details = detailsOf(open, limit)
	}
	if len(open.Schema) <= limit {
		q.Schema = open.Schema
	} else {
		q.Type += ` (the part "questions" has its schema)`
	}
	return q
}
