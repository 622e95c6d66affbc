package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

type caseReply struct {
	Path   string   `json:"path"`
	OK     bool     `json:"ok"`
	Faults []string `json:"faults,omitempty"`
}

func (c *cli) testCommand() *cobra.Command {
	var export string
	command := &cobra.Command{
		Use:   "test [CASE|FOLDER]...",
		Short: "Run scripts against cases of given answers, with no model",
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if !command.Flags().Changed("export") {
			return c.testCases(ctx, a, args)
		} else if len(args) > 0 || export == "" {
			return usageError(command, errors.New("--export takes a run and nothing else, and prints the case"))
		}
		exported, err := a.ExportCase(ctx, export)
		if err == nil {
			c.printJSON(exported)
		}
		return err
	})
	command.Flags().StringVar(&export, "export", "", "print a case that is made from `RUN`")
	return command
}

func (c *cli) testCases(ctx context.Context, a *app.App, targets []string) error {
	paths, err := a.FindCases(targets)
	if err != nil {
		return err
	}
	ctx, signalled := c.watchSignals(ctx)
	cases, passed := []caseReply{}, 0
	for _, path := range paths {
		if ctx.Err() != nil {
			break
		}
		faults, err := a.Test(ctx, path)
		if script, ok := errors.AsType[*app.ScriptError](err); ok {
			faults, c.status = []string{
				strings.TrimSpace(view.Diagnostics(script.Program.Name, script.Diagnostics)),
			}, exitRefused
		} else if err != nil {
			faults, c.status = []string{err.Error()}, exitRefused
		}
		reply, verdict := caseReply{strings.TrimPrefix(path, a.Workspace()+string(filepath.Separator)),
			len(faults) == 0, faults}, "ok  "
		if cases = append(cases, reply); reply.OK {
			passed++
		} else {
			verdict, c.status = "FAIL", max(c.status, exitErrored)
		}
		if !c.json {
			lines := strings.Join(append([]string{verdict + " " + reply.Path}, faults...), "\n")
			c.print(view.Clean(strings.ReplaceAll(lines, "\n", "\n     ")) + "\n")
		}
	}
	if c.status = max(c.status, signalled()); c.json {
		c.printJSON(map[string]any{"ok": passed == len(paths), "cases": cases})
	} else {
		c.print(fmt.Sprintf("%d of %d passed.\n", passed, len(paths)))
	}
	return nil
}
