package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/workflow"
)

// checkReply is the JSON of check, and of any command that refuses.
type checkReply struct {
	OK          bool                `json:"ok"`
	Error       *facade.Failure     `json:"error,omitempty"`
	Diagnostics []facade.Diagnostic `json:"diagnostics"`
	Warnings    []string            `json:"warnings,omitempty"`
	Hash        string              `json:"hash,omitempty"`
	*facade.Plan
	Graph string `json:"graph,omitempty"`
}

func (c *cli) checkCommand() *cobra.Command {
	var graph bool
	command := &cobra.Command{
		Use:   "check FILE|NAME|-",
		Short: "Type-check and analyze a script, and print its plan",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			script, err := c.load(a, args[0])
			if err != nil {
				return err
			}
			var warnings []string
			program, err := a.Noting(&warnings).Check(ctx, script)
			if err != nil {
				return err
			}
			reply := checkReply{OK: true, Diagnostics: []facade.Diagnostic{}, Hash: program.Hash, Plan: &program.Plan}
			reply.Warnings = warnings
			if graph {
				reply.Graph = view.Mermaid(program.Plan)
			}
			switch {
			case c.json:
				c.printJSON(reply)
			case graph:
				c.print(reply.Graph)
			default:
				c.print(view.Clean(program.Name) + ": ok\n" + view.Plan(program.Plan))
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&graph, "graph", false, "print the plan as a Mermaid flowchart")
	return command
}

func (c *cli) load(a *app.App, target string) (app.Script, error) {
	if target != "-" {
		return a.Load(target)
	}
	text, err := textfile.ReadFrom(c.stdin, workflow.MaxScriptBytes)
	if err != nil {
		return app.Script{}, fmt.Errorf("standard input: %w", err)
	}
	return app.Script{Name: "stdin", Text: text}, nil
}
