package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace/undo"
)

func (c *cli) rewindCommand() *cobra.Command {
	var flags launchFlags
	var rewinding app.Rewinding
	var dryRun bool
	command := &cobra.Command{
		Use:   "rewind RUN TARGET",
		Short: "Take one agent back to an earlier turn, with its files, and go on from there in a successor",
		Long: "The ask keeps its first turns, and what its role changed after them is put back. Other work is reused,\n" +
			"unless it depended on that. glmflow show RUN NODE numbers the turns.\n" + targetHelp,
		Args: arguments(2, 2),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if !command.Flags().Changed("turn") {
			return usageError(command, errors.New("say with --turn how many of the model's turns to keep; 0 keeps none"))
		}
		rewinding.Target = args[1]
		resumption := app.Resumption{Run: args[0], Rewind: &rewinding}
		if !dryRun {
			return c.goOn(ctx, a, resumption, flags)
		}
		report, err := a.PreviewRewind(ctx, resumption)
		if err == nil && c.json {
			c.printJSON(report)
		} else if err == nil {
			c.print(view.Clean(previewText(report)))
		}
		return err
	})
	command.Flags().IntVar(&rewinding.Turn, "turn", 0, "keep the model's first `N` turns, with their results")
	command.Flags().Func("say", "tell the agent `TEXT` before it goes on", func(text string) error {
		rewinding.Say = &text
		return nil
	})
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only list what would be put back, and what would run again")
	flags.addToRun(command)
	return command
}

func previewText(report *app.RewindReport) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%-10s %s, after turn %d\n", "go on", report.Node, report.Turn)
	for _, file := range report.Files {
		switch {
		case file.Outcome == undo.Already:
			fmt.Fprintf(&b, "%-10s %s, which is as it was then\n", "keep", file.Path)
		case file.Outcome != "":
		case file.Change == "added":
			fmt.Fprintf(&b, "%-10s %s\n", "remove", file.Path)
		default:
			fmt.Fprintf(&b, "%-10s %s\n", "restore", file.Path)
		}
	}
	for _, n := range report.Again {
		fmt.Fprintf(&b, "%-10s %s: %s\n", "run again", n.Node, n.Reason)
	}
	if report.Later != nil {
		fmt.Fprintf(&b, "%-10s %s: each runs again only if its input comes out differently\n",
			"later", strings.Join(report.Later, ", "))
	}
	for _, note := range report.Notes {
		fmt.Fprintf(&b, "%-10s %s\n", "note", note)
	}
	return b.String() + "This was a dry run, so nothing was changed.\n"
}
