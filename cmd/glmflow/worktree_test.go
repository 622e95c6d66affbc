//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// gitState is all of the user's repository that no run may change.
const gitState = "git rev-parse HEAD --abbrev-ref HEAD; cksum < .git/index; git stash list; git --no-optional-locks status --short; git worktree list"

const busyRepository = `printf 'a\r\nb\r\n' > crlf; echo '* text=auto' > .gitattributes; echo 1 > f; printf '.env\nbuilt\n' > .gitignore; echo secret > .env; git add .; git commit -qm first
	git checkout -qb ahead; echo 2 > f; git commit -qam second; echo stashed > f; git stash -q
	echo staged > g; git add g; echo 3 > f; echo new > untracked; git worktree add -q "$GLMFLOW_HOME/../mine" main`

func TestIsolatedAgentsSeeTheWorkspaceAndLeaveItAlone(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, busyRepository)
	u.settings("[worktree]\ncopy = ['.env']\nsetup = 'echo ready > built'")
	u.write("s.ts", `return Promise.all(["a", "b", "c"].map(async (name) => {
		const role = agent(name, {isolation: "worktree"});
		const seen = await role.run("sh", ["-c", "cat f g untracked .env built crlf; git log --format=%s main..HEAD"]);
		await role.ask("write " + name + " mine | shell git add -A && git commit -qm mine && git stash clear && git branch -D main");
		return seen.stdout + (await role.run("git", ["log", "-1", "--format=%s"])).stdout + (await role.diff()).split("\n")[0];
	}))`)
	before := u.sh(gitState)
	got := u.glmflow(0, "run", "s.ts")
	contains(t, compact(got.Result), `"3\nstaged\nnew\nsecret\nready\na\r\nb\r\nsecond\nmine\ndiff --git a/c b/c"`)
	if after := u.sh(gitState); after != before || len(got.Branches) != 3 || u.sh("ls ~/worktrees") != "" {
		t.Fatalf("the repository was\n%s\nand is\n%s\nwith %+v", before, after, got.Branches)
	}
	// The branch needs nothing of glmflow's, and its last commit is the role's work alone.
	if kept := u.sh("rm -r ~/stores; git fsck --no-dangling; git show --format= --name-only " + got.Branches[1].Name); kept != "b\n" {
		t.Errorf("the branch has %q", kept)
	}
}

func TestCheckoutsAreCleanedUpAfterAKill(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, busyRepository)
	t.Cleanup(u.stopAll)
	u.write("s.ts", `const [idle, busy] = ["idle", "busy"].map((name) => agent(name, {isolation: "worktree"}));
		await idle.ask("read f"); await busy.ask("write work one"); await human.ask("go?");
		await idle.ask("read g"); await busy.ask("shell echo two >> work"); return busy.merge()`)
	before := u.sh(gitState)
	id := u.until(u.glmflow(0, "run", "s.ts", "--detach").RunID, waiting).RunID
	u.killDetached(id)
	got := u.glmflow(0, "stop", id)
	if len(got.Branches) != 1 || got.Branches[0].Role != "busy" || u.sh("ls ~/worktrees/*") != "actor-1-2\n" || u.sh(gitState) != before {
		t.Fatalf("got %+v, with %s", got.Branches, u.sh("ls ~/worktrees/*"))
	}
	u.glmflow(0, "answer", id, "yes")
	if got = u.glmflow(0, "resume"); compact(got.Result) != `{"merged":true,"files":["work"],"conflicts":[]}` || got.Branches != nil {
		t.Errorf("got %s, %+v", got.Result, got.Branches)
	}
	if left := u.sh("cat work; git branch --list 'glmflow/*'; ls ~/worktrees; git worktree list | wc -l | tr -d ' '"); left != "onetwo\n2\n" {
		t.Errorf("got %q", left)
	}
}

