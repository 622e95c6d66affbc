package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/service"
	"github.com/glmflow/glmflow/internal/process/self"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) serviceCommand() *cobra.Command {
	return groupCommand("service install|status|uninstall",
		"Have the system resume interrupted runs and goals, and keep the MCP server up",
		c.serviceInstallCommand(), c.serviceUninstallCommand(), c.serviceTendCommand(),
		&cobra.Command{
			Use: "status", Short: "Tell whether the service is installed, and what keeps it from its work",
			Args: arguments(0, 0), RunE: c.withApp(c.printServiceStatus),
		})
}

func (c *cli) printServiceStatus(ctx context.Context, a *app.App, _ []string) error {
	status, err := service.StatusOf(ctx, a)
	if err == nil {
		c.printEither(status, status.Text())
	}
	return err
}

func (c *cli) serviceInstallCommand() *cobra.Command {
	var server *service.Server
	var roots []string
	command := &cobra.Command{
		Use:   "install",
		Short: "Install the service, in the place of any earlier one",
		Args:  arguments(0, 0),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		binary, err := self.Find()
		if err == nil && server != nil {
			server.Roots, _, err = c.servedFolders(command, roots)
		} else if roots != nil {
			err = errors.New("--root is for the server; give --mcp PORT too")
		}
		if err == nil {
			err = service.Install(ctx, a, binary, server)
		}
		if err != nil {
			return err
		}
		return c.printServiceStatus(ctx, a, args)
	})
	command.Flags().Func("mcp", "keep an MCP server up over HTTP, at `PORT` on loopback", func(text string) error {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return errors.New("it must be a port up to 65535, such as 7333, or 0 for any that is free")
		}
		server = &service.Server{Port: strconv.FormatUint(port, 10)}
		return nil
	})
	addRootFlag(command, &roots)
	return command
}

func (c *cli) serviceUninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the service, and stop its server; runs and goals go on",
		Args:  arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			found, err := service.Uninstall(command.Context(), c.environ)
			text := "The service was not installed."
			if found {
				text = "The service is removed."
			}
			if err == nil {
				c.printEither(map[string]bool{"ok": true, "installed": false, "removed": found}, text)
			}
			return err
		},
	}
}

// serviceTendCommand prints nothing when nothing has happened, since cron mails whatever is printed.
func (c *cli) serviceTendCommand() *cobra.Command {
	return &cobra.Command{
		Use:   service.TendCommand,
		Short: "Do once what the service does every minute",
		Args:  arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			tended, err := service.Tend(command.Context(), c.environ, c.warn)
			if err != nil {
				return err
			}
			for _, id := range tended.Resumed {
				c.note(view.ShortID(id) + " is resumed")
			}
			for _, problem := range tended.Problems {
				c.status = exitErrored
				c.note("glmflow: " + view.Clean(view.ShortIDs(problem)))
			}
			if c.json {
				c.printJSON(tended)
			}
			return nil
		},
	}
}
