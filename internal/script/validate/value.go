package validate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/glmflow/glmflow/internal/textfile"
)

// maxDepth keeps a result within what the script's engine and the journal can parse.
const maxDepth = 200

// A value is parsed JSON that keeps the order of an object's properties.
type value struct {
	// kind is the name of its type in a schema.
	kind string
	// scalar is a string, a float64, a bool or nil.
	scalar any
	// digits is a number as it was written.
	digits string
	// items are an array's.
	items []*value
	// names lists an object's properties in the order they were written.
	names []string
	// fields holds the values of those properties.
	fields map[string]*value
}

func parse(data []byte) (*value, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return parseValue(decoder, 0)
}

func parseValue(decoder *json.Decoder, depth int) (*value, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		return &value{kind: "string", scalar: token}, nil
	case bool:
		return &value{kind: "boolean", scalar: token}, nil
	case json.Number:
		number, err := token.Float64()
		if err != nil {
			return nil, fmt.Errorf("the number %.40s is out of range", token)
		}
		return &value{kind: "number", scalar: number, digits: string(token)}, nil
	case json.Delim:
		if depth == maxDepth {
			return nil, fmt.Errorf("it nests more than %d levels deep", maxDepth)
		}
		return parseMembers(decoder, token == '{', depth+1)
	}
	return &value{kind: "null"}, nil
}

func parseMembers(decoder *json.Decoder, isObject bool, depth int) (*value, error) {
	v := &value{kind: "array"}
	if isObject {
		v = &value{kind: "object", fields: map[string]*value{}}
	}
	for decoder.More() {
		var name string
		if isObject {
			token, err := decoder.Token()
			if err != nil {
				return nil, err
			}
			name, _ = token.(string)
		}
		member, err := parseValue(decoder, depth)
		if err != nil {
			return nil, err
		}
		if !isObject {
			v.items = append(v.items, member)
			continue
		}
		// As in JavaScript, a repeated name keeps its first place and its last value.
		if v.fields[name] == nil {
			v.names = append(v.names, name)
		}
		v.fields[name] = member
	}
	_, err := decoder.Token()
	return v, err
}

func (v *value) equal(other *value) bool {
	if other == nil || v.kind != other.kind || v.scalar != other.scalar || len(v.names) != len(other.names) {
		return false
	}
	for name, field := range v.fields {
		if !field.equal(other.fields[name]) {
			return false
		}
	}
	return slices.EqualFunc(v.items, other.items, (*value).equal)
}

// literal writes a scalar in full, and anything else as its kind.
func (v *value) literal() string {
	switch scalar := v.scalar.(type) {
	case string:
		return strconv.Quote(scalar)
	case float64:
		return formatNumber(scalar)
	case bool:
		return strconv.FormatBool(scalar)
	}
	return v.kind
}

// String says briefly what a value is.
func (v *value) String() string {
	if v.scalar == nil {
		return v.kind
	}
	return v.kind + " " + shorten(v.literal())
}

func formatNumber(n float64) string {
	text, _ := json.Marshal(n) // Only NaN and the infinities fail, and JSON has neither.
	return string(text)
}

// shorten cuts a name or a value to the length at which a violation quotes it.
func shorten(text string) string {
	const limit = 80
	return textfile.Clip(text, limit)
}