func TestMerges(t *testing.T) {
	for name, c := range map[string]struct{ theirs, ours, result, after string }{
		"other lines":            {"sed -i.o s/1/A/ f; rm f.o", "sed -i.o s/9/Z/ f", `"files":["f"]`, "head -1 f | grep A; tail -1 f | grep Z"},
		"the same line":          {"sed -i.o s/1/A/ f; rm f.o; echo > new", "sed -i.o s/1/B/ f", `"conflicts":["f"]`, "grep B f; test ! -e new"},
		"removed and changed":    {"rm f", "echo >> f", `"conflicts":["f"]`, "test -e f"},
		"the same on both":       {"echo > new", "echo > new", `"merged":true`, "test -e new"},
		"modes and links":        {"chmod +x f; ln -s f link; rm -r d", "chmod 600 f", `"files":["d/x","f","link"]`, "ls -l f | grep rwx------; test -L link -a ! -e d"},
		"folders for files":      {"rm -r d f; echo > d; mkdir f; echo > f/x", "", `"merged":true`, "test -f d -a -f f/x"},
		"a link on the way":      {"mkdir e; echo > e/x", "ln -s ~ e", `"conflicts":["e/x"]`, "test ! -e ~/x"},
		"an ignored file":        {": > .gitignore; echo theirs > secret", "", `"conflicts":["secret"]`, "grep mine secret"},
		"an inner repository":    {"echo > new; git init -q e; echo > e/x", "", `"conflicts":["e"]`, "test ! -e new; ls ~/worktrees/*/*/files/e/x"},
		"a stash":                {"git add f; git commit -qm f; echo > f; git stash", "", `"merged":true`, "git -C ~/worktrees/*/*/files stash show"},
		"bytes stay as they are": {`printf 'a\r\nb\n\0' > raw`, "", `"merged":true`, `printf 'a\r\nb\n\0' | cmp - raw`},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", "seq 9 > f; mkdir d; echo > d/x; echo secret > .gitignore; echo mine > secret; echo '* text=auto' > .gitattributes")
			u.write("s.ts", fmt.Sprintf(`const a = agent("a", {isolation: "worktree"});
				await a.run("sh", ["-ec", %q]); await world.run("sh", ["-ec", %q]); return a.merge()`, c.theirs, c.ours))
			contains(t, compact(u.glmflow(0, "run", "s.ts").Result), c.result)
			u.sh(c.after)
		})
	}
}

func TestIsolationIsRefusedWhereItCannotWork(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `return agent().merge()`)
	contains(t, u.glmflow(1, "run", "s.ts").Error.Message, `isolation: "worktree"`)
	u.write("s.ts", `return agent("a", {isolation: "worktree"}).merge()`)
	contains(t, u.glmflow(1, "run", "s.ts", "--access", "read-only").Error.Message, "read-only")
	u.sh("rm -rf .git")
	contains(t, u.glmflow(2, "run", "s.ts").Error.Message, "needs a git repository")
}

func TestASuccessorGoesOnFromAnIsolatedRolesWork(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "mkdir sub; echo > sub/f; echo > top")
	const work = `const a = agent("a", {isolation: "worktree"}); await a.ask("write one 1");`
	u.write("s.ts", work+`throw new Error()`)
	id := u.glmflow(1, "-C", "sub", "run", "s.ts").RunID
	u.write("s.ts", work+`await a.ask("shell cat one > two"); return [(await a.diff()).split("\n")[0], await a.merge(), await a.diff()]`)
	u.sh("mv s.ts ~")
	m.forget()
	got := u.glmflow(0, "amend", id, u.env+"/s.ts")
	m.wasAsked(t, "shell cat one > two")
	if compact(got.Result) != `["diff --git a/one b/one",{"merged":true,"files":["one","two"],"conflicts":[]},""]` || readFile(t, u.dir, "sub/two") != "1" {
		t.Errorf("got %s", got.Result)
	}
}

