// Package testcase holds the cases that workflows are tested against: their file, the executor that
// answers from one, and the making of one from a run.
//
// A call finds its entry by its content, never by its node or by when it came, and nothing comes
// from the workspace.
package testcase

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	// MaxBytes is the size limit of a case's file.
	MaxBytes = 16 << 20
	// Suffix ends the names of the cases that are found in a folder.
	Suffix = ".test.json"
)

// A Case is what a script is given, and how it must end.
type Case struct {
	// Script is a path, or the name of a saved workflow.
	Script string          `json:"script"`
	Args   json.RawMessage `json:"args,omitempty"`
	// MaxTokens is budget.total. Zero means null.
	MaxTokens int64   `json:"maxTokens,omitempty"`
	Calls     []Entry `json:"calls,omitempty"`
	// Result is what the script returns, where nil means nothing. Error, if set, is instead a part of what it throws.
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// An Entry is the outcome of one call.
type Entry struct {
	// Call is a name from callNames.
	Call string `json:"call"`
	// These narrow the calls that it is for: a role's name, a part of a prompt, and the first
	// arguments, which for a command are its words.
	Role   string `json:"role,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	Args   []any  `json:"args,omitempty"`

	Gives json.RawMessage `json:"gives,omitempty"`
	Fails *facade.Failure `json:"fails,omitempty"`
	// OutputTokens is what budget.spent() grows by. budget.remaining() shrinks by both.
	InputTokens  int64 `json:"inputTokens,omitempty"`
	OutputTokens int64 `json:"outputTokens,omitempty"`
}

// callNames returns what a case calls each operation that it can answer. A role's go by their method alone.
func callNames() map[facade.Op]string {
	names := map[facade.Op]string{}
	for _, operation := range facade.Operations() {
		if operation.Result != "" {
			names[operation.Op] = strings.TrimPrefix(operation.Names[0], "Agent.")
		}
	}
	return names
}

// Read reads a case's file. Errors name the path.
func Read(path string) (*Case, error) {
	text, err := textfile.Read(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	c, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func parse(text string) (*Case, error) {
	var c Case
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&c)
	lineAt := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", lineAt(syntax.Offset), err)
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("line %d: %s cannot be a JSON %s",
			lineAt(mistyped.Offset), strings.TrimSuffix("case."+mistyped.Field, "."), mistyped.Value)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it ends before its JSON object does")
	case err != nil:
		return nil, errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown key", 1))
	case strings.TrimSpace(text[decoder.InputOffset():]) != "":
		return nil, fmt.Errorf("line %d: there is more after the case; a file holds one", lineAt(decoder.InputOffset()))
	case c.Script == "":
		return nil, errors.New(`it needs "script": the script's path, or a saved workflow's name`)
	case c.Result != nil && c.Error != "":
		return nil, errors.New(`it has both "result" and "error"; keep one`)
	}
	names := slices.Sorted(maps.Values(callNames()))
	for i, entry := range c.Calls {
		if !slices.Contains(names, entry.Call) {
			return nil, fmt.Errorf("calls[%d]: unknown call %q; use one of %s",
				i, entry.Call, strings.Join(names, ", "))
		} else if (entry.Gives == nil) == (entry.Fails == nil) {
			return nil, fmt.Errorf(`calls[%d] needs either "gives" or "fails"`, i)
		} else if entry.Fails != nil && entry.Fails.Code == "" {
			entry.Fails.Code = facade.DriverError
		}
	}
	return &c, nil
}

// describe returns the narrowest entry that is for a call. Its Call is empty if cases leave such calls out.
func describe(call facade.Call, role string) Entry {
	entry := Entry{Call: callNames()[call.Op], Role: role}
	if call.Op == facade.OpAsk || call.Op == facade.OpHuman {
		_ = call.Arg(0, &entry.Prompt)
		return entry
	}
	entry.Args = make([]any, len(call.Args))
	for i := range entry.Args {
		_ = call.Arg(i, &entry.Args[i]) // Any JSON fits.
	}
	if call.Op == facade.OpRun && len(entry.Args) > 1 {
		words, _ := entry.Args[1].([]any)
		entry.Args = append(entry.Args[:1], words...)
	}
	return entry
}

// selector is the entry without its outcome, as a case would have it.
func (e Entry) selector() string {
	e.Gives, e.Fails = nil, nil
	return plainjson.Text(e)
}

func (e Entry) outcome() string {
	return plainjson.Text(Entry{Gives: json.RawMessage(plainjson.Text(decode(e.Gives))), Fails: e.Fails})
}

// decode gives nil for no JSON at all.
func decode(data json.RawMessage) (value any) {
	_ = json.Unmarshal(data, &value)
	return value
}
