package memory

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/plainjson"
)

const (
	historyFolder = ".history"
	// A history drops its oldest versions once it is past either of these.
	maxVersions     = 20
	maxHistoryBytes = 4 << 20
	// maxFileBytes bounds a note's or a value's file.
	maxFileBytes = 2 << 20
)

// A version is one content that a file has had.
type version struct {
	// Run is the id of the run that wrote it. Empty means that a person did.
	Run string `json:"run,omitempty"`
	// Text is the content. Empty means that there was no file.
	Text string `json:"text,omitempty"`
	// Retracted says that the run is undone.
	Retracted bool `json:"retracted,omitempty"`
}

// A history holds the versions of one file, oldest first. The file has the last that is not retracted. So runs
// can be undone and redone in any order, and what a person wrote afterwards always stays.
type history []version

// standing returns the version that the file is to have.
func (h history) standing() version {
	for _, v := range slices.Backward(h) {
		if !v.Retracted {
			return v
		}
	}
	return version{}
}

// following returns the history with the file's present text in it, which a person may have changed.
func (h history) following(text string) history {
	// The history is written before the file, so after a kill the file may still have another of its versions.
	isKnown := text != "" && slices.ContainsFunc(h, func(v version) bool { return v.Text == text })
	if isKnown || text == h.standing().Text {
		return h
	}
	return append(h, version{Text: text})
}

// with returns the history after a run has written the file.
func (h history) with(run, text string) history {
	if last := len(h) - 1; last >= 0 && h[last].Run == run {
		h = h[:last]
	}
	h = append(h, version{Run: run, Text: text})
	size := 0
	for i, v := range slices.Backward(h) {
		size += len(v.Text)
		if len(h)-i > maxVersions || size > maxHistoryBytes {
			return h[i+1:]
		}
	}
	return h
}

func historyFile(file string) string { return path.Join(historyFolder, file+".json") }

func (s *Store) historyOf(file string) (h history, err error) {
	const limit = 8 * maxHistoryBytes // JSON may take six bytes for one.
	text, err := s.read(historyFile(file), limit)
	if err == nil && text != "" && json.Unmarshal([]byte(text), &h) != nil {
		err = fmt.Errorf("%s is damaged; delete it, which loses only what an undo would bring back",
			path.Join(s.Folder, historyFile(file)))
	}
	return h, err
}

// revise changes a file by way of its history, and returns what it held before. Hold the lock.
func (s *Store) revise(file string, change func(history) history) (before string, after history, err error) {
	before, err = s.read(file, maxFileBytes)
	if err != nil {
		return "", nil, err
	}
	h, err := s.historyOf(file)
	if err != nil {
		return "", nil, err
	}
	h = change(h.following(before))
	if err := s.write(historyFile(file), plainjson.Text(h)); err != nil {
		return "", nil, err
	}
	if text := h.standing().Text; text != before {
		err = s.write(file, text)
	}
	return before, h, err
}

// erase deletes a file with its history, so that no undo or redo brings it back. Hold the lock.
func (s *Store) erase(file string) error {
	if err := s.write(historyFile(file), ""); err != nil {
		return err
	}
	return s.write(file, "")
}

// A Change is what an undo or a redo has done to a note or a value.
type Change struct {
	// Kind is "note" or "value".
	Kind string `json:"kind"`
	// Name is the note's, or the value's key.
	Name string `json:"name"`
	// Outcome is "removed", "restored", or "kept" if a person or a later run has written it since.
	Outcome string `json:"outcome"`
}

// Retract takes back the notes and values that the runs wrote. What they had replaced comes back.
func (s *Store) Retract(runs ...string) ([]Change, error) { return s.mark(runs, true) }

// Reinstate is the reverse of Retract.
func (s *Store) Reinstate(runs ...string) ([]Change, error) { return s.mark(runs, false) }

func (s *Store) mark(runs []string, retracted bool) (changes []Change, err error) {
	files, err := s.filesWithHistory()
	if err != nil || files == nil {
		return nil, err
	}
	err = s.locked(func() (faults error) {
		for _, file := range files {
			change, err := s.markFile(file, runs, retracted)
			if change != nil {
				changes = append(changes, *change)
			}
			faults = errors.Join(faults, err)
		}
		return faults
	})
	return changes, err
}

func (s *Store) filesWithHistory() (files []string, err error) {
	for _, folder := range []string{"", valuesFolder} {
		names, err := s.filesIn(path.Join(historyFolder, folder), ".json")
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			files = append(files, path.Join(folder, strings.TrimSuffix(name, ".json")))
		}
	}
	return files, nil
}

// markFile is mark for one file. It returns nil if there is nothing to tell of it.
func (s *Store) markFile(file string, runs []string, retracted bool) (*Change, error) {
	isTheirs := func(v version) bool { return slices.Contains(runs, v.Run) }
	h, err := s.historyOf(file)
	if err != nil || !slices.ContainsFunc(h, isTheirs) {
		return nil, err
	}
	isNews := false
	before, h, err := s.revise(file, func(h history) history {
		for i, v := range h {
			if isTheirs(v) && v.Retracted != retracted {
				h[i].Retracted = retracted
				isNews = true
			}
		}
		return h
	})
	if err != nil {
		return nil, err
	}
	now := h.standing().Text
	change := &Change{Kind: "note", Name: strings.TrimSuffix(file, noteSuffix), Outcome: "restored"}
	switch {
	case now == before && (!isNews || now == ""):
		return nil, nil
	case now == before:
		change.Outcome = "kept"
	case now == "":
		change.Outcome = "removed"
	}
	if path.Dir(file) == valuesFolder {
		change.Kind, change.Name = "value", keyIn(now, before)
	} else if now != before {
		err = s.updateIndex(change.Name, now)
	}
	return change, err
}