func TestAnUndoneMergeIsDoneAnewAndPruneRemovesItsStates(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, `printf 'old\r\n' > f`)
	u.write("s.ts", `const a = agent("a", {isolation: "worktree"}); await a.ask("shell echo new > f"); return a.merge()`)
	id := u.glmflow(0, "run", "s.ts").RunID
	if u.sh("glmflow undo " + id); readFile(t, u.dir, "f") != "old\r\n" {
		t.Errorf("undo left %q", readFile(t, u.dir, "f"))
	}
	m.forget()
	u.glmflow(0, "resume", id)
	m.wasAsked(t, "shell echo new > f")
	u.sh(`test $(cat f) = new && glmflow prune && test -n "$(ls ~/stores)" && glmflow prune --older-than 0 && test -z "$(ls ~/stores)"`)
}

func TestAMergeThatWasKilledIsNeverLeftHalfDone(t *testing.T) {
	for then, want := range map[string]string{
		"glmflow undo $RUN; glmflow run other.ts": "0", "glmflow run other.ts": "0", "glmflow resume": "400", "glmflow resume; glmflow undo $RUN": "0",
		"glmflow goal start clean --check 'test ! -e d/100' --model ollama/none": "0",
	} {
		t.Run(then, func(t *testing.T) {
			u := newUser(t, "", "mkdir d; echo > d/.keep; echo 'return 1' > other.ts")
			u.write("s.ts", `const a = agent("a", {isolation: "worktree"}); await a.run("sh", ["-c", "for n in $(seq 100 499); do echo > d/$n; done"]); await a.merge()`)
			first := u.start("run", "s.ts")
			u.sh("until test -e d/100; do :; done; kill -9 " + fmt.Sprint(first.Process.Pid))
			_ = first.Wait()
			if u.sh("ls d | tail -1") == "499\n" {
				t.Skip("the merge was faster than the kill")
			}
			contains(t, u.sh(`RUN=$(glmflow runs | sed -n '2s/ .*//p'); { `+then+`; } 2>&1`), "was taken back")
			if got := strings.TrimSpace(u.sh("ls -A d | grep -vc keep || true")); got != want {
				t.Errorf("%s files are merged, want %s", got, want)
			}
		})
	}
}

func TestAKeptBranchHasNoCopiedFilesAndAppliesWithConvertedLineEnds(t *testing.T) {
	u := newUser(t, "", `printf '1\r\n2\r\n' > f.txt; echo '*.txt text eol=crlf' > .gitattributes; echo .env > .gitignore; git add .; git commit -qm first
		mkdir conf; echo secret | tee .env > conf/.env`)
	u.settings("[worktree]\ncopy = ['**/.env']")
	u.write("s.ts", `await agent("a", {isolation: "worktree"}).run("sh", ["-c", "echo > .gitignore; echo > conf/new; printf '3\\r\\n' >> f.txt"])`)
	branch := u.glmflow(0, "run", "s.ts").Branches[0].Name
	if kept := u.sh("git show --format= --name-only " + branch); kept != ".gitignore\nconf/new\nf.txt\n" {
		t.Errorf("the branch has %q", kept)
	}
	u.sh("git cherry-pick " + branch + " && grep 3 f.txt")
}

func TestConfirmAsksBeforeAMerge(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `const a = agent("a", {isolation: "worktree"}); await a.run("touch", ["f"]); await a.merge().catch(() => a.merge())`)
	u.sh(`glmflow allow touch; if glmflow allow "go test"; then exit 1; fi`)
	got := u.glmflow(3, "run", "s.ts", "--confirm", "--no-wait")
	for _, step := range []struct {
		answer string
		status int
	}{{"no", 3}, {"yes", 0}} {
		contains(t, got.Waiting.Questions()[0].Message, "Merge the work of a")
		contains(t, got.Waiting.Questions()[0].Text(), "diff --git a/f b/f")
		u.sh("test ! -e f")
		u.glmflow(0, "answer", got.RunID, step.answer)
		got = u.glmflow(step.status, "resume", "--no-wait")
	}
	u.sh("test -e f")
}

