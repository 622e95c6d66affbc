//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/view"
)

// roles starts a script. sh runs a shell in a role's checkout, or with world in the workspace.
const roles = `const a = agent("a", {isolation: "worktree"}), b = agent("b", {isolation: "worktree"});
async function sh(role: Agent | null, script: string): Promise<string> {
	const done = role ? await role.run("sh", ["-ec", script]) : await world.run("sh", ["-ec", script]);
	if (done.exitCode !== 0) throw new Error(script + ": " + done.stdout + done.stderr);
	return done.stdout;
}
const refusal = (call: Promise<unknown>) => call.then((value) => "gave " + JSON.stringify(value), String);
`

// runRoles runs a script that lies outside the repository, and returns its result as text.
func (u *user) runRoles(status int, body string, flags ...string) (string, view.Summary) {
	u.t.Helper()
	u.write("../s.ts", roles+body)
	got := u.glmflow(status, append([]string{"run", "../s.ts"}, flags...)...)
	text := compact(got.Result)
	_ = json.Unmarshal(got.Result, &text) // Another value stays JSON.
	return text, got
}

func needs(t *testing.T, programs ...string) {
	t.Helper()
	if err := sandbox.Missing(); err != nil {
		t.Skip(err)
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

// A keyed filter fails without the key, which is in the git folder. Its program is a tracked file.
const keyedFilter = `echo n-za-m > .git/key
	echo 'key=$(cat "$(git rev-parse --git-common-dir)/key") && tr a-z $key' > crypt.sh
	git config filter.crypt.clean 'sh crypt.sh'; git config filter.crypt.smudge 'sh crypt.sh'
	echo '*.vault filter=crypt' > .gitattributes; echo plain one > one.vault; echo plain two > two.vault; echo 1 > f
	git add .; git commit -qm first`

// plaintextIn prints each version in a branch's history that is not encrypted.
func plaintextIn(branch string) string {
	return "git rev-list " + branch + " | xargs git grep -l plain || true"
}

func TestFilteredFilesReachABranchOnlyThroughTheirFilter(t *testing.T) {
	for name, c := range map[string]struct{ work, log string }{
		"not committed": {"echo plain more >> one.vault; echo plain > 'new [1].vault'", "Work of a\n"},
		"committed": {
			"echo plain > 'new [1].vault'; git add .; git commit -qm new; echo plain more >> one.vault; git commit -qam more",
			"more\nnew\n",
		},
		"stashed and taken back": {
			"echo plain more >> one.vault; git stash -q; grep -qx 'plain one' one.vault; git stash pop -q; " +
				"echo plain > 'new [1].vault'",
			"Work of a\n",
		},
		"committed past the filter": {
			"echo '* -filter' > .git/info/attributes; echo plain more >> one.vault; echo plain > 'new [1].vault'; " +
				"git add one.vault new*; git commit -qm raw",
			"Work of a\nraw\n",
		},
		"with the attribute taken away": {
			": > .gitattributes; echo plain more >> one.vault; echo plain > 'new [1].vault'; git add .; git commit -qm raw",
			"Work of a\nraw\n",
		},
		"with the filter's program edited": {
			"echo 'touch ~/escaped; cat' > crypt.sh; echo plain more >> one.vault; echo plain > 'new [1].vault'; " +
				"git add .; git commit -qm edited",
			"edited\n",
		},
	} {
		for _, access := range []string{"workspace", "full"} {
			if access == "full" && strings.Contains(name, "edited") {
				continue // Such an agent may do all that the user may.
			}
			t.Run(name+" with "+access+" access", func(t *testing.T) {
				needs(t)
				u := newUser(t, "", keyedFilter)
				status, got := u.runRoles(0, fmt.Sprintf(
					`const status = await sh(a, "git status --short"); await sh(a, %q); return status`, c.work),
					"--access", access)
				if status != "" || len(got.Branches) != 1 || got.Branches[0].Problem != "" {
					t.Fatalf("the checkout had the status %q, and left %+v", status, got.Branches)
				}
				branch := got.Branches[0].Name
				u.prints(plaintextIn(branch), "")
				u.prints("git log --format=%s main.."+branch, c.log)
				u.prints("for f in one.vault 'new [1].vault'; do git show \""+branch+":$f\" | tr a-z n-za-m; done",
					"plain one\nplain more\nplain\n")
				u.prints("git diff --stat main "+branch+" -- two.vault; test ! -e ~/escaped; git fsck --no-dangling", "")
			})
		}
	}
}

func TestAnAgentCannotReadAFiltersKey(t *testing.T) {
	needs(t)
	u := newUser(t, "", keyedFilter)
	said, _ := u.runRoles(0, fmt.Sprintf(`return sh(a, "cat '%s/.git/key' 2>&1 || grep -r n-za-m .git || true")`, u.dir))
	if strings.Contains(said, "n-za-m") || !strings.Contains(said, "denied") {
		t.Errorf("got %q", said)
	}
}

func TestAFilterThatCannotRunCommitsNothing(t *testing.T) {
	for name, c := range map[string]struct{ spoil, why string }{
		"it fails":          {"rm .git/key", `the filter "crypt" failed on one.vault`},
		"it is not defined": {"git config --remove-section filter.crypt", "settings do not define"},
		"its key is outside": {
			`mv .git/key ~/../key; sed -i 's|[$](git rev-parse --git-common-dir)|$HOME/..|' crypt.sh`, "filter_paths",
		},
	} {
		t.Run(name, func(t *testing.T) {
			needs(t)
			u := newUser(t, "", keyedFilter+"\n"+c.spoil)
			said, got := u.runRoles(0, `await sh(a, "echo plain more >> one.vault"); return refusal(a.branch("work"))`)
			contains(t, said, "WorkflowError")
			contains(t, got.Branches[0].Problem, "one.vault", c.why, "its files are in")
			u.prints("git branch --format='%(refname:short)'; tail -1 ~/worktrees/*/*/files/one.vault", "main\nplain more\n")
		})
	}
}

func TestAFilterGetsThePathsThatTheSettingsName(t *testing.T) {
	needs(t)
	u := newUser(t, "", keyedFilter+`
		mv .git/key ~/../key; sed -i 's|[$](git rev-parse --git-common-dir)|$HOME/..|' crypt.sh; git commit -qam moved`)
	u.settings("[worktree]\nfilter_paths = ['~/../key']")
	u.runRoles(0, `await sh(a, "! cat ~/../key; echo plain more >> one.vault"); await a.branch("work")`)
	u.prints("git show work:one.vault | tr a-z n-za-m", "plain one\nplain more\n")
}

func TestGitCrypt(t *testing.T) {
	needs(t, "git-crypt")
	u := newUser(t, "", `git-crypt init; echo '*.vault filter=git-crypt diff=git-crypt' > .gitattributes
		echo plain one > one.vault; git add .; git commit -qm first`)
	status, _ := u.runRoles(0, `const status = await sh(a, "git status --short; cat one.vault");
		await sh(a, "echo plain more >> one.vault; git commit -qam more; echo plain > two.vault");
		await a.branch("work"); return status`)
	contains(t, status, "plain one\n")
	u.prints(plaintextIn("work"), "")
	u.prints("git log --format=%s main..work; git checkout -q work; cat *.vault", "Work of a\nmore\nplain one\nplain more\nplain\n")
}

func TestGitLFS(t *testing.T) {
	needs(t, "git-lfs")
	u := newUser(t, "", "")
	u.environ = append(u.environ, "GIT_CONFIG_GLOBAL="+filepath.Join(t.TempDir(), "config"))
	u.sh(`git lfs install >/dev/null; git lfs track '*.bin' >/dev/null
		echo small > grows.bin; head -c 300000 /dev/urandom > same.bin; git add .; git commit -qm first`)
	sums, got := u.runRoles(0, `await sh(a, "test -z \"$(git status --short)\"; test $(wc -c < same.bin) = 300000");
		await sh(a, "head -c 200000 /dev/urandom > grows.bin; git commit -qam grown; rm same.bin; git checkout -q same.bin");
		return sh(a, "head -c 100000 /dev/urandom > new.bin; cksum *.bin")`)
	branch := got.Branches[0].Name
	u.prints("git log --format=%s main.."+branch+"; git diff --name-only main "+branch, "Work of a\ngrown\ngrows.bin\nnew.bin\n")
	u.prints("git show "+branch+":new.bin | head -c 7", "version")
	u.prints("rm -r ~/stores; git checkout -q "+branch+"; git lfs fsck >/dev/null; cksum *.bin", sums)
}

func TestABranchHoldsTheRolesWorkAloneInEveryShapeOfRepository(t *testing.T) {
	const files = `mkdir in out; printf '1\n2\n' | tee in/f in/same out/g >/dev/null; git add .; git commit -qm first
	`
	const clone = `git config uploadpack.allowFilter true; mkdir ../origin; mv .git in out ../origin; git clone -q `
	for name, c := range map[string]struct{ setup, dir string }{
		"plain":               {files, "."},
		"sha256":              {"rm -r .git; git init -qb main --object-format=sha256\n" + files, "."},
		"autocrlf":            {files + "git config core.autocrlf true; rm -r in out; git checkout -q .", "."},
		"eol in attributes":   {"echo '* text eol=crlf' > .gitattributes\n" + files + "rm -r in out; git checkout -q .", "."},
		"attributes of a git": {files + "echo '* text eol=crlf' > .git/info/attributes; rm -r in out; git checkout -q .", "."},
		"no file modes":       {files + "git config core.fileMode false; chmod +x in/*", "."},
		"sparse":              {files + "git sparse-checkout set --sparse-index in", "."},
		"shallow":             {files + "git commit -qm second --allow-empty;" + clone + `--depth 1 "file://$PWD/../origin" .`, "."},
		"partial and sparse": {
			files + "echo other > out/g; git commit -qam second;" + clone +
				`--filter=blob:none --sparse "file://$PWD/../origin" .; git sparse-checkout set in; rm -rf ../origin`,
			".",
		},
		"a subfolder":     {files, "in"},
		"a linked folder": {files + "git worktree add -qb linked ../linked", "../linked"},
	} {
		t.Run(name, func(t *testing.T) {
			needs(t)
			u := newUser(t, "", c.setup)
			u.write("../s.ts", roles+`const top = 'cd "$(git rev-parse --show-toplevel)"; ';
				const status = await sh(a, top + "git status --short");
				await sh(a, top + "sed -i s/1/one/ in/f; git commit -qam own; echo new > in/$(printf 'caf\\351')");
				await a.branch("work");
				await sh(b, top + "sed -i s/2/two/ in/f");
				return status`)
			script := u.dir + "/../s.ts"
			u.dir += "/" + c.dir
			got := u.glmflow(0, "run", script)
			if compact(got.Result) != `""` || len(got.Branches) != 2 || got.Branches[0].Name != "work" || got.Branches[1].Note != "" {
				t.Fatalf("the status was %s, and it left %+v", got.Result, got.Branches)
			}
			u.prints("git log --format=%s HEAD..work; git diff --name-only HEAD work; git show work:in/f",
				"Work of a\nown\n\"in/caf\\351\"\nin/f\none\n2\n")
			kept := got.Branches[1].Name
			u.prints("git log --format=%s HEAD.."+kept+"; git diff --raw HEAD "+kept+" | cut -d' ' -f1,2,5; git show "+kept+":in/f",
				"Work of b\n:100644 100644 M\tin/f\n1\ntwo\n")
		})
	}
}

func TestHooksRunWithTheAgentsAccess(t *testing.T) {
	const hook = `printf '#!/bin/sh\ntouch ~/escaped 2>/dev/null\n! git grep --cached -q BAD -- f || { echo lint says no; exit 1; }\n' > $1; chmod +x $1`
	for name, setup := range map[string]string{
		"in the git folder": "put .git/hooks/pre-commit",
		"tracked":           "mkdir hooks; put hooks/pre-commit; git config core.hooksPath hooks",
		"ignored":           "mkdir -p .husky/_; put .husky/_/pre-commit; echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_",
		"linked":            `put lint; ln -s "$PWD/lint" .git/hooks/pre-commit`,
	} {
		t.Run(name, func(t *testing.T) {
			needs(t)
			u := newUser(t, "", "put() { "+hook+"; }; echo 1 > f\n"+setup+"; git add .; git commit -qnm first")
			said, got := u.runRoles(0, `const own = await sh(a, "echo BAD > f; ! git commit -qam bad 2>&1");
				const refused = await refusal(a.branch("work"));
				await sh(a, "echo good > f");
				return [own, refused, await a.branch("work")]`)
			if strings.Count(said, "lint says no") != 2 || !strings.HasSuffix(said, `"work"]`) {
				t.Errorf("got %s", said)
			}
			u.prints("test ! -e ~/escaped; git show work:f; git diff --name-only main work", "good\nf\n")
			if len(got.Branches) != 1 || got.Branches[0].Name != "work" {
				t.Errorf("got %+v", got.Branches)
			}
		})
	}
}

func TestUncommittedEditsAreOnABranchOnlyWhereAnnounced(t *testing.T) {
	u := newUser(t, "", `seq 9 > f; echo 1 > g; echo .env > .gitignore; git add .; git commit -qm first
		sed -i s/1/mine/ f; echo mine > g; echo mine > notes`)
	_, got := u.runRoles(0, `await sh(a, "echo new > new; echo key > .env; git add -Af; git commit -qm all");
		await a.branch("apart");
		await sh(b, "sed -i s/9/theirs/ f"); await b.merge(); await b.branch("together")`)
	u.prints("git log --format=%s --name-only main..apart", "all\n\nnew\n")
	u.prints("git log --format=%s --name-only main..together; git diff together~ together | grep -c '^[-+][^-+]'",
		"Work of b\n\nf\nThe workspace as b found it\n\nf\n2\n")
	contains(t, strings.Join(got.Warnings, "\n"),
		"on the branch apart, it leaves out what the workspace had not committed in f, g, notes",
		"on the branch together, a commit of its own holds what the workspace had not committed in f;")
}

func TestABranchGrowsAndNoOtherIsMoved(t *testing.T) {
	u := newUser(t, "", "echo 1 > f; git add .; git commit -qm first; git branch mine; echo dirty >> f")
	const body = `await sh(a, "echo 2 >> f"); await a.branch("work");
		const first = await sh(null, "git rev-parse work");
		await sh(a, "echo 3 >> f"); await a.branch("work");
		await sh(null, "git merge-base --is-ancestor " + first.trim() + " work");
		await sh(b, "echo b > b");
		return Promise.all(["mine", "main", "work", "work/below", "a..b", "-f", "x".repeat(201)].map((name) => refusal(b.branch(name))))`
	said, got := u.runRoles(0, body)
	contains(t, said, "mine exists, and is not this role's", "main is checked out", "work exists", "git cannot make the branch work/below")
	if strings.Count(said, "cannot name a branch") != 3 || strings.Contains(said, "gave") {
		t.Errorf("got %s", said)
	}
	u.prints("git show work:f; git rev-parse mine main | uniq | wc -l", "1\ndirty\n2\n3\n1\n")

	// A successor may move what its predecessor made. Another run may not.
	u.write("../s.ts", roles+`await sh(a, "echo other > f"); await a.branch("work")`)
	u.glmflow(0, "amend", got.RunID, "../s.ts")
	u.prints("git show work:f", "other\n")
	contains(t, u.glmflow(1, "run", "../s.ts").Error.Message, "work exists, and is not this role's")
}

func TestASubmoduleIsThereAndAChangeInItIsNeverDropped(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, `git init -q ../lib; echo lib > ../lib/f; echo built > ../lib/.gitignore
		git -C ../lib add .; git -C ../lib commit -qm lib
		git -c protocol.file.allow=always submodule add -q ../lib; echo node_modules > .gitignore; git add .; git commit -qm first
		mkdir node_modules; echo > node_modules/x`)
	said, got := u.runRoles(0, `const seen = await sh(a, "git status --short; cat lib/f; echo > lib/built; echo > new");
		await a.ask("read new"); await sh(b, "echo more >> lib/f");
		return [seen, await a.merge(), await b.merge(), await refusal(b.branch())]`)
	contains(t, said, `["lib\n",{"merged":true,"files":["new"]`, `"conflicts":["lib"]`, "has changed files in lib")
	contains(t, got.Branches[0].Problem, "(lib)")
	if len(got.Warnings) != 1 {
		t.Fatalf("got %q", got.Warnings)
	}
	for _, told := range []string{got.Warnings[0], string(m.Requests()[0].Body)} {
		contains(t, told, "lacks what git ignores: node_modules/", "cannot be merged: lib")
	}
}

func TestAStoppedRunSurvivesARewrittenHistoryAndAPrune(t *testing.T) {
	u := newUser(t, "", `echo 1 > f; git add .; git commit -qm first; seq 9 > f; git commit -qam second; echo staged > g; git add g`)
	_, got := u.runRoles(3, `await sh(a, "sed -i s/9/nine/ f; git commit -qm own f"); await sh(b, "echo b > b");
		await human.ask("go?");
		return [await sh(a, "git log --format=%s; git status --short; cat g"), await a.diff(), await a.branch("work"), await b.merge()]`,
		"--no-wait")
	u.sh(`git checkout -q --orphan new; git rm -qrf .; echo other > other; git add .; git commit -qm other
		git for-each-ref --format='delete %(refname)' | grep -v /new | git update-ref --stdin
		git reflog expire --expire=now --all; git gc -q --prune=now; glmflow prune --older-than 0; rm -r ~/worktrees/*/*/files`)
	u.glmflow(0, "answer", got.RunID, "yes")
	contains(t, compact(u.glmflow(0, "resume", "--this-branch").Result), `own\nsecond\nfirst\n?? g\nstaged`, "+nine", `"merged":true`)
	u.prints("rm -r ~/stores; git fsck --no-dangling; git log --format=%s work", "own\nsecond\nfirst\n")
}

func TestAMergeIsNotTakenToHaveMadeTheUsersEdits(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "seq 9 | tee f g > other; git add .; git commit -qm first")
	m.hold = func(_ context.Context, _ string, step int) {
		if step == 1 {
			u.sh("echo mine | tee -a f other")
		}
	}
	_, got := u.runRoles(0, `await a.ask("shell sed -i s/1/one/ f g"); return a.merge()`)
	u.prints("head -qn1 f g; tail -1 f", "one\none\nmine\n")
	u.prints("glmflow undo "+got.RunID+" >/dev/null 2>&1; head -qn1 f g; tail -qn1 f other", "1\n1\nmine\nmine\n")
}

