package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// An outset is the workspace as a role was given it, by the first cut or by a sync.
type outset struct {
	// pristine is the tree of the files that were committed.
	pristine string
	// files is the tree of all, with the uncommitted edits.
	files string
}

// earlierOutsets returns those that a state had before its syncs.
func (s *Store) earlierOutsets(ctx context.Context, of state) (outsets []outset, err error) {
	if of.earlier == "" {
		return nil, nil
	}
	out, err := s.run(ctx, "", "ls-tree", of.earlier)
	// Each outset is two lines of "MODE tree OBJECT NAME", in the order of their names.
	for fields := strings.Fields(out); len(fields) >= 8; fields = fields[8:] {
		outsets = append(outsets, outset{files: fields[2], pristine: fields[6]})
	}
	return outsets, err
}

// remember returns a state's earlier, with its present outset added.
func (s *Store) remember(ctx context.Context, was state) (string, error) {
	outsets, err := s.earlierOutsets(ctx, was)
	if err != nil {
		return "", err
	}
	pristine, err := s.run(ctx, "", "rev-parse", s.pristineTree(was)+"^{tree}")
	if err != nil {
		return "", err
	}
	present := outset{pristine: strings.TrimSpace(pristine), files: was.origin()}
	if slices.Contains(outsets, present) {
		return was.earlier, nil
	}
	var entries strings.Builder
	for i, o := range append(outsets, present) {
		fmt.Fprintf(&entries, "040000 tree %s\t%06d-files\n040000 tree %s\t%06[2]d-pristine\n", o.files, i, o.pristine)
	}
	tree, err := s.borrowing(s.recorder()).Git(ctx, workspace.Command{Args: []string{"mktree"}, Stdin: entries.String()})
	return strings.TrimSpace(tree), err
}
