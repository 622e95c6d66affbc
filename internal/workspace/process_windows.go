package workspace

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func processAttributes(_, _ bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// endTree ends the process leader (zero means none) and its descendants.
func endTree(leader int, _ string) {
	if leader != 0 {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run()
	}
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
