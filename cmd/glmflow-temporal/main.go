// Command glmflow-temporal talks to a Temporal server for glmflow, which starts it when a run has workers.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/glmflow/glmflow/internal/executor/remote/temporal"
)

func main() {
	if len(os.Args) > 1 || term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintln(os.Stderr, "glmflow starts this program by itself; see: glmflow worker --help")
		os.Exit(2)
	}
	// A shutdown signals glmflow too, which needs this process in order to stop its work.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	temporal.Serve(os.Stdin, os.Stdout)
}
