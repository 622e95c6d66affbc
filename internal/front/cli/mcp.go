package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/front/mcp"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
)

func (c *cli) mcpCommand() *cobra.Command {
	var roots []string
	var web mcp.HTTPOptions
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve workflows to a model over MCP, on standard input and output or over HTTP",
		Args:  arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			opts := mcp.Options{
				Environ: c.environ,
				Log:     func(line string) { c.note("glmflow mcp: " + view.Clean(line)) },
			}
			chosen := command.Flags().Changed("directory")
			if opts.Chosen = chosen || len(roots) > 0; chosen || len(roots) == 0 {
				roots = append([]string{c.dir}, roots...)
			}
			for _, root := range roots {
				folder, err := workspace.Root(root)
				if err != nil {
					return err
				}
				opts.Folders = append(opts.Folders, folder)
			}
			ctx, finish := c.watchSignals(command.Context())
			defer finish()
			// Broken settings do not keep this server from starting, as a client would hide the
			// reason. Each call reports them.
			if !command.Flags().Changed("http") {
				return mcp.New(opts).ServeStdio(ctx, c.stdin, c.stdout, c.stderr)
			}
			a, err := app.Open(c.environ, opts.Folders[0], opts.Log)
			if err != nil {
				return err
			}
			defer a.Close()
			web.TokenFile = filepath.Join(a.StateDir(), "mcp-token")
			return mcp.New(opts).ListenHTTP(ctx, web)
		},
	}
	command.Flags().StringVar(&web.Address, "http", "",
		"serve streamable HTTP at `ADDR`: a port on loopback, or host:port")
	command.Flags().StringArrayVar(&web.Hosts, "allow-host", nil,
		"also accept `NAME` as a request's Host or Origin; repeatable")
	command.Flags().StringArrayVar(&roots, "root", nil,
		"let calls work in `DIR`, instead of the current directory; repeatable")
	return command
}
