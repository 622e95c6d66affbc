package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/glmflow/glmflow/workflow"
)

// sampleInput has a parameter of each kind.
type sampleInput struct {
	runParam
	Count  int             `json:"count,omitempty" range:"1,1e9" jsonschema:"How many"`
	Share  *float64        `json:"share,omitempty" range:"0,0.5"`
	Flag   bool            `json:"flag,omitempty"`
	Scopes []scope         `json:"scopes,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	Object jsonObject      `json:"object,omitzero"`
	Saved  *savedWorkflow  `json:"saved,omitempty"`
	Answer *string         `json:"answer,omitempty" takes:"json"`
}

func (sampleInput) about() about { return about{name: "Sample"} }

func (sampleInput) handle(context.Context, *call) (any, error) { return nil, nil }

// emptyInput has no parameter.
type emptyInput struct{}

func (emptyInput) about() about { return about{name: "Empty"} }

func (emptyInput) handle(context.Context, *call) (any, error) { return nil, nil }

func TestSchemaComesFromTheStruct(t *testing.T) {
	for _, c := range []struct {
		tool tool
		want string
	}{
		{toolFor[emptyInput](), `{"type": "object", "properties": {}, "additionalProperties": false}`},
		{toolFor[sampleInput](), `{"type": "object", "properties": {
			"run_id": {"type": "string", "description": "Its id, or a unique start"},
			"count": {"type": "integer", "description": "How many", "minimum": 1, "maximum": 1000000000},
			"share": {"type": "number", "minimum": 0, "maximum": 0.5},
			"flag": {"type": "boolean"},
			"scopes": {"type": "array", "items": {"type": "string", "enum": ["project", "global"]}},
			"args": {"anyOf": [{"type": "object"}, {"type": "string"}]},
			"object": {"anyOf": [{"type": "object"}, {"type": "string"}]},
			"saved": {"type": "object", "properties": {
				"name": {"type": "string", "description": "As ListSavedWorkflows gives it"},
				"args": {"description": "Its arguments", "anyOf": [{"type": "object"}, {"type": "string"}]},
				"scope": {"type": "string", "description": "Default: the first that has it",
					"enum": ["project", "global", "builtin"]}
			}, "required": ["name"], "additionalProperties": false},
			"answer": {"type": "string"}
		}, "required": ["run_id"], "additionalProperties": false}`},
	} {
		var want bytes.Buffer
		if err := json.Compact(&want, []byte(c.want)); err != nil {
			t.Fatal(err)
		}
		if got := string(c.tool.describe().RawInputSchema); got != want.String() {
			t.Errorf("%s has the schema\n%s, want\n%s", c.tool.name, got, &want)
		}
	}
}

func TestEveryToolIsDescribedAndCanBeChecked(t *testing.T) {
	names := map[string]bool{}
	for _, tool := range allTools() {
		if tool.name == "" || tool.title == "" || tool.description == "" || names[tool.name] {
			t.Errorf("%s lacks a name of its own, a title or a description", tool.inputType)
		}
		names[tool.name] = true
		demandCheckable(t, tool.name, tool.schema)
	}
}

// Many clients send the whole list to their model with every request.
func TestTheListOfToolsStaysSmall(t *testing.T) {
	const most = 25_000
	var list []mcp.Tool
	for _, tool := range allTools() {
		list = append(list, tool.describe())
	}
	if sent, err := json.Marshal(list); err != nil || len(sent) > most {
		t.Errorf("it has %d characters, and may have %d; %v", len(sent), most, err)
	}
}

// demandCheckable fails for a parameter that has no description, or that checkObject cannot check.
func demandCheckable(t *testing.T, path string, object *jsonschema.Schema) {
	for name, schema := range object.Properties {
		switch path := path + "." + name; {
		case schema.Description == "":
			t.Errorf("%s has no description", path)
		case schema.Type == "integer" && schema.Maximum == nil:
			t.Errorf("%s has no range, and so may overflow", path)
		case schema.Type == "array" && schema.Items.Type != "string":
			t.Errorf("%s is a list, but not of strings", path)
		case schema.Type == "object":
			demandCheckable(t, path, schema)
		}
	}
}

// A tag cannot name a constant, so the descriptions repeat the defaults.
func TestDescriptionsGiveTheTrueDefaults(t *testing.T) {
	for _, c := range []struct {
		params     any
		name, want string
	}{
		{waitParam{}, "wait_seconds", fmt.Sprintf("Default %d, at most 600", defaultWaitSeconds)},
		{maxCharsParam{}, "max_chars", fmt.Sprint("Default ", defaultMaxChars)},
		{budgetParams{}, "max_asks", fmt.Sprint("Default ", workflow.DefaultAsks)},
		{snippetInput{}, "timeoutMs", fmt.Sprint("Default ", defaultSnippetMs)},
		{listRunsInput{}, "limit", fmt.Sprintf("Default %d, at most %d", defaultListed, maxListed)},
	} {
		description := schemaOf(reflect.TypeOf(c.params)).Properties[c.name].Description
		if !strings.Contains(description+" ", c.want+" ") {
			t.Errorf("%s is described as %q, which lacks %q", c.name, description, c.want)
		}
	}
}
