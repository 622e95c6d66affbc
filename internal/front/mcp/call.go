package mcp

import (
	"context"
	"path/filepath"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/journal"
)

// A call is one use of a tool. It opens the workspaces that the tool needs, and closes them at its end.
type call struct {
	// server is the one that has received the call.
	server *Server
	// notifier tells the client that the call is still at work.
	notifier *notifier
	// apps holds the workspaces that the call has opened.
	apps []*app.App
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

// open opens the workspace cwd, if calls may work there. An empty cwd means the default folder.
func (c *call) open(ctx context.Context, cwd string) (*app.App, error) {
	if !filepath.IsAbs(cwd) {
		cwd = filepath.Join(c.server.defaultFolder(ctx), cwd)
	}
	dir, err := workspace.Root(cwd)
	if err != nil {
		return nil, refusal.New(refusal.InvalidInput, "cwd: %v", err)
	}
	if err := c.server.allow(ctx, dir); err != nil {
		return nil, err
	}
	return c.openAt(dir)
}

// openRun finds the run whose id starts with prefix, and opens its workspace.
func (c *call) openRun(ctx context.Context, prefix string) (*app.App, journal.Run, error) {
	var run journal.Run
	a, err := c.openWhere(ctx, func(a *app.App) (_ string, err error) {
		run, err = a.Locate(prefix)
		if app.CodeOf(err) == refusal.RunNotFound {
			err = refusal.New(refusal.RunNotFound, "there is no run %.80q; list them with ListWorkflowRuns", prefix)
		}
		return run.Workspace, err
	})
	return a, run, err
}

// openGoal finds the goal whose id starts with prefix, and opens its workspace.
func (c *call) openGoal(ctx context.Context, prefix string) (*app.App, view.Goal, error) {
	var g view.Goal
	a, err := c.openWhere(ctx, func(a *app.App) (_ string, err error) {
		g, err = a.Goal(prefix)
		if app.CodeOf(err) == refusal.GoalNotFound {
			err = refusal.New(refusal.GoalNotFound, "there is no goal %.80q; list them with ListGoals", prefix)
		}
		return g.Workspace, err
	})
	return a, g, err
}

// openWhere opens the workspace that locate finds in the journal, if calls may work there.
func (c *call) openWhere(ctx context.Context, locate func(*app.App) (root string, err error)) (*app.App, error) {
	// Every workspace has the same journal, so any will do to look in it.
	here, err := c.openAt(c.server.opts.Folders[0])
	if err != nil {
		return nil, err
	}
	root, err := locate(here)
	if err != nil {
		return nil, err
	}
	if err := c.server.allow(ctx, root); err != nil {
		return nil, err
	}
	if root == here.Workspace() {
		return here, nil
	}
	there, err := c.openAt(root)
	if err != nil {
		// What happened in a folder can still be read once the folder is gone.
		return here, nil
	}
	return there, nil
}
