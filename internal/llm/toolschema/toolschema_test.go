package toolschema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/toolschema"
)

// The schemas here have ' for ".
func rewritten(rewrite func(json.RawMessage) json.RawMessage, schema string) string {
	return strings.ReplaceAll(string(rewrite([]byte(strings.ReplaceAll(schema, "'", `"`)))), `"`, "'")
}

func withProperty(schema string) string { return `{'type':'object','properties':{'p':` + schema + `}}` }

func TestPortableProperties(t *testing.T) {
	for schema, want := range map[string]string{
		`{'type':'object','properties':{'z':{},'a':{'default':{'enum':[1]}},'enum':{'type':'string'}},'required':[]}`: "",
		`{'enum':['a','b']}`:        `{'enum':['a','b'],'type':'string'}`,
		`{'const':true}`:            `{'const':true,'type':'boolean'}`,
		`{'enum':['a',1,null]}`:     `{'anyOf':[{'type':'string','enum':['a']},{'type':'number','enum':[1]},{'type':'null'}]}`,
		`true`:                      `{}`,
		`{'type':['array','null']}`: `{'type':['array','null'],'items':{}}`,
		`{'type':'array','prefixItems':[{'const':1},{'type':'string'}],'items':false}`: `{'type':'array','prefixItems':[{'const':1,'type':'number'},{'type':'string'}],` +
			`'items':{'anyOf':[{'const':1,'type':'number'},{'type':'string'}]},'maxItems':2}`,
		`{'type':'array','items':[{'type':'number'},{'type':'number'}]}`:  `{'type':'array','items':{'type':'number'},'prefixItems':[{'type':'number'},{'type':'number'}]}`,
		`{'type':'array','items':[{}],'additionalItems':false}`:           `{'type':'array','items':{},'prefixItems':[{}],'maxItems':1}`,
		`{'type':'array','items':[{}],'additionalItems':{'type':'null'}}`: `{'type':'array','items':{'type':'null'},'prefixItems':[{}]}`,
		`{'pattern':'\\p{L}','description':'A name.'}`:                    `{'description':'A name. It must match /\\p{L}/u.'}`,
		`{'patternProperties':{'^a':{'enum':[1]}},'additionalProperties':false}`: `{'patternProperties':{'^a':{'enum':[1],'type':'number'}},` +
			`'additionalProperties':{'enum':[1],'type':'number'}}`,
		`{'$ref':'#/$defs/a','description':'d'}`:                      `{'description':'d','anyOf':[{'$ref':'#/$defs/a'}]}`,
		`{'type':'string','anyOf':[{'minLength':1},{'type':'null'}]}`: `{'anyOf':[{'minLength':1,'type':'string'},{'type':'null'}]}`,
		`{'type':'string','required':true}`:                           `{'type':'string'}`,
		`{'properties':{'a':{}},'required':['a','b']}`:                `{'properties':{'a':{}},'required':['a']}`,
	} {
		if want == "" {
			want = schema
		}
		if got := rewritten(toolschema.Portable, withProperty(schema)); got != withProperty(want) {
			t.Errorf("%s became %s", schema, got)
		}
	}
}

func TestPortableRoots(t *testing.T) {
	const a, b = `{'properties':{'k':{'const':'a'},'x':{}},'required':['k','x']}`, `{'properties':{'k':{'const':'b'}},'required':['k']}`
	const merged = `'properties':{'k':{'anyOf':[{'const':'a','type':'string'},{'const':'b','type':'string'}]},'x':{}}`
	for schema, want := range map[string]string{
		`null`:                            `{'type':'object','properties':{}}`,
		`{'$ref':'#'}`:                    `{'type':'object','properties':{}}`,
		`{'anyOf':[` + a + `,` + b + `]}`: `{'type':'object',` + merged + `,'required':['k']}`,
		`{'allOf':[` + a + `,` + b + `]}`: `{'type':'object',` + merged + `,'required':['k','x']}`,
		`{'properties':{'a':{},'b':{}},'oneOf':[{'required':['a']},{'required':['b']}]}`: `{'properties':{'a':{},'b':{}},'type':'object'}`,
		`{'$ref':'#/$defs/a b','$defs':{'a b':{'properties':{'x':{}}}}}`:                 `{'$defs':{'a b':{'properties':{'x':{}}}},'properties':{'x':{}},'type':'object'}`,
	} {
		if got := rewritten(toolschema.Portable, schema); got != want {
			t.Errorf("%s became %s", schema, got)
		}
	}
}

func TestSimple(t *testing.T) {
	for schema, want := range map[string]string{
		`{'type':['null','integer'],'minimum':1,'description':'d'}`: `{'type':'integer','description':'d'}`,
		`{'anyOf':[{'const':'a'},{'enum':['b']},{'type':'null'}]}`:  `{'type':'string','enum':['a','b']}`,
		`{'enum':[1,2]}`:   `{'type':'number'}`,
		`{'type':'array'}`: `{'type':'array','items':{'type':'string'}}`,
		`{'anyOf':[{'type':'object','properties':{'a':{'type':'boolean'}},'required':['a']},{'type':'object','properties':{'b':{}}}]}`: `{'type':'object','properties':{'a':{'type':'boolean'},'b':{'type':'string'}}}`,
	} {
		if got := rewritten(toolschema.Simple, withProperty(schema)); got != withProperty(want) {
			t.Errorf("%s became %s", schema, got)
		}
	}
}

func TestReferencesThatMultiplyEnd(t *testing.T) {
	var properties []string
	for i := range 20 {
		properties = append(properties, fmt.Sprintf(`'p%d':{'anyOf':[{'$ref':'#'},{'$ref':'#'}]}`, i))
	}
	got := rewritten(toolschema.Simple, `{'anyOf':[{'$ref':'#'},{'$ref':'#'}],'properties':{`+strings.Join(properties, ",")+`}}`)
	if strings.Contains(got, "$ref") || strings.Contains(got, "anyOf") || len(got) > 1<<20 {
		t.Errorf("%d bytes: %.200s", len(got), got)
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add(`{"properties":{"a":{"type":"array","items":[true,{"$ref":"#/properties/a"}]},"b":{"enum":[[],{}]}},"allOf":[1]}`)
	f.Add(`{"properties":[],"required":[1],"anyOf":{},"type":7,"$ref":"#/%zz"}`)
	f.Fuzz(func(t *testing.T, schema string) {
		for _, rewrite := range []func(json.RawMessage) json.RawMessage{toolschema.Portable, toolschema.Simple} {
			var root map[string]any
			if got := rewrite([]byte(schema)); json.Unmarshal(got, &root) == nil && (root["type"] != "object" || root["properties"] == nil || root["anyOf"] != nil) || !json.Valid(got) {
				t.Errorf("it became %s", got)
			}
		}
	})
}
