package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/glmflow/glmflow/internal/textfile"
)

// maxPlacesShown bounds the line numbers in a message about an edit.
const maxPlacesShown = 10

type editInput struct {
	// Path must name a file that exists.
	Path string `json:"path" jsonschema:"The file, relative to the workspace."`
	// Old may not be empty.
	Old string `json:"old_string" jsonschema:"The text to replace, without the line numbers that read_file adds."`
	// New is empty to delete Old.
	New string `json:"new_string" jsonschema:"The text to put in its place."`
	// All is false to refuse an Old that matches in more than one place.
	All bool `json:"replace_all,omitempty" jsonschema:"Replace every match. The default is false."`
}

func (w workbench) editTool() tool {
	const description = "Replace a piece of text in a file. The old text must match exactly, indentation included, " +
		"and in one place only. Line endings are handled for you."
	return w.withPaths(previewing(w, newTool("edit_file", description, w.edit), w.planEdit), "path")
}

// check refuses an edit that makes no sense for any file.
func (in editInput) check() error {
	switch withLF(in.Old) {
	case "":
		return errors.New("old_string is empty; to create a file use write_file, " +
			"and to insert text include a line next to it")
	case withLF(in.New):
		return errors.New("old_string and new_string are the same, so there is nothing to change")
	}
	return nil
}

func (w workbench) edit(ctx context.Context, in editInput, call invocation) (string, error) {
	if err := in.check(); err != nil {
		return "", err
	}
	w.NoteRead(call.touched, in.Path)
	abs, err := w.Resolve(in.Path)
	if err != nil {
		return "", withAccessHint(err)
	}
	defer lockFolder(ctx, abs)()
	c, err := w.planEdit(in, call)
	if err != nil {
		return "", err
	}
	if err := w.replaceFile(c.abs, c.after); err != nil {
		return "", fmt.Errorf("write %s: %w", in.Path, err)
	}
	call.edited(w.Rel(c.abs), c.before, c.after)
	return c.report, nil
}

// planEdit works out what an edit would do, and changes nothing.
func (w workbench) planEdit(in editInput, call invocation) (change, error) {
	if err := in.check(); err != nil {
		return change{}, err
	}
	path := in.Path
	from, to := withLF(in.Old), withLF(in.New)
	abs, err := w.Resolve(path)
	if err != nil {
		return change{}, withAccessHint(err)
	}
	data, err := w.ReadFile(path, maxEditBytes)
	if err != nil {
		return change{}, w.withPathHint(path, err)
	}
	if err := call.checkEdit(w.Rel(abs), data); err != nil {
		return change{}, err
	}
	file, err := decodeFile(path, data)
	if err != nil {
		return change{}, err
	}
	original := file.text
	text := withLF(original)
	places := find(text, from, !in.All)
	// In some encodings the second byte of a character looks like ASCII.
	mayBeInCharacter := func(place int) bool { return place > 0 && text[place-1] >= utf8.RuneSelf && text[place] >= '0' }
	switch {
	case file.isForeign() && (!isPlainASCII(from+to) || slices.ContainsFunc(places, mayBeInCharacter)):
		return change{}, refuseForeign(path)
	case len(places) == 0:
		return change{}, fmt.Errorf("old_string is not in %s, and nothing was changed; %s", path, w.nearMiss(text, from))
	case len(places) > 1 && !in.All:
		return change{}, fmt.Errorf("old_string matches %d places in %s (%s), and nothing was changed; "+
			"add lines around it until it matches one, or set replace_all",
			len(places), path, lineNumbers(text, places))
	case len(original)+len(places)*(len(to)-len(from)) > maxEditBytes:
		return change{}, fmt.Errorf("the edit would take %s past %d MiB, and nothing was changed", path, maxEditBytes>>20)
	}
	return change{
		path:   path,
		abs:    abs,
		before: data,
		after:  file.encode(splice(original, places, len(from), to)),
		report: fmt.Sprintf("Edited %s at %s.", w.Rel(abs), lineNumbers(text, places)),
	}, nil
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// find returns the offsets of part in text. Matches that overlap make an edit ambiguous too.
func find(text, part string, overlapping bool) []int {
	step := len(part)
	if overlapping {
		step = 1
	}
	var places []int
	for at := 0; ; at += step {
		next := strings.Index(text[at:], part)
		if next < 0 {
			return places
		}
		at += next
		places = append(places, at)
	}
}

// splice replaces length bytes at each place, both counted as if every CRLF were LF. Every other
// byte stays, so a file with mixed endings keeps them; new lines get the file's usual ending.
func splice(original string, places []int, length int, replacement string) string {
	if usesCRLF(original) {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	rest := original
	passed := 0 // The offset of rest, with each CRLF counted as one byte.
	takeUntil := func(offset int) string {
		n := 0
		for ; passed < offset; passed++ {
			if strings.HasPrefix(rest[n:], "\r\n") {
				n++
			}
			n++
		}
		taken := rest[:n]
		rest = rest[n:]
		return taken
	}
	var out strings.Builder
	for _, place := range places {
		out.WriteString(takeUntil(place))
		takeUntil(place + length)
		out.WriteString(replacement)
	}
	return out.String() + rest
}

func lineNumbers(text string, places []int) string {
	var numbers []string
	for _, place := range places[:min(len(places), maxPlacesShown)] {
		numbers = append(numbers, strconv.Itoa(1+strings.Count(text[:place], "\n")))
	}
	switch {
	case len(places) == 1:
		return "line " + numbers[0]
	case len(places) > maxPlacesShown:
		numbers = append(numbers, fmt.Sprintf("and %d more", len(places)-maxPlacesShown))
	}
	return "lines " + strings.Join(numbers, ", ")
}

// nearMiss shows where the longest line of the wanted text is, spacing aside. The usual causes
// of a miss are wrong indentation and a file that has changed since it was read.
func (w workbench) nearMiss(text, wanted string) string {
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	wantedLines := strings.Split(wanted, "\n")
	anchor := ""
	before := 0 // How many wanted lines come before the anchor.
	for i, line := range wantedLines {
		line = squeeze(line)
		if len(line) > len(anchor) {
			anchor = line
			before = i
		}
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if anchor == "" || !strings.Contains(squeeze(line), anchor) {
			continue
		}
		first := max(0, i-before)
		near := strings.Join(lines[first:min(len(lines), first+len(wantedLines))], "\n")
		return fmt.Sprintf("the nearest text starts at line %d, so copy from this, spaces and tabs included:\n%s",
			first+1, textfile.Clip(w.clean(legible(near)), maxLineBytes))
	}
	return "read the file again, and copy the text exactly, without line numbers"
}
