package workflow

import (
	"errors"
	"fmt"
	"os"

	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/internal/process/supervisor"
)

// ServeChild does the work that this process was started for through a Child option, and exits.
// Call it early in main, before anything uses standard input or output.
//
// It runs a script, checks one, or supervises commands. A script and a check may use 1,024 MiB,
// and 10 s of processor time between two waits, unless GLMFLOW_SCRIPT_MIB or GLMFLOW_SCRIPT_SECONDS
// is set in the parent. No secret of the parent's environment comes along.
func ServeChild() {
	var err error
	switch child.Enter() {
	case child.ScriptRole:
		serveScript(child.Limit())
	case child.CheckRole:
		serveCheck(child.Limit())
	case supervisor.Role:
		err = supervisor.Serve()
	default:
		err = errors.New("this command is only for glmflow's own use")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

// errorText and textError carry an error to another process, where no caller looks at its type.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func textError(text string) error {
	if text == "" {
		return nil
	}
	return errors.New(text)
}