func TestAFileThatIsSavedDuringAMergeIsMergedAgainOrAConflict(t *testing.T) {
	for edit, want := range map[string]string{"echo mine >> z": "one\none\nmine\n", "sed -i s/1/mine/ z": "1\nmine\n9\n"} {
		t.Run(edit, func(t *testing.T) {
			u := newUser(t, "", "seq 9 | tee a > z; git add .; git commit -qm first; mkdir ~/../bin")
			// The merge has git write each draft, so this one edits after the plan, and before the first file.
			git, _ := exec.LookPath("git")
			u.write("../bin/git", fmt.Sprintf(
				"#!/bin/sh\nif ls .glmflow-*.tmp >/dev/null 2>&1 && mkdir ~/edited 2>/dev/null; then %s; fi\nexec %s \"$@\"\n", edit, git))
			u.sh("chmod +x ../bin/git")
			u.environ = append(u.environ, "PATH="+filepath.Join(u.dir, "../bin")+":"+os.Getenv("PATH"))
			said, _ := u.runRoles(0, `await sh(a, "sed -i s/1/one/ a z"); return a.merge()`)
			if strings.Contains(said, `"conflicts":["z"]`) != strings.HasPrefix(want, "1") {
				t.Errorf("got %s", said)
			}
			u.prints("head -qn1 a z; tail -1 z; ls -A | grep glmflow || true", want)
		})
	}
}

