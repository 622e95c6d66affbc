package memory_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/memory"
	"github.com/glmflow/glmflow/internal/workspace"
)

// newStore returns a store with files in its folder, and the root of its workspace.
func newStore(t *testing.T, files map[string]string) (*memory.Store, string) {
	root := t.TempDir()
	s := memory.Open(t.TempDir(), root, workspace.GitFolders{}, strings.NewReplacer("hunter2", "[redacted]").Replace)
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(s.Folder, name), []byte(text), 0o600))
	}
	return s, root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func snapshotOf(t *testing.T, s *memory.Store) *facade.Memory {
	t.Helper()
	snapshot, err := s.Snapshot()
	must(t, err)
	return snapshot
}

func TestANoteIsReadAsPeopleSaveIt(t *testing.T) {
	const note = "---\nname: n\ndescription: Use make\nmetadata:\n  run: r\n  files:\n    gone: '1'\n---\n\nThe text.\n"
	for form, file := range map[string]string{
		"as written":         note,
		"CRLF":               strings.ReplaceAll(note, "\n", "\r\n"),
		"BOM, blank lines":   "\uFEFF\n \n" + note,
		"trailing spaces":    strings.ReplaceAll(note, "\n", "  \n"),
		"tabs":               strings.ReplaceAll(note, "  ", "\t"),
		"a colon in a field": strings.Replace(note, "name: n", "name: n: it", 1),
		"other fields":       strings.Replace(note, "name: n", "type: user\nmodified: 2026-01-02", 1),
	} {
		s, _ := newStore(t, map[string]string{"n.md": file})
		got, err := s.Note("N")
		must(t, err)
		if got.Text != "The text." || got.Description != "Use make" || got.Run != "r" || got.WhyStale() != "gone has changed" {
			t.Errorf("%s gives %+v", form, got)
		}
	}
}

func TestTheIndexFollowsWhatPeopleDo(t *testing.T) {
	s, _ := newStore(t, map[string]string{
		"MEMORY.md":   "\uFEFF# Mine\r\n\r\n* [Title](./listed.md) my words\r\n- [gone](gone.md) — x\r\nSee [docs](https://x/y.md), hunter2",
		"listed.md":   "Listed.",
		"My Notes.md": "# Plain\n\n---\nNo front matter.",
		"broken.md":   "---\nmetadata: [\n---\nHalf.",
		"binary.md":   "\x00",
		".hidden.md":  "An editor's.",
	})
	must(t, s.Remember("r", facade.Note{Name: "new", Text: "Added."}))
	got := snapshotOf(t, s)
	lines := strings.Split(got.Index, "\n")
	want := "# Mine\n* [Title](./listed.md) my words\nSee [docs](https://x/y.md), [redacted]\n" +
		"- [new](new.md) — Added.\n- [My Notes](<My Notes.md>) — Plain\n- (stale: its front matter cannot be read"
	if !strings.HasPrefix(got.Index, want) || len(lines) != 6 || len(got.Notes) != 4 || len(got.Problems) != 2 {
		t.Errorf("got %s\n%q", got.Index, got.Problems)
	}
	if err := s.Remember("r", facade.Note{Name: "binary", Text: "Over it."}); err == nil {
		t.Error("a file that no undo could bring back was replaced")
	}
}

func TestLimits(t *testing.T) {
	files := map[string]string{}
	for i := range facade.MaxNotes + 1 {
		files[fmt.Sprint("note-", i, ".md")] = strings.Repeat("word ", 100)
	}
	s, _ := newStore(t, files)
	snapshot := snapshotOf(t, s)
	prompt := memory.IndexPrompt(snapshot)
	if len(snapshot.Notes) != facade.MaxNotes || len(snapshot.Problems) != 1 || len(prompt) > 26_000 || !strings.HasSuffix(prompt, "more lines.") {
		t.Errorf("got %d notes, %q, and a prompt of %d bytes", len(snapshot.Notes), snapshot.Problems, len(prompt))
	}
	must(t, s.Remember("r", facade.Note{Name: "NOTE-1.md", Text: "Replaced."}))
	for name, text := range map[string]string{
		"one-more": "x", "note-2": strings.Repeat("x", facade.MaxNoteBytes+1), "note-3": " ", "note-4": "\x00",
	} {
		if s.Remember("r", facade.Note{Name: name, Text: text}) == nil {
			t.Errorf("%s was taken", name)
		}
	}
	for _, name := range []string{"", "..", "../x", "a/b", `a\b`, ".lock", "memory.md", "a\nb", "a]", strings.Repeat("n", 101)} {
		if _, err := memory.NewNote(name, "x"); err == nil {
			t.Errorf("the name %q was taken", name)
		}
	}
	if note, err := memory.NewNote("构建 v1.2", "x"); err != nil || note.Name != "构建 v1.2" {
		t.Errorf("got %+v, %v", note, err)
	}
}

