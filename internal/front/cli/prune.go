package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
)

const day = 24 * time.Hour

func (c *cli) pruneCommand() *cobra.Command {
	pruning := app.Pruning{OlderThan: 30 * day}
	command := &cobra.Command{
		Use:   "prune",
		Short: "Delete the workspace's old completed runs and goals, and free their space",
		Args:  arguments(0, 0),
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			pruned, err := a.Prune(ctx, pruning)
			if err != nil {
				return err
			}
			if c.json {
				c.printJSON(pruned)
			} else {
				for _, id := range append(pruned.Goals, pruned.Runs...) {
					c.print(id + "\n")
				}
			}
			counts := fmt.Sprintf("runs: %d, goals: %d", len(pruned.Runs), len(pruned.Goals))
			if pruning.DryRun {
				c.note("Would delete " + counts + ".")
			} else {
				c.note(fmt.Sprintf("Deleted %s. That freed %.1f MB.", counts, float64(pruned.FreedBytes)/1e6))
			}
			if pruned.Kept > 0 {
				c.note(fmt.Sprintf("Kept, because they can be resumed: %d. To delete them too, add --resumable.",
					pruned.Kept))
			} else if len(pruned.Runs)+len(pruned.Goals) == 0 {
				c.note(fmt.Sprintf("Nothing is older than %s; see --older-than and --all.", (*age)(&pruning.OlderThan)))
			}
			return nil
		}),
	}
	command.Flags().Var((*age)(&pruning.OlderThan), "older-than",
		"delete only what last changed more than `AGE` ago, such as 7d, 12h or 0")
	command.Flags().BoolVar(&pruning.All, "all", false, "prune every workspace")
	command.Flags().BoolVar(&pruning.Resumable, "resumable", false,
		"also delete runs that stopped or errored, and goals that are not complete")
	command.Flags().BoolVar(&pruning.DryRun, "dry-run", false, "list what would be deleted, and delete nothing")
	return command
}

// An age is a length of time that may be zero, or be given in days.
type age time.Duration

func (*age) Type() string { return "duration" }

func (a *age) String() string {
	if d := time.Duration(*a); d%day != 0 {
		return d.String()
	}
	return fmt.Sprint(int64(time.Duration(*a)/day), "d")
}

func (a *age) Set(text string) error {
	d, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * day
	}
	if *a = age(d); err != nil || d < 0 {
		return errors.New("it must be a length of time, such as 30d, 12h or 0")
	}
	return nil
}
