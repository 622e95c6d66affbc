package facade

import (
	"encoding/json"
	"errors"
	"fmt"
)

// A Call is one execution of a facade function by a script.
type Call struct {
	// Node is the call's id in its run, "site@ordinal", where the ordinal counts the site's calls
	// from 1. Logs and phases have no site and no node.
	Node string `json:"node,omitempty"`
	// Site is the id of the place in the script's text that made the call.
	Site string `json:"site,omitempty"`
	// Op is what the call asks for.
	Op Op `json:"op"`
	// Args are the script's arguments as JSON. An undefined argument is null, and trailing
	// undefined arguments are left out.
	Args []json.RawMessage `json:"args,omitempty"`
	// Role is, for a call on a role, the node of the agent call that opened its role.
	Role string `json:"role,omitempty"`
	// Phase is the part of the script that the call belongs to, as phase() named it.
	Phase string `json:"phase,omitempty"`
}

// Arg decodes the argument at index into target. A missing or null one leaves target as it is.
func (c Call) Arg(index int, target any) error {
	if index >= len(c.Args) {
		return nil
	}
	err := json.Unmarshal(c.Args[index], target)
	var mistyped *json.UnmarshalTypeError
	if !errors.As(err, &mistyped) {
		return err
	}
	if mistyped.Field != "" {
		return fmt.Errorf("argument %d has a value of the wrong type in %s: %s",
			index+1, mistyped.Field, mistyped.Value)
	}
	return fmt.Errorf("argument %d has a value of the wrong type: %s", index+1, mistyped.Value)
}

// IsOnce reports whether the call is a command that is not to run twice unasked.
func (c Call) IsOnce() bool {
	var opts struct {
		Once bool `json:"once"`
	}
	return c.Op == OpRun && c.Arg(2, &opts) == nil && opts.Once
}

// An Outcome settles an awaited call with a value, or with a failure that the script may catch.
type Outcome struct {
	// Value is the JSON that the script gets. Nil gives it undefined.
	Value json.RawMessage `json:"value,omitempty"`
	// LongTexts holds members of Value that stand there as null. It is nil unless the Task has TextsApart.
	LongTexts []LongText `json:"-"`
	// Failure is thrown into the script instead, if it is set.
	Failure *Failure `json:"failure,omitempty"`
	// InputTokens is what an ask read, where the script can see that, as it can in Claude Code's dialect.
	InputTokens int64 `json:"inputTokens,omitempty"`
	// OutputTokens is what such an ask wrote.
	OutputTokens int64 `json:"outputTokens,omitempty"`
	// Footprint is what a read depends on. The script does not see it.
	Footprint *Footprint `json:"-"`
	// State identifies the files of an isolated role's checkout after the call. Empty means unchanged.
	State string `json:"-"`
}

// A LongText is a string in an outcome's value that is kept out of the JSON, where it could take six times its size.
type LongText struct {
	// Field is the member of the value, which is an object, that the text is.
	Field string
	// Text need not be UTF-8. The script gets U+FFFD for each byte that is not.
	Text string
}

// ExitCode returns that of a command which ran to its end, or nil.
func (o Outcome) ExitCode() *int {
	var result struct{ ExitCode *int }
	_ = json.Unmarshal(o.Value, &result) // Any other value has none.
	return result.ExitCode
}
