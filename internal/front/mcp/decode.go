package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// maxFaults is how many of the faults in a call's arguments a refusal names.
const maxFaults = 20

// decode checks a call's arguments, and returns them in the tool's input struct. A refusal names
// every argument that is unknown, missing or mistyped, so that a model can mend them all at once.
// The schema library's own validator stops at the first, and takes no object that comes as text.
func (t tool) decode(raw json.RawMessage) (input, error) {
	clean, faults := checkObject(raw, t.schema, t.inputType, "")
	if len(faults) > 0 {
		named := strings.Join(faults[:min(len(faults), maxFaults)], "; ")
		return nil, refusal.New(refusal.InvalidInput, "%s did nothing: %s", t.name, named)
	}
	decoded := reflect.New(t.inputType)
	if err := json.Unmarshal(clean, decoded.Interface()); err != nil {
		return nil, err
	}
	return decoded.Elem().Interface().(input), nil
}

// checkObject checks an object against a struct and its schema. It returns JSON that decodes into
// that struct: values have their usual form, and those that stand for "left out" are dropped.
// prefix goes before the name of a field in a fault.
func checkObject(
	raw json.RawMessage, schema *jsonschema.Schema, goType reflect.Type, prefix string,
) (clean json.RawMessage, faults []string) {
	var given map[string]json.RawMessage
	if json.Unmarshal(raw, &given) != nil {
		return nil, []string{"the arguments must be an object"}
	}
	delete(given, schedulingInput)
	for name, field := range parametersOf(goType) {
		p := parameter{
			path:      prefix + name,
			schema:    schema.Properties[name],
			goType:    field.Type,
			required:  slices.Contains(schema.Required, name),
			takesJSON: field.Tag.Get("takes") == "json",
		}
		if p.isLeftOut(given[name]) {
			delete(given, name)
			if p.required {
				faults = append(faults, p.path+" is required")
			}
			continue
		}
		value, more := p.check(p.usualForm(given[name]))
		given[name] = value
		faults = append(faults, more...)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if schema.Properties[name] == nil {
			known := strings.Join(schema.PropertyOrder, ", ")
			faults = append(faults, fmt.Sprintf("%.80q is not an input (those are: %s)", prefix+name, known))
		}
	}
	clean, _ = json.Marshal(given) // It fails only for a field that has a fault.
	return clean, faults
}

// A parameter is what one argument is checked against.
type parameter struct {
	// path names it in a fault, such as "saved.name".
	path string
	// schema has its type, range and choices.
	schema *jsonschema.Schema
	// goType is that of its field in the input struct.
	goType reflect.Type
	// required says that it may not be left out. A string may then not be blank either.
	required bool
	// takesJSON says that it is a string for which any other value stands as its JSON text.
	takesJSON bool
}

// check returns a value in the form that decodes into the parameter's field, or else its faults.
func (p parameter) check(value json.RawMessage) (json.RawMessage, []string) {
	switch {
	case p.goType == reflect.TypeFor[json.RawMessage]():
		// Text that is not JSON stays a string, which a script in Claude Code's dialect may want.
		if inner := unwrapText(value); json.Valid(inner) {
			return bytes.TrimSpace(inner), nil
		}
		return value, nil
	case p.goType == reflect.TypeFor[jsonObject](), p.schema.Type == "object":
		return p.checkNested(value)
	case p.schema.Type == "string":
		return p.checkString(value)
	case p.schema.Type == "array":
		return p.checkList(value)
	case p.schema.Type == "boolean":
		if string(value) != "true" && string(value) != "false" {
			return p.mustBe("true or false")
		}
		return value, nil
	}
	return p.checkNumber(value)
}

func (p parameter) mustBe(what string) (json.RawMessage, []string) {
	return nil, []string{p.path + " must be " + what}
}

func (p parameter) checkNested(value json.RawMessage) (json.RawMessage, []string) {
	value = bytes.TrimSpace(unwrapText(value))
	if !json.Valid(value) || value[0] != '{' {
		return p.mustBe("an object, or the JSON text of one")
	}
	if p.schema.Properties == nil {
		return value, nil
	}
	return checkObject(value, p.schema, p.goType, p.path+".")
}

func (p parameter) checkString(value json.RawMessage) (json.RawMessage, []string) {
	text, isText := plainjson.Unquote(value)
	switch {
	case !isAllowed(p.schema, text):
		return p.mustBe("one of " + listChoices(p.schema))
	case !isText:
		return p.mustBe("a string")
	case p.required && strings.TrimSpace(text) == "":
		return p.mustBe("a string that is not blank")
	}
	return value, nil
}

// checkList knows only lists of strings, since no tool takes another kind.
func (p parameter) checkList(value json.RawMessage) (json.RawMessage, []string) {
	var items []*string
	if json.Unmarshal(value, &items) != nil || items == nil || slices.Contains(items, nil) {
		return p.mustBe("a list of strings")
	}
	for _, item := range items {
		if !isAllowed(p.schema.Items, *item) {
			return p.mustBe("a list of some of " + listChoices(p.schema.Items))
		}
	}
	return value, nil
}

func (p parameter) checkNumber(value json.RawMessage) (json.RawMessage, []string) {
	var number float64
	err := json.Unmarshal(value, &number)
	least, most := p.schema.Minimum, p.schema.Maximum
	switch {
	case p.schema.Type == "integer" && (err != nil || number != math.Trunc(number)):
		return p.mustBe("a whole number")
	case err != nil:
		return p.mustBe("a number")
	case most != nil && (number < *least || number > *most):
		return p.mustBe("from " + decimal(*least) + " to " + decimal(*most))
	}
	// A whole number may come as 2.0 or 1e3, which would not decode into an int.
	return json.RawMessage(decimal(number)), nil
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// unwrapText returns the text of a JSON string, and any other value as it is.
func unwrapText(value json.RawMessage) json.RawMessage {
	if text, isText := plainjson.Unquote(value); isText {
		return json.RawMessage(text)
	}
	return value
}

// isAllowed reports whether text is among the schema's choices, or the schema has none.
func isAllowed(schema *jsonschema.Schema, text string) bool {
	return schema.Enum == nil || slices.Contains(schema.Enum, any(text))
}

func listChoices(schema *jsonschema.Schema) string {
	var names []string
	for _, value := range schema.Enum {
		names = append(names, fmt.Sprint(value))
	}
	return strings.Join(names, ", ")
}

// exactlyOne refuses a call that does not have exactly one of some inputs. names lists them for
// the message, and given says of each whether the call has it.
func exactlyOne(names string, given ...bool) error {
	count := 0
	for _, isGiven := range given {
		if isGiven {
			count++
		}
	}
	if count != 1 {
		return refusal.New(refusal.InvalidInput, "give exactly one of %s", names)
	}
	return nil
}
