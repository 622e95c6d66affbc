// Package sandbox confines a process, and all that it starts, to the files that it is allowed.
//
// Landlock can only allow. So a folder that holds a secret is never allowed whole: its other entries are.
package sandbox

import (
	"os"
	"path/filepath"
	"slices"
)

// GapTCP is among the Gaps of a system that cannot hold a Policy's NoTCP.
const GapTCP = "TCP cannot be cut"

// A Policy lists all that a process may touch. A path that does not exist is passed over.
type Policy struct {
	// Write includes reading. Devices may be read and written, but not replaced.
	Read, Write, Devices []string
	// NoTCP refuses to connect and to listen.
	NoTCP bool
}

// Holds reports whether path is dir, or lies below it.
func Holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// resolved returns the paths that exist, with their links resolved.
func resolved(paths []string) (found []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) && !slices.Contains(found, target) {
			found = append(found, target)
		}
	}
	return found
}

// without returns paths that cover what the given ones do, but for the hidden, which have their links resolved.
func without(paths, hidden []string) (kept []string) {
	for _, path := range resolved(paths) {
		kept = carve(kept, path, hidden)
	}
	return kept
}

func carve(kept []string, path string, hidden []string) []string {
	if slices.ContainsFunc(hidden, func(secret string) bool { return Holds(secret, path) }) {
		return kept
	}
	if !slices.ContainsFunc(hidden, func(secret string) bool { return Holds(path, secret) }) {
		return append(kept, path)
	}
	entries, _ := os.ReadDir(path) // What cannot be listed is not allowed.
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			kept = carve(kept, filepath.Join(path, entry.Name()), hidden)
		}
	}
	return kept
}
