package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/journal"
)

// Allow adds commands to those that run unconfined in the workspace, whoever wrote the script, or with
// remove takes them away. It returns all that are allowed, by the settings too.
func Allow(env *prepare.Env, commands []string, remove bool) ([]string, error) {
	recorded, file := env.Settings.AllowedIn(env.Workspace)
	bySettings := []string{}
	for _, command := range env.Settings.Allowed {
		if !slices.Contains(recorded, command) {
			bySettings = append(bySettings, command)
		}
	}
	if len(commands) == 0 {
		return append(bySettings, recorded...), nil
	}
	for _, command := range commands {
		if strings.TrimSpace(command) == "" {
			return nil, errors.New("a command must not be blank")
		}
		program := strings.Fields(command)[0]
		isPath := strings.ContainsAny(program, `/\`) // It may hold spaces.
		switch {
		case remove && !slices.Contains(recorded, command):
			return nil, fmt.Errorf("glmflow allow has not recorded %q here; look for allow_commands in the settings",
				command)
		case !remove && program != command && !isPath:
			return nil, fmt.Errorf(
				"%q has arguments, and only a whole program can be allowed; for %s with any arguments: %s",
				command, program, journal.AllowLine([]string{program}))
		}
		recorded = slices.DeleteFunc(recorded, func(other string) bool { return other == command })
		if !remove {
			recorded = append(recorded, command)
		}
	}
	data, _ := json.Marshal(recorded) // It is text.
	return append(bySettings, recorded...), atomicfile.WriteWithFolders(file, data, 0o600, time.Time{})
}
