package mcp

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// Codex and OpenCode pass on whatever their model wrote, and models often quote a value, or fill in
// every parameter. The functions here read such forms where only one meaning is possible. A limit of
// 0 is not among them: it could mean "none" or "nothing".

// schedulingInput is a parameter that Gemini CLI adds to every tool, for its own use, and then sends along.
const schedulingInput = "wait_for_previous"

// isLeftOut reports whether a value only stands in for a missing one.
func (p parameter) isLeftOut(value json.RawMessage) bool {
	if value == nil || string(value) == "null" {
		return true
	}
	if p.required {
		return false
	}
	inner := bytes.TrimSpace(unwrapText(value))
	switch {
	case len(inner) == 0:
		return true
	case p.goType == reflect.TypeFor[json.RawMessage](), p.schema.Type == "string" && p.schema.Enum == nil:
		// Any other text could be meant as it stands.
		return false
	}
	switch p.schema.Type {
	case "array":
		var items []any
		return json.Unmarshal(inner, &items) == nil && len(items) == 0
	case "object":
		return namesNothing(inner, p.schema)
	}
	return string(inner) == "null"
}

// namesNothing reports whether an object is a form that was not filled in, such as {"name": "", "scope": "project"}:
// each of its fields is known, and is empty or one of a fixed set of choices.
func namesNothing(object json.RawMessage, schema *jsonschema.Schema) bool {
	var fields map[string]any
	if json.Unmarshal(object, &fields) != nil {
		return false
	}
	for name, value := range fields {
		property := schema.Properties[name]
		if property == nil || property.Enum == nil && !isBlank(value) {
			return false
		}
	}
	return true
}

func isBlank(value any) bool {
	object, isObject := value.(map[string]any)
	return value == nil || value == "" || value == "{}" || isObject && len(object) == 0
}

// usualForm returns a value as the parameter's type has it, if it came in another form. What
// cannot be read so is returned as it is, for check to refuse.
func (p parameter) usualForm(value json.RawMessage) json.RawMessage {
	text, isText := plainjson.Unquote(value)
	text = strings.TrimSpace(text)
	switch {
	case !isText && p.takesJSON:
		return json.RawMessage(plainjson.Text(string(value)))
	case !isText:
		return value
	case p.schema.Type == "boolean":
		return json.RawMessage(strings.ToLower(text))
	case p.schema.Type == "array" && p.schema.Items.Enum != nil && isAllowed(p.schema.Items, text):
		// A lone command or glob is not taken for a list, since it may be several with commas between.
		return json.RawMessage(plainjson.Text([]string{text}))
	case p.schema.Type == "array", p.schema.Type == "number", p.schema.Type == "integer":
		return json.RawMessage(text)
	}
	return value
}

// isEmptyObject reports whether decoded arguments are {}.
func isEmptyObject(args json.RawMessage) bool { return string(args) == "{}" }
