//go:build unix

package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/view"
)

func TestARedoLetsTheRunGoOn(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.ts", `await agent().ask("write b 1"); await agent().ask("last");`)
	id := u.glmflow(3, "run", "s.ts", "--max-asks", "1").RunID
	contains(t, u.glmflow(2, "undo", id, "--redo").Error.Message, "nothing to redo")
	u.undo(id, 0, "b removed")
	u.sh("glmflow prune")
	u.undo(id+" --redo", 0, "b restored")
	m.forget()
	if resumed := u.glmflow(0, "resume", id, "--max-asks", "9"); resumed.RunID != id {
		t.Errorf("got %+v", resumed)
	}
	m.wasAsked(t, "last")
}

func TestUndoKeepsWhatAnIgnoredFolderHasBecome(t *testing.T) {
	u := newUser(t, "", "echo notes/ > .gitignore; mkdir notes; echo mine > notes/a")
	u.write("s.ts", mark+`await mark("one", "echo > new"); await mark("two", "tar cf all.tar notes; rm -r notes");`)
	u.undo(u.glmflow(0, "run", "s.ts").RunID, 1, "all.tar refused, new removed, notes/ not-covered")
}

func TestUndoAfterAKillIsNeverClean(t *testing.T) {
	for then, c := range map[string]struct {
		status int
		want   string
	}{
		"stop":   {0, "a not-covered"},
		"resume": {1, "a refused"},
		"amend":  {0, "a not-covered"},
	} {
		t.Run(then, func(t *testing.T) {
			u := newUser(t, "", "echo old > a")
			t.Cleanup(u.stopAll)
			u.write("s.ts", mark+`await mark("one", "echo new >> a; test -e ~/go || { touch ~/go; sleep 100; }");`)
			id := u.glmflow(0, "run", "s.ts", "--detach").RunID
			u.sh("until test -e ~/go; do sleep 0.02; done")
			u.killDetached(id)
			if then == "amend" {
				latest := u.glmflow(0, "amend", id, "s.ts").RunID
				contains(t, u.sh("glmflow undo "+latest+" 2>&1"), "the earlier run "+view.ShortID(id)+" may have changed files")
			} else {
				u.sh("glmflow " + then + " " + id + " || test $? = 3")
			}
			u.undo(id, c.status, c.want)
		})
	}
}

func TestWhatCannotWriteIsNotBlamedForAnEdit(t *testing.T) {
	const wait = "touch $TMPDIR/began; until test -e mine; do sleep 0.02; done"
	for name, source := range map[string]string{
		"a shell":   `await agent("r", {access: "read-only"}).ask("shell ` + wait + `");`,
		"a command": `await agent("r", {access: "read-only"}).run("sh", ["-c", "` + wait + `"]);`,
	} {
		t.Run(name, func(t *testing.T) {
			if err := sandbox.Missing(); err != nil {
				t.Skip(err)
			}
			u := newUser(t, newLiteral(t).URL, "")
			t.Cleanup(u.stopAll)
			u.write("s.ts", source)
			id := u.glmflow(0, "run", "s.ts", "--detach").RunID
			u.sh("until test -e ~/tmp/*/began; do sleep 0.02; done; echo > mine; glmflow watch " + id)
			u.undo(id, 0, "")
		})
	}
}

func TestAnEditDuringAToolCallThatOnlyReadsIsNotTheRuns(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "echo old > a")
	m.hold = func(_ context.Context, prompt string, step int) {
		if prompt == "read a" && step == 0 { // The subagent is at work, so the call of explore is open.
			u.write("a", "mine")
		}
	}
	u.write("s.ts", `await agent().ask("explore read a | shell echo > b");`)
	u.undo(u.glmflow(0, "run", "s.ts").RunID, 0, "b removed")
}

func TestARunStopsWhenGitRefusesTheRepository(t *testing.T) {
	u := newUser(t, "", "echo old > a; git add .; git commit -qm first; cp .git/index ~/index")
	u.write("s.ts", mark+`await mark("one", "echo new > a; echo rubbish > .git/index"); await mark("two");`)
	id := u.glmflow(3, "run", "s.ts").RunID
	contains(t, u.sh("glmflow show "+id), "git refuses the repository", "index file")
	contains(t, u.glmflow(2, "undo", id).Error.Message, "git refuses the repository")
	u.sh("cp ~/index .git/index")
	u.glmflow(0, "resume", id)
	u.ran("one two")
	u.undo(id, 0, "a not-covered")
}

func TestNoDraftOutlivesAResume(t *testing.T) {
	u := newUser(t, "", "echo cache/ > .gitignore; mkdir cache")
	u.write("s.ts", `await human.ask("go?");`)
	id := u.glmflow(3, "run", "s.ts", "--no-wait").RunID
	// This is what a kill in the middle of a write leaves.
	draft := filepath.Join(u.dir, "cache", atomicfile.DraftName())
	u.sh("touch " + draft + "; mkdir ~/drafts; printf " + draft + " > ~/drafts/" + filepath.Base(draft))
	u.glmflow(3, "resume", id, "--no-wait")
	if _, err := os.Stat(draft); err == nil {
		t.Error("the draft is still there")
	}
}
