package workflow

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/ordered"
)

const maxChildren = 100

// A linker checks the workflows that a script runs, and those that they run, and makes them part of its program.
type linker struct {
	// root is the outer script's program, which gets the others.
	root *facade.Program
	// opts are those of its check.
	opts CheckOptions
}

func link(ctx context.Context, root *facade.Program, opts CheckOptions) error {
	l := linker{root, opts}
	for _, call := range root.Plan.Sites {
		if err := l.add(ctx, call, call, nil); err != nil {
			return fmt.Errorf("%s:%d:%d: %w", root.Name, call.Line, call.Column, err)
		}
	}
	return nil
}

// add links the workflow that a site runs, if it runs one. The root reaches the site from call, through the
// workflows in path.
func (l linker) add(ctx context.Context, call, site facade.Site, path []string) error {
	name := site.Child
	path = append(path, name)
	switch {
	case site.Op != facade.OpWorkflow, site.Computed:
		return nil
	case name == "":
		return errors.New("the name of a workflow must not be empty")
	case slices.Index(path, name) < len(path)-1:
		return fmt.Errorf("these workflows run each other in a cycle: %s; use a loop instead",
			strings.Join(path, " -> "))
	case l.root.Children[name] != nil:
		return nil
	case len(l.root.Children) == maxChildren:
		return fmt.Errorf("a script may run %d different workflows", maxChildren)
	}
	child, err := l.check(ctx, name)
	if err != nil && site.Dialect == facade.DialectClaude && ctx.Err() == nil {
		// In that dialect the call throws, and only if it is reached.
		if l.root.Unusable == nil {
			l.root.Unusable = map[string]string{}
		}
		l.root.Unusable[name] = err.Error()
		return nil
	}
	if err != nil {
		return fmt.Errorf("the workflow %q cannot be run: %w", name, err)
	}
	l.merge(call, name, child)
	for _, inner := range child.Plan.Sites {
		if err := l.add(ctx, call, inner, path); err != nil {
			return err
		}
	}
	return nil
}

func (l linker) check(ctx context.Context, name string) (*facade.Program, error) {
	opts := l.opts
	if opts.Load == nil {
		return nil, errors.New("there are no saved workflows here")
	}
	file, source, err := opts.Load(name)
	if err != nil {
		return nil, err
	}
	opts.Name = file
	child, diagnostics, err := checkAlone(ctx, source, opts)
	switch {
	case err != nil:
		return nil, err
	case len(diagnostics) > 0:
		first := diagnostics[0]
		return nil, fmt.Errorf("%s:%d:%d: %s See all its faults with: glmflow check %[1]s",
			file, first.Line, first.Column, first.Message)
	case child.HasOpenHole():
		return nil, errors.New("it has an open hole, which only the outer script may have")
	}
	return child, nil
}

// merge adds a child's plan to the root's. Its sites take the place of the call that leads to them.
func (l linker) merge(call facade.Site, name string, child *facade.Program) {
	root, plan := l.root, &l.root.Plan
	prefix := facade.ChildPrefix(name)
	if root.Children == nil {
		root.Children = map[string]*facade.Program{}
	}
	root.Children[name] = child
	root.Hash = fmt.Sprintf("%x", sha256.Sum256([]byte(root.Hash+child.Hash)))
	for _, site := range child.Plan.Sites {
		site.ID = prefix + site.ID
		site.Line, site.Column = call.Line, call.Column
		site.Roles = slices.Clone(site.Roles)
		for i := range site.Roles {
			site.Roles[i] = prefix + site.Roles[i]
		}
		plan.Sites = append(plan.Sites, site)
	}
	for _, edge := range child.Plan.Edges {
		plan.Edges = append(plan.Edges, facade.Edge{From: prefix + edge.From, To: prefix + edge.To})
	}
	of := child.Plan
	ordered.AddOnce(&plan.Commands, of.Commands...)
	ordered.AddOnce(&plan.Roles, of.Roles...)
	ordered.AddOnce(&plan.Phases, of.Phases...)
	ordered.AddOnce(&plan.Models, of.Models...)
	ordered.AddOnce(&plan.Preferred, of.Preferred...)
	ordered.AddOnce(&plan.Definitions, of.Definitions...)
	ordered.AddOnce(&plan.AgentTypes, of.AgentTypes...)
	ordered.AddOnce(&plan.Artifacts, of.Artifacts...)
	plan.Isolates = plan.Isolates || of.Isolates
}