// eightPackages makes a module whose packages all fail.
const eightPackages = `printf 'module m\ngo 1.22\n' > go.mod; echo unreleased > CHANGES
	for n in 1 2 3 4 5 6 7 8; do
		mkdir p$n; printf 'package p\nconst N = 0\n' > p$n/p.go
		printf 'package p\nimport "testing"\nfunc TestN(t *testing.T) { if N != %d { t.Fail() } }\n' $n > p$n/p_test.go
	done; git add .; git commit -qm first`

// eightFixers is a model that has all eight at work at once. Each also writes 30 notes, and the last two one line of CHANGES.
func eightFixers(t *testing.T) *modeltest.Server {
	var all sync.WaitGroup
	all.Add(8)
	return modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		if request.Last().Role == "tool" {
			return modeltest.Reply{Text: "fixed"}
		}
		all.Done()
		all.Wait()
		n := regexp.MustCompile(`\./p(\d)`).FindStringSubmatch(request.Prompt())[1]
		return shell(strings.ReplaceAll(`printf 'package p\nconst N = #\n' > p#/p.go; for i in $(seq 30); do echo $i > p#/note$i; done; [ # -lt 7 ] || echo by-# > CHANGES`, "#", n))
	})
}

func TestEightFixersMergeAlsoThroughAKill(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	u := newUser(t, eightFixers(t).URL, eightPackages)
	u.environ = append(u.environ, "GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS=-vet=off", "GOTOOLCHAIN=local")
	first := u.start("run", example("fix-packages.ts"), "--concurrency", "8")
	u.sh("until ls p*/note15 > /dev/null 2>&1; do sleep 0.005; done")
	_ = first.Process.Kill()
	_ = first.Wait()

	got, statuses := u.glmflow(0, "resume"), map[string]int{}
	var result struct {
		Fixes []struct{ Folder, Status string }
	}
	_ = json.Unmarshal(got.Result, &result)
	for _, fix := range result.Fixes {
		statuses[fix.Status]++
		want := map[string]string{"merged": "32 0", "conflict": "2 1"}[fix.Status]
		if files := strings.Fields(u.sh("ls -A " + fix.Folder + " | wc -l; grep -c 'N = 0' " + fix.Folder + "p.go || true")); strings.Join(files, " ") != want {
			t.Errorf("%+v has %v", fix, files)
		}
	}
	if statuses["merged"] != 7 || statuses["conflict"] != 1 || len(got.Branches) != 1 || !strings.HasPrefix(readFile(t, u.dir, "CHANGES"), "by-") {
		t.Errorf("got %s, %+v", got.Result, got.Branches)
	}
}

func TestTheBestOfThreeIsMerged(t *testing.T) {
	m := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		switch system := request.Messages[0].Content; {
		case request.Offers("submit_result"):
			if request.Offers("write_file") || strings.Contains(request.Prompt(), "broken") {
				t.Errorf("the judge got %s", request.Body)
			}
			return modeltest.Submit(object{"number": 3, "why": "careful"})
		case request.Last().Role == "tool":
			return modeltest.Reply{Text: "done"}
		case strings.Contains(system, "smallest"):
			return shell("echo broken > f")
		default:
			return shell(fmt.Sprint("echo sound ", strings.Contains(system, "edge cases"), " > f"))
		}
	})
	u, got := newUser(t, m.URL, ""), view.Summary{}
	u.start("run", example("best-of-three.ts"), "--arg", "task=Write f.", "--arg", "test=grep sound f").wait(0, &got)
	if readFile(t, u.dir, "f") != "sound true\n" || len(got.Branches) != 2 {
		t.Errorf("got %s, %+v", got.Result, got.Branches)
	}
}
