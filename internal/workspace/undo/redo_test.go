//go:build unix

package undo_test

import (
	"errors"
	"testing"

	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/internal/workspace/versions"
)

func (r *run) isUndone() bool { return must(r.journal.Run(r.writer.Run().ID)).Undone }

func (r *run) sweep() {
	must(versions.In(r.at.StateDir).Sweep(func() (map[string]bool, error) { return undo.Needed(r.journal) }))
}

// listing prints all about the workspace's files that a redo brings back.
const listing = `(find . -name .git -prune -o -print | sort; ls -l tool | cut -c1-10; readlink link
	find . -name .git -prune -o -type f -exec cksum {} + | sort)`

func TestARedoBringsBackWhatTheUndoFound(t *testing.T) {
	r := launch(t, "echo old > tool; ln -s tool link; mkdir gone; echo old > gone/f; echo small > grown")
	r.work(`echo new > tool; chmod 700 tool; ln -sf grown link; rm -r gone; mkdir new; echo > new/f
		head -c 5000000 /dev/urandom > grown; head -c 9000000 /dev/urandom > large`)
	record := r.end()
	if _, err := record.Redo(t.Context(), r.at); !errors.Is(err, undo.ErrNotUndone) {
		t.Errorf("before any undo: got %v", err)
	}
	r.sh(listing + " > ~/before")
	for range 2 {
		r.restore(record,
			"gone/f restored", "grown restored", "large removed", "link restored", "new/f removed", "tool restored")
		r.restore(record,
			"gone/f already", "grown already", "large already", "link already", "new/f already", "tool already")
		wasUndone := r.isUndone()
		r.sweep()
		r.redo(record,
			"gone/f removed", "grown restored", "large restored", "link restored", "new/f restored", "tool restored")
		r.redo(record,
			"gone/f already", "grown already", "large already", "link already", "new/f already", "tool already")
		r.sh(listing + " | diff ~/before -")
		if !wasUndone || r.isUndone() {
			t.Errorf("the mark was %v after the undo, and is %v after the redo", wasUndone, r.isUndone())
		}
	}
}

func TestARedoRefusesWhatHasChangedAndLeavesWhatTheUndoLeft(t *testing.T) {
	r := launch(t, "for f in a b c; do echo old > $f; done")
	r.work("for f in a b c; do echo new > $f; done")
	record := r.end()
	r.sh("echo old > c")
	r.restore(record, "a restored", "b restored", "c already")
	r.sh("echo mine > b")
	r.redo(record, "a restored", "b refused it has changed since the undo")
	r.sh(`test "$(cat a b c | xargs)" = "new mine old"`)
	if !r.isUndone() {
		t.Error("the mark was lifted, though b is not back")
	}
}

func TestUndosAddUpUntilARedo(t *testing.T) {
	r := launch(t, "echo old > a; echo old > b")
	r.work("echo new > a; echo new > b")
	record := r.end()
	r.sh("echo mine > b")
	r.restore(record, "a restored", "b refused")
	r.sh("echo new > b")
	r.restore(record, "a already", "b restored")
	r.sh("echo new > b") // So it is after an undo that is killed between its record and this file.
	r.redo(record, "a restored", "b already")
}

func TestAnUndoThatLeftOnlyItsMarkCanBeRedone(t *testing.T) {
	r := launch(t, "echo old > a")
	r.work("echo new > a")
	record := r.end()
	if err := r.journal.MarkUndone(r.writer.Run().ID); err != nil {
		t.Fatal(err)
	}
	r.sh("echo old > a")
	r.redo(record, "a restored")
}

func TestAFileThatCannotBeCopiedIsLeft(t *testing.T) {
	r := launch(t, "echo old > edited")
	// The key lies across two pieces of the stream.
	r.work("echo " + key + " | tee edited > added; (head -c 8388605 /dev/zero; echo " + key + ") > large")
	r.restore(r.end(), "added refused it holds a provider's key", "edited refused it holds", "large refused it holds")
	r.sh("grep -q " + key + " added; grep -q " + key + " edited; test -f large")
}

func TestANameThatIsNotUTF8IsUndoneAndRedone(t *testing.T) {
	r := launch(t, `mkdir "$(printf 'd\377')" || exit 0; echo old > "$(printf 'd\377/caf\351')"`)
	if len(r.digests) == 0 {
		t.Skip("this file system takes no such names")
	}
	r.work(`mv d*/caf* 'caf\xe9'; rmdir d*`)
	record := r.end()
	r.expect(must(record.Diff(t.Context(), r.at)), []string{`caf\x5cxe9  `, `d\xff/caf\xe9  `})
	r.restore(record, `caf\x5cxe9 removed`, `d\xff/caf\xe9 restored`)
	r.sh(`grep old "$(printf 'd\377/caf\351')"`)
	r.redo(record, `caf\x5cxe9 restored`, `d\xff/caf\xe9 removed`)
	r.sh(`test "$(ls)" = 'caf\xe9'`)
}
