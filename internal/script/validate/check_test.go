package validate_test

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/script/validate"
)

const (
	rows = `{"type":"object","required":["rows"],"additionalProperties":false,"properties":{"note":{"type":"string"},
		"rows":{"type":"array","items":{"type":"object","required":["id"],"properties":{"id":{"type":"number"}}}}}}`
	shapes = `{"anyOf":[{"type":"null"},
		{"type":"object","properties":{"kind":{"const":"dot"}},"required":["kind"]},
		{"type":"object","properties":{"kind":{"const":"box"},"w":{"type":"number"},"h":{"type":"number"}},"required":["kind","w","h"]}]}`
	tuple = `{"type":"array","prefixItems":[{"type":"string"},{"type":"boolean"}],"minItems":1,"maxItems":2}`
	tree  = `{"$ref":"#/$defs/T","$defs":{"T":{"anyOf":[{"type":"number"},
		{"type":"array","items":{"$ref":"#/$defs/T"}},{"type":"array","items":{"$ref":"#/$defs/T"},"maxItems":5}]}}}`
)

func check(t testing.TB, schema, value string) string {
	t.Helper()
	compiled, err := validate.Compile([]byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, v := range compiled.Check([]byte(value)) {
		lines = append(lines, v.String())
	}
	return strings.Join(lines, "\n")
}

func TestCheck(t *testing.T) {
	nested := func(depth int, leaf string) string {
		return strings.Repeat("[", depth) + leaf + strings.Repeat("]", depth)
	}
	for _, c := range []struct{ schema, value, want string }{
		{`{}`, `{"any":[1,null]}`, ``},
		{rows, `{"rows":[{"id":1.5}]}`, ``},
		{rows, `{"rows":[{"id":1},{},{"id":"3"}]}`, "$.rows[1].id: expected number, got nothing (the property is required)\n" + `$.rows[2].id: expected number, got string "3"`},
		{rows, `{"rows":[],"a b":true}`, `$["a b"]: expected no such property, got boolean true`},
		{rows, `{"rows":[],"note":null}`, `$.note: expected string, got null`},
		{rows, `{"rows":[],"rows":7}`, `$.rows: expected array, got number 7`},
		{`{"type":"object","additionalProperties":{"type":"number"}}`, `{"a":1,"b":[]}`, `$.b: expected number, got array`},
		{`{"enum":["a",1,null]}`, `1.0`, ``},
		{`{"enum":["a",1,null]}`, `"1"`, `$: expected "a" | 1 | null, got string "1"`},
		{`{"const":null}`, `false`, `$: expected null, got boolean false`},
		{`{"uniqueItems":true}`, `[{"a":1},2,{"a":1.0}]`, `$[2]: expected an item that is not in the array yet, got object`},
		{`{"allOf":[{"type":"number"},{"minimum":2}]}`, `1`, `$: expected number >= 2, got 1`},
		{`{"$ref":"#/$defs/T","$defs":{"T":{"allOf":[{"$ref":"#/$defs/T"},{"type":"number"}]}}}`, `1`, ``},
		{shapes, `null`, ``},
		{shapes, `3`, `$: expected null | object, got number 3`},
		{shapes, `{"kind":"box"}`, "$.w: expected number, got nothing (the property is required)\n$.h: expected number, got nothing (the property is required)"},
		{shapes, `{"kind":"ring"}`, `$.kind: expected "dot" | "box", got string "ring"`},
		{tuple, `["a"]`, ``},
		{tuple, `["a",1,2]`, "$: expected array of length <= 2, got length 3\n$[1]: expected boolean, got number 1"},
		{`{"type":"number","minimum":1,"maximum":1}`, `1`, ``},
		{`{"type":"number","minimum":1}`, `0.5`, `$: expected number >= 1, got 0.5`},
		{`{"type":"number","maximum":1}`, `2`, `$: expected number <= 1, got 2`},
		{`{"type":"number","exclusiveMinimum":1}`, `1`, `$: expected number > 1, got 1`},
		{`{"type":"number","exclusiveMaximum":1}`, `1`, `$: expected number < 1, got 1`},
		{`{"type":"number"}`, `1e999`, `$: expected valid JSON, got an error: the number 1e999 is out of range`},
		{`{"type":"string","maxLength":1}`, `"😀"`, `$: expected string of length <= 1, got length 2`},
		{`{"type":"string","minLength":2,"maxLength":2,"format":"email"}`, `"中文"`, ``},
		{`{"type":"string","pattern":"(?<=a)(b)\\1"}`, `"xabbx"`, ``},
		{`{"type":"string","pattern":"^..$"}`, `"😀"`, ``},
		{`{"type":"string","pattern":"^😀$"}`, `"😀"`, ``},
		{`{"type":"string","pattern":"a😀b|c😁d"}`, `"xxc😁d"`, ``},
		{`{"type":"string","pattern":"a😀b"}`, `"xxa😀b"`, ``},
		{`{"type":"string","pattern":"a😀b"}`, `"a😁b"`, `$: expected string matching /a😀b/, got string "a😁b"`},
		{`{"type":"string","pattern":"^\\d$"}`, `"٣"`, `$: expected string matching /^\d$/, got string "٣"`},
		{`{"type":"string","pattern":"^a$"}`, `"a\n"`, `$: expected string matching /^a$/, got string "a\n"`},
		{`{"anyOf":[{"type":"string"}],"maxLength":1}`, `"long"`, ``},
		{`{"enum":["long"],"maxLength":1}`, `"long"`, ``},
		{`{"$ref":"#/$defs/A","$defs":{"A":{"$ref":"#/$defs/A"}}}`, `1`, `$: expected no value, got number 1`},
		{tree, nested(100, "1"), ``},
		{tree, nested(100, "true"), "$" + strings.Repeat("[0]", 100) + ": expected number | array, got boolean true"},
		{`{}`, nested(201, "1"), `$: expected valid JSON, got an error: it nests more than 200 levels deep`},
	} {
		if got := check(t, c.schema, c.value); got != c.want {
			t.Errorf("%.60s against %.60s:\n got %s\nwant %s", c.value, c.schema, got, c.want)
		}
	}
}

func TestViolationsAreBounded(t *testing.T) {
	got := check(t, `{"type":"array","items":{"type":"string"}}`, "["+strings.Repeat("1,", 500)+"1]")
	if n := strings.Count(got, "\n") + 1; n != validate.MaxViolations {
		t.Errorf("%d violations", n)
	}
}

func TestBacktrackingPatternEnds(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a timeout")
	}
	got := check(t, `{"type":"string","pattern":"^(a|aa)+\\1$"}`, `"`+strings.Repeat("a", 200)+`!"`)
	if !strings.Contains(got, "ran out of time") {
		t.Errorf("got %s", got)
	}
}

func TestCompileRefuses(t *testing.T) {
	for _, schema := range []string{`{"$ref":"#/$defs/A"}`, `{"items":{"pattern":"("}}`, `{"anyOf":[null]}`, `[`} {
		if _, err := validate.Compile([]byte(schema)); err == nil {
			t.Errorf("%s compiles", schema)
		}
	}
}
