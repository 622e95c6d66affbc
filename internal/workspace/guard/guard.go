package guard

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Terms say what to guard.
type Terms struct {
	// Protect holds globs of the files that must not change.
	Protect []string
	// Only holds globs of those that alone may. Nil means that all may.
	Only []string
	// Checks are the goal's shell commands.
	Checks []string
	// Commits says that the work is committed, so that caches are set aside even if nothing is guarded.
	Commits bool
}

// A Place is where a Guard works.
type Place struct {
	// Workspace has the files.
	Workspace *workspace.Workspace
	// Folder is where the Guard keeps its own.
	Folder string
	// Skip is a folder that is not the user's work, if it lies in the workspace.
	Skip string
}

func (p Place) home() string { return filepath.Join(p.Folder, "guard") }

func (p Place) baselineFile() string { return filepath.Join(p.home(), "baseline") }

// AsideFolder returns where a Guard with this Folder puts the files that it sets aside.
func AsideFolder(folder string) string { return filepath.Join(folder, "aside") }

// A baseline is what a Guard knows of the start. It is stored as a gob, which keeps every byte of a name.
type baseline struct {
	// Scope says which files are guarded.
	Scope scope
	// Deciders says which decide what the checks run.
	Deciders deciders
	// Digests holds those of both kinds, and of caches, by path.
	Digests map[string]string
	// Empty holds the folders that had nothing in them.
	Empty map[string]bool
	// Outputs holds the guarded paths that a check has been seen to add.
	Outputs map[string]bool
	// Unguarded lists the ignored files that a check changed before any work, so that they are its own.
	Unguarded []string
	// Accepted lists the changes to guarded files that were taken for the start later.
	Accepted []string
}

// free is the digest at the start of a file that may change in any way.
const free = "-"

// A Guard holds one workspace to its baseline. Use it from one goroutine.
type Guard struct {
	Place
	baseline
	// standing is how it was last left.
	standing standing
	// census lists the files.
	census *workspace.Census
}

// Begin takes the workspace as it is now for the start, in place of any earlier one.
func Begin(ctx context.Context, at Place, terms Terms) (*Guard, error) {
	g := &Guard{Place: at, baseline: baseline{Digests: map[string]string{}}}
	var err error
	if g.Scope, err = scopeOf(at.Workspace, terms); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(at.home()); err != nil {
		return nil, err
	}
	if g.census, err = at.Workspace.BeginCensus(ctx, filepath.Join(at.home(), "rules"), at.Skip); err != nil {
		return nil, err
	}
	g.Deciders = decidersOf(terms.Checks)
	files, err := g.list(ctx, true)
	if err != nil {
		return nil, err
	}
	for i, pattern := range g.Scope.Protect {
		isMatch := func(file workspace.Counted) bool { return g.Scope.isProtectedBy(pattern, file) }
		if !slices.ContainsFunc(files, isMatch) {
			return nil, fmt.Errorf("no file matches %q, so it would protect nothing; correct the glob", terms.Protect[i])
		}
	}
	g.Empty = g.census.EmptyFolders()
	g.Deciders.study(at.Workspace.Root(), terms.Checks, files)
	for _, file := range files {
		if g.matters(file) {
			g.Digests[file.Path] = g.digestOf(file)
		}
	}
	g.freeOwnOutputs(files)
	return g, g.save()
}

// freeOwnOutputs lets the files change that take this process's output. It is called before any work of a launch,
// so the worker cannot give another name to one. It reports whether there are any.
func (g *Guard) freeOwnOutputs(files []workspace.Counted) (found bool) {
	for _, file := range files {
		if g.matters(file) && g.census.IsOutput(file.Path) {
			g.Digests[file.Path], found = free, true
		}
	}
	return found
}

// digestOf also covers whether a link leads to the file, since some tools do not follow one.
func (g *Guard) digestOf(file workspace.Counted) string {
	digest := g.census.Digest(file.Path)
	if file.BehindLink && digest != "" {
		return digest + " linked"
	}
	return digest
}

// Open returns the Guard that has begun there.
func Open(ctx context.Context, at Place) (*Guard, error) {
	g := &Guard{Place: at, baseline: baseline{Digests: map[string]string{}}}
	err := load(at.baselineFile(), &g.baseline)
	if err == nil {
		g.census, err = at.Workspace.OpenCensus(filepath.Join(at.home(), "rules"), at.Skip)
	}
	if err != nil {
		return nil, fmt.Errorf("the record of the files at the start cannot be read, so start the goal again: %w", err)
	}
	_ = load(at.standingFile(), &g.standing) // Without it, nothing is known of the last launch.
	files, err := g.list(ctx, false)
	if err == nil && g.freeOwnOutputs(files) {
		err = g.save()
	}
	return g, err
}

func (g *Guard) save() error { return store(g.baselineFile(), g.baseline) }

func store(file string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return atomicfile.Write(file, data.Bytes(), atomicfile.Options{Mode: 0o600, Flush: true})
}

func load(file string, value any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}

// list returns the files that may matter. isStart says that the ignored folders which it meets were there at the start.
func (g *Guard) list(ctx context.Context, isStart bool) ([]workspace.Counted, error) {
	if !g.Scope.Tidies && g.Deciders.isEmpty() {
		return nil, nil
	}
	return g.census.List(ctx, workspace.Detours{
		Link: g.Scope.follows,
		Ignored: func(dir string) bool {
			if isStart {
				g.Scope.noteIgnored(dir)
			} else if g.Scope.Tidies && path.Base(dir) == ".venv" && g.Scope.ignoredAbove(dir) == "" {
				g.haveGitIgnore(dir)
			}
			return g.Scope.enters(dir) || g.Deciders.enters(dir)
		},
	})
}

// haveGitIgnore makes a new virtual environment ignore itself, as Python does from 3.13 on. The census takes it to.
func (g *Guard) haveGitIgnore(dir string) {
	folder := filepath.Join(g.Workspace.Root(), dir)
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return
	}
	file, err := os.OpenFile(filepath.Join(folder, ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err == nil {
		_, _ = file.WriteString("*\n") // If that fails, the folder shows among the changed files.
		_ = file.Close()
	}
}

func (g *Guard) matters(file workspace.Counted) bool {
	return g.Scope.isCache(file) || g.isGuarded(file) || g.Deciders.mayDecide(file)
}

// isGuarded reports whether a file has to stay as it was at the start.
func (g *Guard) isGuarded(file workspace.Counted) bool {
	return g.Scope.isProtected(file) || g.isOutside(file)
}

// isOutside reports whether a file is none of those that alone may change. What git ignores is free to, unless it
// decides what a check runs.
func (g *Guard) isOutside(file workspace.Counted) bool {
	if g.Scope.Only == nil || file.BehindLink || file.InIgnored || matchesAny(g.Scope.Only, file.Path) {
		return false
	}
	return !file.Ignored || g.Deciders.mayDecide(file)
}
