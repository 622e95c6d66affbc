package prepare

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/glmflow/glmflow/internal/plugin"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/workflow"
)

// Folders returns those that hold the saved workflows.
func (e *Env) Folders() saved.Folders {
	folders := saved.Folders{Workspace: e.Workspace, Config: e.Settings.ConfigDir, Home: e.Settings.HomeDir}
	if e.Settings.NoProject {
		folders.Workspace = ""
	}
	for _, p := range e.Settings.Plugins {
		folders.Plugins = append(folders.Plugins, saved.Plugin{Name: p.Name, Root: cmp.Or(p.Origin, p.Root), Paths: p.Workflows})
	}
	return folders
}

// NameOf returns what messages call a saved workflow: the path of its file, unless that is in a plugin's copy, and so
// changes with each version.
func (e *Env) NameOf(entry saved.Entry) string {
	isCopy := func(p *plugin.Plugin) bool { return p.Scope != plugin.Folder && sandbox.Holds(p.Root, entry.Path) }
	if entry.Scope == saved.OfPlugin && slices.ContainsFunc(e.plugins, isCopy) {
		return entry.Name
	}
	return e.ShortPath(entry.Path)
}

// BuiltInScript returns the built-in workflow of a name, whether or not another hides it.
func BuiltInScript(name string) (Script, bool) {
	builtIn, found := saved.FindBuiltIn(name)
	return Script{Name: builtIn.FullName(), Text: builtIn.Text}, found
}

// LoadWorkflow reads a workflow that a script runs: one of the script's own plugin, a saved one, a file in the
// workspace or in a plugin, or a built-in one.
func (e *Env) LoadWorkflow(name string) (file, source string, err error) {
	script, err := e.loadWorkflow(name)
	return script.Name, script.Text, err
}

func (e *Env) loadWorkflow(name string) (Script, error) {
	entry, err := e.findWorkflow(name)
	if builtIn, isBuiltIn := BuiltInScript(name); isBuiltIn && entry.Name == "" {
		if info, err := os.Stat(entry.Path); err != nil || info.IsDir() {
			return builtIn, nil
		}
	}
	if err != nil {
		return Script{}, err
	}
	text, err := textfile.Read(entry.Path, workflow.MaxScriptBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Script{}, fmt.Errorf("no such file or saved workflow; %slist the names with: glmflow workflows",
			e.Folders().Suggest(name))
	}
	return Script{Name: e.NameOf(entry), Text: text, Path: entry.Path}, errors.Join(err, e.KeepKeysOut(entry.Path, text))
}

func (e *Env) findWorkflow(name string) (saved.Entry, error) {
	folders := e.Folders()
	names := []string{name}
	for _, p := range e.Settings.Plugins {
		if p.IsOwn {
			names = slices.Insert(names, 0, p.Name+":"+name)
		}
	}
	for _, name := range names {
		if entry, isSaved := folders.Find(name, ""); isSaved {
			return entry, nil
		}
	}
	if target, err := filepath.EvalSymlinks(name); err == nil && filepath.IsAbs(name) {
		if slices.ContainsFunc(folders.Plugins, func(p saved.Plugin) bool { return sandbox.Holds(p.Root, target) }) {
			return saved.Entry{Path: target}, nil
		}
	}
	path, err := e.Resolve(name)
	return saved.Entry{Path: path}, err
}

// A loader reads the workflows of one check, and takes in the plugins that they lie in.
type loader struct {
	// Env gets each such plugin.
	*Env
	// dirs holds the folders of those that are not installed.
	dirs []string
}

func (l *loader) load(name string) (file, source string, err error) {
	script, err := l.loadWorkflow(name)
	if err == nil {
		l.enter(script.Path, script.Text)
	}
	return script.Name, script.Text, err
}

// enter takes in the plugin that a script's file lies in, and returns its name, or "" if there is none.
func (l *loader) enter(file, source string) string {
	if file == "" {
		return ""
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(l.Workspace, file)
	}
	dir := plugin.Around(file, source)
	if i := slices.IndexFunc(l.plugins, func(p *plugin.Plugin) bool { return p.Root == dir }); i >= 0 {
		return l.plugins[i].Name
	}
	if dir == "" || slices.Contains(l.dirs, dir) {
		return ""
	}
	p, err := l.readFolder(dir)
	if err != nil {
		l.Warn(err.Error())
	}
	l.dirs = append(l.dirs, dir)
	if p == nil {
		return ""
	}
	l.Env, _ = l.with(slices.Insert(slices.Clone(l.plugins), l.installedFrom(), p))
	return p.Name
}

// installedFrom returns where the installed plugins start among the Env's.
func (l *loader) installedFrom() int {
	isInstalled := func(p *plugin.Plugin) bool { return p.Scope != plugin.Folder }
	if i := slices.IndexFunc(l.plugins, isInstalled); i >= 0 {
		return i
	}
	return len(l.plugins)
}
