package facade

import (
	"cmp"
	"slices"
)

// Access is what an agent or a command may change. Empty means AccessWorkspace.
type Access string

// The levels of access, from the least.
const (
	// AccessReadOnly may write only to a private temporary folder and the build caches.
	AccessReadOnly Access = "read-only"
	// AccessWorkspace may also write to the workspace, and to the folders that the settings name.
	AccessWorkspace Access = "workspace"
	// AccessFull is not confined.
	AccessFull Access = "full"
)

func (a Access) rank() int {
	return slices.Index([]Access{AccessReadOnly, AccessWorkspace, AccessFull}, cmp.Or(a, AccessWorkspace))
}

// IsValid reports whether a is one of the levels, or empty.
func (a Access) IsValid() bool { return a.rank() >= 0 }

// Narrow returns the lesser of two levels. An empty wish changes nothing.
func (a Access) Narrow(wish Access) Access {
	if wish != "" && wish.rank() < a.rank() {
		return wish
	}
	return cmp.Or(a, AccessWorkspace)
}

// IsolationWorktree is the Isolation of a persona that works in a checkout of its own.
const IsolationWorktree = "worktree"

// A Checkout names the worktree that a task works in.
type Checkout struct {
	// Role is the node that opened the role.
	Role string
	// Name is the role's name. It may be empty.
	Name string
	// State identifies the files that the task starts from, as the role's last Outcome gave it. Empty means
	// the workspace as it is now.
	State string
	// Intent is what an earlier attempt at a merge recorded that it was about to write.
	Intent string
}

// A Branch holds work of an isolated role that was not merged.
type Branch struct {
	// Name is the git branch's.
	Name string `json:"branch"`
	// Role names the role that did the work.
	Role string `json:"role"`
	// Files counts the files that the branch changes.
	Files int `json:"files"`
	// Note says what else is on the branch, such as edits that the user had not committed.
	Note string `json:"note,omitempty"`
	// Problem says why the work could not be put on the branch, and where it is instead.
	Problem string `json:"problem,omitempty"`
}
