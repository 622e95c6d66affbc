package memory

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	noteSuffix   = ".md"
	maxNameBytes = 100
	// maxGivenBytes is how much agents get of a note that a person has made longer than they may.
	maxGivenBytes = 4 * facade.MaxNoteBytes
)

// A Note is one as people are shown it.
type Note struct {
	// Name is that of its file, without ".md".
	Name string `json:"name"`
	// Description is its own, or else its first line.
	Description string `json:"description"`
	// Stale says that one of its files has changed, or that it has a Problem and so nobody can tell.
	Stale bool `json:"stale"`
	// Changed lists those files.
	Changed []string `json:"changed,omitempty"`
	// Problem says what is wrong with its file. Empty means nothing.
	Problem string `json:"problem,omitempty"`
	// Run is the id of the run that wrote it. Empty means that it names none.
	Run string `json:"run,omitempty"`
	// Files holds the digests of the files that it rests on, by their paths from the top of the repository.
	Files map[string]string `json:"files,omitempty"`
	// Modified is the time of its file.
	Modified time.Time `json:"modified"`
	// Path is that of its file.
	Path string `json:"path"`
	// Text is all of it but the front matter.
	Text string `json:"text,omitempty"`

	// formerDescription is the one that an agent gave it, if a person has edited it since.
	formerDescription string
}

// WhyStale says in a few words why the note is stale, or returns "".
func (n Note) WhyStale() string {
	if n.Problem != "" {
		return n.Problem
	}
	return whyStale(n.Changed)
}

var (
	validName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_. -]*$`)
	})
	// credential matches those whose form gives them away, whoever they belong to.
	credential = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*-----|$)|\b(` +
			`sk-(ant|proj|or|svcacct|admin)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|` +
			`glpat-[\w-]{20,}|xox[abprs]-[\w-]{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35}|` +
			`[0-9a-f]{32}\.[A-Za-z0-9]{16}\b|(hf|npm)_[A-Za-z0-9]{30,}|[sr]k_live_\w{20,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]+)`)
	})
)

func blankCredentials(text string) string { return credential().ReplaceAllString(text, "[redacted]") }

// NewNote returns the note that a model means by a name and a text, without any credentials. An error says why
// it cannot be stored.
func NewNote(name, text string) (facade.Note, error) {
	name = strings.TrimSuffix(strings.TrimSpace(name), noteSuffix)
	if len(name) > maxNameBytes || !validName().MatchString(name) || !filepath.IsLocal(name) || credential().MatchString(name) {
		return facade.Note{}, fmt.Errorf("the name must start with a letter or a digit, and have at most %d bytes "+
			"of letters, digits, spaces, dots, - and _, as in build-commands", maxNameBytes)
	}
	if strings.EqualFold(name+noteSuffix, IndexFile) {
		return facade.Note{}, errors.New("that is the name of the index, which is kept up for you; choose another")
	}
	text, err := textfile.Clean([]byte(text))
	text = strings.TrimSpace(blankCredentials(withoutFrontMatter(text)))
	switch {
	case err != nil || text == "":
		return facade.Note{}, errors.New("the text must be plain text that is not blank")
	case len(text) > facade.MaxNoteBytes:
		return facade.Note{}, fmt.Errorf("the text has %d bytes, and may have %d; keep only what a later task needs",
			len(text), facade.MaxNoteBytes)
	}
	return facade.Note{Name: name, Text: text}, nil
}

// names returns those of all notes, in order.
func (s *Store) names() (names []string, err error) {
	files, err := s.filesIn("", noteSuffix)
	for _, file := range files {
		if !strings.EqualFold(file, IndexFile) {
			names = append(names, strings.TrimSuffix(file, noteSuffix))
		}
	}
	return names, err
}

// among returns the one of names that someone means by name, or "". Case counts only where it has to, since it
// does not on every file system.
func among(names []string, name string) string {
	for _, meant := range []string{name, strings.TrimSuffix(name, noteSuffix)} {
		at := slices.Index(names, meant)
		if at < 0 {
			at = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, meant) })
		}
		if at >= 0 {
			return names[at]
		}
	}
	return ""
}

// Notes returns all that there are, in the order of their names.
func (s *Store) Notes() ([]Note, error) {
	names, err := s.names()
	now := s.newDigests()
	notes := []Note{}
	for _, name := range names {
		notes = append(notes, s.load(name, now))
	}
	return notes, err
}

// Note returns the one with a name, or nil.
func (s *Store) Note(name string) (*Note, error) {
	names, err := s.names()
	if name = among(names, name); err != nil || name == "" {
		return nil, err
	}
	return new(s.load(name, s.newDigests())), nil
}

