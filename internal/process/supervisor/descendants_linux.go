package supervisor

import (
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/glmflow/glmflow/internal/process/procfs"
)

// adoptOrphans makes this process the parent of each descendant whose own parent dies.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// commandAttributes gives a command a session of its own, and has it killed if its supervisor dies.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// strays reports whether a supervisor with no children has descendants, which a subreaper never does.
func strays(int) bool { return false }

// groups returns the process groups of this process's descendants. They hold no other process,
// because a group lies within one session, and a command starts its own.
func groups(int) []int {
	self := os.Getpid()
	isChild := func(p procfs.Process) bool { return p.Parent == self }
	var found []int
	for _, descendant := range procfs.WithDescendants(procfs.List(), isChild) {
		// To kill, 0 and 1 would mean this process's group and every process.
		if descendant.Group > 1 {
			found = append(found, descendant.Group)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
