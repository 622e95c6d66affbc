// Package toolschema rewrites the JSON Schema of a tool's arguments for providers, each of which
// takes only a part of that language and refuses the whole request otherwise.
//
// A rewritten schema only guides the model. Values are still checked against the true one, by
// glmflow or by the tool's server. Properties keep their order, because models write in it.
package toolschema

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// maxDepth is how deep a schema is followed. What lies below is taken for any value.
const maxDepth = 64

type object = plainjson.Object

// Portable returns a schema without the shapes that providers are known to refuse:
//
//   - a root that is not a plain object
//   - an enum or a const without a type
//   - an array without items
//   - a type beside anyOf, and anything beside $ref
//   - true or false in place of a schema
//   - a required property that is not described
//   - a pattern with JavaScript's escapes for Unicode
//   - an object that takes properties only by the patterns of their names
func Portable(schema json.RawMessage) json.RawMessage {
	root := parse(schema)
	flat := newResolver(root).asObject(root, 0)
	flat.Delete("$schema", "enum", "const", "not")
	return json.RawMessage(plainjson.Text(portable(flat, 0)))
}

// parse gives the empty schema for one that is not an object.
func parse(schema json.RawMessage) object {
	parsed, _ := plainjson.ParseObject(schema)
	return parsed
}

// decoded returns a keyword's value, or the zero value if it is missing or of another type.
func decoded[T any](schema object, keyword string) T {
	var value T
	_ = json.Unmarshal(schema.Get(keyword), &value)
	return value
}

func list(schema object, keyword string) []json.RawMessage {
	return decoded[[]json.RawMessage](schema, keyword)
}

// typesOf returns the names that the keyword type gives, which may be one or a list.
func typesOf(schema object) []string {
	if name := decoded[string](schema, "type"); name != "" {
		return []string{name}
	}
	return decoded[[]string](schema, "type")
}

func portable(schema object, depth int) object {
	if depth > maxDepth {
		return nil
	}
	if schema.Get("$ref") != nil && len(schema) > 1 {
		return isolateReference(schema)
	}
	typeLiterals(&schema)
	describeItems(&schema)
	describeRequired(&schema)
	describePattern(&schema)
	admitPatternProperties(&schema)
	moveTypeIntoBranches(&schema)

	for _, keyword := range []string{"items", "additionalProperties"} {
		if child, isObject := plainjson.ParseObject(schema.Get(keyword)); isObject {
			schema.Set(keyword, portable(child, depth+1))
		}
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "prefixItems"} {
		var children []object
		for _, child := range list(schema, keyword) {
			children = append(children, portable(parse(child), depth+1))
		}
		if children == nil {
			schema.Delete(keyword)
		} else {
			schema.Set(keyword, children)
		}
	}
	for _, keyword := range []string{"properties", "patternProperties", "$defs", "definitions"} {
		if schema.Get(keyword) == nil {
			continue
		}
		children := parse(schema.Get(keyword))
		for i, child := range children {
			children[i].Value = json.RawMessage(plainjson.Text(portable(parse(child.Value), depth+1)))
		}
		schema.Set(keyword, children)
	}
	return schema
}

// isolateReference leaves $ref alone in its object. A description goes on a union of one around it.
func isolateReference(schema object) object {
	reference := object{{Name: "$ref", Value: schema.Get("$ref")}}
	if schema.Get("description") == nil {
		return reference
	}
	wrapper := object{{Name: "description", Value: schema.Get("description")}}
	wrapper.Set("anyOf", []object{reference})
	return wrapper
}

// typeLiterals gives an enum or a const the type of its values. Values of several types become a union.
func typeLiterals(schema *object) {
	literals := literalsOf(*schema)
	if literals == nil || schema.Get("type") != nil {
		return
	}
	var types []string
	byType := map[string][]json.RawMessage{}
	for _, literal := range literals {
		name := typeOfValue(literal)
		if byType[name] == nil {
			types = append(types, name)
		}
		byType[name] = append(byType[name], literal)
	}
	if len(types) == 1 {
		schema.Set("type", types[0])
		return
	}
	branches := make([]object, len(types))
	for i, name := range types {
		branches[i].Set("type", name)
		if name != "null" {
			branches[i].Set("enum", byType[name])
		}
	}
	schema.Delete("enum")
	schema.Set("anyOf", branches)
}

