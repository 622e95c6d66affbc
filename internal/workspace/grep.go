package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/glmflow/glmflow/internal/workspace/ripgrep"
)

const (
	// binarySample is how much of a file is searched for a NUL, as git does.
	binarySample = 8000
	maxLineBytes = 64 << 20
)

// A Search finds lines in the workspace's text files that git does not ignore.
type Search struct {
	// Pattern is a regular expression in ripgrep's syntax.
	Pattern string
	// Glob narrows the files, as in ripgrep: without a slash it matches at any depth, and a
	// leading ! excludes. It may also name a folder. Empty means all files.
	Glob string
	// Path is a file or a folder to search in, and never a pattern. Glob may then start there too. Empty means the root.
	// A file that it names is searched even if it is binary.
	Path string
	// Context is how many lines before and after each match come with it.
	Context int
	// FirstOnly gives only the first match of each file.
	FirstOnly bool
	// Searching, if set, is called for each file that is searched.
	Searching func()
	// MaxMatches and MaxBytes bound the matches and their text. Zero means no bound.
	MaxMatches, MaxBytes int
}

// A Match is a line that a Search found.
type Match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
	// IsContext says that the line only stands near a match.
	IsContext bool `json:"-"`
}

// Grep returns the matches, and whether it stopped at a bound with more to find. The match that
// passes MaxBytes is included.
func (w *Workspace) Grep(ctx context.Context, search Search) (matches []Match, more bool, err error) {
	pattern, err := ripgrep.Compile(search.Pattern)
	if err != nil {
		return nil, false, fmt.Errorf("%w; the syntax is RE2, as in ripgrep: no lookaround or backreferences", err)
	}
	include, isWanted, err := w.filesOf(search)
	if err != nil {
		return nil, false, err
	}
	matches = []Match{}
	size, count := 0, 0
	found := func(match Match) error {
		if !match.IsContext {
			count++
		}
		if more = search.MaxMatches > 0 && count > search.MaxMatches; more {
			return fs.SkipAll
		}
		matches = append(matches, match)
		size += len(match.Text)
		if more = search.MaxBytes > 0 && size > search.MaxBytes; more {
			return fs.SkipAll
		}
		return nil
	}
	reader, buffer := bufio.NewReaderSize(nil, 2*binarySample), make([]byte, 64<<10)
	err = w.walk(ctx, include, reach{}, func(name string) error {
		if !isWanted(name) {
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
		isNamed := search.Path != "" && name == include
		if start, _ := reader.Peek(binarySample); bytes.IndexByte(start, 0) >= 0 && !isNamed {
			return nil
		}
		if search.Searching != nil {
			search.Searching()
		}
		lines := bufio.NewScanner(reader)
		lines.Buffer(buffer, maxLineBytes)
		if err := search.scan(ctx, pattern, name, lines, found); err != nil {
			return err
		}
		if err := lines.Err(); err != nil {
			return describe(name, err)
		}
		return ctx.Err()
	})
	return matches, more, err
}

// scan calls found with each line of one file that matches, or stands near one that does.
func (s Search) scan(
	ctx context.Context, pattern *ripgrep.Pattern, name string, lines *bufio.Scanner, found func(Match) error,
) error {
	var before []Match // The last lines, which are context if the next one matches.
	contextUntil := 0
	for line := 1; lines.Scan() && ctx.Err() == nil; line++ {
		isMatch := pattern.Match(lines.Bytes())
		if !isMatch && s.Context == 0 {
			continue
		}
		before = append(before, Match{Path: name, Line: line, Text: lines.Text(), IsContext: !isMatch})
		if isMatch {
			contextUntil = line + s.Context
		}
		if line > contextUntil {
			before = before[max(0, len(before)-s.Context):]
			continue
		}
		for _, match := range before {
			if err := found(match); err != nil {
				return err
			}
		}
		if s.FirstOnly {
			return nil
		}
		before = before[:0]
	}
	return nil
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

// filesOf returns the pattern of the files that a Search walks, and the test for those that it reads.
func (w *Workspace) filesOf(search Search) (include string, isWanted func(name string) bool, err error) {
	include, exclude := w.grepGlobs(search.Glob)
	start := w.belowRoot(filepath.ToSlash(search.Path))
	if !doublestar.ValidatePattern(exclude) || start != "." && !doublestar.ValidatePattern(w.GlobScope(include)) {
		return include, nil, fmt.Errorf("%q is not a valid glob; close each [ and {", search.Glob)
	}
	covers := func(pattern, name string) bool {
		return pattern != "" && (pattern == name || doublestar.MatchUnvalidated(pattern, name) ||
			doublestar.MatchUnvalidated(pattern+"/**", name))
	}
	switch {
	case start == ".":
		return include, func(name string) bool { return !covers(exclude, name) }, nil
	case w.isFile(start):
		return start, func(string) bool { return true }, nil
	}
	wanted := w.GlobScope(include)
	return escapeGlob(start) + "/**", func(name string) bool {
		inFolder := strings.TrimPrefix(name, start+"/")
		return (covers(wanted, name) || covers(wanted, inFolder)) && !covers(exclude, name) && !covers(exclude, inFolder)
	}, nil
}

// grepGlobs turns a Search's Glob into patterns for whole paths.
func (w *Workspace) grepGlobs(glob string) (include, exclude string) {
	glob, negated := strings.CutPrefix(glob, "!")
	if _, err := w.Resolve(glob); err != nil && strings.HasPrefix(glob, "/") {
		glob = "." + glob // A leading slash anchors a glob at the root.
	}
	if mode, ok := w.stat(glob); ok && mode.IsDir() {
		glob = escapeGlob(w.belowRoot(filepath.ToSlash(glob))) + "/**"
	} else if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	if !negated {
		return glob, ""
	}
	if w.isFile(glob) {
		return "**", escapeGlob(w.belowRoot(glob))
	}
	return "**", w.GlobScope(glob)
}
