package workspace

import (
	"os"
	"runtime"
)

// Shell returns the command that runs a script. It prefers bash, whose syntax models write by habit.
func Shell(script string) Command {
	if runtime.GOOS == "windows" {
		return Command{Name: "powershell", Args: []string{"-NoProfile", "-NonInteractive", "-Command", script}}
	}
	name := "/bin/bash"
	if _, err := os.Stat(name); err != nil {
		name = "/bin/sh"
	}
	return Command{Name: name, Args: []string{"-c", script}}
}
