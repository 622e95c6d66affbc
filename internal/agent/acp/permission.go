package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/agent/toolname"
)

type permissionRequest struct {
	ToolCall toolCall
	Options  []struct{ OptionID, Kind string }
}

// permit returns the option to pick, or "" to cancel. It never picks one that the agent would remember.
func (e *exchange) permit(ctx context.Context, request permissionRequest) string {
	e.asking.Lock()
	defer e.asking.Unlock()
	if e.ctx.Err() != nil {
		return ""
	}
	e.mu.Lock()
	call := *e.call(request.ToolCall)
	e.mu.Unlock()
	e.idle.Stop()
	defer e.idle.Reset(idleTimeout)
	asked, done := context.WithCancel(e.ctx)
	defer done()
	defer context.AfterFunc(ctx, done)()

	refusal, err := e.judge(asked, call)
	if err == nil && refusal != "" {
		err = e.task.Record(asked, facade.Progress{Notice: e.clean(fmt.Sprintf("refused %s: %s", call.Title, refusal))})
	}
	if err != nil {
		e.end(err)
		return ""
	}
	for _, option := range request.Options {
		if option.Kind == "allow_once" && refusal == "" || option.Kind == "reject_once" && refusal != "" {
			return option.OptionID
		}
	}
	return ""
}

// judge says why a call may not run, by the rules of the built-in agent, or returns "".
func (e *exchange) judge(ctx context.Context, call toolCall) (refusal string, err error) {
	ask, tool := e.task.Ask, call.tool()
	allowed := toolname.Allows(ask.Tools, tool) || tool == "edit_file" && toolname.Allows(ask.Tools, "write_file")
	reads := tool == "read_file" || tool == "grep" || tool == "web_read"
	isReadOnly := e.opts.Access == facade.AccessReadOnly
	switch {
	case !allowed || isDenied(ask.Denied, tool):
		return "the role has no such tool", nil
	case ask.ReadOnly && !reads:
		return "the role may only read", nil
	case isReadOnly && !reads && (tool != "shell" || e.opts.Confine == nil):
		return "the role's access is read-only", nil
	}
	for _, location := range call.Locations {
		if _, err := e.opts.Workspace.Resolve(location.Path); err != nil && tool != "shell" {
			return err.Error(), nil
		}
	}
	in := hooks.Input{Event: hooks.PreToolUse, Tool: tool, ToolUseID: call.ToolCallID, ToolInput: json.RawMessage(cmp.Or(e.clean(string(call.RawInput)), "{}"))}
	first, err := e.opts.Hooks.Guard(ctx, in)
	if e.task.Confirm && !reads && !isReadOnly && first.Decision < hooks.Ask {
		first.Decision, first.Reason = hooks.Ask, hooks.Confirming
	}
	v := first
	if in.Event = hooks.PermissionRequest; err == nil && first.Decision != hooks.Deny && string(first.ToolInput) == string(in.ToolInput) {
		v, err = e.opts.Hooks.Guard(ctx, in)
	}
	switch {
	case err != nil:
		return "", err
	case v.Decision == hooks.Deny:
		return "a hook says: " + v.Reason, nil
	case string(v.ToolInput) != string(in.ToolInput):
		return "a hook rewrote its input, which an installed agent cannot be given", nil
	case v.Decision == hooks.Allow || first.Decision != hooks.Ask && v.Decision != hooks.Ask:
		return "", nil
	case e.task.Inquire == nil:
		return "it needs a person's approval, and nobody can be asked", nil
	}
	question := e.questionAbout(call, in.ToolInput, cmp.Or(first.Reason, v.Reason))
	if err := question.CheckSize(); err != nil {
		return "it needs approval, but " + err.Error(), nil
	}
	answer, err := e.task.Inquire(ctx, question)
	if string(answer) != `"yes"` {
		refusal = "a person did not approve it"
	}
	return refusal, err
}

// isDenied refuses a whole kind of call when one tool of that kind is denied, since a request does not name its tool.
func isDenied(denied []string, tool string) bool {
	alike := map[string][]string{"edit_file": {"write_file"}, "grep": {"glob"}, "web_read": {"web_search"}}[tool]
	return slices.ContainsFunc(append(alike, tool), func(name string) bool { return toolname.Denies(denied, name) }) ||
		tool == "other" && slices.ContainsFunc(denied, func(name string) bool { return strings.HasPrefix(name, toolname.ServerPrefix) })
}
