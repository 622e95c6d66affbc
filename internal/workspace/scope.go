package workspace

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Names returns the paths as a survey knows them. It leaves out those outside the workspace.
func (w *Workspace) Names(paths ...string) (names []string) {
	for _, name := range paths {
		if abs, err := w.Resolve(name); err == nil {
			if name := w.Rel(abs); !filepath.IsAbs(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// GlobScope returns a pattern that matches the names of all that Glob finds for pattern.
func (w *Workspace) GlobScope(pattern string) string {
	return path.Clean(strings.TrimPrefix(pattern, filepath.ToSlash(w.root)+"/"))
}

// LooksInIgnored reports whether a scope starts in a folder that git ignores, or would if it existed.
func (w *Workspace) LooksInIgnored(ctx context.Context, scope string) bool {
	base, _ := doublestar.SplitPattern(scope)
	return base != "." && w.IgnoredAmong(ctx, []string{base + "/"})[base+"/"]
}

// IgnoredAmong returns those of the paths that git's rules ignore. A folder's ends with a slash.
func (w *Workspace) IgnoredAmong(ctx context.Context, names []string) map[string]bool {
	ignored, out := map[string]bool{}, &Capped{Limit: maxGitOutput}
	if len(names) > 0 {
		// It fails if none is ignored, or outside a repository.
		_ = w.runGit(ctx, Command{Args: []string{"check-ignore", "--no-index", "-z", "--stdin"}, Stdin: "./" + strings.Join(names, "\x00./") + "\x00", Stdout: out})
	}
	for _, name := range splitNUL(out.String()) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored
}

// GrepScope returns a pattern that matches the names of all that Grep reads for a Search's Glob.
func (w *Workspace) GrepScope(glob string) string {
	if glob == "" {
		return "**"
	}
	include, _ := w.grepGlobs(glob)
	return w.GlobScope(include)
}
