package web

import (
	"context"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/undo"
)

const (
	// filePatchBytes bounds the patch of one file, and allPatchesBytes those of all files together.
	filePatchBytes  = 256 << 10
	allPatchesBytes = 16 << 20
)

// changes is what a run did to the workspace.
type changes struct {
	// Report has the patch of all files as one text, which is cut to textBytes.
	undo.Report
	// Changed has every file, each with its own patch.
	Changed []changedFile `json:"changed"`
}

// A changedFile is a file with its part of a patch.
type changedFile struct {
	undo.File
	// Patch has the hunks, after a line that says so if the file is binary or its mode has changed.
	Patch string `json:"patch"`
	// Added counts the lines that the whole patch adds.
	Added int `json:"added"`
	// Removed counts those that it removes.
	Removed int `json:"removed"`
	// IsCut says that Patch is only the start.
	IsCut bool `json:"isCut,omitempty"`
}

func (s *api) changes(ctx context.Context, run string) (changes, error) {
	report, err := s.app.Diff(ctx, run)
	if err != nil {
		return changes{}, err
	}
	patches := map[string]changedFile{}
	for _, file := range splitPatch(report.Patch) {
		patches[file.Path] = file
	}
	all := changes{Report: *report, Changed: []changedFile{}}
	for _, file := range report.Files {
		changed := patches[file.Path]
		changed.File = file
		all.Changed = append(all.Changed, changed)
	}
	all.Patch = textfile.Clip(all.Patch, textBytes)
	return all, nil
}

// branch returns the files that a branch of unmerged work changes.
func (s *api) branch(ctx context.Context, run, name string) ([]changedFile, error) {
	patch, err := s.app.UnmergedPatch(ctx, run, name)
	return splitPatch(patch), err
}

// splitPatch divides git's patch, made without renames, by file. It cuts each part by itself.
func splitPatch(patch string) []changedFile {
	files := []changedFile{}
	for _, part := range strings.Split("\n"+patch, "\ndiff --git ")[1:] {
		names, body, _ := strings.Cut(part, "\n")
		// A file that has become a link, or the reverse, has two parts in a row.
		if path := pathIn(names); len(files) == 0 || files[len(files)-1].Path != path {
			files = append(files, changedFile{File: undo.File{Path: path}})
		}
		files[len(files)-1].addPart(strings.TrimSuffix(body, "\n") + "\n")
	}
	total := 0
	for _, file := range files {
		total += min(len(file.Patch), filePatchBytes)
	}
	limit := filePatchBytes
	if total > allPatchesBytes {
		limit = allPatchesBytes / len(files)
	}
	for i := range files {
		files[i].IsCut = len(files[i].Patch) > limit
		files[i].Patch = textfile.Clip(files[i].Patch, limit)
	}
	return files
}

// pathIn returns the file that a part of a patch is about, from the two names in its first line. They differ only
// in their prefixes, a/ and b/. git quotes a name that is not plain ASCII, as Go would.
func pathIn(names string) string {
	name := names[:len(names)/2]
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, path, _ := strings.Cut(name, "/")
	return workspace.Spell(path)
}

// addPart takes in the lines that follow a "diff --git".
func (f *changedFile) addPart(body string) {
	head, hunks, hasHunks := strings.Cut(body, "\n@@")
	for line := range strings.Lines(head + "\n") {
		if strings.HasPrefix(line, "Binary files") {
			f.Patch += "The file is binary.\n"
		} else if strings.HasPrefix(line, "old mode") || strings.HasPrefix(line, "new mode") {
			f.Patch += line
		}
	}
	if hasHunks {
		f.Patch += "@@" + hunks
		f.Added += strings.Count(hunks, "\n+")
		f.Removed += strings.Count(hunks, "\n-")
	}
}
