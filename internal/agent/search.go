package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	maxGlobPaths   = 500
	maxGrepMatches = 200
	maxMatchBytes  = 400
	// maxGrepBytes bounds the matching lines that are held before they are cut.
	maxGrepBytes = 16 << 20
)

func (w workbench) globTool() tool {
	return readOnly(newTool("glob",
		fmt.Sprintf("List the files whose paths match a pattern, at most %d. What git ignores is skipped unless the pattern starts with its path.", maxGlobPaths),
		w.glob,
		param{name: "pattern", kind: "string", about: "Such as src/**/*.{ts,tsx}. * stays within one folder, and ** crosses folders.", required: true},
	))
}

func (w workbench) glob(ctx context.Context, args arguments) (string, error) {
	args.touched.Searched = true
	paths, more, err := w.GlobUnignored(ctx, args.text("pattern"), maxGlobPaths)
	if err != nil {
		return "", err
	}
	if len(paths) == 0 {
		return "No file matches. To search in every folder, start the pattern with **/.", nil
	}
	return listing(paths, more, "narrow the pattern to a folder or a kind of file"), nil
}

func (w workbench) grepTool() tool {
	return readOnly(newTool("grep",
		fmt.Sprintf("Find the lines that match a regular expression, in the text files that git does not ignore. Gives at most %d, each as path:line:text.", maxGrepMatches),
		w.grep,
		param{name: "pattern", kind: "string", about: "A regular expression in RE2 syntax. Start it with (?i) to ignore case.", required: true},
		param{name: "glob", kind: "string", about: "Where to search: a file, a folder, or a pattern such as *.go or src/**/*.ts. The default is everywhere."},
	))
}

func (w workbench) grep(ctx context.Context, args arguments) (string, error) {
	search := workspace.Search{Pattern: args.text("pattern"), Glob: args.text("glob"), MaxMatches: maxGrepMatches, MaxBytes: maxGrepBytes}
	matches, more, err := w.Grep(ctx, search)
	if err != nil {
		return "", err
	}
	args.touched.Searched, args.touched.Read = true, w.Names(workspace.PathsOf(matches)...)
	if len(matches) == 0 {
		return "No line matches.", nil
	}
	var lines []string
	for _, match := range matches {
		lines = append(lines, fmt.Sprintf("%s:%d:%s", match.Path, match.Line, clip(w.clean(match.Text), maxMatchBytes)))
	}
	return listing(lines, more, "narrow the pattern or the glob"), nil
}

// listing joins as many lines as fit, and says how to get the rest.
func listing(lines []string, more bool, advice string) string {
	size := 0
	for i, line := range lines {
		if size += len(line) + 1; size > maxOutputBytes {
			lines, more = lines[:i], true
			break
		}
	}
	text := strings.Join(lines, "\n")
	if more {
		text += fmt.Sprintf("\n(there are more than these %d; for the rest, %s)", len(lines), advice)
	}
	return text
}
