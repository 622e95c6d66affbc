package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// binarySample is how much of a file is searched for a NUL, as git does.
	binarySample = 8000
	maxLineBytes = 64 << 20
)

// A Search finds lines in the workspace's text files that git does not ignore.
type Search struct {
	// Pattern is a regular expression in RE2 syntax.
	Pattern string
	// Glob narrows the files, as in ripgrep: without a slash it matches at any depth, and a
	// leading ! excludes. It may also name a folder. Empty means all files.
	Glob string
	// MaxMatches and MaxBytes bound the matches and their text. Zero means no bound.
	MaxMatches, MaxBytes int
}

// A Match is a line that a Search found.
type Match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Grep returns the matches, and whether it stopped at a bound with more to find. The match that
// passes MaxBytes is included.
func (w *Workspace) Grep(ctx context.Context, search Search) (matches []Match, more bool, err error) {
	pattern, err := regexp.Compile(search.Pattern)
	if err != nil {
		return nil, false, fmt.Errorf("%w; the syntax is RE2, as in ripgrep: no lookaround or backreferences", err)
	}
	include, exclude := w.grepGlobs(search.Glob)
	if !doublestar.ValidatePattern(exclude) {
		return nil, false, fmt.Errorf("%q is not a valid glob; close each [ and {", search.Glob)
	}
	matches = []Match{}
	size := 0
	found := func(match Match) error {
		if more = search.MaxMatches > 0 && len(matches) == search.MaxMatches; more {
			return fs.SkipAll
		}
		matches, size = append(matches, match), size+len(match.Text)
		if more = search.MaxBytes > 0 && size > search.MaxBytes; more {
			return fs.SkipAll
		}
		return nil
	}
	reader, buffer := bufio.NewReaderSize(nil, 2*binarySample), make([]byte, 64<<10)
	err = w.walk(ctx, include, reach{}, func(name string) error {
		if doublestar.MatchUnvalidated(exclude, name) || doublestar.MatchUnvalidated(exclude+"/**", name) {
			return nil
		}
		file, err := w.OpenFile(name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		} else if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		reader.Reset(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		if start, _ := reader.Peek(binarySample); bytes.IndexByte(start, 0) >= 0 {
			return nil
		}
		lines := bufio.NewScanner(reader)
		lines.Buffer(buffer, maxLineBytes)
		for line := 1; lines.Scan() && ctx.Err() == nil; line++ {
			if pattern.Match(lines.Bytes()) {
				if err := found(Match{Path: name, Line: line, Text: lines.Text()}); err != nil {
					return err
				}
			}
		}
		if err := lines.Err(); err != nil {
			return describe(name, err)
		}
		return ctx.Err()
	})
	return matches, more, err
}

// PathsOf lists the files that have matches.
func PathsOf(matches []Match) (paths []string) {
	for i, match := range matches {
		if i == 0 || match.Path != matches[i-1].Path {
			paths = append(paths, match.Path)
		}
	}
	return paths
}

// grepGlobs turns a Search's Glob into patterns for whole paths.
func (w *Workspace) grepGlobs(glob string) (include, exclude string) {
	glob, negated := strings.CutPrefix(glob, "!")
	if _, err := w.Resolve(glob); err != nil && strings.HasPrefix(glob, "/") {
		glob = "." + glob // A leading slash anchors a glob at the root.
	}
	if mode, ok := w.stat(glob); ok && mode.IsDir() {
		if glob = strings.TrimSuffix(glob, "/"); glob == "" {
			glob = "."
		}
		glob += "/**"
	} else if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	if negated {
		return "**", path.Clean(glob)
	}
	return glob, ""
}
