package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) workflowsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "workflows",
		Short: "List the workflows that can be run by name",
		Args:  arguments(0, 0),
		RunE: c.withApp(func(_ context.Context, a *app.App, _ []string) error {
			workflows := a.Workflows()
			if c.json {
				c.printJSON(workflows)
				return nil
			}
			if len(workflows) == 0 {
				c.note("There are no saved workflows. Put one in .glmflow/workflows/NAME.ts")
			}
			for _, w := range workflows {
				c.printWorkflow(w)
			}
			return nil
		}),
	}
}

func (c *cli) printWorkflow(w app.Workflow) {
	const width = 200
	if w.Problem != "" {
		w.Description = "cannot be run: " + w.Problem
	}
	c.print(view.Line(fmt.Sprintf("%s (%s) %s", w.Name, w.Scope, w.Description), width) + "\n")
	for _, name := range slices.Sorted(maps.Keys(w.Args)) {
		arg := w.Args[name]
		if arg.Default != nil {
			arg.Description += fmt.Sprintf(" (default %v)", arg.Default)
		} else if arg.Required {
			arg.Description += " (required)"
		}
		c.print("  " + view.Line(fmt.Sprintf("--arg %s=<%s> %s", name, arg.Type, arg.Description), width) + "\n")
	}
}
