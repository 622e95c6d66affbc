package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/guide"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/script/saved"
)

const defaultSnippetMs = 60_000

func authoringTools() []tool {
	return []tool{{
		name: "GetWorkflowGuide", title: "Read the guide", readOnly: true, idempotent: true,
		description: "Get the guide to writing workflows, with examples and the declarations of all that a script can use. " +
			"Read it once, before your first CreateWorkflow.",
		run: func(context.Context, *call) (any, error) { return guide.Text(), nil },
	}, {
		name: "EvalWorkflowSnippet", title: "Try a snippet", destructive: true, openWorld: true, run: eval,
		description: "Run a few lines of workflow code now, to try a glob, a search or a command before you build on it. It sees only " +
			"args, run, log, files, git, world, channel and future. Its files and commands are real, and nothing is stored. " +
			"Give exactly one of code and path. Work that may outlast your client's timeout belongs in CreateWorkflow.",
		params: []param{
			{name: "code", kind: "string", about: "Statements, which may await and return"},
			{name: "path", kind: "string", about: "Or a file in the workspace that holds them"},
			{name: "timeoutMs", kind: "integer", about: fmt.Sprint("Default ", defaultSnippetMs), least: 1000, most: 600_000},
			cwdParam(), maxCharsParam(),
		},
	}, {
		name: "SaveWorkflow", title: "Save a workflow", destructive: true, idempotent: true, run: save,
		description: "Check a script, and save it under a name, replacing any of that name. It runs nothing. Give exactly one of script " +
			"and script_path. The header is made from description, whenToUse and args, so leave it out of the script.",
		params: []param{
			{name: "name", kind: "string", about: "Up to 64 letters, digits, _, . and -", required: true},
			{name: "description", kind: "string", about: "What it does", required: true},
			{name: "scope", kind: "string", about: "For this workspace, or for all", required: true, choices: []string{saved.Project, saved.Global}},
			{name: "script", kind: "string", about: "The script's text"},
			{name: "script_path", kind: "string", about: "Or its file in the workspace"},
			{name: "whenToUse", kind: "string", about: "When to pick it"},
			{name: "args", kind: "object", about: "By name, each {type: string|number|boolean|json|array|object, description?, required?, default?}"},
			{name: "run_id", kind: "string", about: "The run that it came from. It has no effect"},
			cwdParam(),
		},
	}, {
		name: "ListSavedWorkflows", title: "List saved workflows", readOnly: true, idempotent: true, run: listSaved,
		description: "List the saved workflows and their arguments. Start one with CreateWorkflow's saved, rather than writing it again.",
		params:      []param{cwdParam()},
	}, {
		name: "ListModels", title: "List models", readOnly: true, idempotent: true, run: listModels,
		description: "List the models that a script or subagent_model can name, and the current default. Add $level to an id to set its effort.",
		params:      []param{cwdParam()},
	}}
}

func eval(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	snippet := app.Snippet{Timeout: time.Duration(cmp.Or(c.in.TimeoutMs, defaultSnippetMs)) * time.Millisecond}
	if snippet.Script, err = script(a, "code and path", c.in.Code, c.in.Path); err != nil {
		return nil, err
	}
	defer c.keepAlive(ctx)()
	done, err := a.Eval(ctx, snippet)
	if app.CodeOf(err) == refusal.CompileFailed {
		reply := refusalOf(err)
		reply.Response += " A snippet has no agent, model, phase, report, hole, human or artifact: those need CreateWorkflow."
		return reply, nil
	} else if err != nil {
		return nil, err
	}
	reply := struct {
		OK         bool            `json:"ok"`
		Error      *facade.Failure `json:"error,omitempty"`
		Result     json.RawMessage `json:"result,omitempty"`
		ResultCut  string          `json:"resultCut,omitempty"`
		Logs       []string        `json:"logs,omitempty"`
		DurationMs int64           `json:"durationMs"`
	}{OK: done.Failure == nil, Error: done.Failure, DurationMs: done.Took.Milliseconds()}
	if reply.Error != nil {
		reply.Error.Message = cut(reply.Error.Message, c.maxChars(), "raise max_chars")
	}
	var total int
	if reply.Result, total = fit(done.Value, c.maxChars()); total > 0 {
		reply.ResultCut = fmt.Sprintf("This is the start of the result's text, which has %d characters. Raise max_chars, or return less.", total)
	}
	room := c.maxChars()
	for i, line := range done.Logs {
		if room -= len(line); room < 0 {
			reply.Logs = append(reply.Logs, fmt.Sprintf("[cut: %d more; raise max_chars]", len(done.Logs)-i))
			break
		}
		reply.Logs = append(reply.Logs, line)
	}
	return reply, nil
}

func save(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	source, err := script(a, "script and script_path", c.in.Script, c.in.ScriptPath)
	if err != nil {
		return nil, err
	}
	if own, _, err := saved.Parse(source.Text); c.in.Script != nil && (err != nil || own.Lines > 0) {
		return nil, refusal.New(refusal.InvalidInput, "script has a header; leave it out, and give description, whenToUse and args instead")
	}
	header := saved.Header{Description: c.in.Description, WhenToUse: c.in.WhenToUse}
	if c.in.Args != nil {
		decoder := json.NewDecoder(bytes.NewReader(c.in.Args))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&header.Args); err != nil {
			return nil, refusal.New(refusal.InvalidInput, "args must map each name to {type, description?, required?, default?}: %v", err)
		}
	}
	entry, replaced, err := a.Save(ctx, c.in.Name, c.in.Scope, header, source)
	return struct {
		OK bool `json:"ok"`
		saved.Entry
		Overwritten bool `json:"overwritten,omitempty"`
	}{true, entry, replaced}, err
}

func listSaved(ctx context.Context, c *call) (any, error) {
	type broken struct {
		Path   string `json:"path"`
		Reason string `json:"reason"`
	}
	a, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	reply := struct {
		Workflows []app.Workflow `json:"workflows"`
		Invalid   []broken       `json:"invalid,omitempty"`
	}{Workflows: []app.Workflow{}}
	for _, w := range a.Workflows() {
		if w.Problem != "" {
			reply.Invalid = append(reply.Invalid, broken{w.Path, w.Problem})
		} else {
			reply.Workflows = append(reply.Workflows, w)
		}
	}
	return reply, nil
}

func listModels(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Current  string        `json:"current,omitempty"`
		Models   []llm.Listing `json:"models"`
		Response string        `json:"response,omitempty"`
	}
	if reply.Current, reply.Models, err = a.Models(); err != nil {
		reply.Response = "Scripts that ask cannot run until the user mends this, in the server's environment or settings: " + err.Error()
	}
	return reply, nil
}
