package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/workflow"
)

// A Script is the text of a workflow.
type Script = prepare.Script

// A ScriptError holds the faults that the check found.
type ScriptError = prepare.ScriptError

// Load reads the script at a path, or else the saved or built-in workflow of that name. A relative path is
// tried in the workspace, and then in the current directory.
func (a *App) Load(target string) (Script, error) {
	entry, isSaved := a.env.Folders().Find(target, "")
	builtIn, isBuiltIn := prepare.BuiltInScript(target)
	paths := []string{target}
	if !filepath.IsAbs(target) {
		paths = []string{filepath.Join(a.Workspace(), target), target}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && info.IsDir() && (isSaved || isBuiltIn):
		case err == nil && info.IsDir():
			return Script{}, fmt.Errorf("%s is a folder; name a script in it", target)
		default:
			text, err := textfile.Read(path, workflow.MaxScriptBytes)
			path, _ = filepath.Abs(path)
			return Script{Name: target, Text: text, Path: path}, err
		}
	}
	if isSaved {
		text, err := textfile.Read(entry.Path, workflow.MaxScriptBytes)
		return Script{Name: a.env.NameOf(entry), Text: text, Path: entry.Path}, err
	}
	if isBuiltIn {
		return builtIn, nil
	}
	return Script{}, fmt.Errorf("%s: no such file or saved workflow; %scheck the path, or list the names with: glmflow workflows",
		target, a.env.Folders().Suggest(target))
}

// Check checks a script without running it. Its faults come as a *ScriptError. On a machine
// with no model set up, it accepts the models that a key would bring.
func (a *App) Check(ctx context.Context, script Script) (*facade.Program, error) {
	program, err := a.env.Check(ctx, script, workflow.CheckOptions{ResolveModel: a.env.Models.Plausible})
	if err != nil {
		return nil, err
	}
	return program, a.env.CheckRoles(program)
}

// Noting returns an App for one check or rehearsal, which also adds each of its warnings to a list.
func (a *App) Noting(warnings *[]string) *App { return &App{env: a.env.Noting(warnings)} }

// A Workflow is a saved or built-in workflow.
type Workflow struct {
	saved.Entry
	saved.Header
	// Problem says why it cannot be read. Empty means that it can.
	Problem string `json:"problem,omitempty"`
	// Hides is the full name of the built-in workflow whose name it has taken, if any.
	Hides string `json:"hides,omitempty"`
}

// Workflows lists the workflows that can be run by name, the built-in ones last.
func (a *App) Workflows() []Workflow {
	workflows := []Workflow{}
	for _, entry := range a.env.Folders().List("") {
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
	for _, builtIn := range saved.BuiltIns() {
		if i := slices.IndexFunc(workflows, func(w Workflow) bool { return w.Name == builtIn.Name }); i >= 0 {
			workflows[i].Hides = builtIn.FullName()
			continue
		}
		header, _, _ := saved.Parse(builtIn.Text) // A built-in workflow has a sound one.
		workflows = append(workflows, Workflow{Entry: saved.Entry{Name: builtIn.Name, Scope: saved.OfProgram}, Header: header})
	}
	return workflows
}

// LoadInside reads the script at a path that must stay inside the workspace.
func (a *App) LoadInside(path string) (Script, error) {
	w, err := workspace.Open(a.Workspace(), nil)
	if err != nil {
		return Script{}, err
	}
	file, err := w.OpenFile(path)
	if err != nil {
		return Script{}, fmt.Errorf("%w; name a script's file by its path in the workspace", err)
	}
	defer func() { _ = file.Close() }()
	text, err := textfile.ReadFrom(file, workflow.MaxScriptBytes)
	if err != nil {
		return Script{}, fmt.Errorf("%s: %w", path, err)
	}
	return Script{Name: path, Text: text, Path: path}, nil
}

// LoadSaved reads the nearest saved workflow of a name, or else the built-in one. An empty scope means any.
func (a *App) LoadSaved(name, scope string) (Script, error) {
	entry, found := a.env.Folders().Find(name, scope)
	builtIn, isBuiltIn := prepare.BuiltInScript(name)
	switch {
	case !found && isBuiltIn && (scope == "" || scope == saved.OfProgram):
		return builtIn, nil
	case !found:
		return Script{}, refusal.New(refusal.WorkflowNotFound,
			"there is no saved workflow %q; %slist them with ListSavedWorkflows", name, a.env.Folders().Suggest(name))
	case entry.Scope == saved.Project:
		return a.LoadInside(a.env.ShortPath(entry.Path))
	}
	text, err := textfile.Read(entry.Path, workflow.MaxScriptBytes)
	return Script{Name: a.env.NameOf(entry), Text: text, Path: entry.Path}, err
}