func (s *Store) load(name string, now digests) Note {
	note := Note{Name: name, Path: filepath.Join(s.Folder, name+noteSuffix)}
	if info, err := os.Stat(note.Path); err == nil {
		note.Modified = info.ModTime().UTC().Truncate(time.Second)
	}
	var front frontMatter
	file, err := s.read(name+noteSuffix, maxFileBytes)
	if err == nil {
		front, note.Text, err = parse(file)
	}
	if err != nil {
		note.Problem = strings.TrimPrefix(err.Error(), note.Path+": ")
	}
	if front.Metadata.Run != "" {
		note.formerDescription = s.formerDescription(name, file)
	}
	if front.Description == note.formerDescription { // It only repeats a first line that may be gone.
		front.Description = ""
	}
	note.Text = blankCredentials(note.Text)
	note.Description = describe(blankCredentials(front.Description), note.Text)
	note.Run, note.Files = front.Metadata.Run, front.Metadata.Files
	note.Changed = now.changedAmong(note.Files)
	note.Stale = note.WhyStale() != ""
	return note
}

// formerDescription returns the one that an agent last gave a note, unless its file is still as the agent wrote it.
func (s *Store) formerDescription(name, file string) string {
	h, _ := s.historyOf(name + noteSuffix) // Without one, the file is taken as it is.
	written := slices.DeleteFunc(h, func(v version) bool { return v.Run == "" }).standing().Text
	if written == file {
		return ""
	}
	front, _, _ := parse(written) // It is as format has made it.
	return front.Description
}

// Snapshot returns the notes as agents are to be given them from now on.
func (s *Store) Snapshot() (*facade.Memory, error) {
	notes, err := s.Notes()
	if err != nil {
		return nil, err
	}
	snapshot := &facade.Memory{Folder: s.Folder}
	tell := func(format string, args ...any) {
		snapshot.Problems = append(snapshot.Problems, fmt.Sprintf(format, args...))
	}
	if len(notes) > facade.MaxNotes {
		tell("memory has %d notes, and agents get only the %d newest; delete some with: glmflow memory forget NAME",
			len(notes), facade.MaxNotes)
		slices.SortStableFunc(notes, func(a, b Note) int { return b.Modified.Compare(a.Modified) })
		notes = notes[:facade.MaxNotes]
		slices.SortFunc(notes, func(a, b Note) int { return strings.Compare(a.Name, b.Name) })
	}
	var given []Note
	for _, note := range notes {
		if note.Problem != "" {
			tell("the note %s needs mending: %s", note.Path, note.Problem)
		} else if len(note.Text) > maxGivenBytes {
			tell("agents get only the first %d KiB of the note %s; split it", maxGivenBytes>>10, note.Path)
		}
		if note.Text != "" || note.Description != "" {
			given = append(given, note)
			snapshot.Notes = append(snapshot.Notes, facade.Note{
				Name: note.Name, Text: textfile.Clip(note.Text, maxGivenBytes),
				Stale: note.WhyStale(), Changed: s.inWorkspace(note.Changed),
			})
		}
	}
	index, err := s.read(IndexFile, maxIndexFileBytes)
	if err != nil {
		tell("agents get a list of the notes in place of the index: %v", err)
	}
	snapshot.Index = indexOf(blankCredentials(index), given)
	return snapshot, nil
}

// Remember stores a note that a run has written, in place of any with its name.
func (s *Store) Remember(run string, written facade.Note) error {
	note, err := NewNote(s.redact(written.Name), s.redact(written.Text))
	if err != nil {
		return err
	}
	return s.locked(func() error {
		names, err := s.names()
		if err != nil {
			return err
		}
		if known := among(names, note.Name); known != "" {
			note.Name = known
		} else if len(names) >= facade.MaxNotes {
			return fmt.Errorf("memory has %d notes, which is the limit; delete some with: glmflow memory forget NAME",
				len(names))
		}
		note.Sources = written.Sources
		front := frontMatter{
			Name:        note.Name,
			Description: describe("", note.Text),
			Metadata:    metadata{Type: "project", Run: run, Files: s.filesOf(note, s.load(note.Name, s.newDigests()))},
		}
		file, err := format(front, note.Text)
		if err != nil {
			return err
		}
		if _, _, err := s.revise(note.Name+noteSuffix, func(h history) history { return h.with(run, file) }); err != nil {
			return err
		}
		return s.updateIndex(note.Name, file)
	})
}

// Forget deletes a note for good. It returns the note's name, or "" if there is none.
func (s *Store) Forget(name string) (string, error) {
	names, err := s.names()
	if name = among(names, name); err != nil || name == "" {
		return "", err
	}
	return name, s.locked(func() error {
		if err := s.erase(name + noteSuffix); err != nil {
			return err
		}
		return s.updateIndex(name, "")
	})
}
