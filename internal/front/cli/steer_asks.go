package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

const targetHelp = "TARGET is a role's name, or a node such as ask#2@5."

func (c *cli) steerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "steer RUN TARGET TEXT|-",
		Short: "Send a message to one agent while it works",
		Long:  "The agent reads the message before its next request, and cannot finish without it.\n" + targetHelp,
		Args:  arguments(3, 3),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			text, err := c.textOf(a, args[2])
			if err != nil {
				return err
			}
			return c.tellDelivery(a.Steer(ctx, args[0], args[1], text, app.Origin{}))
		}),
	}
}

func (c *cli) skipCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "skip RUN TARGET",
		Short: "End one ask and its commands, and let the rest of the run go on",
		Long:  "The script gets an error with the code Skipped. The agent's edits so far stay.\n" + targetHelp,
		Args:  arguments(2, 2),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			return c.tellDelivery(a.Skip(ctx, args[0], args[1]))
		}),
	}
}

// textOf returns an argument, or standard input if that is "-".
func (c *cli) textOf(a *app.App, argument string) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	input, err := c.load(a, argument)
	return input.Text, err
}

func (c *cli) tellDelivery(delivery view.Delivery, err error) error {
	if err != nil {
		return err
	}
	if c.note(delivery.Text()); c.json {
		c.printJSON(delivery)
	}
	return nil
}

// steerByLine carries out "steer TARGET TEXT" or "skip TARGET", as typed in the live view.
func steerByLine(ctx context.Context, a *app.App, report *app.Report, line string) string {
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	rest = strings.TrimSpace(rest)
	target, text, _ := strings.Cut(rest, " ")
	for _, n := range report.State.Nodes { // A role's name may have spaces.
		if after, ok := strings.CutPrefix(rest+" ", n.Role+" "); ok && len(n.Role) > len(target) {
			target, text = n.Role, after
		}
	}
	var delivery view.Delivery
	var err error
	switch verb {
	case "steer":
		delivery, err = a.Steer(ctx, report.RunID, target, strings.TrimSpace(text), app.Origin{})
	case "skip":
		delivery, err = a.Skip(ctx, report.RunID, rest)
	default:
		return "Nothing was sent: the line must start with steer or skip."
	}
	if err != nil {
		return view.Clean(err.Error())
	}
	return delivery.Text()
}