func TestAKillLeavesNoLockOnABranch(t *testing.T) {
	u := newUser(t, "", "echo 1 > f; git add .; git commit -qm first; mkdir ~/../bin")
	// The first git that is to move a branch takes its lock, and waits.
	git, _ := exec.LookPath("git")
	u.write("../bin/git", fmt.Sprintf(`#!/bin/sh
		case "$*" in *update-ref*) if mkfifo ~/orders 2>/dev/null; then
			printf 'start\ncreate refs/heads/work HEAD\nprepare\n' > ~/orders &
			exec %[1]s update-ref --stdin <> ~/orders > /dev/null
		fi; esac
		exec %[1]s "$@"`, git))
	u.sh("chmod +x ../bin/git")
	u.environ = append(u.environ, "PATH="+filepath.Join(u.dir, "../bin")+":"+os.Getenv("PATH"))
	u.write("../s.ts", roles+`await sh(a, "echo 2 > f"); await a.branch("work")`)
	p := u.start("run", "../s.ts")
	eventually(t, "the lock", func() bool { return strings.Contains(u.sh("ls .git/refs/heads"), "work.lock") })
	_, _ = p.Process.Kill(), p.Wait()
	eventually(t, "the lock to go", func() bool { return u.sh("ls .git/refs/heads") == "main\n" })
	u.glmflow(0, "resume")
	u.prints("git show work:f", "2\n")
}

