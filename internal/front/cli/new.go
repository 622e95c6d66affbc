package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/author"
	"github.com/glmflow/glmflow/internal/script/saved"
)

func (c *cli) newCommand() *cobra.Command {
	const usualRounds, mostRounds = 4, 20
	commission := author.Commission{Scope: saved.Project, Progress: c.note}
	var global bool
	command := &cobra.Command{
		Use:   `new "SENTENCE"`,
		Short: "Have a model write a workflow from a sentence, and save it",
		Args:  arguments(1, 1),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if commission.Rounds < 1 || commission.Rounds > mostRounds {
			return usageError(command, fmt.Errorf("--max-rounds is from 1 to %d", mostRounds))
		}
		if commission.Sentence = args[0]; global {
			commission.Scope = saved.Global
		}
		ctx, signalled := c.watchSignals(ctx)
		authored, err := author.Write(ctx, a, commission)
		switch c.status = signalled(); {
		case err != nil:
			return err
		case c.status != 0 || authored.OK:
		case authored.Stopped:
			c.status = exitStopped
		default:
			c.status = exitErrored
		}
		if c.json {
			c.printJSON(authored)
		} else {
			c.print(authored.Text())
		}
		return nil
	})
	command.Flags().StringVar(&commission.Name, "name", "", "save it as `NAME` (default: the sentence's first words)")
	command.Flags().BoolVar(&global, "global", false, "save it with your own workflows, and not the project's")
	command.Flags().StringVar(&commission.Model, "model", "", "have `MODEL` write it")
	command.Flags().IntVar(&commission.Rounds, "max-rounds", usualRounds, "pay for at most `N` replies")
	return command
}
