package acp

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/approval"
)

// questionAbout returns the question whether to allow a call, whose input hooks have been shown.
func (e *exchange) questionAbout(call toolCall, input json.RawMessage, reason string) facade.Question {
	// After a resume the agent asks anew, and the same request finds its answer unless a call has ended since.
	request := e.clean(fmt.Sprintf("Allow %s %s?", call.Title, input))
	e.mu.Lock()
	ended := slices.DeleteFunc(slices.Clone(e.turns), func(turn facade.Turn) bool { return turn.Speaker != facade.SpeakerTool })
	e.mu.Unlock()
	return facade.Question{
		Key:     fmt.Sprintf("acp %.8x %d", sha256.Sum256([]byte(request)), len(ended)),
		Text:    approval.Headline("", e.clean(cmp.Or(call.Title, call.tool()))),
		Context: e.clean(reason),
		Choices: []string{"yes", "no"},
	}.Showing(approval.Cleaned(e.detailsOf(call), e.clean)...)
}

// detailsOf returns all that the agent has said of a call. Agents differ in which part holds the command or the change.
func (e *exchange) detailsOf(call toolCall) []facade.Detail {
	details := []facade.Detail{{Name: "call", Text: cmp.Or(call.Title, call.tool())}}
	for _, location := range call.Locations {
		if path := (facade.Detail{Name: "path", Text: e.destinationOf(location.Path)}); !slices.Contains(details, path) {
			details = append(details, path)
		}
	}
	var parts []struct {
		Type, Path, NewText string
		OldText             *string
		Content             struct{ Text string }
	}
	_ = json.Unmarshal(call.Content, &parts) // It may have none.
	for _, part := range parts {
		if part.Type == "diff" {
			before := *cmp.Or(part.OldText, new(""))
			if part.OldText == nil { // Some agents say that of any file that they write whole.
				content, _ := e.opts.Workspace.ReadFile(part.Path, facade.MaxQuestionBytes) // A new file has none.
				before = string(content)
			}
			patch := approval.Patch(e.destinationOf(part.Path), e.clean(before), e.clean(part.NewText), before == "")
			details = append(details, facade.Detail{Name: "change", Text: patch, Patch: true})
		} else if part.Content.Text != "" {
			details = append(details, facade.Detail{Name: "description", Text: part.Content.Text})
		}
	}
	if call.RawInput != nil {
		details = append(details, approval.Arguments(call.RawInput)...)
	}
	return details
}

// destinationOf returns where a path leads through any links.
func (e *exchange) destinationOf(path string) string {
	abs, err := e.opts.Workspace.Resolve(path)
	if err != nil {
		return path
	}
	return e.opts.Workspace.Rel(abs)
}
