package cli

import (
	"bufio"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) trustCommand() *cobra.Command {
	var revoke bool
	command := &cobra.Command{
		Use:   "trust",
		Short: "Let the project's hooks, servers and providers take effect, as they are now",
		Args:  arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			project, err := setup.Trust(c.environ, c.dir, revoke, c.confirmTrust)
			switch {
			case err != nil:
				return err
			case c.json:
				c.printJSON(map[string]any{
					"trusted":  project.Trusted,
					"settings": project.Text,
					"digest":   project.Digest,
				})
			case project.Trusted:
				c.note("These settings are trusted until they change. To take that back: glmflow trust --revoke")
			case revoke:
				c.note("The project's settings are not trusted.")
			default:
				c.note("The project has no settings that need trust.")
			}
			return nil
		},
	}
	command.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	return command
}

func (c *cli) confirmTrust(project config.Project) error {
	c.note(view.Clean(project.File +
		" has these settings, which can run programs as you, or send your keys elsewhere:\n\n" + project.Text))
	if !c.interactive {
		return nil
	}
	c.note("> Trust them, and the files in the project that they run? Type yes or no.")
	line, _ := bufio.NewReader(c.stdin).ReadString('\n') // No line is a no.
	if answer := strings.ToLower(strings.TrimSpace(line)); answer != "yes" && answer != "y" {
		return errors.New("nothing was trusted")
	}
	return nil
}
