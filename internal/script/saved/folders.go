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
			name, isScript := strings.CutSuffix(file.Name(), ".ts")
			if name = strings.TrimSuffix(name, ".dwf"); isScript && !file.IsDir() && !strings.HasSuffix(file.Name(), ".d.ts") && !seen[name] {
				seen[name] = true
				entries = append(entries, Entry{Name: name, Scope: folder.scope, Path: filepath.Join(dir, file.Name())})
			}
		}
	}
	for _, entry := range f.ofClaude(scope) {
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
			path, extension := filepath.Join(dir, file.Name()), filepath.Ext(file.Name())
			if extension != ".js" && extension != ".mjs" {
				continue
			}
			if text, err := textfile.Read(path, maxListedBytes); err == nil && ClaudeExport(text) >= 0 {
				entries = append(entries, Entry{Name: cmp.Or(metaText(text, "name"), strings.TrimSuffix(file.Name(), extension)), Scope: of, Path: path})
			}
		}
	}
	for _, dir := range upToTop(f.Workspace) {
		add(Project, dir)
	}
	add(Global, f.Home)
	return entries
}

const maxListedBytes = 1 << 20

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
		return Entry{}, errors.New("the project's workflows are being ignored; save it with the scope global")
	} else if scope == Project {
		dir = filepath.Join(f.Workspace, ".glmflow", "workflows")
	}
	return Entry{Name: name, Scope: scope, Path: filepath.Join(dir, name+".dwf.ts")}, nil
}
