package cli

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) resumeCommand() *cobra.Command {
	var flags launchFlags
	var resumption app.Resumption
	var all bool
	command := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Go on with a stopped or errored run, by default the workspace's latest",
		Args:  arguments(0, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			switch resumption.Run = strings.Join(args, ""); {
			case all && resumption.Run != "":
				return errors.New("give a run or --all, not both")
			case all:
				return c.resumeAll(ctx, a, flags)
			}
			return c.goOn(ctx, a, resumption, flags)
		}),
	}
	command.Flags().BoolVar(&resumption.RetryFailed, "retry-failed", false,
		"run the failed nodes again, in a successor that reuses the rest")
	addRerunFlag(command, &resumption)
	command.Flags().BoolVar(&all, "all", false,
		"go on with every interrupted run, in any workspace, but none that someone stopped")
	command.MarkFlagsMutuallyExclusive("all", "retry-failed")
	command.MarkFlagsMutuallyExclusive("all", "rerun")
	flags.addToRun(command)
	flags.addThisBranchTo(command)
	command.MarkFlagsMutuallyExclusive("all", "this-branch")
	command.MarkFlagsMutuallyExclusive("all", "artifacts")
	return command
}

// resumeAll resumes the runs at once. One that cannot go on does not hold up the others.
func (c *cli) resumeAll(ctx context.Context, a *app.App, flags launchFlags) error {
	ids, err := a.Interrupted()
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		c.note("No run is interrupted.")
	}
	ctx, signalled := c.watchSignals(ctx)
	reports, errs := make([]*app.Report, len(ids)), make([]error, len(ids))
	var runs sync.WaitGroup
	for i, id := range ids {
		runs.Go(func() {
			if flags.detach {
				reports[i], errs[i] = c.detached(a, func() (app.Started, error) {
					return a.DetachResume(app.Resumption{Run: id}, flags.Launch)
				})
				return
			}
			launch := c.listeners(flags)
			launch.Progress = func(line string) { c.note(view.ShortID(id) + "  " + line) }
			reports[i], errs[i] = a.Resume(ctx, app.Resumption{Run: id}, launch)
		})
	}
	runs.Wait()

	signal, summaries := signalled(), []view.Summary{}
	for i, report := range reports {
		if errs[i] != nil {
			c.status = max(c.status, exitRefused)
			c.note("glmflow: " + view.Clean(view.ShortIDs(errs[i].Error())))
			continue
		}
		if summaries = append(summaries, report.Summary); !flags.detach {
			c.status = max(c.status, flags.exitStatus(report, signal))
			c.noteSummary(report)
		}
		if flags.display.events {
			c.printEnding(flags.display, report.Summary)
		} else if !c.json {
			c.print(report.RunID + "\n")
		}
	}
	if c.json {
		c.printJSON(summaries)
	}
	return nil
}
