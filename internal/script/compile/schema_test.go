package compile_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestSchemas(t *testing.T) {
	const (
		str    = `{"type":"string"}`
		num    = `{"type":"number"}`
		closed = `"additionalProperties":false`
	)
	for _, test := range []struct{ name, declarations, typ, want string }{
		{"string is text", "", "string", ""},
		{"an alias of string is text", "type Text = string", "Text", ""},
		{"number", "", "number", num},
		{"boolean", "", "boolean", `{"type":"boolean"}`},
		{"null", "", "null", `{"type":"null"}`},
		{"unknown", "", "unknown", `{}`},
		{"literals", "", `["a<b", -1.5, true]`, `{"type":"array","prefixItems":[{"const":"a<b"},{"const":-1.5},{"const":true}],"minItems":3,"maxItems":3}`},
		{"enum in written order", "", `"low" | "medium" | "high" | null`, `{"enum":[null,"low","medium","high"]}`},
		{"declared enum", `enum Level { Z = "z", A = 0 }`, "Level", `{"enum":["z",0]}`},
		{"mixed union", "", `string | number[] | null`, `{"anyOf":[{"type":"null"},` + str + `,{"type":"array","items":` + num + `}]}`},
		{"union of objects", "interface Z {}\ninterface A { [k: string]: 1 }", "Z | A",
			`{"anyOf":[{"type":"object",` + closed + `},{"type":"object","additionalProperties":{"const":1}}]}`},
		{"readonly array", "", "readonly string[]", `{"type":"array","items":` + str + `}`},
		{"optional element", "", "[string, number?]", `{"type":"array","prefixItems":[` + str + `,` + num + `],"minItems":1,"maxItems":2}`},
		{"rest element", "", "[string, ...number[]]", `{"type":"array","prefixItems":[` + str + `],"minItems":1,"items":` + num + `}`},
		{"empty tuple", "", "[]", `{"type":"array","minItems":0,"maxItems":0}`},
		{"declared order", "", "{ z: string; a?: number; flag?: boolean }",
			`{"type":"object","properties":{"z":` + str + `,"a":` + num + `,"flag":{"enum":[false,true]}},"required":["z"],` + closed + `}`},
		{"record of literals", `type Table = { rows: Record<"z" | "a", string> }`, "Table",
			`{"type":"object","properties":{"rows":{"type":"object","properties":{"z":` + str + `,"a":` + str + `},"required":["z","a"],` + closed + `}},"required":["rows"],` + closed + `}`},
		{"intersection and brand", `type ID = string & { brand: "id" }`, "{ id: ID } & { n?: number }",
			`{"type":"object","properties":{"id":` + str + `,"n":` + num + `},"required":["id"],` + closed + `}`},
		{"generic, mapped and conditional", "type Lists<T> = { [K in keyof T]?: T[K] extends string ? T[K][] : null }", "Lists<{ a: string; b: 1 }>",
			`{"type":"object","properties":{"a":{"type":"array","items":` + str + `},"b":{"type":"null"}},` + closed + `}`},
		{"a local with a built-in's name", "interface Error { code?: number }", "Error", `{"type":"object","properties":{"code":` + num + `},` + closed + `}`},
		{"recursion", "/** A tree. */\ninterface Tree { kids: Tree[] }", "Tree",
			`{"$ref":"#/$defs/Tree","$defs":{"Tree":{"type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/Tree"}}},"required":["kids"],` + closed + `}},"description":"A tree."}`},
		{"two recursions of one name", "type 链<T> = [T, 链<T>?]", "[链<1>, 链<2>]",
			`{"type":"array","prefixItems":[{"$ref":"#/$defs/链"},{"$ref":"#/$defs/链2"}],"minItems":2,"maxItems":2,"$defs":{` +
				`"链":{"type":"array","prefixItems":[{"const":1},{"$ref":"#/$defs/链"}],"minItems":1,"maxItems":2},` +
				`"链2":{"type":"array","prefixItems":[{"const":2},{"$ref":"#/$defs/链2"}],"minItems":1,"maxItems":2}}}`},
		{"jsdoc", `
			interface Base {
				/** Inherited. */
				b?: number
			}
			interface Doc extends Base {
				/**
				 * First line,
				 * second line.
				 * @minLength 1 @maxLength many
				 * @pattern ^[a-z]+\d$
				 * @format email
				 * @default none
				 * @deprecated
				 */
				a?: string
				/** @exclusiveMinimum -0.5
				 * @default { "n": [1] } */
				b?: number
			}`, "Doc",
			`{"type":"object","properties":{` +
				`"a":{"type":"string","description":"First line,\nsecond line.","minLength":1,"pattern":"^[a-z]+\\d$","format":"email","default":"none"},` +
				`"b":{"type":"number","description":"Inherited.","exclusiveMinimum":-0.5,"default":{"n":[1]}}},` + closed + `}`},
		{"jsdoc within a line", "", "{ /** Lost. */ a?: 1 }", `{"type":"object","properties":{"a":{"const":1}},` + closed + `}`},
		{"jsdoc on an alias", "/** @minItems 1 */\ntype Names = string[]", "Names", `{"type":"array","items":` + str + `,"minItems":1}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := mustCompile(t, test.declarations+"\nagent().ask<"+test.typ+">('')").Plan.Sites[1].Schema
			if string(got) != test.want {
				t.Fatalf("got  %s\nwant %s", got, test.want)
			}
			if got == nil {
				return
			}
			document, err := jsonschema.UnmarshalJSON(bytes.NewReader(got))
			if err != nil {
				t.Fatal(err)
			}
			validator := jsonschema.NewCompiler()
			if err := validator.AddResource("mem:///schema.json", document); err != nil {
				t.Fatal(err)
			}
			if _, err := validator.Compile("mem:///schema.json"); err != nil {
				t.Errorf("not a valid JSON Schema: %v", err)
			}
		})
	}
}

func TestSchemasOfAScriptAreBounded(t *testing.T) {
	const types = "type Four<T> = { a: T; b: T; c: T; d: T };\ntype Big = Four<Four<Four<Four<Four<number>>>>>;\n"
	mustCompile(t, types+strings.Repeat("agent().ask<Big>('');\n", 10))
	_, got := check(t, types+strings.Repeat("agent().ask<Big>('');\n", 400))
	if len(got) == 0 || got[0].Code != 9002 || !strings.Contains(got[0].Message, "16 MiB") {
		t.Errorf("got %d diagnostics", len(got))
	}
}
