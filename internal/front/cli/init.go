package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) initCommand() *cobra.Command {
	var client string
	clients := strings.Join(setup.Clients(), ", ")
	command := &cobra.Command{
		Use:   "init [CLIENT]",
		Short: "Connect an MCP client to this workspace, and write the types for editors",
		Long: "Write the types that editors need to complete scripts. With a CLIENT, also add glmflow to its\n" +
			"MCP servers and install the skill, all inside the workspace.\n\nCLIENT is one of " + clients + ".",
		Args: arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				if client != "" {
					return usageError(command, errors.New("name one client, as the argument or with --client"))
				}
				client = args[0]
			}
			self, err := setup.Command()
			if err != nil {
				return err
			}
			report, err := setup.Init(setup.Options{
				Workspace: c.dir,
				Client:    client,
				Command:   self,
				Environ:   c.environ,
			})
			if err == nil {
				c.printSetup(report)
			}
			return err
		},
	}
	command.Flags().StringVar(&client, "client", "", "the client's `NAME`: "+clients)
	return command
}

func (c *cli) printSetup(report setup.Report) {
	for _, warning := range report.Warnings {
		c.warn(warning)
	}
	if c.json {
		c.printJSON(report)
		return
	}
	for _, file := range report.Files {
		line := fmt.Sprintf("%-9s  %s", file.Action, file.Path)
		if file.Note != "" {
			line += " (" + file.Note + ")"
		}
		c.print(view.Clean(line) + "\n")
	}
	c.print("\nNext: " + report.Next + "\n")
	if report.Unattended != "" {
		c.print("Note: " + report.Unattended + "\n")
	}
}
