package workspace

import (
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
func (w *Workspace) nameOf(abs string) string { return Spell(w.Rel(abs)) }

// GlobScope returns a pattern that matches the names of all that Glob finds for pattern.
func (w *Workspace) GlobScope(pattern string) string {
	return path.Clean(strings.TrimPrefix(pattern, filepath.ToSlash(w.root)+"/"))
}
