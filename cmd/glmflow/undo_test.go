//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/workspace/undo"
)

// state lists all that the workspace holds besides .git: names, modes, bytes and targets.
func (u *user) state() string {
	var b strings.Builder
	err := filepath.WalkDir(u.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.Name() == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		data, _ := os.ReadFile(path)
		target, _ := os.Readlink(path)
		fmt.Fprintf(&b, "%s %v %q %q\n", strings.TrimPrefix(path, u.dir), info.Mode(), data, target)
		return err
	})
	if err != nil {
		u.t.Fatal(err)
	}
	return b.String()
}

// undo demands the exit status, and each file's outcome, as in "a restored, b refused".
func (u *user) undo(id string, status int, want string) (report undo.Report) {
	u.t.Helper()
	cmd := u.command("sh", "-c", "glmflow undo --json "+id)
	out, _ := cmd.Output()
	if err := json.Unmarshal(out, &report); err != nil || cmd.ProcessState.ExitCode() != status {
		u.t.Fatalf("exit status %d: %s", cmd.ProcessState.ExitCode(), out)
	}
	var got []string
	for _, file := range report.Files {
		got = append(got, file.Path+" "+string(file.Outcome))
	}
	if strings.Join(got, ", ") != want {
		u.t.Fatalf("got %+v, want %s", report.Files, want)
	}
	return report
}

func TestUndoGivesBackExactlyWhatWasThere(t *testing.T) {
	for name, git := range map[string]string{"in a repository": "git config core.autocrlf true; git add .; git commit -qm first; echo unstaged >> tool", "outside one": "rm -rf .git"} {
		t.Run(name, func(t *testing.T) {
			m := newLiteral(t)
			u := newUser(t, m.URL, `printf 'one\r\ntwo\r\n' > crlf; printf '\0\1' > private; chmod 600 private; echo x > tool; chmod 755 tool
				ln -s crlf link; mkdir empty dir; echo in > dir/f; echo flat > flat;`+git)
			u.write("s.ts", `await agent().ask("read crlf | write crlf changed | write new/deep/f made | shell rm private; chmod 644 tool; ln -sfn tool link; echo e > empty/f");
				await world.run("sh", ["-c", "rm -r dir flat; ln -s empty dir; mkdir flat; echo f > flat/f"]);`)
			const ofGit = "cat .git/index .git/HEAD .git/refs/heads/* 2>/dev/null | cksum; find .git -type f 2>/dev/null | wc -l"
			before, repository := u.state(), u.sh(ofGit)
			id := u.glmflow(0, "run", "s.ts").RunID
			contains(t, u.sh("glmflow show --diff "+id), "--- a/crlf\n+++ b/crlf\n", "-two\r\n", "+made", "old mode 100755", "+++ b/flat/f")
			contains(t, u.sh("glmflow show --diff --json "+id), `"change": "deleted"`, `"patch": "diff --git`)
			u.undo(id, 0, "crlf restored, dir removed, dir/f restored, empty/f removed, flat restored, flat/f removed, link restored, new/deep/f removed, private restored, tool restored")
			contains(t, u.sh("glmflow undo "+id+" 2>&1"), "Put back: 0, already as before: 10, refused: 0")
			if after := u.state(); after != before || u.sh(ofGit) != repository {
				t.Errorf("got\n%swant\n%s", after, before)
			}
		})
	}
}

func TestUndoRefusesFileByFile(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "mkdir dir ~/outside; for f in between since plain dir/f; do echo old > $f; done; head -c 5000000 /dev/zero > big")
	u.write("s.ts", `await agent().ask("shell for f in between since plain; do echo 1 >> $f; done; rm dir/f; mv big moved"); await agent().ask("shell echo 2 >> between");`)
	id := u.glmflow(3, "run", "s.ts", "--max-asks", "1").RunID
	u.sh("echo mine >> between")
	u.glmflow(0, "resume", "--max-asks", "2")
	u.sh("echo mine >> since; rmdir dir; ln -s ~/outside dir")
	u.undo(id, 1, "between refused, big refused, dir/f refused, moved refused, plain restored, since refused")
	if got := strings.Fields(u.sh("cat between since plain; ls moved; ls ~/outside")); strings.Join(got, " ") != "old 1 mine 2 old 1 mine old moved" {
		t.Errorf("got %q", got)
	}
}

func TestUndoLeavesWhatWasIgnored(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "printf '.env\\ncache/\\n*.log\\n' > .gitignore; echo key > .env; mkdir cache; echo c > cache/c")
	u.write("s.ts", `await agent().ask("write new.log made | shell echo more >> .env; echo '*.log' > .gitignore");`)
	id := u.glmflow(0, "run", "s.ts").RunID
	u.undo(id, 0, ".env not-covered, .gitignore restored, cache/c not-covered, new.log not-covered")
	// The store has the script, and the two versions of .gitignore.
	if got := strings.Fields(u.sh("cat .env cache/c; find ~/contents -name '*.z' | wc -l")); strings.Join(got, " ") != "key more c 3" {
		t.Errorf("got %q", got)
	}
}

func TestUndoneWorkIsNeverReused(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "echo a > a")
	u.write("s.ts", `await agent().ask("read a"); await agent().ask("write b 1"); await agent().ask("last");`)
	first := u.glmflow(3, "run", "s.ts", "--max-asks", "2").RunID
	u.undo(first, 0, "b removed")
	u.sh("printf 1 > b") // Not even if its edit is there again.
	m.forget()
	second := u.glmflow(0, "resume", first, "--max-asks", "9")
	m.wasAsked(t, "write b 1", "last")
	if contains(t, u.sh("glmflow show "+second.RunID), "its run was undone"); second.ResumedFrom != first {
		t.Errorf("got %+v", second)
	}
}

