package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const jsonSpace = " \t\r\n"

// addJSON puts value at the path keys, making the objects on the way. It splices text in, and
// prints nothing anew, so all else stays byte for byte.
func addJSON(text string, keys []string, value string) (string, error) {
	if strings.Trim(text, jsonSpace) == "" {
		text += "{}" + lineEnd(text)
	}
	// The parser wants a line end after a comment on the last line.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return "", fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	parent, place := &root, "its top level"
	for depth, key := range keys {
		object, ok := parent.Value.(*hujson.Object)
		if !ok {
			return "", fmt.Errorf("%s must be an object", place)
		}
		child := member(object, key)
		if child == nil {
			for _, inner := range slices.Backward(keys[depth+1:]) {
				value = "{" + quote(inner) + ":" + value + "}"
			}
			return appendMember(text, parent, layoutOf(text, root.Value.(*hujson.Object)), key, value)
		}
		parent, place = child, strings.Join(keys[:depth+1], ".")
	}
	return "", errPresent
}

// member takes the last of a repeated key, as the clients' JSON.parse does.
func member(object *hujson.Object, key string) *hujson.Value {
	for i, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == key {
			return &object.Members[i].Value
		}
	}
	return nil
}

// A layout is how a file is indented. The zero value is a file on one line.
type layout struct{ lineEnd, step string }

func layoutOf(text string, root *hujson.Object) layout {
	const defaultStep = "  "
	if len(root.Members) == 0 {
		return layout{lineEnd(text), defaultStep}
	}
	if !strings.ContainsAny(strings.Trim(text, jsonSpace), "\r\n") {
		return layout{}
	}
	return layout{lineEnd(text), cmp.Or(indentAt(text, root.Members[0].Name.StartOffset), defaultStep)}
}

// indentAt returns the indentation of the line that holds an offset.
func indentAt(text string, offset int) string {
	line := text[strings.LastIndexAny(text[:offset], "\r\n")+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// appendMember adds a member at the end of the object parent, after any comments there.
func appendMember(text string, parent *hujson.Value, style layout, key, value string) (string, error) {
	brace := parent.EndOffset - 1
	end := len(strings.TrimRight(text[:brace], jsonSpace))
	// Spaces at the end of a line stay on it.
	if i := strings.IndexAny(text[end:brace], "\r\n"); i >= 0 {
		end += i
	}
	before, after := text[:end], text[end:]
	outer := indentAt(text, parent.StartOffset)
	indent, trailingComma := outer+style.step, ""

	if members := parent.Value.(*hujson.Object).Members; len(members) > 0 {
		last := members[len(members)-1]
		if bytes.ContainsAny(last.Name.BeforeExtra, "\r\n") {
			indent = indentAt(text, last.Name.StartOffset)
		}
		if last.Value.AfterExtra != nil {
			trailingComma = ","
		} else {
			before = text[:last.Value.EndOffset] + "," + text[last.Value.EndOffset:end]
		}
	}
	if style == (layout{}) {
		return before + quote(key) + ":" + value + trailingComma + after, nil
	}

	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(value), indent, style.step); err != nil {
		return "", err
	}
	added := "\n" + indent + quote(key) + ": " + indented.String() + trailingComma
	if !strings.ContainsAny(text[end:brace], "\r\n") {
		added += "\n" + outer
	}
	return before + strings.ReplaceAll(added, "\n", style.lineEnd) + after, nil
}
