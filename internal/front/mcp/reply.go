package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const (
	defaultMaxChars = 8000
	maxDiagnostics  = 20
)

// result sends a reply whole as text and whole as structured content, because some clients show
// the model only the one, and some only the other. A string is sent as text alone.
func result(reply any) *mcp.CallToolResult {
	if text, ok := reply.(string); ok {
		return mcp.NewToolResultText(text)
	}
	data := []byte(plainjson.Text(reply))
	toolResult := mcp.NewToolResultStructured(json.RawMessage(data), string(data))
	_, toolResult.IsError = reply.(*refusalReply)
	return toolResult
}

// A refusalReply is the reply of a call that did nothing.
type refusalReply struct {
	OK          bool                `json:"ok"`
	Code        refusal.Code        `json:"code"`
	Response    string              `json:"response"`
	Diagnostics []facade.Diagnostic `json:"diagnostics,omitempty"`
	DraftPath   string              `json:"draftPath,omitempty"`
	RunID       string              `json:"runId,omitempty"`
	Status      journal.Status      `json:"status,omitempty"`
}

func refusalOf(err error) *refusalReply {
	r := &refusalReply{Code: app.CodeOf(err), Response: err.Error()}
	if faults, ok := errors.AsType[*app.ScriptError](err); ok {
		r.Diagnostics = faults.Diagnostics[:min(len(faults.Diagnostics), maxDiagnostics)]
		if r.Response += ", so nothing was done."; len(faults.Diagnostics) > maxDiagnostics {
			r.Response += fmt.Sprintf(" These are the first %d.", maxDiagnostics)
		}
		r.Response += " Fix each as its hint says. GetWorkflowGuide has the rules and the declarations."
	}
	return r
}

// refusalAbout is the refusal of a call about a run.
func refusalAbout(run journal.Run, err error) *refusalReply {
	r := refusalOf(err)
	r.RunID, r.Status = run.ID, run.Status
	return r
}

// slice returns at most limit characters of text from the character at offset, and how many
// there are in all.
func slice(text string, offset, limit int) (part string, total int) {
	start, end := len(text), len(text)
	for at := range text {
		switch total {
		case offset:
			start = at
		case offset + limit:
			end = at
		}
		total++
	}
	return text[start:end], total
}

// cut shortens text to limit characters, with a mark that says where the rest is.
func cut(text string, limit int, where string) string {
	if part, total := slice(text, 0, limit); total > limit {
		return fmt.Sprintf("%s… [cut: %d characters; %s]", part, total, where)
	}
	return text
}

// fit returns a value whole if it takes at most limit characters. Otherwise it returns the start
// of its text as a string, and the length of that text.
func fit(value json.RawMessage, limit int) (fitted json.RawMessage, total int) {
	if utf8.RuneCount(value) <= limit {
		return value, 0
	}
	part, total := slice(view.ValueText(value), 0, limit)
	if total <= limit {
		return value, 0
	}
	return []byte(plainjson.Text(part)), total
}
