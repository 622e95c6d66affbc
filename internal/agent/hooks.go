package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/textfile"
)

// maxStopHooks is how often hooks may send an agent back to work in one ask.
const maxStopHooks = 3

// inform runs hooks that cannot refuse anything, and returns what they have for the model.
func (l *loop) inform(ctx context.Context, in hooks.Input) []string {
	v, err := l.opts.Hooks.Fire(ctx, in)
	if err == nil {
		_ = l.notify(ctx, v.Faults...) // If recording fails here, the next record fails too, and stops the ask.
	}
	if v.Decision == hooks.Deny {
		return append(v.Context, "A hook objects: "+v.Reason)
	}
	return v.Context
}

// begin records the ask's first turn.
func (l *loop) begin(ctx context.Context) (*facade.Outcome, error) {
	parts := []string{firstPrompt(l.ask)}
	if l.subagent == "" {
		if len(l.history) == 0 {
			parts = append(parts, l.inform(ctx, hooks.Input{Event: hooks.SessionStart, Source: "startup"})...)
		}
		v, err := l.opts.Hooks.Guard(ctx, hooks.Input{Event: hooks.UserPromptSubmit, Prompt: l.ask.Instructions})
		if err != nil {
			return nil, err
		}
		if v.Decision == hooks.Deny {
			return failed(facade.Failf(facade.DriverError, "a hook refused the instructions: %s", l.clean(v.Reason)))
		}
		parts = append(parts, v.Context...)
	}
	return nil, l.say(ctx, strings.Join(parts, "\n\n"), "")
}

// passOn records a message from outside the script, unless a hook refuses it.
func (l *loop) passOn(ctx context.Context, message facade.Message) error {
	turn, refusal, err := l.opts.Hooks.TurnOf(ctx, message)
	if err != nil {
		return err
	}
	return l.add(ctx, facade.Progress{Warning: l.clean(refusal)}, turn)
}

// conclude gives the ask its value, unless a hook asks for more work.
func (l *loop) conclude(ctx context.Context, s state, value json.RawMessage, text string) (*facade.Outcome, error) {
	if l.subagent == "" && s.mores < maxStopHooks {
		v, err := l.opts.Hooks.Guard(ctx, hooks.Input{Event: hooks.Stop, Answer: text, Continued: s.mores > 0})
		if err != nil {
			return nil, err
		}
		if v.Decision == hooks.Deny {
			return nil, l.say(ctx, fmt.Sprintf(morePrompt, v.Reason), facade.MarkMore)
		}
	} else if l.subagent == "" {
		notice := fmt.Sprintf("a Stop hook has refused %d answers, which is the limit, so this one is taken unchecked",
			maxStopHooks)
		if err := l.notify(ctx, notice); err != nil {
			return nil, err
		}
	}
	return &facade.Outcome{Value: value}, nil
}

func (j *job) hookInput(event string) hooks.Input {
	return hooks.Input{Event: event, Tool: j.call.Name, ToolUseID: j.call.ID, ToolInput: j.invocation.raw}
}

// beforeTool lets hooks refuse a call, rewrite it, or put it to a person.
func (l *loop) beforeTool(ctx context.Context, j *job) error {
	v, err := l.judge(ctx, j, hooks.PreToolUse)
	if l.opts.Confirm && !j.tool.redo && !j.tool.parallel && v.Decision != hooks.Ask {
		v.Decision = hooks.Ask
		v.Reason = hooks.Confirming
	}
	if err != nil || j.err != nil || v.Decision != hooks.Ask {
		return err
	}
	asked := string(j.invocation.raw)
	second, err := l.judge(ctx, j, hooks.PermissionRequest)
	if err == nil && j.err == nil && string(j.invocation.raw) != asked {
		_, err = l.judge(ctx, j, hooks.PreToolUse)
	}
	if err != nil || j.err != nil || second.Decision == hooks.Allow {
		return err
	}
	return l.askApproval(ctx, j, v.Reason)
}

func (l *loop) judge(ctx context.Context, j *job, event string) (hooks.Verdict, error) {
	v, err := l.opts.Hooks.Guard(ctx, j.hookInput(event))
	j.context = append(j.context, v.Context...)
	switch {
	case err != nil:
	case v.Decision == hooks.Deny:
		j.err = errors.New("a hook refused this call: " + v.Reason)
	case string(v.ToolInput) != string(j.invocation.raw):
		changed := textfile.Clip(l.clean(string(v.ToolInput)), 2000)
		j.context = append(j.context, "A hook changed the arguments of this call to: "+changed)
		j.err = j.tool.parse(string(v.ToolInput), &j.invocation)
	}
	return v, err
}

func (l *loop) afterTool(ctx context.Context, j *job, result facade.Turn) {
	in := j.hookInput(hooks.PostToolUse)
	if wentWrong(result) {
		in.Event = hooks.PostToolUseFailure
		in.Error = l.clean(result.Text)
	} else {
		in.Response = l.clean(result.Text)
	}
	j.context = append(j.context, l.inform(ctx, in)...)
}
