package supervisor

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// strays reports whether a supervisor with no children has descendants, which a subreaper never does.
func strays(int) bool { return false }

// groups returns the process groups of this process's descendants. They hold no other process,
// because a group lies within one session, and a command starts its own.
func groups(int) []int {
	type process struct{ pid, group int }
	children := map[int][]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The fields after the program's name are its state, its parent and its group.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 2 {
			parent, _ := strconv.Atoi(string(fields[1]))
			group, _ := strconv.Atoi(string(fields[2]))
			children[parent] = append(children[parent], process{pid, group})
		}
	}
	var found []int
	for queue := []process{{pid: os.Getpid()}}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		queue = append(queue, children[next.pid]...)
		delete(children, next.pid)
		// To kill, 0 and 1 would mean this process's group and every process.
		if next.group > 1 {
			found = append(found, next.group)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
