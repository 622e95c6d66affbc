package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
)

const defaultSnippetMs = 60_000

type snippetInput struct {
	// Code is nil if Path is given instead.
	Code *string `json:"code,omitempty" jsonschema:"Statements, which may await and return"`
	// Path is nil if Code is given instead.
	Path *string `json:"path,omitempty" jsonschema:"Or a file in the workspace that holds them"`
	// TimeoutMs is how long the snippet may run. Zero means defaultSnippetMs.
	TimeoutMs int `json:"timeoutMs,omitempty" range:"1000,600000" jsonschema:"Default 60000"`
	cwdParam
	maxCharsParam
}

func (snippetInput) about() about {
	return about{
		name: "EvalWorkflowSnippet", title: "Try a snippet", destructive: true, openWorld: true,
		description: "Run a few lines of workflow code now, to try a glob, a search or a command before you build " +
			"on it. It sees only args, run, log, files, git, world, channel and future. Its files and commands are " +
			"real, and nothing is stored. Give exactly one of code and path. Work that may outlast your client's " +
			"timeout belongs in CreateWorkflow.",
	}
}

func (in snippetInput) handle(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx, in.Cwd)
	if err != nil {
		return nil, err
	}
	script, err := loadScript(a, "code and path", in.Code, in.Path)
	if err != nil {
		return nil, err
	}
	timeout := time.Duration(cmp.Or(in.TimeoutMs, defaultSnippetMs)) * time.Millisecond
	stopKeepAlive := c.notifier.keepAlive(ctx)
	defer stopKeepAlive()
	done, err := a.Eval(ctx, app.Snippet{Script: script, Timeout: timeout})
	if app.CodeOf(err) == refusal.CompileFailed {
		reply := refusalOf(err)
		reply.Response += " A snippet has no agent, model, phase, report, hole, human, memory or artifact: those need " +
			"CreateWorkflow."
		return reply, nil
	}
	if err != nil {
		return nil, err
	}
	return snippetReplyOf(done, in.maxChars()), nil
}

// A snippetReply says how a snippet went.
type snippetReply struct {
	// OK says that it ran to its end.
	OK bool `json:"ok"`
	// Error is why it did not, and is nil if it did.
	Error *facade.Failure `json:"error,omitempty"`
	// Result is nil if it failed or returned nothing.
	Result json.RawMessage `json:"result,omitempty"`
	// ResultCut is empty unless Result is only the start of its text.
	ResultCut string `json:"resultCut,omitempty"`
	// Logs holds the first lines that it logged, as many as fit.
	Logs []string `json:"logs,omitempty"`
	// DurationMs is how long it took.
	DurationMs int64 `json:"durationMs"`
}

func snippetReplyOf(done *app.SnippetResult, maxChars int) snippetReply {
	reply := snippetReply{OK: done.Failure == nil, Error: done.Failure, DurationMs: done.Took.Milliseconds()}
	if reply.Error != nil {
		reply.Error.Message = cutWithDirections(reply.Error.Message, maxChars, "raise max_chars")
	}
	result, total := fitValue(done.Value, maxChars)
	reply.Result = result
	if total > 0 {
		reply.ResultCut = fmt.Sprintf(
			"This is the start of the result's text, which has %d characters. Raise max_chars, or return less.", total)
	}
	room := maxChars
	for i, line := range done.Logs {
		room -= len(line)
		if room < 0 {
			reply.Logs = append(reply.Logs, fmt.Sprintf("[cut: %d more; raise max_chars]", len(done.Logs)-i))
			break
		}
		reply.Logs = append(reply.Logs, line)
	}
	return reply
}
