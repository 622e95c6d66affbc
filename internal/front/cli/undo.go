package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace/undo"
)

func (c *cli) undoCommand() *cobra.Command {
	var redo bool
	command := &cobra.Command{
		Use:   "undo RUN|GOAL",
		Short: "Put back the files that a run or a goal changed, except those that have changed since",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			change := a.Undo
			if redo {
				change = a.Redo
			}
			report, err := change(ctx, args[0])
			if err == nil {
				c.printUndo(report, redo)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&redo, "redo", false, "bring back the files as they were before the undo")
	return command
}

// printUndo prints the report of an undo or a redo, and sets the exit status.
func (c *cli) printUndo(report *undo.Report, redo bool) {
	counts := map[undo.Outcome]int{}
	for _, file := range report.Files {
		counts[file.Outcome]++
	}
	isRefused := func(r undo.Remembered) bool { return r.Outcome == undo.Refused }
	if counts[undo.Refused] > 0 || slices.ContainsFunc(report.Memory, isRefused) {
		c.status = exitErrored
	}
	if c.json {
		c.printJSON(report)
		return
	}
	for _, file := range report.Files {
		c.print(fileLine(file) + "\n")
	}
	for _, r := range report.Memory {
		c.print(fileLine(undo.File{Path: r.Kind + " " + r.Name, Outcome: r.Outcome, Reason: r.Reason}) + "\n")
		counts[r.Outcome]++
	}
	changed := counts[undo.Restored] + counts[undo.Removed]
	summary := fmt.Sprintf("Put back: %d, already as before: %d, refused: %d",
		changed, counts[undo.Already], counts[undo.Refused])
	if redo {
		c.note(summary + ".")
		return
	}
	if counts[undo.NotCovered] > 0 {
		summary += fmt.Sprintf(", not covered: %d", counts[undo.NotCovered])
	}
	if report.Branch != "" {
		c.note(summary + ". That is on the branch " + view.Clean(report.Branch) + ", which is where it started.")
	} else {
		c.note(summary + ". Never covered: ignored files, git's own state, and anything outside the workspace.")
	}
	if changed > 0 {
		c.note("To take this back: glmflow undo " + view.ShortID(report.RunID) + " --redo")
	}
	c.noteLimits(report, "glmflow undo %s")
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
		c.note("It changed no file that git does not ignore.")
	}
	c.noteLimits(report, "glmflow show %s --diff")
	return nil
}

// noteLimits tells of what the report leaves out. command is the one for a predecessor.
func (c *cli) noteLimits(report *undo.Report, command string) {
	for _, note := range report.Notes {
		c.note("warning: " + view.ShortIDs(note))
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
