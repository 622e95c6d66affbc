package memory

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

const (
	// IndexFile is the name of the index.
	IndexFile         = "MEMORY.md"
	maxIndexFileBytes = 256 << 10
)

// link matches a Markdown link to a file beside the index, with or without angle brackets.
var link = regexp.MustCompile(`\]\(<?(?:\./)?([^/:<>\n]+?)\.md>?\)`)

// noteOf returns the name of the note that a line of the index is about, or "".
func noteOf(line string) string {
	match := link.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	if name, err := url.PathUnescape(match[1]); err == nil {
		return name
	}
	return match[1]
}

// lineOf returns the line that the index has for a note, unless a person writes another.
func lineOf(name, description string) string {
	target := name + noteSuffix
	if strings.ContainsAny(target, " ()") {
		target = "<" + target + ">"
	}
	return fmt.Sprintf("- [%s](%s) — %s", name, target, description)
}

// updateIndex gives the index the line for a note whose file now has a content, or takes that line out if the
// content is empty. All other lines stay as people have left them. Hold the lock.
func (s *Store) updateIndex(name, file string) error {
	index, unreadable := s.read(IndexFile, maxIndexFileBytes)
	if unreadable != nil {
		return nil //nolint:nilerr // It is left as it is. Snapshot tells people, and lists the notes without it.
	}
	entry := ""
	if file != "" {
		front, text, _ := parse(file) // If it cannot be taken apart, it is all text.
		entry = lineOf(name, describe(front.Description, text)) + "\n"
	}
	var updated strings.Builder
	for line := range strings.Lines(index) {
		if strings.EqualFold(noteOf(line), name) {
			updated.WriteString(entry)
			entry = ""
		} else {
			updated.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return s.write(IndexFile, updated.String()+entry)
}

// indexOf returns the index as agents get it: the file's lines, without those of notes that are gone, with one
// for each note that it leaves out, and with a mark on those that are stale.
func indexOf(file string, notes []Note) string {
	var names, lines []string
	byName, isListed := map[string]Note{}, map[string]bool{}
	for _, note := range notes {
		names = append(names, note.Name)
		byName[note.Name] = note
	}
	list := func(note Note, line string) {
		isListed[note.Name] = true
		if line == lineOf(note.Name, note.formerDescription) { // A person has edited the note, and not its line.
			line = lineOf(note.Name, note.Description)
		}
		if note.Stale { // The mark comes first, where no cut reaches it.
			line = "- (stale: " + note.WhyStale() + ") " + strings.TrimLeft(line, "-* \t")
		}
		lines = append(lines, line)
	}
	for line := range strings.Lines(file) {
		line = strings.TrimRight(line, " \t\n")
		if named := noteOf(line); named == "" && line != "" {
			lines = append(lines, line)
		} else if name := among(names, named); name != "" {
			list(byName[name], line)
		}
	}
	for _, note := range notes {
		if !isListed[note.Name] {
			list(note, lineOf(note.Name, note.Description))
		}
	}
	return strings.Join(lines, "\n")
}
