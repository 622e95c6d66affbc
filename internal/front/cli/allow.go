package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) allowCommand() *cobra.Command {
	var remove bool
	command := &cobra.Command{
		Use:   "allow [PROGRAM]...",
		Short: "Let scripts from MCP run these commands in the workspace unconfined, and list those that may",
		RunE: c.withApp(func(_ context.Context, a *app.App, args []string) error {
			allowed, err := setup.Allow(a.Env(), args, remove)
			switch {
			case err != nil:
				return err
			case c.json:
				c.printJSON(allowed)
				return nil
			case len(allowed) == 0:
				c.note("No command is allowed here.")
				return nil
			}
			c.note("From their next launch on, scripts here may run each of these programs with any arguments, " +
				"unconfined and without asking:")
			for _, command := range allowed {
				c.print(view.Clean(command) + "\n")
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&remove, "remove", false, "take the commands off the list")
	return command
}
