package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/chat"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func (c *cli) chatCommand() *cobra.Command {
	var flags launchFlags
	var opts chat.Options
	command := &cobra.Command{
		Use:   "chat [RUN] [ROLE]",
		Short: "Talk to the built-in agent, or to a copy of a past run's role",
		Long: "A chat is a run, so show, undo and the limits work on it. Piped lines are messages. Type /help in it.\n" +
			"With RUN and ROLE, you talk to a copy of that role. With RUN alone, you go on with that chat.",
		Args: arguments(0, 2),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if opts.Continue && len(args) > 0 {
			return usageError(command, errors.New("--continue takes up the latest chat; give that or a run, not both"))
		}
		args = append(args, "", "")
		opts.Run, opts.Role, opts.Launch = args[0], args[1], flags.Launch
		console := c.openConsole()
		ctx, signalled := c.watchSignalsBut(ctx, console.interrupt)
		result, err := chat.Talk(ctx, a, opts, console)
		console.close()
		if c.status = signalled(); err == nil {
			c.endChat(result, flags)
		}
		return err
	})
	command.Flags().BoolVar(&opts.Continue, "continue", false, "go on with the workspace's latest chat")
	command.Flags().BoolVar(&opts.Plan, "plan", false, "keep the agent read-only until you approve its plan")
	flags.addSettingsTo(command)
	return command
}

func (c *cli) endChat(result chat.Result, flags launchFlags) {
	c.status = flags.exitStatus(result.Report, c.status)
	if c.status == 0 && result.Unanswered > 0 && !c.interactive { // A program must not take that for a success.
		c.status = exitErrored
	}
	if c.json {
		c.printJSON(result.Summary)
	}
	c.note(result.State.ChatText(result.Summary, result.Program))
	if result.Status != journal.Errored {
		c.note("To go on: glmflow chat " + view.ShortID(result.RunID))
	}
}
