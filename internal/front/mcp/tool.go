package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
)

// A tool is described and checked from the same list of parameters.
type tool struct {
	name, title, description string
	params                   []param
	// These are the annotations. openWorld says that it may run commands or call a model.
	readOnly, destructive, idempotent, openWorld bool
	run                                          func(context.Context, *call) (any, error)
}

// A param is one input. Its kind is string, number, integer, boolean, array (of strings) or
// object, which may also come as JSON text, or args, which is any value and is for the script to judge.
type param struct {
	name, kind, about string
	required          bool
	// choices limits a string, or the items of an array.
	choices []string
	// least and most limit a number, if most is not zero.
	least, most float64
	// fields are those of an object. Nil allows any.
	fields []param
}

// input holds the parameters of every tool, once they are checked.
type input struct {
	Cwd               string   `json:"cwd"`
	RunID             string   `json:"run_id"`
	WaitSeconds       *float64 `json:"wait_seconds"`
	SkipOpenQuestions bool     `json:"skip_open_questions"`
	MaxChars          float64  `json:"max_chars"`

	Script     *string `json:"script"`
	Code       *string `json:"code"`
	Path       *string `json:"path"`
	ScriptPath *string `json:"script_path"`
	Saved      *struct {
		Name  string          `json:"name"`
		Scope string          `json:"scope"`
		Args  json.RawMessage `json:"args"`
	} `json:"saved"`
	Args           json.RawMessage `json:"args"`
	Name           string          `json:"name"`
	MaxConcurrency float64         `json:"max_concurrency"`
	SubagentModel  string          `json:"subagent_model"`
	AllowDuplicate bool            `json:"allow_duplicate"`
	DryRun         bool            `json:"dry_run"`
	RetryFailed    bool            `json:"retry_failed"`
	Access         facade.Access   `json:"access"`
	Unconfined     []string        `json:"unconfined"`
	Rerun          []string        `json:"rerun"`
	TimeoutMs      float64         `json:"timeoutMs"`

	Description string `json:"description"`
	WhenToUse   string `json:"whenToUse"`
	Scope       string `json:"scope"`

	HoleID     string `json:"hole_id"`
	QuestionID string `json:"question_id"`
	Answer     string `json:"answer"`

	GoalID              string   `json:"goal_id"`
	Objective           string   `json:"objective"`
	Checks              []string `json:"checks"`
	Passes              float64  `json:"passes"`
	CheckTimeoutSeconds float64  `json:"check_timeout_seconds"`
	Protect             []string `json:"protect"`
	Workflow            *string  `json:"workflow"`
	Judge               string   `json:"judge"`
	Note                string   `json:"note"`
	MaxRounds           float64  `json:"max_rounds"`
	MaxAsks             float64  `json:"max_asks"`
	MaxTokens           float64  `json:"max_tokens"`
	MaxCost             float64  `json:"max_cost"`
	TimeoutSeconds      float64  `json:"timeout_seconds"`

	Limit    *float64 `json:"limit"`
	Statuses []string `json:"statuses"`
	Artifact string   `json:"artifact"`
	Node     string   `json:"node"`
	Part     string   `json:"part"`
	Offset   float64  `json:"offset"`
}

func (t tool) describe() mcp.Tool {
	schema, _ := json.Marshal(objectSchema(t.params)) // It is plain data.
	described := mcp.NewToolWithRawSchema(t.name, t.description, schema)
	described.Annotations = mcp.ToolAnnotation{
		Title: t.title, ReadOnlyHint: &t.readOnly, DestructiveHint: &t.destructive, IdempotentHint: &t.idempotent, OpenWorldHint: &t.openWorld,
	}
	return described
}

