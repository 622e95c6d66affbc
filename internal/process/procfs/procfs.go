// Package procfs lists the machine's processes from Linux's /proc, and finds families among them.
//
// A list is not of one moment: processes start and exit while it is read. So a caller that ends
// processes lists them again until none is left.
package procfs

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// A Process is one entry of /proc.
type Process struct {
	// ID is the process's id.
	ID int
	// Parent is the id of its parent.
	Parent int
	// Group is the id of its process group.
	Group int
	// Session is the id of its session.
	Session int
	// StartTime tells it from a later process with the same ID. It is never empty.
	StartTime string
	// Exited says that it is a zombie, whose parent has yet to collect it.
	Exited bool
}

// List returns the processes that can be seen. A system without Linux's /proc has none.
func List() []Process {
	entries, _ := os.ReadDir("/proc")
	var processes []Process
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if process, ok := read(id); ok {
			processes = append(processes, process)
		}
	}
	return processes
}

// read returns false for a process that is gone.
func read(id int) (Process, bool) {
	// The places of the fields after the program's name, as proc_pid_stat(5) lists them.
	const (
		state     = 0
		parent    = 1
		group     = 2
		session   = 3
		startTime = 19
	)
	stat := readFile(id, "stat")
	// The name stands in parentheses, and may itself hold spaces and parentheses.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startTime {
		return Process{}, false
	}
	number := func(place int) int {
		value, _ := strconv.Atoi(fields[place]) // The kernel wrote it.
		return value
	}
	return Process{
		ID:        id,
		Parent:    number(parent),
		Group:     number(group),
		Session:   number(session),
		StartTime: fields[startTime],
		Exited:    fields[state] == "Z",
	}, true
}

// readFile returns nothing if the process is gone, or may not be looked into.
func readFile(id int, name string) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/" + name)
	return data
}

// HasInEnvironment reports whether text is part of the environment that the process started with.
func (p Process) HasInEnvironment(text string) bool {
	return bytes.Contains(readFile(p.ID, "environ"), []byte(text))
}

// WithDescendants returns the processes that isRoot picks, and then all their descendants, each once.
func WithDescendants(processes []Process, isRoot func(Process) bool) []Process {
	var family []Process
	children := map[int][]Process{}
	for _, process := range processes {
		if isRoot(process) {
			family = append(family, process)
		} else {
			children[process.Parent] = append(children[process.Parent], process)
		}
	}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].ID]...)
	}
	return family
}
