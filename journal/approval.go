package journal

import (
	"regexp"
	"strings"
	"time"
)

// LaunchNode is the Event.Node of the request for approval that a launch makes before anything runs.
// That question comes from no call of the script, and so has no node of its own.
const LaunchNode = "launch"

// DefaultApprovalTimeout is how long a run waits for an approval before it stops.
const DefaultApprovalTimeout = time.Hour

// CommandRules say which of a script's commands may run, and which are free from confinement although the
// script is untrusted. A command is named by its program. With the zero value all may run, and those of an
// untrusted script are confined.
type CommandRules struct {
	// Allowed need no approval, and are not confined.
	Allowed []string `json:"allowed,omitempty"`
	// Ask are put to a person for approval at the launch, in one question.
	Ask []string `json:"ask,omitempty"`
	// Free are those of Ask that a yes also frees from confinement.
	Free []string `json:"free,omitempty"`
	// Required says that no command runs unless it is allowed or approved.
	Required bool `json:"required,omitempty"`
	// NoSandbox says that this machine cannot confine anything. An untrusted script is then treated as if
	// Required were set.
	NoSandbox bool `json:"noSandbox,omitempty"`
}

// AllowLine returns the command line by which a person allows commands for good.
func AllowLine(commands []string) string {
	line := "glmflow allow"
	if strings.Contains(" "+strings.Join(commands, " "), " -") {
		line += " --"
	}
	for _, command := range commands {
		if !regexp.MustCompile(`^[\w./+-]+$`).MatchString(command) {
			command = "'" + strings.ReplaceAll(command, "'", `'\''`) + "'"
		}
		line += " " + command
	}
	return line
}
