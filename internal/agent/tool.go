package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/script/validate"
	"github.com/glmflow/glmflow/internal/workspace"
)

// maxOutputBytes bounds what one call of a tool adds to the conversation.
const maxOutputBytes = 48 << 10

// A tool is something that the model can call. An error of run is the model's to deal with.
type tool struct {
	llm.Tool
	// params is nil for a tool that checks its arguments itself.
	params []param
	// redo says that running a call twice does no harm, and parallel that calls may run side by side.
	redo, parallel bool
	webSearch      bool
	run            func(context.Context, arguments) (string, error)
	// mend, if set, corrects what only this tool can know to be clear in a JSON object of arguments.
	mend func(arguments string) string
}

// A param is one argument of a tool. Its kind is string, integer or boolean.
type param struct {
	name, kind, about string
	required          bool
}

// arguments hold the checked values of a call. One that was left out reads as zero.
type arguments struct {
	values map[string]any
	// raw is the JSON object that they came from.
	raw json.RawMessage
	// id tells the call from the ask's others, and stays the same after a resume.
	id string
	// seen holds the digests of files as the model will know them, and known as it did when it made the call.
	seen, known map[string]string
	// The tool notes here the files that it read or wrote, and what its result has besides text.
	touched *facade.Footprint
	result  *facade.Turn
}

func (a arguments) text(name string) string { text, _ := a.values[name].(string); return text }
func (a arguments) number(name string) int  { n, _ := a.values[name].(int); return n }
func (a arguments) flag(name string) bool   { return a.values[name] == true }

// A workbench is what the tools work on.
type workbench struct {
	*workspace.Workspace
	// clean redacts. Tools use it before they cut text, since half a key would not be found.
	clean func(string) string
}

func (w workbench) readers() []tool {
	return []tool{w.readTool(), w.globTool(), w.grepTool()}
}

func newTool(name, description string, run func(context.Context, arguments) (string, error), params ...param) tool {
	var properties, required []string
	for _, p := range params {
		properties = append(properties, fmt.Sprintf(`%q:{"type":%q,"description":%q}`, p.name, p.kind, p.about))
		if p.required {
			required = append(required, strconv.Quote(p.name))
		}
	}
	schema := fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s]}`, strings.Join(properties, ","), strings.Join(required, ","))
	return tool{Tool: llm.Tool{Name: name, Description: description, Parameters: json.RawMessage(schema)}, params: params, run: run}
}

func readOnly(t tool) tool {
	t.redo, t.parallel = true, true
	return t
}

func findTool(tools []tool, name string) (tool, error) {
	var names []string
	for _, t := range tools {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return tool{}, fmt.Errorf("there is no tool %.80q; the tools for the workspace are %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// unwrapped returns the JSON that a JSON string holds. Any other text comes back as it is.
func unwrapped(text string) string {
	if inner, isString := plainjson.Unquote([]byte(strings.TrimSpace(text))); isString && json.Valid([]byte(inner)) {
		return inner
	}
	return text
}

// mended returns a call's arguments with the types that the tool wants, where their meaning is
// clear. Hooks and people are shown these, and so approve just what will run.
func (t tool) mended(text string) string {
	text = unwrapped(text)
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return text
	}
	if t.mend != nil {
		text = t.mend(text)
	}
	schema, err := validate.Compile(t.Parameters)
	if err != nil {
		return text // A server's schema may use more than the validator knows.
	}
	return string(schema.Mend(json.RawMessage(text)))
}

func parseObject(text string) (map[string]json.RawMessage, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var fields map[string]json.RawMessage
	err := json.Unmarshal([]byte(unwrapped(text)), &fields)
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, errors.New("they are not a JSON object")
	}
	return fields, err
}

// parse checks a call's arguments. It refuses unknown ones, because ignoring one such as "append"
// or "cwd" would do something other than what the model meant.
func (t tool) parse(text string, args *arguments) error {
	text = t.mended(text)
	fields, err := parseObject(text)
	if err != nil {
		return fmt.Errorf("%s was not run, because its arguments are not valid: %w", t.Name, err)
	}
	if args.values, args.raw = map[string]any{}, json.RawMessage(text); fields == nil {
		args.raw = json.RawMessage("{}")
	}
	if t.params == nil {
		return nil
	}
	var faults, names []string
	for _, p := range t.params {
		names = append(names, p.name)
		raw := fields[p.name]
		delete(fields, p.name)
		if raw == nil || string(raw) == "null" {
			if p.required {
				faults = append(faults, p.name+" is required")
			}
			continue
		}
		if args.values[p.name], err = p.parse(raw); err != nil {
			faults = append(faults, err.Error())
		}
	}
	// Models that were trained on other tools add a description, which changes nothing.
	delete(fields, "description")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		faults = append(faults, fmt.Sprintf("%.80q is unknown", name))
	}
	if faults != nil {
		return fmt.Errorf("%s was not run: %s; its arguments are %s", t.Name, strings.Join(faults, ", "), strings.Join(names, ", "))
	}
	return nil
}

// parse takes a number or a boolean in quotes too, as models often send them.
func (p param) parse(raw json.RawMessage) (any, error) {
	bare := strings.Trim(string(raw), `"`)
	switch p.kind {
	case "integer":
		n, err := strconv.ParseFloat(bare, 64)
		if err != nil || n != math.Trunc(n) || n < 0 || n > math.MaxInt32 {
			return nil, fmt.Errorf("%s must be a whole number that is not negative", p.name)
		}
		return int(n), nil
	case "boolean":
		flag, err := strconv.ParseBool(bare)
		if err != nil {
			return nil, fmt.Errorf("%s must be true or false", p.name)
		}
		return flag, nil
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return nil, fmt.Errorf("%s must be a string", p.name)
	}
	return text, nil
}

// clip cuts valid text to about limit bytes, between characters, and says so.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + " [cut]"
}
