//go:build unix

package workspace

import (
	"os"
	"syscall"
	"time"
)

const (
	// termGrace lets a process remove its lock files before it is killed.
	termGrace = time.Second
	// killGrace bounds the wait for a process that is stuck in the kernel.
	killGrace = 5 * time.Second
	endPoll   = 10 * time.Millisecond
)

// endTree ends the command that leads the session leader (zero means none), its descendants,
// and the processes whose environment has an entry that starts with mark (empty means none).
func endTree(leader int, mark string) {
	tree := newTree(leader, mark)
	start := time.Now()
	for first := true; time.Since(start) < termGrace+killGrace; first = false {
		pids := tree.alive()
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			if first {
				_ = syscall.Kill(pid, syscall.SIGTERM)
			} else if time.Since(start) > termGrace {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		time.Sleep(endPoll)
	}
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
