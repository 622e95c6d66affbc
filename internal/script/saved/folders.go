package saved

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/textfile"
)

// The scopes of a workflow.
const (
	Project = "project"
	Global  = "global"
	// OfPlugin is for those that a plugin brings. None can be saved there.
	OfPlugin = "plugin"
	// OfProgram is for the built-in ones, which are in no folder and have no Path.
	OfProgram = "builtin"
)

// An Entry is a workflow that can be run by name.
type Entry struct {
	Name  string `json:"name"`
	Scope string `json:"scope"`
	Path  string `json:"path"`
}

// Folders says where to look for workflows. A field that is empty is passed over.
type Folders struct {
	Workspace string
	// Config is the folder of the user's settings, and Home the user's own.
	Config, Home string
	// Plugins come after all of those.
	Plugins []Plugin
}

// A Plugin brings workflows, whose names start with its own and a colon.
type Plugin struct {
	Name string
	// Root is its folder, which no link may lead out of.
	Root string
	// Paths holds the absolute paths of scripts, and of folders with scripts.
	Paths []string
}

// List returns the workflows of a scope, or with an empty one all, nearest first. One hides those
// of the same name after it.
func (f Folders) List(scope string) []Entry {
	var entries []Entry
	seen := map[string]bool{}
	for _, folder := range []struct{ scope, base, path string }{
		{Project, f.Workspace, ".glmflow/workflows"},
		{Project, f.Workspace, ".zcode/workflows"},
		{Global, f.Config, "workflows"},
		{Global, f.Home, ".zcode/workflows"},
	} {
		if folder.base == "" || scope != "" && scope != folder.scope {
			continue
		}
		dir := filepath.Join(folder.base, filepath.FromSlash(folder.path))
		files, _ := os.ReadDir(dir) // Most of these folders do not exist.
		for _, file := range files {
			if name := nameOfTyped(file.Name()); name != "" && !file.IsDir() && !seen[name] {
				seen[name] = true
				entries = append(entries, Entry{Name: name, Scope: folder.scope, Path: filepath.Join(dir, file.Name())})
			}
		}
	}
	for _, entry := range append(f.ofClaude(scope), f.ofPlugins(scope)...) {
		if !seen[entry.Name] {
			seen[entry.Name], entries = true, append(entries, entry)
		}
	}
	return entries
}

// ofClaude returns the scripts in .claude/workflows, from the workspace up to the top of its repository, and at home.
func (f Folders) ofClaude(scope string) (entries []Entry) {
	add := func(of, base string) {
		if base == "" || scope != "" && scope != of {
			return
		}
		dir := filepath.Join(base, ".claude", "workflows")
		files, _ := os.ReadDir(dir) // Most have none.
		for _, file := range files {
			path := filepath.Join(dir, file.Name())
			if name := nameOfClaude(path); name != "" {
				entries = append(entries, Entry{Name: name, Scope: of, Path: path})
			}
		}
	}
	for _, dir := range upToTop(f.Workspace) {
		add(Project, dir)
	}
	add(Global, f.Home)
	return entries
}

func (f Folders) ofPlugins(scope string) (entries []Entry) {
	if scope != "" && scope != OfPlugin {
		return nil
	}
	for _, plugin := range f.Plugins {
		for _, path := range plugin.files() {
			if name := cmp.Or(nameOfTyped(filepath.Base(path)), nameOfClaude(path)); name != "" {
				name = plugin.Name + ":" + strings.TrimPrefix(name, plugin.Name+":")
				entries = append(entries, Entry{Name: name, Scope: OfPlugin, Path: path})
			}
		}
	}
	return entries
}

// files returns the regular files at the plugin's Paths that lie inside it.
func (p Plugin) files() (files []string) {
	for _, path := range p.Paths {
		files = append(files, path)
		inner, _ := os.ReadDir(path) // It may be a file.
		for _, file := range inner {
			files = append(files, filepath.Join(path, file.Name()))
		}
	}
	return slices.DeleteFunc(files, func(path string) bool {
		target, _ := filepath.EvalSymlinks(path)
		info, err := os.Stat(target)
		return err != nil || !info.Mode().IsRegular() || !strings.HasPrefix(target, p.Root+string(filepath.Separator))
	})
}

// nameOfTyped returns the name of the workflow in a TypeScript file, or "" for any other file.
func nameOfTyped(file string) string {
	name, isScript := strings.CutSuffix(file, ".ts")
	if !isScript || strings.HasSuffix(file, ".d.ts") {
		return ""
	}
	return strings.TrimSuffix(name, ".dwf")
}

const maxListedBytes = 1 << 20

// nameOfClaude returns the name of the script in Claude Code's dialect that a file holds, or else "".
func nameOfClaude(path string) string {
	extension := filepath.Ext(path)
	if extension != ".js" && extension != ".mjs" {
		return ""
	}
	text, err := textfile.Read(path, maxListedBytes)
	if err != nil || ClaudeExport(text) < 0 {
		return ""
	}
	return cmp.Or(metaText(text, "name"), strings.TrimSuffix(filepath.Base(path), extension))
}

// upToTop returns a folder, and those above it in its repository.
func upToTop(start string) (dirs []string) {
	for dir := start; start != "" && !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
	}
	return []string{start}
}

// Find returns the nearest workflow of that name, as List sees them.
func (f Folders) Find(name, scope string) (Entry, bool) {
	entries := f.List(scope)
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return entries[i], true
	}
	return Entry{}, false
}

// Place returns where to save a workflow: over the one of that name in the scope, or else in
// glmflow's own folder.
func (f Folders) Place(name, scope string) (Entry, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`).MatchString(name) || strings.Trim(name, ".") == "" {
		return Entry{}, fmt.Errorf("%q cannot name a workflow; use 1 to 64 letters, digits, _, . and -", excerpt(name))
	}
	if entry, found := f.Find(name, scope); found && filepath.Ext(entry.Path) == ".ts" {
		return entry, nil
	}
	dir := filepath.Join(f.Config, "workflows")
	if scope == Project && f.Workspace == "" {
		return Entry{}, errors.New("the project's workflows are being ignored; save it with --global, or the scope global")
	} else if scope == Project {
		dir = filepath.Join(f.Workspace, ".glmflow", "workflows")
	}
	return Entry{Name: name, Scope: scope, Path: filepath.Join(dir, name+".dwf.ts")}, nil
}
