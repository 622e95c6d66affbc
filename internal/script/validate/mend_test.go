package validate_test

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/script/validate"
)

func TestMend(t *testing.T) {
	const (
		number = `{"type":"number"}`
		row    = `{"type":"object","properties":{"n":{"type":"integer"},"s":{"type":"string"},"o":{"type":"boolean"}},"required":["n"]}`
		rows   = `{"type":"array","items":` + row + `}`
		tagged = `{"anyOf":[{"properties":{"k":{"const":"a"},"v":` + number + `}},{"properties":{"k":{"const":"b"},"v":{"type":"boolean"}}}]}`
		either = `{"anyOf":[{"properties":{"a":` + number + `,"b":` + number + `}},{"properties":{"a":{"type":"string"},"b":{"type":"string"}}}]}`
	)
	// A value with no want stays as it is.
	for _, c := range []struct{ schema, value, want string }{
		{rows, `"[{\"s\": 1.50, \"n\": \" 3\", \"o\": \"True\"}]"`, `[{"s":"1.50","n":3,"o":true}]`},
		{rows, `["{\"n\": 1, \"o\": null, \"x\": \"<2>\"}"]`, `[{"n":1,"x":"<2>"}]`},
		{rows, `[{"n": "1", "o": "maybe"}]`, `[{"n":1,"o":"maybe"}]`},
		{tagged, `{"k": "b", "v": "false"}`, `{"k":"b","v":false}`},
		{`{"enum":[1,2]}`, `"2"`, `2`},
		{`{"anyOf":[` + number + `,{"type":"null"}]}`, `"null"`, `null`},
		{`{"type":"array","prefixItems":[{"type":"string"},` + number + `]}`, `[1, "2"]`, `["1",2]`},
		{`{"type":"object","additionalProperties":` + number + `}`, `{"a": "1"}`, `{"a":1}`},
		{row, `{ "n": 1, "s": "[2]" }`, ``}, {row, `{"n": null}`, ``}, {row, `{"n": "1.5"}`, ``}, {row, `{"n": 1, "s": {}}`, ``},
		{row, `{"n": 1, "o": 1}`, ``}, {row, `{"n": 1, "o": "yes"}`, ``}, {rows, `"none"`, ``}, {rows, `""`, ``}, {rows, `{"n": 1}`, ``},
		{number, `"007"`, ``}, {number, `"1,000"`, ``}, {number, `"3 lines"`, ``}, {number, `"12345678901234567891"`, ``}, {number, `true`, ``},
		{either, `{"a": 1, "b": "2"}`, ``},
	} {
		schema, err := validate.Compile([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		if c.want == "" {
			c.want = c.value
		}
		if got := string(schema.Mend([]byte(c.value))); got != c.want {
			t.Errorf("%s became %s", c.value, got)
		}
	}
}

func TestMendEndsOnARecursiveUnion(t *testing.T) {
	const branch = `{"properties":{"next":{"$ref":"#/$defs/t"},"n":{"type":"number"}}}`
	schema, err := validate.Compile([]byte(`{"$ref":"#/$defs/t","$defs":{"t":{"anyOf":[` + branch + `,` + branch + `]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	nested := func(n string) string {
		return strings.Repeat(`{"next":`, 100) + `{"n":` + n + `}` + strings.Repeat("}", 100)
	}
	if got := string(schema.Mend([]byte(nested(`"1"`)))); got != nested("1") {
		t.Errorf("got %s", got)
	}
}
