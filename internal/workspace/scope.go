package workspace

import (
	"context"
	"path"
	"path/filepath"
	"strings"
)

// Names returns the paths as a survey knows them. It leaves out those outside the workspace.
func (w *Workspace) Names(paths ...string) (names []string) {
	for _, name := range paths {
		if abs, err := w.Resolve(name); err == nil {
			if w.isInside(abs) {
				names = append(names, w.nameOf(abs))
			}
		}
	}
	return names
}

// nameOf returns the name by which a survey knows an absolute path in the workspace. It follows no link.
func (w *Workspace) nameOf(abs string) string { return w.Rel(abs) }

// GlobScope returns a pattern that matches the names of all that Glob finds for pattern.
func (w *Workspace) GlobScope(pattern string) string {
	return path.Clean(strings.TrimPrefix(pattern, filepath.ToSlash(w.root)+"/"))
}

// IgnoredAmong returns those of the paths that git's rules ignore. A folder's ends with a slash.
func (w *Workspace) IgnoredAmong(ctx context.Context, names []string) map[string]bool {
	ignored, out := map[string]bool{}, &Capped{Limit: maxGitOutput}
	if len(names) > 0 {
		// It fails if none is ignored, or outside a repository.
		_ = w.runGit(ctx, Command{
			Args:   []string{"check-ignore", "--no-index", "-z", "--stdin"},
			Stdin:  "./" + strings.Join(names, "\x00./") + "\x00",
			Stdout: out,
		})
	}
	for _, name := range splitNUL(out.String()) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored
}
