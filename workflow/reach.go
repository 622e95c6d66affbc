package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
)

// A script in Claude Code's dialect may compute the name of a workflow that it runs. That call is a node. Its
// work is to add the workflow to the run's program, which is then stored and swapped in, as when a hole is
// filled. So a resume, and every view of the run, has the child as it was when it was reached.

// reach carries out such a node. A failure is the node's outcome, and an error stops the run.
func (l *loop) reach(ctx context.Context, n *node) (*facade.Failure, error) {
	old, name := l.script.program, textArg(n.call, 0)
	if old.Children[name] != nil {
		return nil, nil
	}
	program := growable(old)
	opts := CheckOptions{Load: loaderOf(old, l.opts.Load), Child: l.opts.Child}
	if err := linkReached(ctx, program, facade.Reached{Site: n.call.Site, Name: name}, opts); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return facade.Unresolvedf(facade.DriverError,
			"the workflow %q cannot be run: %v", textfile.Clip(name, maxLabelBytes), err), nil
	}
	if err := l.opts.Journal.Fill(l.log.runID, old.Hash, program, false); err != nil {
		return nil, fmt.Errorf("store the workflow %q: %w", name, err)
	}
	return nil, l.reload(ctx, program)
}

// growable returns a copy of a program that a linker may add to.
func growable(program *facade.Program) *facade.Program {
	grown := *program
	grown.Children, grown.Unusable = maps.Clone(program.Children), maps.Clone(program.Unusable)
	grown.Reached = slices.Clip(grown.Reached)
	plan := &grown.Plan
	plan.Sites, plan.Edges, plan.Artifacts = slices.Clip(plan.Sites), slices.Clip(plan.Edges), slices.Clip(plan.Artifacts)
	for _, names := range []*[]string{
		&plan.Commands, &plan.Roles, &plan.Phases, &plan.Models, &plan.Preferred, &plan.Definitions, &plan.AgentTypes,
	} {
		*names = slices.Clip(*names)
	}
	return &grown
}

// linkReached adds a workflow whose name was computed, and those that it runs, to a program.
func linkReached(ctx context.Context, root *facade.Program, reached facade.Reached, opts CheckOptions) error {
	known := maps.Clone(root.Children)
	call := *root.Site(reached.Site)
	// With no dialect, a fault of the workflow itself comes back, and is not kept as Unusable.
	named := facade.Site{Op: facade.OpWorkflow, Child: reached.Name}
	if err := (linker{root, opts}).add(ctx, call, named, nil); err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			return cause
		}
		return err
	}
	// Agents can write workflows, and can sway a name. So no command may come in this way, past those that
	// people have seen in the plan. Scripts of that dialect have none.
	for _, name := range slices.Sorted(maps.Keys(root.Children)) {
		if child := root.Children[name]; known[name] == nil && child.Plan.Dialect != facade.DialectClaude {
			return fmt.Errorf("a computed name may only lead to scripts in Claude Code's dialect, and %s is TypeScript; "+
				"write its name in place, so that it is part of the plan", child.Name)
		}
	}
	root.Reached = append(root.Reached, reached)
	return nil
}
