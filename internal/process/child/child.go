// Package child starts helper processes, and holds a helper to limits of memory and processor time.
//
// A helper has a role, an environment without secrets, and no terminal. A limited one talks to its
// parent over standard input and output. It watches itself, and says on standard error why it
// ended, which is also where Go reports a crash.
package child

import (
	"os"
	"os/exec"
	"runtime/debug"
)

// The roles of the helpers that run and that check a script.
const (
	ScriptRole = "glmflow-script"
	CheckRole  = "glmflow-check"
)

// HiddenCommand is the argument with which glmflow's own binary serves as a helper.
const HiddenCommand = "__child"

const (
	roleVariable = "GLMFLOW_CHILD"
	// runningBinary leads to this program even after its file is replaced or deleted.
	runningBinary = "/proc/self/exe"
)

// Self returns the command that runs this program again with args.
func Self(args ...string) []string {
	binary := runningBinary
	if _, err := os.Stat(binary); err != nil {
		if binary, err = os.Executable(); err != nil {
			binary = os.Args[0]
		}
	}
	return append([]string{binary}, args...)
}

// Command prepares command to be a helper with a role.
func Command(command []string, role string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	if command[0] == runningBinary {
		cmd.Args[0] = os.Args[0]
	}
	// Collecting garbage would only slow the start; Enter turns it on. Idle processors collect too,
	// so with many of them a limit on processor time would depend on the machine.
	cmd.Env = []string{roleVariable + "=" + role, "GOGC=off", "GOMAXPROCS=2", "GOTRACEBACK=none"}
	for _, name := range []string{TimeVariable, MemoryVariable, "LD_LIBRARY_PATH", "GORACE", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = apart()
	return cmd
}

// Enter makes this process the helper that Command prepared, and returns its role. Empty means
// that it was started in another way.
func Enter() (role string) {
	role = os.Getenv(roleVariable)
	if role == CheckRole {
		// Most checks end before there is anything worth collecting, and the limit on memory still starts a collection.
		debug.SetGCPercent(800)
	} else {
		debug.SetGCPercent(100)
	}
	if role != "" {
		// Linux would list the process as "exe".
		_ = os.WriteFile("/proc/self/comm", []byte(role), 0)
	}
	return role
}
