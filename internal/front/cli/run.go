package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func (c *cli) runCommand() *cobra.Command {
	var start app.Start
	var flags launchFlags
	var trial rehearsalFlags
	command := &cobra.Command{
		Use:   "run FILE|NAME|-",
		Short: "Run a built-in or saved workflow, a file, or standard input",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) (err error) {
			if start.Script, err = c.load(a, args[0]); err != nil {
				return err
			}
			if trial.dryRun {
				return c.rehearse(ctx, flags.strict, func(ctx context.Context) (*view.Rehearsal, error) {
					return a.Rehearse(ctx, start, flags.Launch, trial.Trial)
				})
			}
			return c.launchOne(ctx, a, flags,
				func(ctx context.Context, launch app.Launch) (*app.Report, error) { return a.Run(ctx, start, launch) },
				func() (app.Started, error) { return a.Detach(start, flags.Launch) })
		}),
	}
	addRunFlags(command, &start, &flags, &trial)
	return command
}

func addRunFlags(command *cobra.Command, start *app.Start, flags *launchFlags, trial *rehearsalFlags) {
	addArgumentFlags(command, &start.Args)
	flags.addToRun(command)
	trial.addTo(command)
}

func (c *cli) jobCommand() *cobra.Command {
	return &cobra.Command{
		Use: app.JobCommand, Hidden: true,
		Run: func(command *cobra.Command, _ []string) {
			ctx, finish := c.watchSignals(command.Context())
			defer finish()
			app.ServeJob(ctx, c.environ, c.stdin, c.stdout)
		},
	}
}

// launchOne runs one launch, here or detached as the flags say, and reports on it.
func (c *cli) launchOne(ctx context.Context, a *app.App, flags launchFlags,
	here func(context.Context, app.Launch) (*app.Report, error), detach func() (app.Started, error),
) (err error) {
	var report *app.Report
	if flags.detach {
		if report, err = c.detached(a, detach); err == nil && !c.printEnding(flags.display, report.Summary) {
			c.print(report.RunID + "\n")
		}
		return err
	}
	c.status = c.inForeground(ctx, a, flags, func(ctx context.Context, launch app.Launch) {
		report, err = here(ctx, launch)
	})
	if err == nil {
		c.endRun(report, flags, c.status)
	}
	return err
}

// endRun gives the result, the summary and the exit status of a run that was followed.
func (c *cli) endRun(report *app.Report, flags launchFlags, signalled int) {
	c.status = flags.exitStatus(report, signalled)
	if c.copyArtifacts(report, flags.artifacts); !c.printEnding(flags.display, report.Summary) {
		c.printResult(report)
	}
	// The live view leaves no line for each step.
	if c.noteSummary(report); c.screen != nil && report.Status == journal.Completed {
		c.note("To see each step: glmflow show " + view.ShortID(report.RunID))
	}
}

func (c *cli) detached(a *app.App, detach func() (app.Started, error)) (*app.Report, error) {
	started, err := detach()
	if err != nil {
		return nil, err
	}
	for _, warning := range started.Warnings {
		c.warn(warning)
	}
	report, err := a.Show(started.ID)
	name := ""
	if err == nil {
		name = report.Name
	}
	c.note(fmt.Sprintf("%s runs on its own. See it with: glmflow show %s\nIts log is %s",
		view.Named(name, started.ID), view.ShortID(started.ID), a.LogFile(started.ID)))
	return report, err
}

// exitStatus is that of a launch in this process. report is nil if nothing ran.
func (f *launchFlags) exitStatus(report *app.Report, signalled int) int {
	if report == nil || report.Status == journal.Stopped && signalled != 0 {
		return signalled
	}
	if f.strict && report.Status == journal.Completed && report.Nodes.Failed+len(report.Unhandled) > 0 {
		return exitErrored
	}
	return map[journal.Status]int{journal.Errored: exitErrored, journal.Stopped: exitStopped}[report.Status]
}

func (c *cli) noteSummary(report *app.Report) {
	c.note(strings.TrimSuffix(report.Text(report.Program), "\n"))
}

// printResult gives a program the result's exact text, and a terminal a safe one.
func (c *cli) printResult(report *app.Report) {
	text := view.ValueText(report.Result)
	if c.terminal {
		text = view.Clean(text)
	}
	if text != "" {
		c.print(strings.TrimSuffix(text, "\n") + "\n")
	}
}
