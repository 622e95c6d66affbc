// Command glmflow checks, runs and resumes workflows of agents and commands.
package main

import (
	"os"
	"runtime"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/front/cli"
	"github.com/glmflow/glmflow/internal/process/headstart"
	"github.com/glmflow/glmflow/workflow"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == app.ChildCommand {
		workflow.ServeChild()
	}
	// The ballast is never touched. It keeps a small heap from being collected all the time.
	ballast := make([]byte, 16<<20)
	status := cli.Main()
	headstart.End()
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