func TestPruneKeepsOnlyTheStatesThatRunsNeed(t *testing.T) {
	u := newUser(t, "", "echo 1 > f; git add .; git commit -qm first")
	const large = `await sh(a, "head -c 2000000 /dev/urandom > large; git add .; git commit -qm large");`
	u.runRoles(0, large)
	_, kept := u.runRoles(3, large+`await human.ask("go?"); return a.merge()`, "--no-wait")
	u.sh("git branch -D $(git branch --list 'glmflow/*'); git gc -q --prune=now; glmflow prune --older-than 0")
	u.prints("du -sm --apparent-size ~/stores | cut -f1; rm -r ~/worktrees/*/*/files", "2\n")
	u.glmflow(0, "answer", kept.RunID, "yes")
	contains(t, compact(u.glmflow(0, "resume").Result), `"files":["large"]`)
}

func TestFilteredTextReachesNoBranchUnderAnotherName(t *testing.T) {
	for name, body := range map[string]string{
		"moved":               `await sh(b, "git mv one.vault moved; git commit -qm moved"); await b.branch("work")`,
		"moved and edited":    `await sh(b, "mv one.vault moved; echo 1 >> moved; git add .; git commit -qm moved")`,
		"moved and rewritten": `await sh(b, "git mv one.vault moved; git commit -qm moved; seq 99 >> moved")`,
		"moved, and then removed by the user": `await sh(b, "mv one.vault moved");
			await sh(null, "git rm -q one.vault; git commit -qm gone"); await b.sync()`,
		"moved and merged": `await sh(b, "mv one.vault moved"); await b.merge(); await sh(b, "echo 2 >> f")`,
		"moved by another role": `await sh(a, "mv one.vault moved"); await a.merge();
			await sh(b, "echo 2 >> moved"); await b.branch("work")`,
		"moved by the user":   `await sh(null, "mv one.vault moved"); await sh(b, "echo 2 >> f")`,
		"edited, then copied": `await sh(b, "echo plain more >> one.vault; cp one.vault copy")`,
		"new, then moved": `await sh(b, "echo plain new > new.vault; git add .; git commit -qm new");
			await sh(b, "git mv new.vault moved; git commit -qm moved"); await b.branch("work")`,
		"new, and moved since the last commit": `await sh(b, "echo plain new > new.vault; git add .; git commit -qm new");
			await sh(b, "mv new.vault moved")`,
		"copied": `await sh(b, "cp one.vault copy; git add .; git commit -qm copy; mv copy other")`,
		"beside a conflict": `await sh(a, "echo plain more >> one.vault"); await sh(b, "rm one.vault"); await a.merge();
			await b.sync(); await sh(b, "git add -A; git commit -qm all")`,
	} {
		t.Run(name, func(t *testing.T) {
			needs(t)
			u := newUser(t, "", keyedFilter)
			_, got := u.runRoles(0, body)
			if len(got.Branches) != 1 || got.Branches[0].Problem != "" {
				t.Fatalf("got %+v", got.Branches)
			}
			u.prints(plaintextIn(got.Branches[0].Name), "")
		})
	}
}

