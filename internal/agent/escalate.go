package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
)

const (
	escalateName   = "escalate"
	maxEscalations = 3
)

type escalateInput struct {
	// Question may not be blank.
	Question string `json:"question" jsonschema:"One question that can be answered without seeing your work"`
	// Context is shown with the question, and may be empty.
	Context string `json:"context,omitempty" jsonschema:"What you found, and the choices that you see"`
}

// escalateTool can be run again, because asking again after a resume finds the same question.
func (l *loop) escalateTool() tool {
	description := fmt.Sprintf("Ask whoever started the workflow, and wait for the answer, which may take hours. "+
		"Use it only when you cannot go on without a decision or a fact that is not in the workspace. "+
		"You may ask %d times in one task.", maxEscalations)
	t := newTool(escalateName, description, l.escalate)
	t.redo = true
	return t
}

func (l *loop) escalate(ctx context.Context, in escalateInput, call invocation) (string, error) {
	if strings.TrimSpace(in.Question) == "" {
		return "", errors.New("the question is blank")
	}
	if readState(l.turns).escalations >= maxEscalations {
		return `{"status":"refused","reason":"budget_exhausted",` +
			`"message":"You have used your questions. Decide for yourself, and say what you assumed."}`, nil
	}
	answer, err := l.opts.Inquire(ctx, facade.Question{Key: call.id, Text: in.Question, Context: in.Context})
	if err != nil {
		return "", err
	}
	reply, err := plainjson.Marshal(struct {
		Status  string          `json:"status"`
		Message json.RawMessage `json:"message"`
	}{"answered", answer})
	return string(reply), err
}
