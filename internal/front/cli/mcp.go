package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/mcpserver"
	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/front/mcp"
	"github.com/glmflow/glmflow/internal/process/self"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
)

func (c *cli) mcpCommand() *cobra.Command {
	var roots []string
	var web mcp.HTTPOptions
	var detach bool
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve workflows to a model over MCP, on standard input and output or over HTTP",
		Args:  arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) (err error) {
			overHTTP := command.Flags().Changed("http")
			if detach && !overHTTP {
				return usageError(command, errors.New("--detach is for a server over HTTP; give --http PORT too"))
			}
			opts := mcp.Options{
				Environ: setup.WithoutBlanks(slices.DeleteFunc(c.environ, mcpserver.IsHandover)),
				Log:     func(line string) { c.note("glmflow mcp: " + view.Clean(line)) },
			}
			if opts.Binary, err = self.Find(); err != nil {
				return err
			}
			if opts.Folders, opts.Chosen, err = c.servedFolders(command, roots); err != nil {
				return err
			}
			ctx, finish := c.watchSignals(command.Context())
			defer finish()
			// Broken settings do not keep this server from starting, as a client would hide the
			// reason. Each call reports them.
			if !overHTTP {
				return mcp.New(opts).ServeStdio(ctx, c.stdin, c.stdout, c.stderr)
			}
			a, err := app.Open(opts.Environ, opts.Folders[0], opts.Log)
			if err != nil {
				return err
			}
			defer a.Close()
			if web.TokenFile = filepath.Join(a.StateDir(), "mcp-token"); detach {
				return c.detachServer(ctx, opts, web)
			}
			web.Tag = a.Env().Settings.Tag
			return mcp.New(opts).ListenHTTP(ctx, web)
		},
	}
	command.Flags().StringVar(&web.Address, "http", "",
		"serve streamable HTTP at `ADDR`: a port on loopback, or host:port")
	command.Flags().StringArrayVar(&web.Hosts, "allow-host", nil,
		"also accept `NAME` as a request's Host or Origin; repeatable")
	command.Flags().BoolVar(&detach, "detach", false,
		"serve HTTP in a process of its own, unless a healthy server is there already")
	addRootFlag(command, &roots)
	return command
}

func addRootFlag(command *cobra.Command, roots *[]string) {
	command.Flags().StringArrayVar(roots, "root", nil,
		"let calls work in `DIR`, instead of the current directory; repeatable")
}

// servedFolders returns those that a server's calls may work in, and whether the user has named the first.
func (c *cli) servedFolders(command *cobra.Command, roots []string) (folders []string, chosen bool, err error) {
	hasDirectory := command.Flags().Changed("directory")
	chosen = hasDirectory || len(roots) > 0
	if hasDirectory || len(roots) == 0 {
		roots = append([]string{c.dir}, roots...)
	}
	for _, root := range roots {
		folder, err := workspace.Root(root)
		if err != nil {
			return nil, false, err
		}
		folders = append(folders, folder)
	}
	return folders, chosen, nil
}

func (c *cli) detachServer(ctx context.Context, opts mcp.Options, web mcp.HTTPOptions) error {
	wanted := mcpserver.Options{Binary: opts.Binary.Path, Address: web.Address, Environ: opts.Environ}
	for _, host := range web.Hosts {
		wanted.Flags = append(wanted.Flags, "--allow-host="+host)
	}
	if opts.Chosen {
		for _, folder := range opts.Folders {
			wanted.Flags = append(wanted.Flags, "--root="+folder)
		}
	}
	server, err := mcpserver.Ensure(ctx, wanted)
	if err != nil {
		return err
	}
	if server.Started {
		c.note(fmt.Sprintf("The server runs on its own, as process %d. Its token is in %s\nIts log is %s",
			server.PID, web.TokenFile, server.Log))
	} else {
		c.note(fmt.Sprintf("A healthy server is there already, as process %d, and keeps its own folders.", server.PID))
	}
	c.printEither(server, server.URL)
	return nil
}
