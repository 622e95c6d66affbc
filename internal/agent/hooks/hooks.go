package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

// The events, as the settings name them.
const (
	SessionStart       = "SessionStart"
	UserPromptSubmit   = "UserPromptSubmit"
	PreToolUse         = "PreToolUse"
	PermissionRequest  = "PermissionRequest"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	Stop               = "Stop"
)

const (
	maxOutputBytes = 4 << 20
	maxTextBytes   = 16 << 10
	// exitBlock is the exit code by which a hook says no, with its reason on standard error.
	exitBlock = 2
)

// Confirming is the reason for an Ask that comes from the run, and not from a hook.
const Confirming = "The run was told to confirm each write and command."

// A Decision is a hook's, and the higher one wins.
type Decision int

// The decisions.
const (
	Undecided Decision = iota
	Allow
	Ask
	Deny
)

// Input is what a hook is told besides where it runs.
type Input struct {
	Event     string          `json:"hook_event_name"`
	Source    string          `json:"source,omitempty"`
	Prompt    string          `json:"prompt,omitempty"`
	Tool      string          `json:"tool_name,omitempty"`
	ToolInput json.RawMessage `json:"tool_input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Response  string          `json:"tool_response,omitempty"`
	Error     string          `json:"error,omitempty"`
	// Answer is the agent's, and Continued says that a hook has asked for more before.
	Answer    string `json:"last_assistant_message,omitempty"`
	Continued bool   `json:"stop_hook_active,omitempty"`
}

// A Verdict is what the hooks of one event say together.
type Verdict struct {
	Decision Decision
	Reason   string
	// Context is for the model.
	Context []string
	// ToolInput is the tool's input, as it was or as a hook rewrote it.
	ToolInput json.RawMessage
	// Faults tell of the hooks that gave no answer.
	Faults []string
}

// A Runner runs the hooks of one ask. A nil one has none.
type Runner struct {
	Hooks     []config.Hook
	Workspace *workspace.Workspace
	Run, Node string
	Role      string
	// AgentType is the role from a file that the agent starts from. Empty means none.
	AgentType string
	// Prompt is what the agent was asked.
	Prompt string
	// Redact blanks secrets out of text.
	Redact func(string) string
}

// Fire runs an event's hooks in order, until one denies. When one rewrites a tool's input, the others
// judge it again, and may not rewrite it a second time. The error is ctx's.
func (r *Runner) Fire(ctx context.Context, in Input) (Verdict, error) {
	v := Verdict{ToolInput: in.ToolInput}
	if r == nil {
		return v, nil
	}
	hooks := slices.DeleteFunc(slices.Clone(r.Hooks), func(h config.Hook) bool { return h.Event != in.Event || !r.matches(h, in) })
	rewriter := 0
	for i, hook := range hooks {
		if rewritten := r.fire(ctx, hook, in, &v); rewritten != nil && !bytes.Equal(plain(rewritten), plain(in.ToolInput)) {
			in.ToolInput, v.ToolInput, rewriter = rewritten, rewritten, i
		}
	}
	context := v.Context
	for _, hook := range hooks[:rewriter] {
		r.fire(ctx, hook, in, &v)
	}
	v.Context = context
	return v, ctx.Err()
}

// Guard is Fire for hooks that can refuse something. One that gives no answer stops the run, since going
// on would do what it was set up to prevent.
func (r *Runner) Guard(ctx context.Context, in Input) (Verdict, error) {
	v, err := r.Fire(ctx, in)
	if err == nil && v.Faults != nil {
		err = &facade.Stop{Reason: facade.StopMachine, Message: r.Redact(strings.Join(v.Faults, "\n")) + "\nMend the hook, which exits with 0 to go on and with 2 to refuse, and resume."}
	}
	return v, err
}

// fire adds one hook's answer to v, and returns the input that it wants instead, if any.
func (r *Runner) fire(ctx context.Context, hook config.Hook, in Input, v *Verdict) json.RawMessage {
	if v.Decision == Deny {
		return nil
	}
	if hook.OfPlugin != nil && hook.OfPlugin.IsAdvisory {
		r.advise(ctx, hook, in, v)
		return nil
	}
	return r.run(ctx, hook, in, v)
}

// advise runs a hook that can refuse nothing. What it objects to is only told to the model.
func (r *Runner) advise(ctx context.Context, hook config.Hook, in Input, v *Verdict) {
	var own Verdict
	r.run(ctx, hook, in, &own)
	v.Context = append(v.Context, own.Context...)
	if own.Decision == Deny {
		v.Context = append(v.Context, "A hook objects: "+own.Reason)
	}
}

func (r *Runner) run(ctx context.Context, hook config.Hook, in Input, v *Verdict) json.RawMessage {
	fault := func(format string, args ...any) json.RawMessage {
		v.Faults = append(v.Faults, fmt.Sprintf("the %s hook at %s ", hook.Event, hook.Place)+fmt.Sprintf(format, args...))
		return nil
	}
	stdin, cleanUp, err := r.inputFor(hook, in)
	if err != nil {
		return fault("cannot be given its input: %v", err)
	}
	defer cleanUp()
	stdout, stderr := &workspace.Capped{Limit: maxOutputBytes}, &workspace.Tail{Limit: maxTextBytes}
	command := r.commandOf(hook)
	command.Stdin, command.Stdout, command.Stderr, command.Timeout = string(stdin)+"\n", stdout, stderr, hook.Timeout
	code, err := r.Workspace.Run(ctx, command)
	said := strings.TrimSpace(stderr.String())
	switch {
	case err != nil:
		return fault("failed: %v", err)
	case code == exitBlock:
		v.decide(Deny, said)
		return nil
	case code != 0:
		return fault("exited with %d: %s", code, textfile.Clip(said, 500))
	}
	rewritten, err := v.read(hook.Event, strings.TrimSpace(string(textfile.Decode([]byte(stdout.String())))))
	if err != nil {
		return fault("gave an answer that cannot be read: %v", err)
	}
	return r.inOurWords(in, rewritten)
}

func (v *Verdict) decide(decision Decision, reason string) {
	if decision > v.Decision {
		v.Decision, v.Reason = decision, textfile.Clip(cmp.Or(reason, "it gave no reason"), maxTextBytes)
	}
}

// read takes in the output of a hook that exited with 0.
func (v *Verdict) read(event, output string) (rewritten json.RawMessage, err error) {
	var answer struct {
		Decision, Reason, StopReason string
		AdditionalContext            string
		OtherContext                 string `json:"additional_context"`
		Continue                     *bool
		Specific                     struct {
			PermissionDecision, PermissionDecisionReason, AdditionalContext string
			UpdatedInput                                                    json.RawMessage
			Decision                                                        struct {
				Behavior, Message string
				UpdatedInput      json.RawMessage
			}
		} `json:"hookSpecificOutput"`
	}
	specific := &answer.Specific
	text, err := answerIn(output)
	if err != nil {
		return nil, err
	} else if text != "" {
		if err := json.Unmarshal([]byte(text), &answer); err != nil {
			return nil, err
		}
	} else if event == SessionStart || event == UserPromptSubmit {
		specific.AdditionalContext = output
	}
	if added := cmp.Or(specific.AdditionalContext, answer.AdditionalContext, answer.OtherContext); added != "" {
		v.Context = append(v.Context, textfile.Clip(added, maxTextBytes))
	}
	if answer.Continue != nil && !*answer.Continue && event != Stop {
		v.decide(Deny, cmp.Or(answer.StopReason, answer.Reason))
	}
	word := cmp.Or(specific.PermissionDecision, specific.Decision.Behavior, answer.Decision)
	decision, known := map[string]Decision{"": Undecided, "allow": Allow, "approve": Allow, "ask": Ask, "deny": Deny, "block": Deny}[word]
	if !known {
		return nil, fmt.Errorf("the decision %.40q is none of allow, ask, deny and block", word)
	}
	v.decide(decision, cmp.Or(specific.PermissionDecisionReason, specific.Decision.Message, answer.Reason))
	for _, input := range []json.RawMessage{specific.UpdatedInput, specific.Decision.UpdatedInput} {
		if input != nil && string(input) != "null" && (event == PreToolUse || event == PermissionRequest) {
			return input, nil
		}
	}
	return nil, nil
}
