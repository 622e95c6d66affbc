package agent

import (
	"context"
	"encoding/json"
	"errors"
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
	// Tool is what the model is sent: the name, the description and the schema.
	llm.Tool
	// ReadOnly says that the tool changes nothing, which lets calls run side by side.
	ReadOnly bool
	// WebSearch counts each call against the ask's limit on searches.
	WebSearch bool
	// Call gets a JSON object. Its text must be bounded. An error is for the model, but a *facade.Stop halts
	// the ask, and says that the call did not run.
	Call func(ctx context.Context, arguments json.RawMessage) (text string, images []facade.Image, err error)
}

// An Alarm is an error of an External that people are warned of too.
type Alarm struct{ Message string }

func (a Alarm) Error() string { return a.Message }

func (e External) tool() tool {
	run := func(ctx context.Context, call invocation) (text string, err error) {
		// Nobody knows which files such a tool looks at.
		call.touched.Shell = !e.ReadOnly
		call.touched.Searched = e.ReadOnly && !e.WebSearch
		began := time.Now()
		text, call.result.Images, err = e.Call(ctx, call.raw)
		if stop, ok := errors.AsType[*facade.Stop](err); ok {
			*call.touched = facade.Footprint{}
			return "", unsent{stop}
		}
		isForWaiting := strings.Contains(e.Name, "wait") || strings.Contains(e.Name, "sleep")
		if err == nil && (time.Since(began) >= longCall || isForWaiting) {
			call.result.Mark = facade.MarkWaited
		}
		return text, err
	}
	e.Optional = true
	return tool{Tool: e.Tool, parallel: e.ReadOnly, webSearch: e.WebSearch, run: run}
}

// gatherTools sets the tools of the ask. Those that all roles share come first, and always in one order.
func (l *loop) gatherTools(ctx context.Context) error {
	if l.ask.Distils && l.opts.notebook != nil {
		l.tools = []tool{l.rememberTool()}
		return nil
	}
	readable := l.opts.Workspace.Beyond(l.opts.Readable...)
	for _, skill := range l.opts.Library.Skills {
		readable = readable.Beyond(skill.Dir)
	}
	writer := workbench{
		Workspace:    l.opts.Workspace,
		readable:     readable,
		clean:        l.clean,
		drafts:       l.opts.Drafts,
		surroundings: l.opts.Surroundings,
		outputs:      l.outputs(),
	}
	reader := writer
	reader.Workspace = readable
	l.tools = reader.readers()
	for i, t := range l.tools {
		if t.Name == "read_file" && l.opts.notebook != nil {
			l.tools[i] = l.opts.notebook.readingNotes(t)
		}
	}
	if !l.opts.ReadOnly {
		l.tools = append(l.tools, writer.writeTool(), writer.editTool())
	}
	if !l.opts.ReadOnly || writer.IsConfined() {
		l.tools = append(l.tools, l.explaining(writer.shellTool()))
	}
	if l.ask.ReadOnly {
		l.tools = slices.DeleteFunc(l.tools, func(t tool) bool { return !t.redo })
		return nil
	}
	l.tools = append(l.tools, l.exploreTool(), l.todoTool())
	if l.opts.Library.Skills != nil {
		l.tools = append(l.tools, l.skillTool())
	}
	if l.opts.notebook != nil {
		l.tools = append(l.tools, l.rememberTool())
	}
	if l.opts.Inquire != nil {
		l.tools = append(l.tools, l.escalateTool())
	}
	var warnings []string
	if l.opts.External != nil {
		externals, more, err := l.opts.External(ctx, l.ask.Tools)
		if err != nil {
			return err
		}
		warnings = more
		for _, external := range externals {
			if external.ReadOnly || !l.opts.ReadOnly {
				l.tools = append(l.tools, external.tool())
			}
		}
	}
	l.tools = slices.DeleteFunc(l.tools, func(t tool) bool {
		return !toolname.Allows(l.ask.Tools, t.Name) || toolname.Denies(l.ask.Denied, t.Name)
	})
	return l.warn(ctx, warnings...)
}

// warn tells people what the run's summary is to repeat.
func (l *loop) warn(ctx context.Context, warnings ...string) error {
	for _, warning := range warnings {
		if err := l.record(ctx, facade.Progress{Warning: l.clean(warning)}); err != nil {
			return err
		}
	}
	return nil
}

// mayWrite reports whether a call of the tool with this name can change the workspace. One of an unknown tool is
// only refused, and the submission of a result only judged.
func (l *loop) mayWrite(name string) bool {
	t, err := findTool(l.tools, name)
	return err == nil && !t.redo && !t.parallel
}

// explaining tells the model and people when a command seems to have been refused something.
func (l *loop) explaining(shell tool) tool {
	run := shell.run
	shell.run = func(ctx context.Context, call invocation) (string, error) {
		text, err := run(ctx, call)
		if l.opts.Explain == nil {
			return text, err
		}
		command, _ := call.values["command"].(string)
		if note := l.opts.Explain(command, text); note != "" {
			text += "\n(" + note + ". Do not try to get around it.)"
			_ = l.notify(ctx, note) // If recording fails here, the next record fails too, and stops the ask.
		}
		return text, err
	}
	return shell
}

// checkToolNames refuses a name that could never be a tool's.
func checkToolNames(names []string) *facade.Failure {
	if at := slices.IndexFunc(names, func(name string) bool { return !toolname.IsValid(name) }); at >= 0 {
		return facade.Failf(facade.DriverError,
			"the persona names the tool %.80q, but the tools are %s, and mcp__SERVER",
			names[at], strings.Join(toolname.BuiltIn(), ", "))
	}
	return nil
}
