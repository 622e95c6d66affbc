package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/journal"
)

// gaps follows a run's events, and tells when it may have changed files without recording that. A gap begins when
// a launch is killed while a node may be writing, or when a survey fails. It ends with the next launch's first survey.
type gaps struct {
	// open says that what a survey finds now may have been written in a gap.
	open bool
	// blind says that a survey of this launch has failed, so that there will be no other.
	blind bool
	// acted says that a node of this launch may have written.
	acted bool
	// acting holds the nodes of this launch that may have written, and have not ended.
	acting map[string]bool
	// called holds the asks that have called a tool that writes, in any launch.
	called map[string]bool
}

func (g *gaps) apply(event *journal.Event) {
	switch event.Kind {
	case journal.RunCreated:
		g.acting, g.called = map[string]bool{}, map[string]bool{}
	case journal.RunLaunched:
		g.open = g.isAtEnd()
		g.blind, g.acted = false, false
		clear(g.acting)
	case journal.RunSettled:
		// A launch that ends by itself has surveyed, and notes its active time. Without that, the event is from
		// another process, which has stopped or cleaned up a run that was dead.
		if event.Active > 0 {
			clear(g.acting)
		}
	case journal.WorkspaceChanged:
		if event.Change.Failed {
			g.blind = true
			g.open = g.open || g.acted
		}
	case journal.NodeStarted:
		g.open = g.open && g.blind
		// An ask that goes on from earlier turns may have tool calls left.
		if event.Op.Effect() == facade.Acts && (event.Op != facade.OpAsk || g.called[event.Node] || event.Head != "") {
			g.act(event.Node)
		}
	case journal.NodeProgressed:
		if event.Calling {
			g.called[event.Node] = true
			g.act(event.Node)
		}
	case journal.NodeSettled:
		g.open = g.open && g.blind
		delete(g.acting, event.Node)
	}
}

func (g *gaps) act(node string) {
	g.acting[node] = true
	g.acted = true
}

// isAtEnd reports whether the events so far end in a gap, if no more follow.
func (g *gaps) isAtEnd() bool { return g.open || len(g.acting) > 0 }

// addUnrecorded notes in files that one has changed in a gap, before which it had this digest.
func (r *Record) addUnrecorded(files map[string]string, name, digest string) {
	if _, isNoted := files[name]; isNoted {
		return
	}
	files[name] = digest
	if e := r.edits[name]; e != nil {
		files[name] = e.before
	}
}

// findUnrecorded returns the files that the run may have changed without recording it, as in Record.unrecorded.
func (r *Record) findUnrecorded(ctx context.Context, at Place) (map[string]string, error) {
	files := maps.Clone(r.unrecorded)
	if !r.gaps.isAtEnd() || r.run.Status == journal.Running {
		return files, nil
	}
	surveyor := at.Workspace.Surveyor(at.StateDir, facade.DigestOfOutput)
	now, err := surveyor.Tree(ctx, nil)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, fmt.Errorf("look for what the run had not recorded: the workspace %w", err)
	} else if err != nil {
		return nil, err
	}
	if err := surveyor.Files(ctx, now.Digests, slices.Collect(maps.Keys(r.tree)), nil); err != nil {
		return nil, err
	}
	for _, tree := range []map[string]string{r.tree, now.Digests} {
		for name := range tree {
			was, is := r.tree[name], now.Digests[name]
			if was != is && !isOutput(was, is) && !isOfGit(name) {
				r.addUnrecorded(files, name, was)
			}
		}
	}
	return files, nil
}