func objectSchema(params []param) map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, p := range params {
		schema := map[string]any{"type": p.kind}
		switch {
		case p.fields != nil:
			schema = objectSchema(p.fields)
		case p.kind == "object", p.kind == "args":
			schema = map[string]any{"anyOf": []any{map[string]string{"type": "object"}, map[string]string{"type": "string"}}}
		case p.kind == "array" && p.choices == nil:
			schema["items"] = map[string]any{"type": "string"}
		case p.kind == "array":
			schema["items"] = map[string]any{"type": "string", "enum": p.choices}
		case p.choices != nil:
			schema["enum"] = p.choices
		case p.most != 0:
			schema["minimum"], schema["maximum"] = p.least, p.most
		}
		if schema["description"], properties[p.name] = p.about, schema; p.required {
			required = append(required, p.name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// parse checks a call's arguments, and names every one that is unknown, missing or mistyped.
func (t tool) parse(raw json.RawMessage, in *input) error {
	clean, faults := checkObject(raw, t.params, "")
	if len(faults) > 0 {
		return refusal.New(refusal.InvalidInput, "%s did nothing: %s", t.name, strings.Join(faults[:min(len(faults), 20)], "; "))
	}
	return json.Unmarshal(clean, in)
}

// checkObject returns raw with its objects that came as text decoded, and without its nulls,
// which some clients send for what they leave out.
func checkObject(raw json.RawMessage, params []param, prefix string) (clean json.RawMessage, faults []string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return nil, []string{"the arguments must be an object"}
	}
	var names []string
	for _, p := range params {
		names = append(names, p.name)
		if value := fields[p.name]; value != nil && string(value) != "null" {
			var more []string
			fields[p.name], more = p.check(value, prefix+p.name)
			faults = append(faults, more...)
		} else if delete(fields, p.name); p.required {
			faults = append(faults, prefix+p.name+" is required")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(names, name) {
			faults = append(faults, fmt.Sprintf("%.80q is not an input (those are: %s)", prefix+name, strings.Join(names, ", ")))
		}
	}
	clean, _ = json.Marshal(fields) // It fails only for a field that has a fault.
	return clean, faults
}

func (p param) check(value json.RawMessage, path string) (json.RawMessage, []string) {
	var text string
	var number float64
	var list []*string
	isText, want := json.Unmarshal(value, &text) == nil, ""
	switch p.kind {
	case "string":
		if p.choices != nil && !slices.Contains(p.choices, text) {
			want = "one of " + strings.Join(p.choices, ", ")
		} else if !isText {
			want = "a string"
		} else if p.required && strings.TrimSpace(text) == "" {
			want = "a string that is not blank"
		}
	case "boolean":
		if json.Unmarshal(value, new(bool)) != nil {
			want = "true or false"
		}
	case "array":
		if json.Unmarshal(value, &list) != nil || slices.Contains(list, nil) {
			want = "a list of strings"
		} else if p.choices != nil && slices.ContainsFunc(list, func(item *string) bool { return !slices.Contains(p.choices, *item) }) {
			want = "a list of some of " + strings.Join(p.choices, ", ")
		}
	case "args":
		if isText && json.Valid([]byte(text)) {
			value = bytes.TrimSpace([]byte(text))
		}
	case "object":
		if isText {
			value = bytes.TrimSpace([]byte(text))
		}
		if !json.Valid(value) || value[0] != '{' {
			want = "an object, or the JSON text of one"
		} else if p.fields != nil {
			return checkObject(value, p.fields, path+".")
		}
	default:
		if json.Unmarshal(value, &number) != nil || p.kind == "integer" && number != math.Trunc(number) {
			want = map[string]string{"number": "a number", "integer": "a whole number"}[p.kind]
		} else if p.most != 0 && (number < p.least || number > p.most) {
			want = "from " + strconv.FormatFloat(p.least, 'f', -1, 64) + " to " + strconv.FormatFloat(p.most, 'f', -1, 64)
		}
	}
	if want != "" {
		return nil, []string{path + " must be " + want}
	}
	return value, nil
}

// exactlyOne refuses a call that has not one of the named inputs, given which it has.
func exactlyOne(names string, given ...bool) error {
	if len(slices.DeleteFunc(given, func(b bool) bool { return !b })) != 1 {
		return refusal.New(refusal.InvalidInput, "give exactly one of %s", names)
	}
	return nil
}
