package toolschema

import (
	"encoding/json"
	"slices"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// maxSimpleDepth is where a simple schema stops describing what is inside, which ends a recursive type.
const maxSimpleDepth = 8

// Simple returns a schema for a provider that has refused the portable one. It has no reference
// and no union, and only the keywords type, description, properties, required, items and enum.
// It may take less than the true schema does, so the model must be shown that too.
func Simple(schema json.RawMessage) json.RawMessage {
	root := parse(Portable(schema))
	return json.RawMessage(plainjson.Text(newResolver(root).simple(root, 0)))
}

func (r *resolver) simple(schema object, depth int) object {
	schema = r.resolved(schema)
	branches := r.alternatives(schema, 0)
	name := "string" // Any value can be written as text.
	if len(branches) > 0 {
		name = simpleType(branches[0])
	}
	branches = slices.DeleteFunc(branches, func(branch object) bool { return simpleType(branch) != name })

	var simple object
	simple.Set("type", name)
	if description := decoded[string](schema, "description"); description != "" {
		simple.Set("description", description)
	}
	switch {
	case name == "string":
		if words := wordsOf(branches); words != nil {
			simple.Set("enum", words)
		}
	case name == "array" && depth < maxSimpleDepth:
		simple.Set("items", r.simple(parse(branches[0].Get("items")), depth+1))
	case name == "array":
		simple.Set("items", r.simple(nil, depth+1))
	case name == "object" && depth < maxSimpleDepth:
		var union object
		union.Set("anyOf", branches)
		merged := r.asObject(union, 0)
		properties := parse(merged.Get("properties"))
		for i, property := range properties {
			properties[i].Value = json.RawMessage(plainjson.Text(r.simple(parse(property.Value), depth+1)))
		}
		simple.Set("properties", properties)
		if required := merged.Get("required"); required != nil {
			simple.Set("required", required)
			describeRequired(&simple)
		}
	}
	return simple
}

// alternatives returns the branches of a union, but for null, or else the schema itself.
func (r *resolver) alternatives(schema object, depth int) []object {
	branches := slices.Concat(list(schema, "anyOf"), list(schema, "oneOf"))
	// An allOf of one is a way to put a description beside a reference.
	if all := list(schema, "allOf"); len(all) == 1 {
		branches = append(branches, all...)
	}
	if branches == nil || schema.Get("properties") != nil || depth == maxDepth {
		if decoded[string](schema, "type") == "null" {
			return nil
		}
		return []object{schema}
	}
	var plain []object
	for _, branch := range branches {
		plain = append(plain, r.alternatives(r.resolved(parse(branch)), depth+1)...)
	}
	return plain
}

func simpleType(schema object) string {
	for _, name := range typesOf(schema) {
		if slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean"}, name) {
			return name
		}
	}
	if schema.Get("properties") != nil || schema.Get("allOf") != nil {
		return "object"
	}
	return "string"
}

// wordsOf returns the strings that the branches allow, or nil if one of them allows any.
func wordsOf(branches []object) []json.RawMessage {
	var words []json.RawMessage
	for _, branch := range branches {
		literals := literalsOf(branch)
		if literals == nil {
			return nil
		}
		for _, literal := range literals {
			if typeOfValue(literal) == "string" {
				words = append(words, literal)
			}
		}
	}
	return words
}
