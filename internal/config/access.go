package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Sandbox holds what the settings change about confinement.
type Sandbox struct {
	// Read and Write are absolute paths of further folders.
	Read, Write []string
	// Off says that nothing is confined, and NoTCP that confined processes get no TCP.
	Off, NoTCP bool
}

// Worktree says what an isolated role's checkout needs besides the files that git does not ignore.
type Worktree struct {
	// Copy holds globs of ignored files and folders.
	Copy []string
	// Setup is a shell command, or empty.
	Setup string
	// FilterPaths holds the absolute paths that git's filters may read and write, and agents may not.
	FilterPaths []string
}

func (s *Settings) readAccess(root *table) {
	if root.values["access"] != nil {
		s.Access = root.choice("access", "workspace", "read-only", "full")
	} else {
		root.text("access")
	}
	s.Allowed = append(s.Allowed, root.list("allow_commands")...)
	s.ApprovalTimeout = cmp.Or(root.duration("approval_timeout"), s.ApprovalTimeout)

	t := root.table("sandbox")
	folders := func(key string) (paths []string) {
		for _, path := range t.list(key) {
			if path = s.expandHome(path); !filepath.IsAbs(path) {
				t.refuse(key, "must hold absolute paths, or ones that start with ~/")
			}
			paths = append(paths, filepath.Clean(path))
		}
		return paths
	}
	b := &s.Sandbox
	b.Read, b.Write = append(b.Read, folders("read")...), append(b.Write, folders("write")...)
	b.Off, b.NoTCP = !t.flag("enabled", !b.Off), !t.flag("network", !b.NoTCP)
	t.refuseOthers()

	t = root.table("worktree")
	s.Worktree.Copy = append(s.Worktree.Copy, t.list("copy")...)
	s.Worktree.Setup = cmp.Or(t.text("setup"), s.Worktree.Setup)
	s.Worktree.FilterPaths = append(s.Worktree.FilterPaths, folders("filter_paths")...)
	t.refuseOthers()
}

// recordOf returns the file in a folder of the state that is about one workspace.
func (s *Settings) recordOf(folder, workspace string) string {
	return filepath.Join(s.StateDir, folder, fmt.Sprintf("%x", sha256.Sum256([]byte(workspace))))
}

// AllowedIn returns the commands that glmflow allow has recorded for a workspace, and the file that holds them as JSON.
func (s *Settings) AllowedIn(workspace string) (commands []string, file string) {
	file = s.recordOf("allowed", workspace)
	data, _ := os.ReadFile(file) // Without a record, none is allowed.
	if json.Unmarshal(data, &commands) != nil {
		return nil, file
	}
	return commands, file
}

// IsAllowed reports whether the user has said that a command may run unconfined, whoever wrote the script.
func (s Settings) IsAllowed(command string) bool { return slices.Contains(s.Allowed, command) }