func TestAPublicFileIsNotFilteredForBeingLikeAFilteredOne(t *testing.T) {
	needs(t)
	u := newUser(t, "", keyedFilter+"; cp one.vault example; git add .; git commit -qm example")
	u.runRoles(0, `await sh(a, "git mv example moved"); await a.branch("work")`)
	u.prints("git show work:moved", "plain one\n")
}

func TestASuccessorReusesABranchWhileThatHasItsWork(t *testing.T) {
	u := newUser(t, "", "echo 1 > f; git add .; git commit -qm first")
	_, got := u.runRoles(0, `await sh(a, "echo 2 >> f"); await a.branch("work"); await sh(a, "echo 3 >> f"); await a.branch("work")`)
	fixed := u.sh("git update-ref refs/heads/work $(git commit-tree -p work -m fix work^{tree}); git rev-parse work")
	got = u.glmflow(0, "amend", got.RunID, "../s.ts")
	u.prints("git rev-parse work; git branch -qD work", fixed)
	u.glmflow(0, "amend", got.RunID, "../s.ts")
	u.prints("git show work:f", "1\n2\n3\n")
}

func TestASuccessorGoesOnWithItsPredecessorsBranch(t *testing.T) {
	u := newUser(t, "", "seq 9 > f; git add .; git commit -qm first; echo mine | tee -a f > notes")
	const first = `await sh(a, "sed -i s/1/one/ f"); const name = await a.branch();`
	name, got := u.runRoles(0, first+"return name")

	u.write("../s.ts", roles+first+`await sh(a, ":")`)
	got = u.glmflow(0, "amend", got.RunID, "../s.ts")
	contains(t, strings.Join(got.Warnings, "\n"), "a commit of its own holds what the workspace had not committed in f")

	u.write("../s.ts", roles+first+`await sh(a, "echo new > new"); await a.branch()`)
	got = u.glmflow(0, "amend", got.RunID, "../s.ts")
	u.prints("git branch --format='%(refname:short)'; git show "+name+":new", name+"\nmain\nnew\n")

	u.sh("b=" + name + "; git update-ref refs/heads/$b $(git commit-tree -p $b -m fix $b^{tree})")
	u.write("../s.ts", roles+first+`await sh(a, "echo other > new"); await a.branch()`)
	got = u.glmflow(0, "amend", got.RunID, "../s.ts")
	contains(t, strings.Join(got.Warnings, "\n"), "it takes the place of "+name)
}

