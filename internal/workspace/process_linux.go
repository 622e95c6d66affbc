package workspace

import (
	"slices"
	"syscall"

	"github.com/glmflow/glmflow/internal/process/procfs"
)

// processAttributes gives a command a session of its own, which keeps it from the terminal and from
// the terminal's Ctrl-C. A confined command gets no signal at its parent's death, because the
// thread that starts it ends at once.
// The engine's own git gets one that lets it remove its lock files.
func processAttributes(isConfined, isEngines bool) *syscall.SysProcAttr {
	switch {
	case isConfined:
		return &syscall.SysProcAttr{Setsid: true}
	case isEngines:
		return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	}
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// A tree finds a command's descendants, also those that left its session.
type tree struct {
	// leader is the id of the command, and so of its session. Zero means none.
	leader int
	// mark is text in the environment that the descendants inherit. Empty means none.
	mark string
	// seen holds the start times of the members found so far, which stay members when their
	// parent dies. The time tells a member from a later process with its id.
	seen map[int]string
}

func newTree(leader int, mark string) *tree {
	return &tree{leader: leader, mark: mark, seen: map[int]string{}}
}

// alive returns the ids of the members that have not exited.
func (t *tree) alive() []int {
	running := slices.DeleteFunc(procfs.List(), func(p procfs.Process) bool { return p.Exited })
	var ids []int
	for _, member := range procfs.WithDescendants(running, t.isMember) {
		t.seen[member.ID] = member.StartTime
		ids = append(ids, member.ID)
	}
	return ids
}

// isMember reports whether a process belongs to the tree, whoever its parent is.
func (t *tree) isMember(p procfs.Process) bool {
	inSession := t.leader != 0 && p.Session == t.leader
	return inSession || t.seen[p.ID] == p.StartTime || t.mark != "" && p.HasInEnvironment(t.mark)
}
