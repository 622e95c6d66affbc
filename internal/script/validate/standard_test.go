package validate_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/glmflow/glmflow/internal/script/validate"
)

const (
	byPattern = `{"type":"object","properties":{"n_1":{"minimum":5}},"additionalProperties":false,
		"patternProperties":{"^n_":{"type":"number"},"^\\p{Script=Han}+$":{"type":"boolean"}}}`
	oldTuple  = `{"type":"array","items":[{"type":"string"},{"type":"number"}],"additionalItems":false}`
	openTuple = `{"type":"array","items":[{"type":"string"}],"additionalItems":{"type":"boolean"}}`
)

func standard(t *testing.T, schema string) *validate.Schema {
	t.Helper()
	compiled, err := validate.Compile(validate.AsStandard([]byte(schema)))
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestStandardSchemas(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{byPattern, `{"n_1":5,"n_2":0,"名字":true}`, ``},
		{byPattern, `{"n_1":"x","名字":1}`, "$.n_1: expected number, got string \"x\"\n$.名字: expected boolean, got number 1"},
		{byPattern, `{"n_1":4}`, `$.n_1: expected number >= 5, got 4`},
		{byPattern, `{"x":1}`, `$.x: expected no such property, as its name does not match /^\p{Script=Han}+$/ or /^n_/, got number 1`},
		{`{"patternProperties":{"a":true},"additionalProperties":{"type":"null"}}`, `{"a":1,"b":1}`, `$.b: expected null, got number 1`},
		{oldTuple, `["a",1]`, ``},
		{oldTuple, `["a","b",3]`, "$[1]: expected number, got string \"b\"\n$[2]: expected no value, got number 3"},
		{openTuple, `["a",true,1]`, `$[2]: expected boolean, got number 1`},
		{`{"items":{"type":"number"},"additionalItems":false}`, `[1,2]`, ``},
		{`{"pattern":"^\\p{L}+$"}`, `"größe名"`, ``},
		{`{"pattern":"^\\p{L}+$"}`, `"p{L}"`, `$: expected string matching /^\p{L}+$/, got string "p{L}"`},
		{`{"pattern":"^\\u{1F600}[😀-😎].$","maxLength":3}`, `"😀😃😃"`, ``},
		{`{"pattern":"^[\\w-.]+\\_$"}`, `"a-._"`, ``},
	} {
		if got := check(t, string(validate.AsStandard([]byte(c.schema))), c.value); got != c.want {
			t.Errorf("%s against %s:\n got %s\nwant %s", c.value, c.schema, got, c.want)
		}
	}
	for _, schema := range []string{`{"pattern":"\\p{Han}"}`, `{"patternProperties":{"(":{}}}`, `{"items":[null]}`} {
		if _, err := validate.Compile(validate.AsStandard([]byte(schema))); err == nil {
			t.Errorf("%s compiles", schema)
		}
	}
}

func TestStandardSchemasMend(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{byPattern, `{"n_1":"7","n_2":null,"名字":"true"}`, `{"n_1":7,"名字":true}`},
		{oldTuple, `[1,"2"]`, `["1",2]`},
		{openTuple, `["a","false"]`, `["a",false]`},
	} {
		if got := standard(t, c.schema).Mend([]byte(c.value)); string(got) != c.want {
			t.Errorf("%s became %s", c.value, got)
		}
	}
}

func TestStandardSchemasHaveSamples(t *testing.T) {
	// The number is how many items or properties a full sample has at least.
	for schema, least := range map[string]int{
		oldTuple:  2,
		openTuple: 2,
		`{"prefixItems":[{"type":"string"},{"type":"number"},{"type":"null"}],"items":false}`:                       3,
		`{"patternProperties":{"^\\p{Script=Han}{2}$":{"type":"number"}},"additionalProperties":false}`:             1,
		`{"type":"object","required":["n_9"],"patternProperties":{"^n_":{"type":"number"}}}`:                        2,
		`{"type":"array","items":{"type":"string","pattern":"^\\p{Lu}[\\p{L}\\s]+\\P{L}\\p{Emoji_Presentation}$"}}`: 1,
		`{"type":"array","items":{"type":"string","pattern":"^[\\u4e00-\\u9fff]{2}\\u{1F600}\\ud83d\\ude01$"}}`:     1,
	} {
		compiled := standard(t, schema)
		for seed := range uint64(10) {
			data, fits := compiled.Sample(rand.New(rand.NewPCG(seed, 0)), true)
			var items []any
			var fields map[string]any
			_, _ = json.Unmarshal(data, &items), json.Unmarshal(data, &fields) // It is one of the two.
			if !fits || len(items)+len(fields) < least {
				t.Errorf("%s, seed %d: %s", schema, seed, data)
			}
		}
	}
}
