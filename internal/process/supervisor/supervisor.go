// Package supervisor runs commands so that nothing they start outlives their owner.
//
// On Unix a command is the child of a supervisor: a helper process that ends its descendants when
// it is told to, or when its socket closes because the owner died. On Linux it is a subreaper, so
// orphans stay its descendants whatever they do. Other systems only let it follow the command's
// process group. Windows needs no helper, as a job object does the same.
//
// A supervisor has one command at a time, so all of its descendants are that command's. It gets
// another if the last left nothing behind. Otherwise it stays with what was left, as long as that lasts.
package supervisor

import (
	"errors"
	"os"

	"github.com/glmflow/glmflow/internal/process/sandbox"
)

// Role is the role, in package child, of a process that must call Serve.
const Role = "supervisor"

// ErrLost is a fault of the supervisor, and not of the command.
var ErrLost = errors.New("the command's supervisor was lost")

// A Command is a program to start, in a session of its own.
type Command struct {
	Path string
	// Args start with the program's name.
	Args []string
	Dir  string
	Env  []string
	// Policy confines it, unless it is nil.
	Policy *sandbox.Policy
}

// Stdio holds a command's standard input, output and error. The caller may close them once it has started.
type Stdio [3]*os.File
