package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/front/web"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) uiCommand() *cobra.Command {
	var port uint16
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve a web page of the runs and goals, on loopback",
		Args:  arguments(0, 0),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
		ctx, finish := c.watchSignals(ctx)
		defer finish()
		server, err := web.Listen(a, int(port), !command.Flags().Changed("port"))
		if err != nil {
			return err
		}
		if c.json {
			c.printJSON(map[string]string{"url": server.URL()})
		} else {
			c.print(server.URL() + "\n")
			c.note("Open that address in a browser, and keep it to yourself: " +
				"it can answer and resume your runs.\nCtrl-C ends this server, and no run.")
		}
		return server.Serve(ctx)
	})
	command.Flags().Uint16Var(&port, "port", web.UsualPort, "listen on `PORT`, or with 0 on any")
	return command
}

// writePage writes a run as a page to a file, or with an empty name to standard output if that can take it.
func (c *cli) writePage(ctx context.Context, a *app.App, prefix, file string) error {
	run, err := a.Locate(prefix)
	if err != nil {
		return err
	}
	page, leftOut, err := web.Export(ctx, a, run.ID)
	if err != nil {
		return err
	}
	if file == "" && (c.terminal || c.json) {
		file = "run-" + view.ShortID(run.ID) + ".html"
	}
	if file == "" {
		c.print(page)
	} else if err := os.WriteFile(file, []byte(page), 0o666); err != nil {
		return fmt.Errorf("%w; name another file with --output", err)
	} else if c.json {
		c.printJSON(map[string]any{"runId": run.ID, "path": file, "leftOut": leftOut})
	} else {
		c.print(view.Clean(file) + "\n")
	}
	if leftOut > 0 {
		c.note(fmt.Sprintf(
			"warning: %d conversations, outcomes or artifacts had no room in the page; glmflow ui shows them", leftOut))
	}
	c.note("The page holds the script, the conversations and what was read from the workspace. " +
		"Look through it before you share it.")
	return nil
}
