package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/toolname"
	"github.com/glmflow/glmflow/internal/llm"
)

// longCall is how long a call of an external tool takes before it counts as waiting for something.
const longCall = 5 * time.Second

// An External is a tool that something else serves, such as an MCP server. A call of one is never
// repeated after a resume.
type External struct {
	llm.Tool
	// ReadOnly lets calls run side by side. WebSearch counts them against the ask's searches.
	ReadOnly, WebSearch bool
	// Call gets a JSON object. Its text must be bounded. An error is for the model.
	Call func(ctx context.Context, arguments json.RawMessage) (text string, images []facade.Image, err error)
}

func (e External) tool() tool {
	run := func(ctx context.Context, args arguments) (text string, err error) {
		// Nobody knows which files such a tool looks at.
		args.touched.Shell, args.touched.Searched = !e.ReadOnly, e.ReadOnly && !e.WebSearch
		began := time.Now()
		text, args.result.Images, err = e.Call(ctx, args.raw)
		if err == nil && (time.Since(began) >= longCall || strings.Contains(e.Name, "wait") || strings.Contains(e.Name, "sleep")) {
			args.result.Mark = facade.MarkWaited
		}
		return text, err
	}
	e.Optional = true
	return tool{Tool: e.Tool, parallel: e.ReadOnly, webSearch: e.WebSearch, run: run}
}

// gatherTools sets the tools of the ask. Those that all roles share come first, and always in one order.
func (l *loop) gatherTools(ctx context.Context) error {
	writer := workbench{Workspace: l.opts.Workspace, clean: l.clean}
	reader := workbench{Workspace: writer.Beyond(l.opts.Readable...), clean: l.clean}
	for _, skill := range l.opts.Library.Skills {
		reader.Workspace = reader.Beyond(skill.Dir)
	}
	if l.tools = reader.readers(); !l.opts.ReadOnly {
		l.tools = append(l.tools, writer.writeTool(), writer.editTool())
	}
	if !l.opts.ReadOnly || writer.IsConfined() {
		l.tools = append(l.tools, l.explaining(writer.shellTool()))
	}
	if l.ask.ReadOnly {
		l.tools = slices.DeleteFunc(l.tools, func(t tool) bool { return !t.redo })
		return nil
	}
	if l.tools = append(l.tools, l.exploreTool()); l.opts.Library.Skills != nil {
		l.tools = append(l.tools, l.skillTool())
	}
	if l.opts.Inquire != nil {
		l.tools = append(l.tools, l.escalateTool())
	}
	var notices []string
	if l.opts.External != nil {
		externals, more, err := l.opts.External(ctx, l.ask.Tools)
		if notices = more; err != nil {
			return err
		}
		for _, external := range externals {
			if external.ReadOnly || !l.opts.ReadOnly {
				l.tools = append(l.tools, external.tool())
			}
		}
	}
	l.tools = slices.DeleteFunc(l.tools, func(t tool) bool {
		return !toolname.Allows(l.ask.Tools, t.Name) || toolname.Denies(l.ask.Denied, t.Name)
	})
	return l.notify(ctx, notices...)
}

// explaining tells the model and people when a command seems to have been refused something.
func (l *loop) explaining(shell tool) tool {
	run := shell.run
	shell.run = func(ctx context.Context, args arguments) (string, error) {
		text, err := run(ctx, args)
		if l.opts.Explain == nil {
			return text, err
		}
		if note := l.opts.Explain(text); note != "" {
			text += "\n(" + note + ". Do not try to get around it.)"
			_ = l.notify(ctx, note) // The next record fails too.
		}
		return text, err
	}
	return shell
}

// checkToolNames refuses a name that could never be a tool's.
func checkToolNames(names []string) *facade.Failure {
	if at := slices.IndexFunc(names, func(name string) bool { return !toolname.IsValid(name) }); at >= 0 {
		return facade.Failf(facade.DriverError, "the persona names the tool %.80q, but the tools are %s, and mcp__SERVER", names[at], strings.Join(toolname.BuiltIn(), ", "))
	}
	return nil
}
