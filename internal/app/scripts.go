package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/workflow"
)

// A Script is the text of a workflow, and its name in messages.
type Script struct {
	Name, Text string
	// Path is that of its file, absolute or from the workspace. Empty means that it has none.
	Path string
}

// A ScriptError holds the faults that the check found.
type ScriptError struct {
	// Program cannot run. It has the name, and as much of the plan as could be told.
	Program     *facade.Program
	Diagnostics []facade.Diagnostic
}

func (e *ScriptError) Error() string {
	if len(e.Diagnostics) == 1 {
		return e.Program.Name + " has 1 fault"
	}
	return fmt.Sprintf("%s has %d faults", e.Program.Name, len(e.Diagnostics))
}

// Load reads the script at a path, or else the saved workflow of that name. A relative path is
// tried in the workspace, and then in the current directory.
func (a *App) Load(target string) (Script, error) {
	entry, isSaved := a.folders().Find(target, "")
	paths := []string{target}
	if !filepath.IsAbs(target) {
		paths = []string{filepath.Join(a.workspace, target), target}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && info.IsDir() && isSaved:
		case err == nil && info.IsDir():
			return Script{}, fmt.Errorf("%s is a folder; name a script in it", target)
		default:
			text, err := textfile.Read(path, workflow.MaxScriptBytes)
			path, _ = filepath.Abs(path)
			return Script{target, text, path}, err
		}
	}
	if isSaved {
		text, err := textfile.Read(entry.Path, workflow.MaxScriptBytes)
		return Script{strings.TrimPrefix(entry.Path, a.workspace+string(filepath.Separator)), text, entry.Path}, err
	}
	return Script{}, fmt.Errorf("%s: no such file or saved workflow; check the path, or list the names with: glmflow workflows", target)
}

// Check checks a script without running it. Its faults come as a *ScriptError. On a machine
// with no model set up, it accepts the models that a key would bring.
func (a *App) Check(ctx context.Context, script Script) (*facade.Program, error) {
	program, err := a.check(ctx, script, workflow.CheckOptions{ResolveModel: a.models.Plausible})
	if err == nil {
		_, err = a.rolesFor(program)
	}
	return program, err
}

func (a *App) check(ctx context.Context, script Script, opts workflow.CheckOptions) (*facade.Program, error) {
	opts.Name, opts.Child, opts.Load = script.Name, ownChild(), a.loadChild
	program, diagnostics, err := workflow.Check(ctx, script.Text, opts)
	if err == nil && len(diagnostics) > 0 {
		return nil, &ScriptError{program, diagnostics}
	} else if err == nil {
		for _, name := range slices.Sorted(maps.Keys(program.Unusable)) {
			a.warn(fmt.Sprintf("a call of the workflow %q throws, as it cannot be run: %s", name, program.Unusable[name]))
		}
	}
	return program, err
}

// loadChild reads a saved workflow, or a file in the workspace.
func (a *App) loadChild(name string) (file, source string, err error) {
	entry, isSaved := a.folders().Find(name, "")
	if !isSaved {
		w, err := workspace.Open(a.workspace, nil)
		if err == nil {
			entry.Path, err = w.Resolve(name)
		}
		if err != nil {
			return "", "", err
		}
	}
	if source, err = textfile.Read(entry.Path, workflow.MaxScriptBytes); errors.Is(err, fs.ErrNotExist) {
		return "", "", errors.New("no such file or saved workflow; list the names with: glmflow workflows")
	}
	return strings.TrimPrefix(entry.Path, a.workspace+string(filepath.Separator)), source, errors.Join(err, a.keepKeysOut(entry.Path, source))
}

// A Workflow is a saved workflow. If it cannot be read, Problem says why.
type Workflow struct {
	saved.Entry
	saved.Header
	Problem string `json:"problem,omitempty"`
}

// Workflows lists the workflows that can be run by name.
func (a *App) Workflows() []Workflow {
	workflows := []Workflow{}
	for _, entry := range a.folders().List("") {
		w := Workflow{Entry: entry}
		text, err := textfile.Read(entry.Path, workflow.MaxScriptBytes)
		if err == nil {
			w.Header, _, err = saved.Parse(text)
		}
		if err != nil {
			w.Problem = err.Error()
		}
		workflows = append(workflows, w)
	}
	return workflows
}

func (a *App) folders() saved.Folders {
	return saved.Folders(knowledge.In(a.settings, a.workspace))
}
