package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/author"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) workflowsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "workflows",
		Short: "List the built-in and saved workflows, with their arguments",
		Args:  arguments(0, 0),
		RunE: c.withApp(func(_ context.Context, a *app.App, _ []string) error {
			workflows := a.Workflows()
			if c.json {
				c.printJSON(workflows)
				return nil
			}
			for _, w := range workflows {
				c.printWorkflow(w)
			}
			c.note("\nTo run one: glmflow run NAME --arg KEY=VALUE\nTo edit a built-in one: glmflow workflows copy NAME")
			return nil
		}),
	}
	command.AddCommand(c.workflowsCopyCommand())
	return command
}

func (c *cli) printWorkflow(w app.Workflow) {
	const width = 200
	if w.Problem != "" {
		w.Description = "cannot be run: " + w.Problem
	}
	c.print(view.Line(fmt.Sprintf("%s (%s) %s", w.Name, w.Scope, w.Description), width) + "\n")
	if w.Hides != "" {
		c.print("  hides the built-in workflow, which still runs as " + w.Hides + "\n")
	}
	required := requiredArgs(w.Header)
	for _, name := range slices.Concat(required, slices.DeleteFunc(slices.Sorted(maps.Keys(w.Args)),
		func(name string) bool { return slices.Contains(required, name) })) {
		arg := w.Args[name]
		switch {
		case slices.Contains(required, name):
			arg.Description += " (required)"
		case arg.Default != nil:
			arg.Description += " (default " + plainjson.Text(arg.Default) + ")"
		}
		c.print("  " + view.Line(fmt.Sprintf("--arg %s=<%s> %s", name, arg.Type, arg.Description), width) + "\n")
	}
}

// requiredArgs returns, in order, the names of the arguments that a run must be given.
func requiredArgs(header saved.Header) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(header.Args)), func(name string) bool {
		return !header.Args[name].Required || header.Args[name].Default != nil
	})
}

func (c *cli) workflowsCopyCommand() *cobra.Command {
	var global bool
	command := &cobra.Command{
		Use:   "copy NAME",
		Short: "Copy a built-in workflow into the project, to edit it",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(_ context.Context, a *app.App, args []string) error {
			scope := saved.Project
			if global {
				scope = saved.Global
			}
			entry, err := author.Copy(a.Env(), args[0], scope)
			if err != nil {
				return err
			}
			c.printEither(entry, copiedText(a, entry))
			return nil
		}),
	}
	command.Flags().BoolVar(&global, "global", false, "put it with your own workflows, and not the project's")
	return command
}

// copiedText says where a copy is, and what to run next.
func copiedText(a *app.App, copied saved.Entry) string {
	path, target := a.Env().ShortPath(copied.Path), copied.Name
	var b strings.Builder
	fmt.Fprintf(&b, "Copied %s to %s\n", copied.Name, path)
	if nearest, _ := a.Env().Folders().Find(copied.Name, ""); nearest.Path != copied.Path {
		fmt.Fprintf(&b, "In this project, the name still means %s\n", a.Env().ShortPath(nearest.Path))
		target = path
	}
	builtIn, _ := saved.FindBuiltIn(copied.Name)
	header, _, _ := saved.Parse(builtIn.Text) // A built-in workflow has a sound one.
	for _, name := range requiredArgs(header) {
		target += " --arg " + name + "=..."
	}
	fmt.Fprintf(&b, "Edit it, and rehearse it for free: glmflow run %s --dry-run\n", target)
	return b.String()
}
