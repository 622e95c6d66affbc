package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) amendCommand() *cobra.Command {
	var flags launchFlags
	var trial rehearsalFlags
	resumption := app.Resumption{Amend: &app.Amendment{}}
	command := &cobra.Command{
		Use:   "amend RUN FILE|NAME|-",
		Short: "Run an edited script, reusing the finished work of a run",
		Args:  arguments(2, 2),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			script, err := c.load(a, args[1])
			if err != nil {
				return err
			}
			resumption.Run, resumption.Amend.Script = args[0], &script
			if trial.dryRun {
				return c.rehearse(ctx, flags.strict, func(ctx context.Context) (*view.Rehearsal, error) {
					return a.RehearseAmendment(ctx, resumption, flags.Launch, trial.Trial)
				})
			}
			return c.goOn(ctx, a, resumption, flags)
		}),
	}
	addArgumentFlags(command, &resumption.Amend.Args)
	addRerunFlag(command, &resumption)
	flags.addToRun(command)
	trial.addTo(command)
	return command
}

func addRerunFlag(command *cobra.Command, resumption *app.Resumption) {
	command.Flags().StringArrayVar(&resumption.Rerun, "rerun", nil,
		"run `PHASE`, or a site or node, again although it could be reused; repeatable")
}

func (c *cli) goOn(ctx context.Context, a *app.App, resumption app.Resumption, flags launchFlags) error {
	resumption.EvenAtLimit = true // The exit status of --detach says only that the launch has begun.
	return c.launchOne(ctx, a, flags,
		func(ctx context.Context, launch app.Launch) (*app.Report, error) {
			return a.Resume(ctx, resumption, launch)
		},
		func() (app.Started, error) { return a.DetachResume(resumption, flags.Launch) })
}
