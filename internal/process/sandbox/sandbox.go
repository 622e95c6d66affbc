package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// GapTCP is among the Gaps of a system that cannot hold a Policy's NoTCP.
const GapTCP = "TCP cannot be cut"

// A Policy lists all that a process may touch. A path that does not exist is passed over.
type Policy struct {
	// Write includes reading. Devices may be read and written, but not replaced.
	Read, Write, Devices []string
	// NoTCP refuses to connect and to listen.
	NoTCP bool
	// Mounts, if set, are the process's own. Not every system allows them.
	Mounts *Mounts
}

// Tmp is the folder that Mounts can replace.
const Tmp = "/tmp"

// Mounts give a process what cannot be shared with the user: pseudo-terminals, and a /tmp.
type Mounts struct {
	// Tmp is a folder that the process may write to, and also sees as /tmp. Empty leaves /tmp as it is.
	// What the policy may read in the real /tmp stays in its place, and nothing there may be writable.
	Tmp string
	// StandIns holds, by the path of a file that stays closed, the file that the process reads there instead.
	StandIns map[string]string
}

// WithoutMounts returns the policy for a process that needs none. p may be nil.
func (p *Policy) WithoutMounts() *Policy {
	if p == nil || p.Mounts == nil {
		return p
	}
	plain := *p
	plain.Mounts = nil
	return &plain
}

// AnyHolds reports whether path is one of the folders, or lies below one.
func AnyHolds(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Holds(dir, path) })
}

// Holds reports whether path is dir, or lies below it.
func Holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Resolved returns the paths that exist, with their links resolved.
func Resolved(paths []string) (found []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) && !slices.Contains(found, target) {
			found = append(found, target)
		}
	}
	return found
}

// resolvedOutside is Resolved, but leaves out a path that leads through a link in one of the writable folders.
// An agent may have made that link, in order to be given what it leads to.
func resolvedOutside(paths, writable []string) (found []string) {
	for _, path := range paths {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || !filepath.IsAbs(path) || slices.Contains(found, target) {
			continue
		}
		if target == filepath.Clean(path) || !hasLinkIn(writable, path) {
			found = append(found, target)
		}
	}
	return found
}

// hasLinkIn reports whether an absolute path that exists leads through a link that lies in one of the folders.
func hasLinkIn(folders []string, path string) bool {
	const separator, maxLinks = string(filepath.Separator), 255
	// reached has no link in it, and rest is the way on from there.
	reached, rest := separator, path
	for links := 0; rest != ""; {
		name, after, _ := strings.Cut(rest, separator)
		next := filepath.Join(reached, name)
		target, err := os.Readlink(next)
		if err != nil {
			reached, rest = next, after
			continue
		}
		links++
		if AnyHolds(folders, reached) || links > maxLinks {
			return true
		}
		if filepath.IsAbs(target) {
			reached = separator
		}
		rest = target + separator + after
	}
	return false
}

// without returns paths that cover what the given ones do, but for the hidden. All have their links resolved.
func without(paths, hidden []string) (kept []string) {
	for _, path := range paths {
		kept = carve(kept, path, hidden)
	}
	return kept
}

func carve(kept []string, path string, hidden []string) []string {
	if AnyHolds(hidden, path) {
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
