package workspace

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// A session of its own keeps a command from the terminal and from the terminal's Ctrl-C.
func processAttributes(confined bool) *syscall.SysProcAttr {
	if confined {
		return &syscall.SysProcAttr{Setsid: true}
	}
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// A tree finds a command's descendants in /proc, also those that left its session.
type tree struct {
	leader int
	mark   []byte
	// seen holds the start times of the members found so far, which stay members when their
	// parent dies. The time tells a member from a later process with its id.
	seen map[int]string
}

func newTree(leader int, mark string) *tree {
	return &tree{leader: leader, mark: []byte(mark), seen: map[int]string{}}
}

func (t *tree) alive() []int {
	entries, _ := os.ReadDir("/proc")
	var members []int
	children, started := map[int][]int{}, map[int]string{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The fields after the program's name, as proc_pid_stat(5) lists them.
		const state, parent, session, startTime = 0, 1, 3, 19
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= startTime || fields[state][0] == 'Z' {
			continue
		}
		started[pid] = string(fields[startTime])
		inSession := t.leader != 0 && string(fields[session]) == strconv.Itoa(t.leader)
		if inSession || t.seen[pid] == started[pid] || t.marked(entry.Name()) {
			members = append(members, pid)
		} else if ppid, err := strconv.Atoi(string(fields[parent])); err == nil {
			children[ppid] = append(children[ppid], pid)
		}
	}
	for i := 0; i < len(members); i++ {
		t.seen[members[i]] = started[members[i]]
		members = append(members, children[members[i]]...)
	}
	return members
}

func (t *tree) marked(pid string) bool {
	if len(t.mark) == 0 {
		return false
	}
	environ, _ := os.ReadFile("/proc/" + pid + "/environ")
	return bytes.Contains(environ, t.mark)
}
