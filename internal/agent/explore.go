package agent

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/toolname"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	exploreName     = "explore"
	maxExploreTurns = 60
)

type exploreInput struct {
	// Task is all that the subagent is told, and may not be blank.
	Task string `json:"task" jsonschema:"What to find out, and what to report."`
}

// exploreTool can be run again after a resume, because the subagent goes on from its recorded turns.
func (l *loop) exploreTool() tool {
	const description = "Have a fresh agent search and read the workspace, and get only its answer. Use it for a " +
		"question that takes many files to answer, to keep them out of your own context. It knows nothing of your " +
		"work, and cannot change files or run commands. Do not hand it your whole task, and read a file that you can " +
		"name yourself."
	return readOnly(newTool(exploreName, description, l.explore))
}

func (l *loop) explore(ctx context.Context, in exploreInput, call invocation) (string, error) {
	if strings.TrimSpace(in.Task) == "" {
		return "", errors.New("the task is blank")
	}
	opts := l.opts
	opts.MaxTurns = maxExploreTurns
	opts.External = nil
	ask := facade.Ask{
		Model:        l.ask.Model,
		Effort:       l.ask.Effort,
		Fallback:     l.ask.Fallback,
		Urgent:       l.ask.Urgent,
		System:       explorePersona,
		Instructions: in.Task,
		Turns:        l.ask.Turns,
		Earlier:      l.ask.Earlier,
		Tools:        []string{},
		Denied:       l.ask.Denied,
	}
	for _, name := range []string{"read_file", "glob", "grep"} {
		if toolname.Allows(l.ask.Tools, name) || !toolname.Allows(l.ask.Tools, "read_file") {
			ask.Tools = append(ask.Tools, name)
		}
	}
	outcome, err := newLoop(opts, ask, call.id, l.record).serve(ctx)
	if err != nil {
		return "", halt{err}
	}
	if outcome.Failure != nil {
		return "", errors.New("the exploring agent failed: " + outcome.Failure.Message)
	}
	var answer string
	err = json.Unmarshal(outcome.Value, &answer)
	return textfile.Clip(answer, maxOutputBytes), err
}
