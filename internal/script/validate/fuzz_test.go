package validate_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/glmflow/glmflow/internal/script/validate"
)

// keywords has those that types give, where their meaning is JSON Schema's.
const keywords = `{"$ref": "#/$defs/T", "$defs": {"T": {"anyOf": [
	{"enum": [null, "a", 2.5]},
	{"type": "integer", "minimum": -3, "exclusiveMaximum": 10},
	{"type": "string", "minLength": 2, "maxLength": 4, "pattern": "[0-9]x"},
	{"type": "array", "prefixItems": [{"type": "boolean"}], "items": {"$ref": "#/$defs/T"}, "minItems": 1, "maxItems": 3},
	{"type": "object", "properties": {"k": {"const": 1}, "v": {"$ref": "#/$defs/T"}}, "required": ["k"], "additionalProperties": false},
	{"type": "object", "properties": {"k": {"const": 2}}, "required": ["k"], "additionalProperties": {"$ref": "#/$defs/T"}}]}}}`

func FuzzCheckAgreesWithAnotherValidator(f *testing.F) {
	ours, err := validate.Compile([]byte(keywords))
	if err != nil {
		f.Fatal(err)
	}
	document, _ := jsonschema.UnmarshalJSON(strings.NewReader(keywords))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("mem:///schema.json", document); err != nil {
		f.Fatal(err)
	}
	theirs := compiler.MustCompile("mem:///schema.json")
	for _, seed := range []string{`{"k":1,"v":[true,"é1x",9.0]}`, `{"k":2,"a":null,"k":1}`, `[true,{"k":2,"b":10}]`, `"1x😀"`, `[`, `-3e0`} {
		f.Add(seed)
	}
	// Here JavaScript's lengths and numbers differ from JSON Schema's.
	different := regexp.MustCompile(`(?i)[\x{10000}-\x{10FFFF}]|\\ud|[0-9.]{15}|e[-+]?[0-9]{3}`)
	f.Fuzz(func(t *testing.T, text string) {
		violations := ours.Check([]byte(text))
		var value any
		if json.Unmarshal([]byte(text), &value) != nil {
			if len(violations) != 1 {
				t.Errorf("what is not JSON gives %v", violations)
			}
		} else if err := theirs.Validate(value); (err == nil) != (len(violations) == 0) && !different.MatchString(text) && len(text) < 400 {
			t.Errorf("got %v, and the other %v", violations, err)
		}
	})
}

func FuzzCompile(f *testing.F) {
	f.Add(keywords, `{"k":1,"v":[false]}`)
	f.Add(`{"type":"string","pattern":"^\\uD83D|😀$"}`, `"😀"`)
	f.Add(`{"$defs":{"a":{"$ref":"#/$defs/a"}},"properties":{"":{"$ref":"#/$defs/a"}},"required":["x"]}`, `{"":1}`)
	f.Add(`{"anyOf":[{"const":{"a":[1]}},false,{"enum":[]}]}`, `{"a":[1.0]}`)
	f.Fuzz(func(t *testing.T, text, value string) {
		schema, err := validate.Compile([]byte(text))
		if err != nil {
			return
		}
		violations := schema.Check([]byte(value))
		for i, v := range violations {
			if i == validate.MaxViolations || !strings.HasPrefix(v.Path, "$") || v.Expected == "" || v.Got == "" {
				t.Fatalf("violation %d is %+v", i, v)
			}
		}
		// A schema means the same as the one branch of a union.
		var root struct {
			Defs json.RawMessage `json:"$defs"`
		}
		_ = json.Unmarshal([]byte(text), &root)
		union, _ := json.Marshal(map[string]any{"$defs": root.Defs, "anyOf": []json.RawMessage{bytes.TrimSpace([]byte(text))}})
		if wrapped, err := validate.Compile(union); err == nil && (len(wrapped.Check([]byte(value))) == 0) != (len(violations) == 0) {
			t.Errorf("alone it gives %v, and in a union %v", violations, wrapped.Check([]byte(value)))
		}
	})
}
