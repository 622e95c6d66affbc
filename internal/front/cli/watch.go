package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func (c *cli) watchCommand() *cobra.Command {
	var flags launchFlags
	command := &cobra.Command{
		Use:   "watch [RUN|GOAL]",
		Short: "Follow a run or a goal until it ends, whichever process has it; Ctrl-C leaves it running",
		Args:  arguments(0, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) (err error) {
			var watched *app.Watcher
			signalled := c.inForeground(ctx, a, flags, func(ctx context.Context, launch app.Launch) {
				watched, err = a.Watch(ctx, strings.Join(args, ""), launch)
			})
			switch {
			case err != nil:
			case watched.Goal != nil:
				c.endGoal(*watched.Goal, flags, signalled)
			default:
				c.endRun(watched.Run, flags, signalled)
				if watched.Run.Status == journal.Running {
					c.status = signalled
					c.note("It goes on. To stop it: glmflow stop " + view.ShortID(watched.Run.RunID))
				}
			}
			return err
		}),
	}
	flags.display.addTo(command)
	return command
}
