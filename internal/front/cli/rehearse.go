package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

type rehearsalFlags struct {
	dryRun bool
	app.Trial
}

func (f *rehearsalFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.dryRun, "dry-run", false,
		"rehearse with placeholders: ask no model, run no command and write nothing")
	command.Flags().Uint64Var(&f.Seed, "seed", 1, "draw a rehearsal's placeholders from seed `N`")
	command.Flags().StringVar(&f.FailCommands, "fail-commands", "",
		"in a rehearsal, have the first command from each place exit 1, or with =all every one")
	command.Flags().Lookup("fail-commands").NoOptDefVal = app.FailFirst
	command.MarkFlagsMutuallyExclusive("dry-run", "detach")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		for _, name := range []string{"seed", "fail-commands"} {
			if command.Flags().Changed(name) && !f.dryRun {
				return usageError(command, fmt.Errorf("--%s is for a rehearsal; add --dry-run", name))
			}
		}
		if !slices.Contains([]string{"", app.FailFirst, app.FailAll}, f.FailCommands) {
			return usageError(command, errors.New("--fail-commands is first or all"))
		}
		return nil
	}
}

func (c *cli) rehearse(
	ctx context.Context, strict bool, rehearse func(context.Context) (*view.Rehearsal, error),
) error {
	ctx, signalled := c.watchSignals(ctx)
	r, err := rehearse(ctx)
	if c.status = signalled(); err != nil {
		return err
	}
	if c.status == 0 {
		c.status = map[journal.Status]int{journal.Errored: exitErrored, journal.Stopped: exitStopped}[r.Status]
	}
	if c.status == 0 && strict && len(r.Unhandled) > 0 {
		c.status = exitErrored
	}
	if c.json {
		c.printJSON(r)
	} else {
		c.print(r.Text())
	}
	return nil
}
