package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app/doctor"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) doctorCommand() *cobra.Command {
	opts := doctor.Options{Announce: func(text string) { c.note(view.Clean(text)) }}
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Find what is wrong with the settings, the machine and the providers, and name the fix",
		Args:  arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if opts.Models != nil && !opts.Ask {
				return errors.New("--model names the models for --ask; add that")
			}
			findings, err := doctor.Examine(command.Context(), c.environ, c.dir, opts)
			if err != nil {
				return err
			}
			ok := !slices.ContainsFunc(findings, func(f view.Finding) bool { return f.Grade == view.GradeProblem })
			if !ok {
				c.status = exitErrored
			}
			if c.json {
				c.printJSON(map[string]any{"ok": ok, "findings": findings})
			} else {
				c.print(view.Findings(findings))
			}
			return nil
		},
	}
	command.Flags().BoolVar(&opts.Offline, "offline", false, "send no request")
	command.Flags().BoolVar(&opts.Ask, "ask", false,
		"give each model a real ask, with a tool call and a typed result, after saying what that costs")
	command.Flags().StringArrayVar(&opts.Models, "model", nil,
		"with --ask, try `MODEL` in place of those in the settings; repeatable")
	command.MarkFlagsMutuallyExclusive("offline", "ask")
	return command
}
