package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/plugin"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) marketplaceCommand() *cobra.Command {
	add := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Add the marketplace in a folder or at a git address",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			added, names, err := a.Env().PluginStore().AddMarketplace(ctx, args[0])
			if err != nil {
				return err
			}
			reply := struct {
				plugin.Marketplace
				Plugins []string `json:"plugins"`
			}{added, append([]string{}, names...)}
			c.printEither(reply, fmt.Sprintf("Added %s, which has: %s\nInstall one with: glmflow plugin install NAME@%[1]s",
				added.Name, view.Line(strings.Join(names, ", "), 600)))
			return nil
		}),
	}
	list := &cobra.Command{
		Use:   "list",
		Short: "List the marketplaces",
		Args:  arguments(0, 0),
		RunE: c.withApp(func(_ context.Context, a *app.App, _ []string) error {
			known, err := a.Env().PluginStore().Marketplaces()
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "SOURCE"}}
			for _, m := range known {
				rows = append(rows, []string{m.Name, m.String()})
			}
			c.printEither(append([]plugin.Marketplace{}, known...), view.Columns(rows))
			return nil
		}),
	}
	remove := &cobra.Command{
		Use:   "remove NAME",
		Short: "Forget a marketplace; its plugins stay installed",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(_ context.Context, a *app.App, args []string) error {
			err := a.Env().PluginStore().RemoveMarketplace(args[0])
			if err == nil {
				c.printEither(map[string]string{"removed": args[0]}, "Removed the marketplace "+args[0]+".")
			}
			return err
		}),
	}
	return groupCommand("marketplace", "Add, list and remove lists of plugins", add, list, remove)
}
