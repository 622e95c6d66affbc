// Package saved handles workflows that are kept as files: their header, their arguments, and the
// folders in which they are found by name.
package saved

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	opening        = "/* zcode-workflow"
	maxHeaderBytes = 64 << 10
)

// A Header describes a saved workflow. The zero value means that a script has none.
type Header struct {
	Description string         `json:"description,omitempty"`
	WhenToUse   string         `json:"whenToUse,omitempty"`
	Args        map[string]Arg `json:"args,omitempty"`
	// Claude says that the script is in Claude Code's dialect, and takes arguments of any form.
	Claude bool `json:"-"`
	// Lines is how many lines of the file it takes, with the blank ones above it.
	Lines int `json:"-"`
}

// An Arg declares one argument.
type Arg struct {
	// Type is string, number, boolean, json, array or object.
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	// Default is nil if there is none.
	Default any `json:"default,omitempty"`
}

// Parse splits a script with LF line ends into its header and its body.
func Parse(source string) (header Header, body string, err error) {
	text := strings.TrimLeft(source, " \t\n")
	first, rest, _ := strings.Cut(text, "\n")
	if strings.Join(strings.Fields(first), " ") != opening {
		if ClaudeExport(source) >= 0 {
			header = Header{Description: metaText(source, "description"), WhenToUse: metaText(source, "whenToUse"), Claude: true}
		}
		return header, source, nil
	}
	above := strings.Count(source[:len(source)-len(text)], "\n") + 1
	size, lines := 0, above
	for line := range strings.Lines(rest) {
		if lines++; strings.TrimSpace(line) != "*/" {
			size += len(line)
			continue
		}
		if size > maxHeaderBytes {
			return Header{}, "", fmt.Errorf("the header is larger than the limit of %d KiB", maxHeaderBytes>>10)
		}
		// The blank lines make YAML's line numbers the file's.
		if header, err = decode(strings.Repeat("\n", above) + rest[:size]); err != nil {
			return Header{}, "", fmt.Errorf("the header is broken: %w", err)
		}
		header.Lines = lines
		return header, rest[size+len(line):], nil
	}
	return Header{}, "", fmt.Errorf("the header that starts on line %d does not end; close it with a line that holds only */", above)
}

// Format writes the header as it stands at the top of a file. It refuses one that Parse would,
// or whose defaults do not fit their types.
func (h Header) Format() (string, error) {
	line := func(name string, value any) string { return name + ": " + inline(value) + "\n" }
	text := opening + "\n" + line("description", h.Description)
	if h.WhenToUse != "" {
		text += line("whenToUse", h.WhenToUse)
	}
	if len(h.Args) > 0 {
		text += "args:\n"
	}
	for _, name := range slices.Sorted(maps.Keys(h.Args)) {
		text += "  " + line(inline(name), h.Args[name])
	}
	text += "*/\n"
	parsed, _, err := Parse(text)
	for name, arg := range parsed.Args {
		if arg.Default != nil {
			err = errors.Join(err, arg.bind(name, map[string]json.RawMessage{}))
		}
	}
	return text, err
}

// inline writes a value on one line, so that no text in it can end the comment. JSON is YAML, but
// for a few characters that YAML refuses or takes for a line end.
func inline(value any) string {
	data, _ := json.Marshal(value) // The values came from JSON.
	var text strings.Builder
	for _, r := range strings.ReplaceAll(string(data), "*/", `*\u002f`) {
		if r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

func decode(text string) (Header, error) {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return Header{}, fmt.Errorf(`%w; indent with spaces, and put text that holds ": " or starts with a symbol in quotes`, err)
	}
	var header Header
	if len(root.Content) == 0 {
		return header, nil
	}
	var args map[string]yaml.Node
	// The file's name and place are the workflow's, so a name or a scope in the header has no effect.
	faults := decodeFields(root.Content[0], map[string]any{
		"name": new(string), "scope": new(string), "description": &header.Description, "whenToUse": &header.WhenToUse, "args": &args,
	})
	for _, name := range slices.Sorted(maps.Keys(args)) {
		arg, argFaults := decodeArg(name, new(args[name]))
		if header.Args == nil {
			header.Args = map[string]Arg{}
		}
		header.Args[name], faults = arg, append(faults, argFaults...)
	}
	return header, errors.Join(faults...)
}

func decodeArg(name string, node *yaml.Node) (arg Arg, faults []error) {
	var fallback yaml.Node
	faults = decodeFields(node, map[string]any{"type": &arg.Type, "description": &arg.Description, "required": &arg.Required, "default": &fallback})
	if len(faults) > 0 {
		return arg, faults
	}
	if !slices.Contains([]string{"string", "number", "boolean", "json", "array", "object"}, arg.Type) {
		return arg, []error{fmt.Errorf("line %d: the type of %s is %s; write string, number, boolean, json, array or object",
			node.Line, name, cmp.Or(arg.Type, "missing"))}
	}
	if fallback.Tag == "!!timestamp" {
		fallback.Tag = "!!str" // JSON has no dates.
	}
	if err := fallback.Decode(&arg.Default); err != nil {
		return arg, []error{fmt.Errorf("line %d: the default of %s: %w", fallback.Line, name, err)}
	}
	return arg, nil
}

// decodeFields decodes a mapping into the targets that are named for its keys.
func decodeFields(node *yaml.Node, targets map[string]any) (faults []error) {
	keys := strings.Join(slices.Sorted(maps.Keys(targets)), ", ")
	var fields map[string]yaml.Node
	if node.Kind != yaml.MappingNode && node.Kind != yaml.AliasNode {
		return []error{fmt.Errorf("line %d: expected key: value pairs, with keys from %s", node.Line, keys)}
	}
	if err := node.Decode(&fields); err != nil {
		return []error{err}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fields[key]
		if target, known := targets[key]; !known {
			faults = append(faults, fmt.Errorf("line %d: unknown key %q; the keys here are %s", value.Line, key, keys))
		} else if value.Decode(target) != nil {
			want := map[string]string{"args": "a mapping from names to declarations", "required": "true or false"}[key]
			faults = append(faults, fmt.Errorf("line %d: %s must be %s", value.Line, key, cmp.Or(want, "text")))
		}
	}
	return faults
}
