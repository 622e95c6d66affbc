package validate

import (
	"math/rand/v2"
	"testing"
)

func TestSamplesFit(t *testing.T) {
	for text, possible := range map[string]bool{
		`{}`:                    true,
		`{"enum": ["a", null]}`: true,
		`{"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}`:                                                true,
		`{"type": "number", "maximum": -1e300}`:                                                                           true,
		`{"type": "number", "minimum": 1990}`:                                                                             true,
		`{"type": "string", "minLength": 200}`:                                                                            true,
		`{"type": "string", "maxLength": 2}`:                                                                              true,
		`{"type": "string", "pattern": "^(CVE|GHSA)-\\d{4}-[^-\\s]+\\.中?$", "minLength": 12}`:                             true,
		`{"type": "array", "prefixItems": [{"const": 1}, {"type": "boolean"}], "minItems": 5, "items": {"type": "null"}}`: true,
		`{"type": "object", "additionalProperties": {"type": "number"}}`:                                                  true,
		`{"$ref": "#/$defs/T", "$defs": {"T": {"type": "object", "required": ["next", "kids"], "properties": {
			"next": {"anyOf": [{"$ref": "#/$defs/T"}, {"type": "null"}]}, "kids": {"type": "array", "items": {"$ref": "#/$defs/T"}}}}}}`: true,
		`{"type": "array", "uniqueItems": true, "minItems": 2, "items": {"enum": [1, 2, 3, 4, 5, 6]}}`:                                    true,
		`{"allOf": [{"required": ["a"], "properties": {"a": {"const": 1}}}, {"required": ["b"], "properties": {"b": {"type": "null"}}}]}`: true,
		`{"type": "number", "minimum": 2, "maximum": 1}`:                                                                                  false,
		`{"type": "string", "minLength": 1e12}`:                                                                                           false,
		`{"$ref": "#/$defs/T", "$defs": {"T": {"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#/$defs/T"}}}}}`:        false,
	} {
		schema, err := Compile([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		seeds := uint64(1)
		if possible {
			seeds = 30
		}
		for seed := range seeds {
			data, fits := schema.Sample(rand.New(rand.NewPCG(seed, 0)), seed%2 == 0)
			if fits != possible || fits && len(schema.Check(data)) > 0 {
				t.Errorf("%s, seed %d: fits is %v for %.200s", text, seed, fits, data)
			}
		}
	}
}
