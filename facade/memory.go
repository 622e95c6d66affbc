package facade

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// The limits of a project's memory.
const (
	// MaxNotes is how many notes agents are given, and may fill a project's memory with.
	MaxNotes = 200
	// MaxNoteBytes bounds the text of a note that an agent writes.
	MaxNoteBytes = 8 << 10
	// MaxKeyBytes bounds a key of memory.get and memory.set.
	MaxKeyBytes = 256
	// MaxValueBytes bounds the JSON of a value of memory.set.
	MaxValueBytes = 1 << 20
)

// Memory is a project's notes at one moment, as agents are given them.
type Memory struct {
	// Folder is the absolute path of the folder that the notes were read from.
	Folder string `json:"folder"`
	// Index has a line for each note, which says if that is stale.
	Index string `json:"index,omitempty"`
	// Notes are in the order of their names.
	Notes []Note `json:"notes,omitempty"`
	// Problems tell people which notes were left out, and why.
	Problems []string `json:"-"`
}

// Find returns the note with a name, or else one whose name differs only in case, or nil.
func (m *Memory) Find(name string) (found *Note) {
	for i := range m.Notes {
		if m.Notes[i].Name == name || found == nil && strings.EqualFold(m.Notes[i].Name, name) {
			found = &m.Notes[i]
		}
	}
	return found
}

// A Note is something that an agent has kept for later runs, or that a person has written for them.
type Note struct {
	// Name is that of its file, without ".md".
	Name string `json:"name"`
	// Text is Markdown.
	Text string `json:"text"`
	// Sources holds the digests of the files that its writer had read, by their paths in the workspace. It is set
	// only in a note that is about to be stored.
	Sources map[string]string `json:"sources,omitempty"`
	// Stale says why it may no longer hold. Empty means that no such reason is known.
	Stale string `json:"stale,omitempty"`
	// Changed lists the files in the workspace that make it stale.
	Changed []string `json:"changed,omitempty"`
}

// Digest returns that of a [FactNote] about the note. It is empty for nil.
func (n *Note) Digest() string {
	if n == nil {
		return ""
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(n.Text)))
}

// Freshness returns the digest of a [FactFreshNote] about the note. It is empty for nil.
func (n *Note) Freshness() string {
	if n == nil || n.Stale != "" {
		return ""
	}
	return "fresh"
}

// MemorySettings say what runs do with notes. The zero value turns them off.
type MemorySettings struct {
	// Enabled gives agents the notes, and lets them write more.
	Enabled bool
	// Distil has a model look for something to remember once a run has completed.
	Distil bool
	// Model is the one that does so. Empty means the run's.
	Model string
}

// UsesMemory reports whether op is memory.get or memory.set.
func (op Op) UsesMemory() bool { return op == OpMemoryGet || op == OpMemorySet }

// KeyAndValue returns the arguments of memory.get or memory.set, or why they are refused. A nil value is undefined.
func (c Call) KeyAndValue() (key string, value json.RawMessage, refusal *Failure) {
	name := c.Op.Operation().Names[0]
	if c.Arg(0, &key) != nil || key == "" || len(key) > MaxKeyBytes {
		return "", nil, Failf(DriverError, "the key of %s must be a string of 1 to %d bytes", name, MaxKeyBytes)
	}
	if c.Op == OpMemorySet && len(c.Args) > 1 {
		value = c.Args[1]
	}
	if len(value) > MaxValueBytes {
		return "", nil, Failf(DriverError, "the value of %s has %d bytes as JSON, and may have %d; "+
			"keep less, or spread it over several keys", name, len(value), MaxValueBytes)
	}
	return key, value, nil
}