func literalsOf(schema object) []json.RawMessage {
	if constant := schema.Get("const"); constant != nil {
		return []json.RawMessage{constant}
	}
	if literals := list(schema, "enum"); len(literals) > 0 {
		return literals
	}
	return nil
}

func typeOfValue(value json.RawMessage) string {
	switch value[0] {
	case '"':
		return "string"
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// describeItems gives an array a schema of its items. For a tuple that is the union of its places.
func describeItems(schema *object) {
	if !slices.Contains(typesOf(*schema), "array") {
		return
	}
	// Older drafts write a tuple's places under items, and the rest under additionalItems.
	if places := list(*schema, "items"); places != nil {
		schema.Set("prefixItems", places)
		if rest := schema.Get("additionalItems"); rest != nil {
			schema.Set("items", rest)
		}
	}
	schema.Delete("additionalItems")
	if _, isObject := plainjson.ParseObject(schema.Get("items")); isObject {
		return
	}
	places := list(*schema, "prefixItems")
	if places != nil && string(schema.Get("items")) == "false" && schema.Get("maxItems") == nil {
		schema.Set("maxItems", len(places))
	}
	schema.Set("items", unionOf(places))
}

var unicodeEscape = regexp.MustCompile(`\\[pPu]\{`)

// describePattern moves into the description a pattern that only JavaScript's flag u can read.
func describePattern(schema *object) {
	if pattern := decoded[string](*schema, "pattern"); unicodeEscape.MatchString(pattern) {
		schema.Delete("pattern")
		schema.Set("description", strings.TrimSpace(decoded[string](*schema, "description")+" It must match /"+pattern+"/u."))
	}
}

// admitPatternProperties serves a provider that holds the model to the schema and does not know
// patternProperties. It would allow nothing but an empty object.
func admitPatternProperties(schema *object) {
	var values []json.RawMessage
	for _, property := range parse(schema.Get("patternProperties")) {
		values = append(values, property.Value)
	}
	if rest := schema.Get("additionalProperties"); values != nil && (rest == nil || string(rest) == "false") {
		schema.Set("additionalProperties", unionOf(values))
	}
}

// unionOf returns a schema that takes what any of several takes, or any value if there are none.
func unionOf(schemas []json.RawMessage) object {
	var distinct []json.RawMessage
	seen := map[string]bool{}
	for _, schema := range schemas {
		if !seen[string(schema)] {
			seen[string(schema)] = true
			distinct = append(distinct, schema)
		}
	}
	var union object
	if len(distinct) == 1 {
		union = parse(distinct[0])
	} else if len(distinct) > 1 {
		union.Set("anyOf", distinct)
	}
	return union
}

// describeRequired keeps in the list of required properties only those that the schema describes.
func describeRequired(schema *object) {
	if schema.Get("required") == nil {
		return
	}
	required := decoded[[]string](*schema, "required")
	if required == nil {
		schema.Delete("required")
		return
	}
	if schema.Get("properties") == nil {
		return // It is a condition in a branch, about properties that are described further up.
	}
	described := decoded[map[string]json.RawMessage](*schema, "properties")
	schema.Set("required", slices.DeleteFunc(required, func(name string) bool { return described[name] == nil }))
}

// moveTypeIntoBranches serves a union that has its type beside it, and nothing else that needs one.
func moveTypeIntoBranches(schema *object) {
	branches := list(*schema, "anyOf")
	if branches == nil || schema.Get("type") == nil || schema.Get("properties") != nil || schema.Get("items") != nil || literalsOf(*schema) != nil {
		return
	}
	typed := make([]object, len(branches))
	for i, branch := range branches {
		typed[i] = parse(branch)
		if typed[i].Get("type") == nil && typed[i].Get("$ref") == nil {
			typed[i].Set("type", schema.Get("type"))
		}
	}
	schema.Delete("type")
	schema.Set("anyOf", typed)
}