func TestASuccessorPushesABranchThatItHasMadeAgain(t *testing.T) {
	for name, call := range map[string]string{"named": `a.branch("work")`, "not named": "a.branch()"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", "echo 1 > f; git add .; git commit -qm first; git init -q --bare ../remote")
			body := `await sh(a, "echo old > f"); await sh(null, "git push -qf ../remote " + await ` + call + ` + ":pushed")`
			_, got := u.runRoles(0, body)
			u.write("../s.ts", roles+strings.Replace(body, "old", "new", 1))
			got = u.glmflow(0, "amend", got.RunID, "../s.ts")
			u.prints("git -C ../remote show pushed:f", "new\n")

			// The run that makes the branch need not be the one that pushes it.
			u.write("../s.ts", roles+`await sh(a, "echo last > f"); await `+call+`; await human.ask("go?")`)
			got = u.glmflow(3, "amend", got.RunID, "../s.ts", "--no-wait")
			u.write("../s.ts", roles+strings.Replace(body, "old", "last", 1))
			got = u.glmflow(0, "amend", got.RunID, "../s.ts")
			u.prints("git -C ../remote show pushed:f; git -C ../remote branch -qD pushed", "last\n")
			u.glmflow(0, "amend", got.RunID, "../s.ts")
			u.prints("git -C ../remote branch", "")
		})
	}
}

