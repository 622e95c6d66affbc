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

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/workspace"
)

// rootsPatience is how long a client may take to list its roots, which are the folders that its user has opened.
const rootsPatience = 3 * time.Second

// defaultFolder is the server's own, unless it was merely started somewhere outside the client's roots.
func (s *Server) defaultFolder(ctx context.Context) string {
	if !s.opts.Chosen {
		if roots := s.clientRoots(ctx); len(roots) > 0 && !within(roots, s.opts.Folders[0]) {
			return roots[0]
		}
	}
	return s.opts.Folders[0]
}

// allow refuses a folder that is in none of the server's folders, and in none of the client's roots.
func (s *Server) allow(ctx context.Context, dir string) error {
	folders := s.opts.Folders
	// Desktop clients start servers in the root of the disk, which nobody meant to hand over.
	if !s.opts.Chosen && filepath.Dir(folders[0]) == folders[0] {
		folders = folders[1:]
	}
	if within(folders, dir) {
		return nil
	}
	folders = slices.Concat(folders, s.clientRoots(ctx))
	if within(folders, dir) {
		return nil
	}
	next := "have the user add --root DIR to the server's arguments"
	if len(folders) > 0 {
		next = fmt.Sprintf("give a cwd in one of %q, or %s", folders, next)
	}
	return refusal.New(refusal.OutsideRoots, "%s is outside the folders that this server may work in; %s", dir, next)
}

func within(folders []string, dir string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rel, err := filepath.Rel(folder, dir)
		return err == nil && filepath.IsLocal(rel)
	})
}

// clientRoots returns the client's roots. It asks once, and again after the client says that they have changed.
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
	s.roots = []string{} // Even a client that failed is not asked again.
	if err != nil {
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
