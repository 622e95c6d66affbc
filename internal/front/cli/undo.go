package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace/undo"
)

func (c *cli) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "undo RUN",
		Short: "Put back the files that a run changed, except those that have changed since",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			report, err := a.Undo(ctx, args[0])
			if err != nil {
				return err
			}
			counts := map[undo.Outcome]int{}
			for _, file := range report.Files {
				if counts[file.Outcome]++; !c.json {
					c.print(fileLine(file) + "\n")
				}
			}
			if counts[undo.Refused] > 0 {
				c.status = exitErrored
			}
			if c.json {
				c.printJSON(report)
				return nil
			}
			c.note(fmt.Sprintf(
				"Put back: %d, already as before: %d, refused: %d. Not covered: ignored files, git's own state, "+
					"and anything outside the workspace.",
				counts[undo.Restored]+counts[undo.Removed], counts[undo.Already], counts[undo.Refused]))
			c.noteLimits(report, "glmflow undo %s")
			return nil
		}),
	}
}

func (c *cli) printDiff(ctx context.Context, a *app.App, run string) error {
	report, err := a.Diff(ctx, run)
	switch {
	case err != nil:
		return err
	case c.json:
		c.printJSON(report)
		return nil
	case c.terminal:
		c.print(view.Clean(report.Patch))
	default:
		c.print(report.Patch)
	}
	for _, file := range report.Files {
		if file.Outcome != "" {
			c.note(fileLine(file))
		}
	}
	if len(report.Files) == 0 {
		c.note("The run changed no file that git does not ignore.")
	}
	c.noteLimits(report, "glmflow show %s --diff")
	return nil
}

// noteLimits tells of what the report leaves out. command is the one for a predecessor.
func (c *cli) noteLimits(report *undo.Report, command string) {
	for _, note := range report.Notes {
		c.note("warning: " + note)
	}
	for _, id := range report.Predecessors {
		c.note("An earlier run of this line changed files too: " + fmt.Sprintf(command, view.ShortID(id)))
	}
}

func fileLine(file undo.File) string {
	if strings.Contains(file.Path, "\n") {
		file.Path = strconv.Quote(file.Path)
	}
	return view.Clean(strings.TrimSuffix(fmt.Sprintf("%-11s %s: %s", file.Outcome, file.Path, file.Reason), ": "))
}