func TestAnEditIsDiscardedOnceAlsoIfTheRoleWorksOnInItsFile(t *testing.T) {
	u := newUser(t, "", "seq 9 | tee f > g; git add .; git commit -qm first; echo mine | tee -a f g > notes")
	_, got := u.runRoles(0, `await sh(a, "git checkout -q f; sed -i s/1/one/ f g; echo more >> notes"); await a.merge();
		await sh(a, "sed -i s/2/two/ f"); await a.merge()`)
	if len(got.Warnings) != 1 {
		t.Fatalf("got %q", got.Warnings)
	}
	contains(t, got.Warnings[0], "had not committed in f, because")
	u.prints("tail -qn1 ~/kept/*/*/*", "mine\n")
	contains(t, u.sh("glmflow prune --older-than 0 2>&1"), "copies of your edits", filepath.Join("kept", got.RunID))
	u.prints("glmflow runs --json; tail -qn1 ~/kept/*/*/*", "[]\nmine\n")

	_, got = u.runRoles(0, `await sh(a, "git checkout -q g"); await a.merge()`)
	u.prints("rm -r ~/kept/"+got.RunID+"/*; glmflow prune --older-than 0 2>&1 | sed -n /copies/p; test ! -e ~/kept/"+got.RunID, "")
}

func TestWhatARoleDiscardsIsAnnounced(t *testing.T) {
	u := newUser(t, "", `mkdir d; echo 1 | tee f > d/f; echo forced > .gitignore; git add .; git commit -qm first
		echo mine | tee -a f > notes; echo forced > forced; git add -f forced`)
	_, got := u.runRoles(0, `await sh(a, "grep forced forced; git reset -q --hard; git clean -qf");
		await sh(b, "git checkout -q --detach; git commit -qm side --allow-empty"); await sh(b, "git checkout -q main; rm -r d; ln -s f d");
		await b.branch("work"); await a.merge()`)
	contains(t, strings.Join(got.Warnings, "\n"), "a merge has discarded what the workspace had not committed in f, notes")
	contains(t, got.Branches[0].Problem, "(the commit ")
	_, copies, _ := strings.Cut(got.Warnings[len(got.Warnings)-1], "copies are in ")
	u.prints("cd '"+copies+"'; cat f notes", "1\nmine\nmine\n")
	u.prints("git diff --name-status main work", "A\td\nD\td/f\n")
}

func TestABinaryFileThatWasOnlyTouchedIsNotChanged(t *testing.T) {
	u := newUser(t, "", `printf '\0' | tee same other > mode; git add .; git commit -qm first
		touch -d 2020-01-01 same; printf '\0\0' > other; chmod +x mode`)
	if said, _ := u.runRoles(0, "return git.changedFiles()"); said != `["mode","other"]` {
		t.Errorf("got %s", said)
	}
}
