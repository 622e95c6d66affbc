package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/plugins"
	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/view"
)

// A trusting is one use of the trust command.
type trusting struct {
	*cli
	revoke bool
	// only is the one plugin to trust, without the project's settings. Empty means all.
	only string
	// answers reads the terminal.
	answers *bufio.Reader
}

func (c *cli) trustCommand() *cobra.Command {
	t := &trusting{cli: c}
	command := &cobra.Command{
		Use:   "trust",
		Short: "Let the hooks, servers and providers of the project and its plugins take effect, as they are now",
		Args:  arguments(0, 0),
		RunE:  func(command *cobra.Command, _ []string) error { return t.run(command.Context()) },
	}
	command.Flags().BoolVar(&t.revoke, "revoke", false, "take the trust back")
	command.Flags().StringVar(&t.only, "plugin", "", "only for the installed plugin, or the plugin's folder, `NAME`")
	return command
}

func (t *trusting) run(ctx context.Context) (err error) {
	t.answers = bufio.NewReader(t.stdin)
	var project config.Project
	if t.only == "" {
		if project, err = setup.Trust(t.environ, t.dir, t.revoke, t.confirmProject); err != nil {
			return err
		}
	}
	trusted, err := t.trustPlugins(ctx)
	if err != nil {
		return err
	}
	for _, info := range trusted {
		t.note(view.Clean("The plugin " + info.Name + " is trusted until any of its files changes."))
	}
	switch {
	case t.json:
		t.printJSON(map[string]any{
			"trusted":  project.Trusted || project.Text == "" && trusted != nil,
			"settings": project.Text,
			"digest":   project.Digest,
			"plugins":  append([]plugins.Info{}, trusted...),
		})
	case project.Trusted:
		t.note("These settings are trusted until they change. To take that back: glmflow trust --revoke")
	case trusted != nil:
	case t.revoke && t.only != "":
		t.note("The plugin is not trusted.")
	case t.revoke:
		t.note("The project's settings are not trusted, and neither are the plugins.")
	case t.only != "":
		t.note("The plugin has no hooks or servers, so it needs no trust.")
	default:
		t.note("The project has no settings that need trust.")
	}
	return nil
}

func (t *trusting) trustPlugins(ctx context.Context) ([]plugins.Info, error) {
	a, err := app.Open(t.environ, t.dir, func(string) {}) // They would tell of what this command is about to settle.
	if err != nil {
		return nil, err
	}
	defer a.Close()
	if t.revoke {
		return nil, plugins.Revoke(ctx, a.Env(), t.only)
	}
	return plugins.Trust(ctx, a.Env(), t.only, t.confirmPlugin)
}

func (t *trusting) confirmProject(project config.Project) error {
	t.note(view.Clean(project.File +
		" has these settings, which can run programs as you, or send your keys elsewhere:\n\n" + project.Text))
	if !t.agrees("> Trust them, and the files in the project that they run? Type yes or no.") {
		return errors.New("nothing was trusted; to trust one plugin alone, give --plugin NAME")
	}
	return nil
}

func (t *trusting) confirmPlugin(info plugins.Info) error {
	t.note(view.Clean(fmt.Sprintf("The plugin %s, in %s, runs these as you:\n\n%s\n",
		info.Name, info.Path, strings.Join(info.Programs, "\n"))))
	if !t.agrees("> Trust them, and all of the plugin's files? Type yes or no.") {
		return fmt.Errorf("the plugin %s was not trusted; to trust another alone, give --plugin NAME", info.Name)
	}
	return nil
}

// agrees asks a person, if there is one at a terminal.
func (t *trusting) agrees(question string) bool {
	if !t.interactive {
		return true
	}
	t.note(question)
	line, _ := t.answers.ReadString('\n') // No line is a no.
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "yes" || answer == "y"
}
