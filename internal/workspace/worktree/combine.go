package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// maxCombinedBytes is the size of the largest file whose changes are joined line by line.
const maxCombinedBytes = 64 << 20

// The names of the two sides, in the markers of a conflict.
const (
	ownSide       = "this checkout"
	workspaceSide = "the workspace"
)

// A verdict says how two changes to one file went together.
type verdict int

const (
	// joined means that the result has both.
	joined verdict = iota
	// marked means that the result has markers around the lines that both changed.
	marked
	// irreconcilable means that there is no result, as for a binary file.
	irreconcilable
)

// combine joins what the role and the workspace have each made of a file. Call it with the lock.
func (s *Store) combine(ctx context.Context, base, roles, workspaces entry) (entry, verdict, error) {
	switch {
	case roles == workspaces, workspaces == base:
		return roles, joined, nil
	case roles == base:
		return workspaces, joined, nil
	case !roles.isFile() || !workspaces.isFile() || !base.isFile() && base.Mode != "":
		return entry{}, irreconcilable, nil
	}
	result := entry{Mode: workspaces.Mode}
	if workspaces.Mode == base.Mode {
		result.Mode = roles.Mode
	}
	switch {
	case roles.Blob == workspaces.Blob, workspaces.Blob == base.Blob:
		result.Blob = roles.Blob
	case roles.Blob == base.Blob:
		result.Blob = workspaces.Blob
	default:
		blob, how, err := s.combineLines(ctx, roles.Blob, base.Blob, workspaces.Blob)
		return entry{result.Mode, blob}, how, err
	}
	return result, joined, nil
}

// combineLines merges the role's, the base's and the workspace's version. An empty name stands for an empty file.
func (s *Store) combineLines(ctx context.Context, blobs ...string) (string, verdict, error) {
	sizes, err := s.sizesOf(ctx, blobs)
	if err != nil || slices.Max(sizes) > maxCombinedBytes {
		return "", irreconcilable, err
	}
	var paths []string
	for i, blob := range blobs {
		path := filepath.Join(s.dir, fmt.Sprint("merging-", i))
		defer func() { _ = os.Remove(path) }()
		if err := s.saveBlob(ctx, path, blob); err != nil {
			return "", irreconcilable, err
		}
		paths = append(paths, path)
	}
	args := []string{"merge-file", "--quiet", "-L", ownSide, "-L", "before both", "-L", workspaceSide}
	_, err = s.run(ctx, "", append(args, paths...)...)
	// git exits with the number of conflicts, up to this. It gives a higher code for a binary file.
	const mostConflicts = 127
	how := joined
	switch code := workspace.GitExitCode(err); {
	case code > mostConflicts:
		return "", irreconcilable, nil
	case code > 0:
		how = marked
	case err != nil:
		return "", irreconcilable, err
	}
	blob, err := s.keepFile(ctx, paths[0])
	return blob, how, err
}

// saveBlob writes a content of the store to a private file. An empty name gives an empty file.
func (s *Store) saveBlob(ctx context.Context, path, blob string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if blob != "" {
		err = s.copyBlob(ctx, file, blob)
	}
	return errors.Join(err, file.Close())
}

// sizesOf returns the number of bytes in each blob that has a name.
func (s *Store) sizesOf(ctx context.Context, blobs []string) (sizes []int64, err error) {
	out, err := s.run(ctx, joinLines("", blobs...), "cat-file", "--buffer", "--batch-check=%(objectsize)")
	for line := range strings.Lines(out) {
		size, err := strconv.ParseInt(strings.TrimSpace(line), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the store lacks a file: %s", strings.TrimSpace(line))
		}
		sizes = append(sizes, size)
	}
	return sizes, err
}
