package mcp

import (
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A jsonObject is a parameter that takes any object, or the JSON text of one.
type jsonObject struct {
	// RawMessage is the object. Nil means that it was left out.
	json.RawMessage
}

// A choice is a string type that takes only certain values.
type choice interface {
	choices() []string
}

// schemaOf derives a tool's schema from its input struct:
//
//   - The json tag names a parameter. One without omitempty or omitzero is required.
//   - The jsonschema tag is its description.
//   - The range tag, such as range:"1,1e9", gives the least and the most of a number.
//   - The tag takes:"json" lets a string come as any other value, which stands for its JSON text.
//   - A type that is a choice, or a slice of one, gives an enum.
//   - The fields of an embedded struct are parameters too, in the place where it stands.
//   - A json.RawMessage takes any value, which is for a script to judge. A jsonObject takes any object.
//
// It panics if the struct has no schema, which is a fault in the program and not in a call.
func schemaOf(inputType reflect.Type) *jsonschema.Schema {
	objectOrText := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "object"}, {Type: "string"}}}
	schema, err := jsonschema.ForType(inputType, &jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[json.RawMessage](): objectOrText,
			reflect.TypeFor[jsonObject]():      objectOrText,
		},
	})
	if err != nil {
		panic(err)
	}
	refine(schema, inputType)
	return schema
}

// refine adds to the schema of a Go type what the library cannot infer: ranges and choices.
func refine(schema *jsonschema.Schema, goType reflect.Type) {
	// The library lets pointers and slices be null too, but some providers refuse a list of types.
	// checkObject takes a null as left out, whatever the type.
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type = schema.Types[1]
		schema.Types = nil
	}
	switch schema.Type {
	case "string":
		if limited, ok := reflect.Zero(withoutPointer(goType)).Interface().(choice); ok {
			for _, value := range limited.choices() {
				schema.Enum = append(schema.Enum, value)
			}
		}
	case "array":
		refine(schema.Items, goType.Elem())
	case "object":
		// Some providers refuse an object that does not list its properties, even if it has none.
		if schema.Properties == nil {
			schema.Properties = map[string]*jsonschema.Schema{}
		}
		for name, field := range parametersOf(goType) {
			refine(schema.Properties[name], field.Type)
			setRange(schema.Properties[name], field)
		}
	}
}

func setRange(schema *jsonschema.Schema, field reflect.StructField) {
	tag, ok := field.Tag.Lookup("range")
	if !ok {
		return
	}
	var least, most float64
	if _, err := fmt.Sscanf(tag, "%g,%g", &least, &most); err != nil {
		panic(fmt.Errorf("the range of %s: %w", field.Name, err))
	}
	schema.Minimum, schema.Maximum = &least, &most
}

// parametersOf yields the fields of a struct, or of a pointer to one, in order and by their names in JSON.
func parametersOf(goType reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, field := range reflect.VisibleFields(withoutPointer(goType)) {
			if field.Anonymous {
				continue
			}
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !yield(name, field) {
				return
			}
		}
	}
}

func withoutPointer(goType reflect.Type) reflect.Type {
	if goType.Kind() == reflect.Pointer {
		return goType.Elem()
	}
	return goType
}
