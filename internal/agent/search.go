package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	maxGlobPaths   = 500
	maxGrepMatches = 200
	maxMatchBytes  = 400
	// maxGrepBytes bounds the matching lines that are held before they are cut.
	maxGrepBytes = 16 << 20
)

type globInput struct {
	// Pattern is relative to the workspace.
	Pattern string `json:"pattern" jsonschema:"Such as src/**/*.{ts,tsx}. * stays within one folder, and ** crosses folders."`
}

func (w workbench) globTool() tool {
	description := fmt.Sprintf("List the files whose paths match a pattern, at most %d. "+
		"What git ignores is skipped unless the pattern starts with its path.", maxGlobPaths)
	return readOnly(newTool("glob", description, w.glob))
}

func (w workbench) glob(ctx context.Context, in globInput, call invocation) (string, error) {
	w.NoteAgentsGlob(ctx, call.touched, in.Pattern)
	paths, more, err := w.GlobUnignored(ctx, in.Pattern, maxGlobPaths)
	if err != nil {
		return "", err
	}
	if len(paths) == 0 {
		return "No file matches. To search in every folder, start the pattern with **/.", nil
	}
	return listing(paths, more, "narrow the pattern to a folder or a kind of file"), nil
}

type grepInput struct {
	// Pattern is matched against each line by itself.
	Pattern string `json:"pattern" jsonschema:"A regular expression in RE2 syntax. Start it with (?i) to ignore case."`
	// Glob is empty to search the whole workspace.
	Glob string `json:"glob,omitempty" jsonschema:"Where to search: a file, a folder, or a pattern such as *.go or src/**/*.ts. The default is everywhere."`
}

func (w workbench) grepTool() tool {
	description := fmt.Sprintf("Find the lines that match a regular expression, in the text files that git does "+
		"not ignore. Gives at most %d, each as path:line:text.", maxGrepMatches)
	return readOnly(newTool("grep", description, w.grep))
}

func (w workbench) grep(ctx context.Context, in grepInput, call invocation) (string, error) {
	search := workspace.Search{Pattern: in.Pattern, Glob: in.Glob, MaxMatches: maxGrepMatches, MaxBytes: maxGrepBytes}
	w.NoteAgentsGrep(ctx, call.touched, in.Glob)
	matches, more, err := w.Grep(ctx, search)
	if err != nil {
		return "", err
	}
	for _, path := range workspace.PathsOf(matches) {
		w.NoteRead(call.touched, path)
	}
	if len(matches) == 0 {
		return "No line matches.", nil
	}
	var lines []string
	for _, match := range matches {
		text := textfile.Clip(w.clean(match.Text), maxMatchBytes)
		lines = append(lines, fmt.Sprintf("%s:%d:%s", match.Path, match.Line, text))
	}
	return listing(lines, more, "narrow the pattern or the glob"), nil
}

// listing joins as many lines as fit, and says how to get the rest.
func listing(lines []string, more bool, advice string) string {
	size := 0
	for i, line := range lines {
		size += len(line) + 1
		if size > maxOutputBytes {
			lines = lines[:i]
			more = true
			break
		}
	}
	text := strings.Join(lines, "\n")
	if more {
		text += fmt.Sprintf("\n(there are more than these %d; for the rest, %s)", len(lines), advice)
	}
	return text
}