func TestAnUndoBringsBackAPersonsNoteAndNoDeletedOne(t *testing.T) {
	s, _ := newStore(t, map[string]string{"mine.md": "By hand.\r\n"})
	must(t, s.Remember("first", facade.Note{Name: "deleted", Text: "One."}))
	must(t, s.Remember("second", facade.Note{Name: "deleted", Text: "Two."}))
	must(t, s.Remember("second", facade.Note{Name: "mine", Text: "An agent's."}))
	must(t, os.Remove(filepath.Join(s.Folder, "deleted.md")))
	for _, want := range []string{"[{note mine restored}]", "[]"} {
		changes, err := s.Retract("second")
		must(t, err)
		if index := snapshotOf(t, s).Index; fmt.Sprint(changes) != want || index != "- [mine](mine.md) — By hand." {
			t.Errorf("got %v, and the index %q", changes, index)
		}
	}
}

func TestANoteIsStaleWhenAMissingFileAppears(t *testing.T) {
	s, root := newStore(t, nil)
	must(t, s.Remember("r", facade.Note{Name: "n", Text: "There is none.", Sources: map[string]string{"Makefile": ""}}))
	before := snapshotOf(t, s).Notes[0].Stale
	must(t, os.WriteFile(filepath.Join(root, "Makefile"), nil, 0o600))
	if after := snapshotOf(t, s).Notes[0].Stale; before != "" || after != "Makefile has changed" {
		t.Errorf("got %q, and then %q", before, after)
	}
}

func TestAReplacedNoteIsFreshOnlyIfItsWriterHasLooked(t *testing.T) {
	for _, c := range []struct{ reads, text, want string }{
		{"other", "New.", "[changed other]: changed has changed"},
		{"changed", "New.", "[changed]: "},
		{"changed", "Old.\nMore.", "[changed same]: "},
	} {
		s, root := newStore(t, nil)
		for _, name := range []string{"changed", "same", "other"} {
			must(t, os.WriteFile(filepath.Join(root, name), nil, 0o600))
		}
		empty := memory.DigestOf(root, "same")
		old := map[string]string{"changed": "1", "gone": "1", "same": empty}
		must(t, s.Remember("r", facade.Note{Name: "n", Text: "Old.", Sources: old}))
		must(t, s.Remember("r", facade.Note{Name: "n", Text: c.text, Sources: map[string]string{c.reads: empty}}))
		note, err := s.Note("n")
		must(t, err)
		if got := fmt.Sprint(slices.Sorted(maps.Keys(note.Files)), ": ", note.WhyStale()); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestTheIndexFollowsAnEditToAnAgentsNote(t *testing.T) {
	for _, c := range []struct{ old, edited, want string }{
		{"\nRun make.", "\nRun just.", "Run just."},
		{"description: Run make.", "description: How to build", "How to build"},
		{"Details.", "More details.", "Run make."},
	} {
		s, _ := newStore(t, nil)
		must(t, s.Remember("r", facade.Note{Name: "n", Text: "---\nname: n\ndescription: Run make.\n---\nDetails."}))
		path := filepath.Join(s.Folder, "n.md")
		file, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, []byte(strings.Replace(string(file), c.old, c.edited, 1)), 0o600))
		if got := snapshotOf(t, s).Index; got != "- [n](n.md) — "+c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestKeysInWellKnownFormsAreBlanked(t *testing.T) {
	a := strings.Repeat("a", 16)
	for _, key := range []string{a + a + "." + a, "hf_" + a + a, "sk_live_" + a + a, "eyJ" + a + ".eyJ" + a + "." + a} {
		if note, err := memory.NewNote("n", "Use "+key+"."); err != nil || note.Text != "Use [redacted]." {
			t.Errorf("got %+v, %v", note, err)
		}
	}
}

func TestNamesThatDifferInCaseAreTwoNotes(t *testing.T) {
	m := facade.Memory{Notes: []facade.Note{{Name: "N"}, {Name: "n"}, {Name: "O"}}}
	if got := m.Find("n").Name + m.Find("N").Name + m.Find("o").Name; got != "nNO" {
		t.Errorf("got %s", got)
	}
}

func TestWritersTakeTurns(t *testing.T) {
	s, _ := newStore(t, nil)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			run := fmt.Sprint("run", i)
			if err := s.Remember(run, facade.Note{Name: run, Text: "x"}); err != nil {
				t.Error(err)
			}
			if err := s.Set(run, "key", json.RawMessage(fmt.Sprint(i))); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	index, err := os.ReadFile(filepath.Join(s.Folder, memory.IndexFile))
	must(t, err)
	_, err = s.Retract("run0", "run1", "run2", "run4", "run5", "run6", "run7")
	must(t, err)
	value, err := s.Get("key")
	if strings.Count(string(index), "\n") != 8 || string(value) != "3" || err != nil {
		t.Errorf("got %s, %s, %v", index, value, err)
	}
}

func TestOnlyARegisteredWorktreeSharesAProjectsMemory(t *testing.T) {
	folderOf := func(top string, repository ...string) string {
		return memory.FolderOf("/state", top, workspace.GitFolders{Top: top, Repository: repository})
	}
	main := folderOf("/p", "/p/.git")
	if folderOf("/w", "/p/.git/worktrees/w", "/p/.git") != main {
		t.Error("a worktree has its own")
	}
	if folderOf("/x", "/p/.git") == main || folderOf("/x", "/x/forged", "/p/.git") == main {
		t.Error("a folder that only points to the repository shares it")
	}
}
