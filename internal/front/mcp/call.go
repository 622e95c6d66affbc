package mcp

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/journal"
)

const rootsPatience = 3 * time.Second

// A call is one use of a tool.
type call struct {
	server   *Server
	request  mcp.CallToolRequest
	in       input
	apps     []*app.App
	notifier *notifier
}

func (c *call) close() {
	for _, a := range c.apps {
		a.Close()
	}
}

func (c *call) openAt(dir string) (*app.App, error) {
	a, err := app.Open(c.server.opts.Environ, dir, func(warning string) { c.server.opts.Log("warning: " + warning) })
	if err == nil {
		c.apps = append(c.apps, a)
	}
	return a, err
}

// open opens the workspace that the call names, or else the default one.
func (c *call) open(ctx context.Context) (*app.App, error) {
	dir := c.in.Cwd
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.server.defaultFolder(ctx), dir)
	}
	dir, err := workspace.Root(dir)
	if err != nil {
		return nil, refusal.New(refusal.InvalidInput, "cwd: %v", err)
	}
	if err := c.server.allow(ctx, dir); err != nil {
		return nil, err
	}
	return c.openAt(dir)
}

// openRun finds a run, and opens its workspace.
func (c *call) openRun(ctx context.Context, prefix string) (*app.App, journal.Run, error) {
	var run journal.Run
	a, err := c.openWhere(ctx, func(a *app.App) (_ string, err error) {
		if run, err = a.Locate(prefix); app.CodeOf(err) == refusal.RunNotFound {
			err = refusal.New(refusal.RunNotFound, "there is no run %.80q; list them with ListWorkflowRuns", prefix)
		}
		return run.Workspace, err
	})
	return a, run, err
}

// openWhere opens the workspace that locate finds in the journal, if calls may work there.
func (c *call) openWhere(ctx context.Context, locate func(*app.App) (root string, err error)) (*app.App, error) {
	// Every workspace has the same journal.
	a, err := c.openAt(c.server.opts.Folders[0])
	if err != nil {
		return nil, err
	}
	root, err := locate(a)
	if err == nil {
		err = c.server.allow(ctx, root)
	}
	// What happened in a folder can still be read once the folder is gone.
	if err == nil && root != a.Workspace() {
		if there, err := c.openAt(root); err == nil {
			a = there
		}
	}
	return a, err
}

// defaultFolder is the server's own, unless it was merely started somewhere outside the client's roots.
func (s *Server) defaultFolder(ctx context.Context) string {
	if !s.opts.Chosen {
		if roots := s.clientRoots(ctx); len(roots) > 0 && !within(roots, s.opts.Folders[0]) {
			return roots[0]
		}
	}
	return s.opts.Folders[0]
}

func (s *Server) allow(ctx context.Context, dir string) error {
	folders := s.opts.Folders
	// Desktop clients start servers in the root of the disk, which nobody meant to hand over.
	if !s.opts.Chosen && filepath.Dir(folders[0]) == folders[0] {
		folders = folders[1:]
	}
	if !within(folders, dir) {
		if folders = slices.Concat(folders, s.clientRoots(ctx)); !within(folders, dir) {
			next := "have the user add --root DIR to the server's arguments"
			if len(folders) > 0 {
				next = fmt.Sprintf("give a cwd in one of %q, or %s", folders, next)
			}
			return refusal.New(refusal.OutsideRoots, "%s is outside the folders that this server may work in; %s", dir, next)
		}
	}
	return nil
}

func within(folders []string, dir string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rel, err := filepath.Rel(folder, dir)
		return err == nil && filepath.IsLocal(rel)
	})
}

// clientRoots asks the client once, and again after it says that they have changed.
func (s *Server) clientRoots(ctx context.Context) []string {
	session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo)
	if !s.overStdio || !ok || session.GetClientCapabilities().Roots == nil {
		return nil
	}
	s.rootsMu.Lock()
	defer s.rootsMu.Unlock()
	if s.roots != nil || s.inputClosed.Load() {
		return s.roots
	}
	limited, cancel := context.WithTimeout(ctx, rootsPatience)
	defer cancel()
	listed, err := s.mcp.RequestRoots(limited, mcp.ListRootsRequest{})
	if ctx.Err() != nil {
		return nil
	}
	if s.roots = []string{}; err != nil {
		s.opts.Log("the client did not list its roots: " + err.Error())
		return nil
	}
	for _, root := range listed.Roots {
		address, err := url.Parse(root.URI)
		if err != nil || address.Scheme != "file" || address.Path == "" {
			continue
		}
		if filepath.VolumeName(strings.TrimPrefix(address.Path, "/")) != "" { // As in file:///C:/work.
			address.Path = address.Path[1:]
		}
		if dir, err := workspace.Root(address.Path); err == nil {
			s.roots = append(s.roots, dir)
		}
	}
	return s.roots
}

func (s *Server) forgetRoots() {
	s.rootsMu.Lock()
	defer s.rootsMu.Unlock()
	s.roots = nil
}
