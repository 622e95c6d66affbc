package prepare

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/workflow"
)

// A Script is the text of a workflow.
type Script struct {
	// Name is what messages call it.
	Name string
	// Text is its source.
	Text string
	// Path is that of its file, absolute or from the workspace. Empty means that it has none.
	Path string
}

// A ScriptError holds the faults that the check found.
type ScriptError struct {
	// Program cannot run. It has the name, and as much of the plan as could be told.
	Program *facade.Program
	// Diagnostics are the faults.
	Diagnostics []facade.Diagnostic
}

func (e *ScriptError) Error() string {
	if len(e.Diagnostics) == 1 {
		return e.Program.Name + " has 1 fault"
	}
	return fmt.Sprintf("%s has %d faults", e.Program.Name, len(e.Diagnostics))
}

// Compile checks a script that is about to be stored and run. Its faults come as a *ScriptError.
func (e *Env) Compile(ctx context.Context, script Script) (*facade.Program, error) {
	if err := e.KeepKeysOut("the script", script.Text); err != nil {
		return nil, err
	}
	return e.Check(ctx, script, workflow.CheckOptions{ResolveModel: func(name string) error {
		_, err := e.Models.Resolve(name)
		return err
	}})
}

// Check checks a script, with the workflows that it runs. Of opts it heeds ResolveModel and Snippet.
// The script's faults come as a *ScriptError.
func (e *Env) Check(ctx context.Context, script Script, opts workflow.CheckOptions) (*facade.Program, error) {
	opts.Name = script.Name
	opts.Child = e.Child
	l := &loader{Env: e}
	own := l.enter(script.Path, script.Text)
	l.Env, _ = l.with(markOwn(l.plugins, own))
	opts.Load = l.load
	program, diagnostics, err := workflow.Check(ctx, script.Text, opts)
	if err != nil {
		return nil, err
	}
	if len(diagnostics) > 0 {
		return nil, &ScriptError{program, diagnostics}
	}
	program.Plugin, program.Plugins = own, l.dirs
	e.warnOf(program)
	return program, nil
}

// warnOf passes on what the check has found in a script and in the workflows that it runs.
func (e *Env) warnOf(program *facade.Program) {
	for _, warning := range program.Warnings {
		e.Warn(fmt.Sprintf("%s:%d:%d: %s; %s", program.Name, warning.Line, warning.Column, warning.Message, warning.Hint))
	}
	for _, name := range slices.Sorted(maps.Keys(program.Children)) {
		e.warnOf(program.Children[name])
	}
	for _, name := range slices.Sorted(maps.Keys(program.Unusable)) {
		e.Warn(fmt.Sprintf("a call of the workflow %q throws, as it cannot be run: %s", name, program.Unusable[name]))
	}
}

// ShortPath returns an absolute path as seen from the workspace, if it is in it, and else as it is.
func (e *Env) ShortPath(path string) string {
	return strings.TrimPrefix(path, e.Workspace+string(filepath.Separator))
}

// Bind checks arguments against a program's header, and returns them as JSON with its defaults.
func Bind(program *facade.Program, args saved.Given) (json.RawMessage, error) {
	header, body, err := saved.Parse(program.Source)
	if err != nil {
		return nil, err
	}
	bound, err := header.Bind(args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program.Name, err)
	}
	areGiven := (args.Pairs != nil || args.JSON != "") && string(bound) != "{}" && string(bound) != "null"
	if areGiven && header.Lines == 0 && !header.Claude && !strings.Contains(body, "args") {
		return nil, fmt.Errorf("%s: unknown arguments: the script never reads args; leave them out", program.Name)
	}
	return bound, nil
}

// warnOfArgs tells of the arguments that a script has no use for. A header has refused those already.
func (p *preparation) warnOfArgs(context.Context) error {
	program, args := p.input.Program, p.input.Args
	header, _, _ := saved.Parse(program.Source) // It has passed the check.
	if header.Lines > 0 || args == nil || string(args) == "null" || string(args) == "{}" {
		return nil
	}
	if program.Plan.IgnoresArgs {
		p.Warn(program.Name + " never reads args, so its arguments have no effect")
		return nil
	}
	var given map[string]json.RawMessage
	_ = json.Unmarshal(args, &given) // Other values have no names.
	const mostNames = 100            // More are a table of data, and not the names of settings.
	if len(given) > mostNames {
		return nil
	}
	var unnamed []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		word := regexp.MustCompile(`(^|[^\w$])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `($|[^\w$])`)
		isNamedIn := func(script *facade.Program) bool { return word.MatchString(script.Source) }
		if !isNamedIn(program) && !slices.ContainsFunc(slices.Collect(maps.Values(program.Children)), isNamedIn) {
			unnamed = append(unnamed, fmt.Sprintf("%.60q", name))
		}
	}
	if unnamed != nil {
		p.Warn(fmt.Sprintf("%s never names the argument %s, which may have no effect; check the spelling",
			program.Name, strings.Join(unnamed, " or ")))
	}
	return nil
}
