package host

import (
	"context"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
)

// footprintOf returns the files that a script's read depends on, given the value that it found. It
// returns nil for a command or a call of git, which may depend on anything.
func footprintOf(ctx context.Context, w *workspace.Workspace, call facade.Call, value any) *facade.Footprint {
	argument := func(index int) (text string) {
		_ = call.Arg(index, &text) // The read has accepted it.
		return text
	}
	switch call.Op {
	case facade.OpRead:
		return &facade.Footprint{Read: w.Names(argument(0))}
	case facade.OpGlob:
		paths, _ := value.([]string)
		scope := w.GlobScope(argument(0))
		return &facade.Footprint{Pattern: scope, Ignored: w.LooksInIgnored(ctx, scope), NamesOnly: true, Read: paths}
	case facade.OpGrep:
		matches, _ := value.([]workspace.Match)
		paths := w.Names(workspace.PathsOf(matches)...)
		scope := w.GrepScope(argument(1))
		return &facade.Footprint{Pattern: scope, Ignored: w.LooksInIgnored(ctx, scope), Read: paths}
	}
	return nil
}
