package acp

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/script/validate"
)

func FuzzExtract(f *testing.F) {
	schema, err := validate.Compile(json.RawMessage(`{"type":"array","items":{"type":"number"}}`))
	if err != nil {
		f.Fatal(err)
	}
	for _, answer := range []string{" [1] ", "See {a}:\n```json\n[1]\n```\nDone [x].", "It is [1].", "```\n[2]\n```\nor rather\n```\n[1]\n```", "Of [a, b]:\n[1]\n"} {
		if value, _ := extract(answer, schema, false); string(value) != "[1]" {
			f.Errorf("%q gives %s", answer, value)
		}
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		if value, _ := extract(answer, schema, false); value != nil && (schema.Check(value) != nil || !strings.Contains(answer, string(value))) {
			t.Errorf("%q gives %s", answer, value)
		}
	})
}

func TestAnExampleDoesNotStandInForTheAnswer(t *testing.T) {
	schema, err := validate.Compile(json.RawMessage(`{"type":"object","properties":{"n":{"type":"number"}},"required":["n"]}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, answer := range []string{"```json\n{\"n\": \"x\"}\n```", "```\n{n: 2}\n```", `It is {"n": "}"}.`, `{"a": x, "b": {"n": 2}}`, `{"n": 2`, "null"} {
		if value, _ := extract("Such as:\n```json\n{\"n\": 1}\n```\nMine:\n"+answer, schema, false); value != nil {
			t.Errorf("%q gives %s", answer, value)
		}
	}
}
