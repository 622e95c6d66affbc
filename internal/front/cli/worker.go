package cli

import (
	"context"
	"errors"
	"log"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func (c *cli) workerCommand() *cobra.Command {
	service := app.Service{Slots: max(4, runtime.NumCPU()/2)}
	command := &cobra.Command{
		Use:   "worker --temporal ADDR",
		Short: "Serve the agents and commands of runs on other machines",
		Args:  arguments(0, 0),
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			if service.Temporal == "" {
				return errors.New(
					"a worker needs the address of a Temporal server, as in: glmflow worker --temporal localhost:7233")
			}
			ctx, signalled := c.watchSignals(ctx)
			logger := log.New(c.stderr, "", log.LstdFlags)
			err := a.Work(ctx, service, func(line string) { logger.Print(view.Clean(line)) })
			if c.status = signalled(); err == nil && c.json {
				c.printJSON(map[string]bool{"ok": true})
			}
			return err
		}),
	}
	command.Flags().StringVar(&service.Temporal, "temporal", "",
		"take work from the Temporal server at `ADDR`, as HOST:PORT")
	command.Flags().StringVar(&service.Queue, "queue", "", "serve the queue `NAME` (default glmflow)")
	command.Flags().StringVar(&service.Store, "store", "",
		"use only the git `REMOTE`, a URL or a path, whichever address a run has for its store")
	command.Flags().Var((*positive)(&service.Slots), "concurrency", "serve at most `N` asks and commands at once")
	addAccessFlag(command, &service.Access)
	return command
}

func addWorkerFlags(command *cobra.Command, workers *journal.Workers) {
	command.Flags().StringVar(&workers.Temporal, "temporal", "",
		"send isolated and read-only agents to workers, through the Temporal server at `ADDR`; off brings them back")
	command.Flags().StringVar(&workers.Queue, "queue", "", "use the workers of the queue `NAME` (default glmflow)")
	command.Flags().StringVar(&workers.Store, "store", "",
		"pass files and conversations to workers through the git `REMOTE`: a URL, a path or a remote's name")
}