func TestUndoneWorkOfAKilledRunIsNotReused(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	t.Cleanup(u.stopAll)
	u.write("s.ts", `await agent("a", {isolation: "worktree"}).ask("write b 1"); await human.ask("go?")`)
	id := u.until(u.glmflow(0, "run", "s.ts", "--detach").RunID, waiting).RunID
	u.killDetached(id)
	u.sh("glmflow undo " + id)
	m.forget()
	u.glmflow(3, "resume", id, "--no-wait")
	m.wasAsked(t, "write b 1")
}

func TestUndoTakesBackAMergeAndTheIsolatedWorkBehindIt(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "echo a > a; git add .; git commit -qm first")
	u.write("s.ts", `const fixer = agent("fixer", {isolation: "worktree"}); await fixer.ask("write b 1"); await fixer.merge();`)
	id := u.glmflow(0, "run", "s.ts").RunID
	m.forget()
	u.undo(id, 0, "b removed")
	u.glmflow(0, "resume", id)
	if m.wasAsked(t, "write b 1"); u.sh("cat b") != "1" {
		t.Error("it was not merged again")
	}
}

func TestUndoOfAKilledRunNamesWhatWasNotRecorded(t *testing.T) {
	u := newUser(t, "", "echo a > a")
	t.Cleanup(u.stopAll)
	u.write("s.ts", mark+`await mark("one", "echo 1 >> a"); await mark("two", "echo > late; touch ~/began; sleep 100");`)
	id := u.glmflow(0, "run", "s.ts", "--detach").RunID
	u.sh("until test -e ~/began; do sleep 0.02; done")
	contains(t, u.glmflow(2, "undo", id).Error.Message, "is running")
	u.killDetached(id)
	u.undo(id, 0, "a restored, late not-covered")
}

func TestUndoGoesBackThroughALineAfterAPrune(t *testing.T) {
	u := newUser(t, "", "echo 0 > a; echo untouched > b")
	u.write("s.ts", mark+`await mark("one", "echo 1 >> a");`)
	first := u.glmflow(0, "run", "s.ts").RunID
	u.write("s.ts", mark+`await mark("two", "echo 2 >> a; git add a; git commit -qm two");`)
	second := u.glmflow(0, "amend", first, "s.ts").RunID
	const stored = "find ~/contents -name '*.z' | wc -l"
	if got := strings.TrimSpace(u.sh("glmflow prune 2>/dev/null;" + stored)); got != "3" {
		t.Errorf("%s versions are kept, and not the three of a", got)
	}
	contains(t, u.sh("glmflow show --diff "+second+" 2>&1"), " 1\n+2\n", "An earlier run of this line changed files too")
	u.undo(first, 1, "a refused")
	if report := u.undo(second, 0, "a restored"); len(report.Notes) != 1 {
		t.Errorf("got %+v", report)
	}
	u.sh("mkdir ~/good; cp -R ~/contents ~/good; for f in ~/contents/*/*.z; do echo damage > $f; done")
	u.undo(first, 1, "a refused")
	u.sh("cp -R ~/good/contents ~")
	u.undo(first, 0, "a restored")
	if got := strings.Fields(u.sh("cat a; glmflow prune --older-than 0 >/dev/null 2>&1;" + stored)); strings.Join(got, " ") != "0 0" {
		t.Errorf("got %q", got)
	}
}

func TestUndoKeepsAFileThatWasMadeAfterAKillAndThenMoved(t *testing.T) {
	u := newUser(t, "", "")
	u.write("../s.ts", `await world.run("sh", ["-c", "test -e mine || { touch begun; sleep 60; }"]);
		await world.run("mv", ["mine", "moved"])`)
	p := u.start("run", "../s.ts")
	eventually(t, "the command", func() bool { return u.sh("ls") == "begun\n" })
	_ = p.Process.Kill()
	_ = p.Wait()
	u.write("mine", "mine\n")
	id := u.glmflow(0, "resume").RunID
	contains(t, u.sh("! glmflow undo "+id+" 2>&1; cat moved"), "all that is left of mine", "\nmine\n")
}

func TestUndoKeepsAFileThatTheUserEditedBeforeTheRunMovedIt(t *testing.T) {
	for name, c := range map[string]struct{ setup, moves string }{
		"the user's":  {"echo 1 > f", `["mv f moved"]`},
		"the run's":   {"", `["mv f moved"]`},
		"made anew":   {"", `["echo 3 >> f", "mv f moved", "echo new > f"]`},
		"moved twice": {"", `["mv f g", "echo 3 >> g", "mv g moved"]`},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", c.setup)
			u.write("../s.ts", `await world.run("sh", ["-c", "echo 2 >> f"]); await human.ask("go?");
		for (const step of `+c.moves+`) await world.run("sh", ["-c", step])`)
			id := u.glmflow(3, "run", "../s.ts", "--no-wait").RunID
			u.sh("echo mine >> f; glmflow answer " + id + " yes; glmflow resume")
			contains(t, u.sh("! glmflow undo "+id+" 2>&1; cat moved"), "all that is left of f", "\nmine\n")
		})
	}
}
