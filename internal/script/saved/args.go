package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/internal/textfile"
)

const maxArgsBytes = 1 << 20

// Given holds the arguments that a caller supplies.
type Given struct {
	// JSON is an object, or empty.
	JSON string
	// Pairs are KEY=VALUE, and win over JSON. A value is read as its declared type, and is a
	// string if the script has no header.
	Pairs []string
	// Inherited holds those of an earlier run. The others win, and a header drops those that it
	// does not declare.
	Inherited map[string]json.RawMessage `json:",omitempty"`
}

// Chosen returns the arguments that Bind gave, without those that are the header's defaults.
func (h Header) Chosen(bound json.RawMessage) (values map[string]json.RawMessage) {
	_ = json.Unmarshal(bound, &values) // It is an object, or nothing.
	maps.DeleteFunc(values, func(name string, value json.RawMessage) bool {
		usual, err := json.Marshal(h.Args[name].Default)
		return err == nil && h.Args[name].Default != nil && bytes.Equal(usual, value)
	})
	return values
}

// Bind checks arguments against the header, fills in the defaults, and returns a JSON object, unless h.Claude.
// The error lists every fault. Without a header, any arguments pass.
func (h Header) Bind(given Given) (json.RawMessage, error) {
	values := map[string]json.RawMessage{}
	if size := len(given.JSON) + len(strings.Join(given.Pairs, "")); size > maxArgsBytes {
		return nil, fmt.Errorf("the arguments take %d bytes, and may take %d; put bulk data in a file, and pass its path", size, maxArgsBytes)
	}
	given.JSON = unwrapped(given.JSON)
	if args, ok := bindAnything(given); ok && h.Claude {
		return args, nil
	}
	if given.JSON != "" {
		if err := json.Unmarshal([]byte(given.JSON), &values); err != nil || values == nil {
			return nil, fmt.Errorf(`the arguments must be a JSON object, such as {"dir": "src"}, but are %s`, excerpt(given.JSON))
		}
	}
	for name, value := range given.Inherited {
		if _, known := h.Args[name]; values[name] == nil && (known || h.Lines == 0) {
			values[name] = value
		}
	}
	var faults []error
	for _, pair := range given.Pairs {
		if name, text, ok := strings.Cut(pair, "="); ok && name != "" {
			values[name] = h.Args[name].read(text)
		} else {
			faults = append(faults, fmt.Errorf("the argument %s is not KEY=VALUE", excerpt(pair)))
		}
	}
	declared := slices.Sorted(maps.Keys(h.Args))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, known := h.Args[name]; !known && len(declared) > 0 {
			faults = append(faults, fmt.Errorf("unknown argument %q; the workflow takes %s", name, strings.Join(declared, ", ")))
		} else if !known && h.Lines > 0 {
			faults = append(faults, fmt.Errorf("unknown argument %q; the workflow's header declares none", name))
		}
	}
	for _, name := range declared {
		faults = append(faults, h.Args[name].bind(name, values))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return json.Marshal(values)
}

// read turns the text of a pair into JSON. It returns nil for a json argument that is not JSON;
// other text that does not fit stays a string, for bind to refuse.
func (a Arg) read(text string) json.RawMessage {
	var value any = text
	switch a.Type {
	case "number":
		if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
			value = number
		}
	case "boolean":
		if truth, err := strconv.ParseBool(text); err == nil {
			value = truth
		}
	case "json", "array", "object":
		if json.Valid([]byte(text)) {
			return bytes.TrimSpace([]byte(text))
		} else if a.Type == "json" {
			return nil
		}
	}
	data, _ := json.Marshal(value) // A string, a finite number or a boolean always has a form.
	return data
}

func (a Arg) bind(name string, values map[string]json.RawMessage) (err error) {
	value, given := values[name]
	subject := "the argument " + name
	switch {
	case given && value == nil:
		return fmt.Errorf(`%s must be JSON, such as '["a", "b"]' or '"text"'`, subject)
	case given:
	case a.Default != nil:
		subject = "the header's default for " + name
		if value, err = json.Marshal(a.Default); err != nil {
			return fmt.Errorf("%s has no JSON form: %w", subject, err)
		}
		values[name] = value
	case a.Required:
		return fmt.Errorf("%s is required; give it as --arg %s=%s", strings.TrimSuffix(subject+" ("+a.Description+")", " ()"), name, strings.ToUpper(a.Type))
	default:
		return nil
	}
	if got := typeOf(value); a.Type != "json" && got != a.Type {
		return fmt.Errorf("%s must be of type %s, but is the %s %s", subject, a.Type, got, excerpt(string(value)))
	}
	return nil
}

func typeOf(value json.RawMessage) string {
	if kind, ok := map[byte]string{'"': "string", '[': "array", '{': "object", 't': "boolean", 'f': "boolean", 'n': "value"}[value[0]]; ok {
		return kind
	}
	if _, err := strconv.ParseFloat(string(value), 64); err != nil {
		return "infinite number"
	}
	return "number"
}

func excerpt(text string) string { return textfile.Clip(text, 60) }
