package mcp

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// What a tool accepts fits the schema that it shows, and what it refuses is refused in its own words.
func FuzzInput(f *testing.F) {
	tools := allTools()
	var schemas []*jsonschema.Schema
	for _, t := range tools {
		document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(t.describe().RawInputSchema))
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("mem:///input.json", document); err != nil {
			f.Fatal(err)
		}
		schemas = append(schemas, compiler.MustCompile("mem:///input.json"))
	}
	for _, seed := range []string{
		`{"script": "return 1", "args": "{\"a\": 1}", "max_asks": 2, "wait_seconds": null}`,
		`{"saved": "{\"name\": \"n\", \"args\": {}}"}`,
		`{"objective": "o", "checks": ["true"], "max_cost": 0.5}`,
		`{"objective": "o", "checks": [null]}`, `{"run_id": "r", "retry_failed": true}`,
		`{"statuses": ["running"], "limit": 1e2}`, `{"RUN_ID": 1}`, `null`, `[]`,
		`{"statuses": "running", "limit": "5", "cwd": "", "wait_for_previous": true}`,
		`{"script": "1", "dry_run": "True", "unconfined": "[]", "saved": {"name": ""}}`,
		`{"question_id": "q", "answer": {"a": 1}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for i, tool := range tools {
			if _, err := tool.decode([]byte(text)); err != nil {
				if !strings.HasPrefix(err.Error(), tool.name+" did nothing: ") {
					t.Errorf("%s: %v", tool.name, err)
				}
				continue
			}
			clean, _ := checkObject([]byte(text), tool.schema, tool.inputType, "")
			value := map[string]any{}
			// A number in a script's own arguments may be too large to decode.
			if json.Unmarshal(clean, &value) != nil || value == nil {
				continue
			}
			// Those arguments may be any value, which a schema that all providers take cannot say.
			delete(value, "args")
			if saved, ok := value["saved"].(map[string]any); ok {
				delete(saved, "args")
			}
			if err := schemas[i].Validate(value); err != nil {
				t.Errorf("%s accepts %s: %v", tool.name, clean, err)
			}
		}
	})
}
