package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/plugins"
	"github.com/glmflow/glmflow/internal/plugin"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) pluginCommand() *cobra.Command {
	return groupCommand("plugin", "Install and manage the plugins of Claude Code and ZCode",
		c.pluginInstallCommand(), c.pluginListCommand(), c.pluginUpdateCommand(), c.pluginRemoveCommand(),
		c.pluginValidateCommand(), c.marketplaceCommand())
}

func (c *cli) pluginInstallCommand() *cobra.Command {
	var project bool
	command := &cobra.Command{
		Use:   "install [SOURCE]",
		Short: "Install from a folder, a git address or NAME@MARKETPLACE; with none, fetch what the project lists",
		Args:  arguments(0, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			store, scope := a.Env().PluginStore(), plugin.User
			if len(args) == 0 {
				changes, err := store.Restore(ctx)
				return c.printChanges(a, changes, err, "No listed plugin is missing. To install another, name its source.")
			}
			if project {
				scope = plugin.Project
			}
			change, err := store.Install(ctx, args[0], scope)
			if err != nil {
				return err
			}
			if info := c.tellOfChange(a, change); c.json {
				c.printJSON(info)
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&project, "project", false, "list it in the project's .glmflow/plugins.json, and use it only there")
	return command
}

func (c *cli) pluginUpdateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "update [NAME]...",
		Short: "Install plugins anew from their sources; with no name, all",
		RunE: c.withApp(func(ctx context.Context, a *app.App, names []string) error {
			changes, err := a.Env().PluginStore().Update(ctx, names...)
			return c.printChanges(a, changes, err, "No plugin is installed.")
		}),
	}
}

// printChanges tells of each, and exits 1 if one has failed. ifNone is for when there are none.
func (c *cli) printChanges(a *app.App, changes []plugin.Change, err error, ifNone string) error {
	if changes == nil && err != nil {
		return err
	}
	infos := []changedPlugin{}
	for _, change := range changes {
		infos = append(infos, c.tellOfChange(a, change))
		if change.Err != nil {
			c.status = exitErrored
		}
	}
	if err != nil {
		c.status = exitErrored
		c.note("glmflow: " + view.Clean(err.Error()))
	}
	if c.json {
		c.printJSON(infos)
	} else if changes == nil {
		c.note(ifNone)
	}
	return nil
}

// A changedPlugin is the JSON of an install or an update.
type changedPlugin struct {
	plugins.Info
	// Changed says that its files are new.
	Changed bool `json:"changed"`
	// Error says why it stays as it was.
	Error string `json:"error,omitempty"`
}

func (c *cli) tellOfChange(a *app.App, change plugin.Change) changedPlugin {
	info := changedPlugin{Info: plugins.Describe(a.Env(), change.Record, change.Scope)}
	if change.Err != nil {
		info.Error = change.Err.Error()
		c.note(view.Clean(fmt.Sprintf("glmflow: the plugin %s stays as it was: %v", info.Name, change.Err)))
		return info
	}
	info.Warnings = append(info.Warnings, change.Notes...)
	info.Changed = change.Before == nil || change.Before.Digest != change.Record.Digest
	switch {
	case c.json:
	case !info.Changed:
		c.print(view.Clean(info.Name) + " is up to date.\n")
	case change.Before == nil:
		c.print("Installed " + pluginText(info.Info))
	default:
		c.print("Updated " + pluginText(info.Info))
	}
	if len(info.Programs) > 0 && !info.Trusted {
		c.note(view.Clean("Its hooks and servers do not run until you have read its files, and run: " +
			"glmflow trust --plugin " + info.Name))
	}
	return info
}

func pluginText(info plugins.Info) string {
	var b strings.Builder
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "  %-10s %s\n", label, view.Line(text, 1000))
		}
	}
	title := strings.TrimSpace(info.Name + " " + info.Version)
	if info.Scope != "" {
		title += " (" + info.Scope + ")"
	}
	b.WriteString(view.Line(title, 200) + "\n")
	if info.Commit != "" {
		info.Source += fmt.Sprintf(", at %.12s", info.Commit)
	}
	line("source", info.Source)
	line("files", info.Path)
	line("workflows", strings.Join(info.Workflows, ", "))
	line("roles", strings.Join(info.Roles, ", "))
	line("skills", strings.Join(info.Skills, ", "))
	if len(info.Programs) > 0 && info.Trusted {
		line("programs", fmt.Sprint(len(info.Programs), " (hooks and servers), trusted"))
	} else if len(info.Programs) > 0 {
		line("programs", fmt.Sprint(len(info.Programs), " (hooks and servers), not trusted"))
	}
	for _, warning := range info.Warnings {
		line("warning", warning)
	}
	for _, problem := range info.Problems {
		line("problem", problem)
	}
	return b.String()
}

func (c *cli) pluginListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the installed plugins, with their parts",
		Args:  arguments(0, 0),
		RunE: c.withApp(func(_ context.Context, a *app.App, _ []string) error {
			infos := plugins.List(a.Env())
			if c.json {
				c.printJSON(infos)
				return nil
			}
			if len(infos) == 0 {
				c.note("No plugin is installed. Install one with: glmflow plugin install SOURCE")
			}
			for _, info := range infos {
				c.print(pluginText(info))
			}
			return nil
		}),
	}
}

func (c *cli) pluginRemoveCommand() *cobra.Command {
	var project bool
	command := &cobra.Command{
		Use:   "remove NAME",
		Short: "Stop using a plugin: the project's of that name, or else yours",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(_ context.Context, a *app.App, args []string) error {
			scope := ""
			if project {
				scope = plugin.Project
			}
			scope, err := a.Env().PluginStore().Remove(args[0], scope)
			if err == nil {
				c.printEither(map[string]string{"removed": args[0], "scope": scope},
					fmt.Sprintf("Removed %s (%s). Any data that it has kept stays.", args[0], scope))
			}
			return err
		}),
	}
	command.Flags().BoolVar(&project, "project", false, "remove only the project's")
	return command
}

func (c *cli) pluginValidateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate DIR",
		Short: "Check a plugin or a marketplace, and run none of it",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			info := plugins.Validate(ctx, a.Env(), a.Env().PluginStore().FolderAt(args[0]))
			isValid := info.Problems == nil
			if !isValid {
				c.status = exitRefused
			}
			if c.json {
				c.printJSON(struct {
					OK bool `json:"ok"`
					plugins.Info
				}{isValid, info})
				return nil
			}
			if c.print(pluginText(info)); !isValid {
				return errors.New("the plugin has problems; mend them, and validate it again")
			}
			c.print("It is valid.\n")
			return nil
		}),
	}
}
