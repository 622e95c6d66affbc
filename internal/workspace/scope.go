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
				names = append(names, Spell(name))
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
	if base == "." {
		return false
	}
	ignored, err := w.IgnoredAmong(ctx, []string{base + "/"})
	return err != nil || ignored[base+"/"] // If git will not tell, it may.
}

// GrepScope returns a pattern that matches the names of all that Grep reads for a Search's Glob.
func (w *Workspace) GrepScope(glob string) string {
	if glob == "" {
		return "**"
	}
	include, _ := w.grepGlobs(glob)
	return w.GlobScope(include)
}
