package acp

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
)

func TestAnApprovalShowsAllThatTheAgentHasSaid(t *testing.T) {
	w, err := workspace.Open(t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	e := &exchange{attempt: &attempt{Agents: &Agents{redact: func(text string) string { return text }}, opts: Options{Workspace: w}}}
	var call toolCall
	if err := json.Unmarshal([]byte(`{"title": "Edit", "locations": [{"path": "f"}], "rawInput": {"argv": ["rm", "\u4e2d"]},
		"content": [{"type": "diff", "path": "f", "oldText": "a\n", "newText": "b\n"}]}`), &call); err != nil {
		t.Fatal(err)
	}
	question := e.questionAbout(call, call.RawInput, "")
	text := view.Question{Details: question.Details}.DetailsText()
	if question.Text != "Allow Edit?" || !strings.Contains(text, "path: f\n") ||
		!strings.HasSuffix(text, "| -a\n  | +b\nargv[0]: rm\nargv[1]: 中\n") {
		t.Errorf("got %s\n%s", question.Text, text)
	}
}
