package acp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	preamble = "You are one step of an automated workflow. A program reads your last message, and no person reads along, so do not end with a question. " +
		"Other agents may be working in this folder, so leave alone the changes that are not yours."
	schemaNote  = "End with a message that holds only one JSON value, which fits this JSON Schema. Fill it from what you found, and invent nothing to make it fit.\n"
	repairNote  = "Your answer was rejected:%s\nGive the whole answer again, as only the JSON value."
	retryNote   = "Your last message %s. Finish the task, and end with a message that holds your whole answer."
	interrupted = "You were interrupted during the task below. What you last started may have happened in full, in part or not at all, " +
		"so check the workspace, and go on without redoing finished work."
	maxRecordBytes = 200 << 10
)

func taskPrompt(ask *facade.Ask) string {
	if ask.Schema == nil {
		return ask.Instructions
	}
	return ask.Instructions + "\n\n" + schemaNote + string(ask.Schema)
}

// briefing tells a new session who it is, and what the role has done so far. The newest is kept if that is too long.
func briefing(persona string, turns []facade.Turn) []string {
	parts := []string{preamble}
	if strings.TrimSpace(persona) != "" {
		parts = append(parts, "Your role:\n"+persona)
	}
	var lines []string
	size := 0
	for _, turn := range slices.Backward(turns) {
		line := "[" + string(turn.Speaker) + "] " + turn.Text
		for _, call := range turn.ToolCalls {
			line += " " + call.Name + " " + textfile.Clip(call.Arguments, 500)
		}
		if turn.Speaker == facade.SpeakerTool {
			line = textfile.Clip(line, 500)
		}
		if turn.Speaker == facade.SpeakerEngine || turn.Subagent != "" {
			continue
		}
		if size += len(line); size > maxRecordBytes {
			lines = append(lines, "[what came before is left out]")
			break
		}
		lines = append(lines, line)
	}
	if slices.Reverse(lines); lines != nil {
		parts = append(parts, "This is the record of your work so far:\n<record>\n"+strings.Join(lines, "\n")+"\n</record>")
	}
	return parts
}

func listViolations(violations []facade.Violation) string {
	if violations == nil {
		return "\nit holds no JSON value"
	}
	var list strings.Builder
	for _, v := range violations {
		fmt.Fprint(&list, "\n", v)
	}
	return list.String()
}
