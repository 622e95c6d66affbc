package mcp

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/author"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
)

type saveInput struct {
	// Name becomes that of the file.
	Name string `json:"name" jsonschema:"Up to 64 letters, digits, _, . and -"`
	// Description goes into the file's header.
	Description string `json:"description" jsonschema:"What it does"`
	// Scope decides the file's folder.
	Scope scope `json:"scope" jsonschema:"For this workspace, or for all"`
	// Script is nil if ScriptPath is given instead.
	Script *string `json:"script,omitempty" jsonschema:"The script's text"`
	// ScriptPath is nil if Script is given instead. A header in that file is replaced.
	ScriptPath *string `json:"script_path,omitempty" jsonschema:"Or its file in the workspace"`
	// WhenToUse goes into the header, unless it is empty.
	WhenToUse string `json:"whenToUse,omitempty" jsonschema:"When to pick it"`
	// Args declares the workflow's arguments. Zero declares none.
	Args jsonObject `json:"args,omitzero" jsonschema:"By name, each {type: string|number|boolean|json|array|object, description?, required?, default?}"`
	// RunID is accepted, and never read.
	RunID string `json:"run_id,omitempty" jsonschema:"The run that it came from. It has no effect"`
	cwdParam
}

func (saveInput) about() about {
	return about{
		name: "SaveWorkflow", title: "Save a workflow", destructive: true, idempotent: true,
		description: "Check a script, and save it under a name, replacing any of that name. It runs nothing. Give " +
			"exactly one of script and script_path. The header is made from description, whenToUse and args, so " +
			"leave it out of the script.",
	}
}

func (in saveInput) handle(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx, in.Cwd)
	if err != nil {
		return nil, err
	}
	script, err := loadScript(a, "script and script_path", in.Script, in.ScriptPath)
	if err != nil {
		return nil, err
	}
	if in.Script != nil && hasHeader(script.Text) {
		return nil, refusal.New(refusal.InvalidInput,
			"script has a header; leave it out, and give description, whenToUse and args instead")
	}
	header, err := in.header()
	if err != nil {
		return nil, err
	}
	entry, replaced, err := author.Save(ctx, a.Env(), in.Name, string(in.Scope), header, script)
	if err != nil {
		return nil, err
	}
	return saveReply{OK: true, Entry: entry, Overwritten: replaced}, nil
}

// hasHeader counts a header that cannot be parsed too.
func hasHeader(script string) bool {
	header, _, err := saved.Parse(script)
	return err != nil || header.Lines > 0
}

func (in saveInput) header() (saved.Header, error) {
	header := saved.Header{Description: in.Description, WhenToUse: in.WhenToUse}
	if in.Args.RawMessage == nil {
		return header, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(in.Args.RawMessage))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&header.Args); err != nil {
		return header, refusal.New(refusal.InvalidInput,
			"args must map each name to {type, description?, required?, default?}: %v", err)
	}
	return header, nil
}

// A saveReply is the reply of SaveWorkflow.
type saveReply struct {
	// OK is always true. A failure is a refusalReply.
	OK bool `json:"ok"`
	// Entry says where the workflow now is.
	saved.Entry
	// Overwritten says that it replaced one of the same name.
	Overwritten bool `json:"overwritten,omitempty"`
}

type listSavedInput struct {
	cwdParam
}

func (listSavedInput) about() about {
	return about{
		name: "ListSavedWorkflows", title: "List saved workflows", readOnly: true, idempotent: true,
		description: "List the saved workflows and their arguments. Start one with CreateWorkflow's saved, rather " +
			"than writing it again.",
	}
}

func (in listSavedInput) handle(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx, in.Cwd)
	if err != nil {
		return nil, err
	}
	reply := savedList{Workflows: []app.Workflow{}}
	for _, workflow := range a.Workflows() {
		if workflow.Problem != "" {
			reply.Invalid = append(reply.Invalid, invalidWorkflow{Path: workflow.Path, Reason: workflow.Problem})
		} else {
			reply.Workflows = append(reply.Workflows, workflow)
		}
	}
	return reply, nil
}

// A savedList is the reply of ListSavedWorkflows.
type savedList struct {
	// Workflows are those that can be started.
	Workflows []app.Workflow `json:"workflows"`
	// Invalid are the files that cannot.
	Invalid []invalidWorkflow `json:"invalid,omitempty"`
}

type invalidWorkflow struct {
	// Path is that of the file.
	Path string `json:"path"`
	// Reason says what is wrong with it.
	Reason string `json:"reason"`
}
