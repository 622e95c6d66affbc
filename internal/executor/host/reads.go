package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

// The limits of what a script can read with one call.
const (
	maxEntries       = 2000
	maxGrepBytes     = 256 << 10
	maxReadBytes     = 16 << 20
	maxDiffBytes     = 512 << 10
	maxArtifactBytes = 20 << 20
	defaultCommits   = 20
	maxCommits       = 100
)

// read serves the calls of files and git.
func read(ctx context.Context, w *workspace.Workspace, call facade.Call) (any, error) {
	if call.Op == facade.OpGitLog {
		count := float64(defaultCommits)
		err := call.Arg(0, &count)
		if err != nil || !isWhole(count, 1, maxCommits) {
			return nil, fmt.Errorf("the count of git.log must be a whole number from 1 to %d", maxCommits)
		}
		return w.Log(ctx, int(count))
	}
	var first, second string
	if err := errors.Join(call.Arg(0, &first), call.Arg(1, &second)); err != nil {
		return nil, fmt.Errorf("%s: %w", call.Op, err)
	}
	switch call.Op {
	case facade.OpGitStatus:
		return w.Status(ctx)
	case facade.OpGitChangedFiles:
		return w.ChangedFiles(ctx, first)
	case facade.OpGitDiff:
		diff, err := w.Diff(ctx, first, second, maxDiffBytes)
		if errors.Is(err, workspace.ErrTooLarge) {
			err = fmt.Errorf("git.diff: %w; ask for one path at a time", err)
		}
		return diff, err
	}
	if first == "" {
		return nil, fmt.Errorf("the first argument of files.%s must be a string that is not empty", call.Op)
	}
	switch call.Op {
	case facade.OpRead:
		data, err := w.ReadFile(first, maxReadBytes)
		return string(textfile.Decode(data)), err
	case facade.OpGlob:
		paths, more, err := w.Glob(ctx, first, maxEntries)
		if more {
			err = facade.Failf(facade.WorldReadCapExceeded,
				"more than %d files match %s; narrow the pattern", maxEntries, first)
		}
		return paths, err
	case facade.OpGrep:
		return grep(ctx, w, first, second)
	}
	return nil, fmt.Errorf("this executor cannot do %s", call.Op)
}

// grep serves files.grep.
func grep(ctx context.Context, w *workspace.Workspace, pattern, glob string) ([]workspace.Match, error) {
	search := workspace.Search{Pattern: pattern, Glob: glob, MaxMatches: maxEntries, MaxBytes: maxGrepBytes}
	matches, more, err := w.Grep(ctx, search)
	if err != nil {
		return nil, err
	}
	if more || !fitsAsJSON(matches, maxGrepBytes) {
		return nil, facade.Failf(facade.WorldReadCapExceeded,
			"more than %d lines or %d KiB match %s; narrow the pattern or the glob",
			maxEntries, maxGrepBytes>>10, pattern)
	}
	return matches, nil
}

// fitsAsJSON reports whether a value takes at most limit bytes as JSON.stringify writes it, which
// does not escape <, > and &.
func fitsAsJSON(value any, limit int) bool {
	encoder := json.NewEncoder(&workspace.Capped{Limit: limit + len("\n")})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value) == nil
}

// readArtifact returns the content of the file that artifact.file publishes.
func (e *Executor) readArtifact(w *workspace.Workspace, call facade.Call) ([]byte, error) {
	var path string
	if err := call.Arg(1, &path); err != nil {
		return nil, fmt.Errorf("artifact.file: %w", err)
	}
	data, err := w.ReadFile(path, maxArtifactBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = facade.Failf(facade.ArtifactSourceMissing, "%v", err)
	case errors.Is(err, workspace.ErrOutside):
		err = facade.Failf(facade.ArtifactPathOutsideWorkspace, "%v", err)
	case errors.Is(err, workspace.ErrTooLarge):
		err = facade.Failf(facade.ArtifactTooLarge, "%v", err)
	}
	return []byte(e.Redact(string(data))), err
}

// isWhole reports whether a number has no fraction, and lies from least to most.
func isWhole(number, least, most float64) bool {
	return number == math.Trunc(number) && number >= least && number <= most
}
