//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestSyncLetsARoleResolveEveryKindOfConflict(t *testing.T) {
	for name, c := range map[string]struct{ first, second, conflicts, resolve, after string }{
		"none":          {"sed -i s/1/A/ f; echo > new", "sed -i s/9/B/ f", `[]`, "grep A f; test -e new", "grep A f; grep B f"},
		"a line":        {"sed -i s/1/A/ f", "sed -i s/1/B/ f", `["f"]`, "sed -i '/^[<=>]/d' f", "grep A f; grep B f"},
		"added by both": {"echo A > n", "echo B > n", `["n"]`, "sed -i '/^[<=>]/d' n", "grep A n; grep B n"},
		"binary":        {`printf 'A\0' > bin`, `printf 'B\0' > bin`, `["bin"]`, "grep -a A bin.*; rm bin.*", "grep -a B bin"},
		"deleted there": {"rm f", "echo B >> f", `["f"]`, "rm f.glmflow-conflict", "grep B f"},
		"deleted here":  {"echo A >> f", "rm f", `["f"]`, "mv f.glmflow-conflict f; echo B >> f", "grep A f; grep B f"},
		"a folder there": {
			"mkdir n; echo A > n/x", "echo B > n", `["n"]`, "rm n.glmflow-conflict; mv n m; mkdir n; echo A > n/x", "grep A n/x; grep B m",
		},
		"a file there": {"echo A > n", "mkdir n; echo B > n/x", `["n"]`, "mv n.glmflow-conflict n/y", "grep A n/y; grep B n/x"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", `seq 9 > f; printf '\0' > bin; git add .; git commit -qm first`)
			said, got := u.runRoles(0, fmt.Sprintf(`await sh(a, %q); await sh(b, %q); await a.merge();
				const {conflicts} = await b.sync();
				const early = conflicts.length ? [(await b.merge()).conflicts.includes(conflicts[0]), await refusal(b.branch())] : [];
				await sh(b, %q);
				return [conflicts, (await b.sync()).conflicts, (await b.merge()).merged, ...early]`, c.first, c.second, c.resolve))
			contains(t, said, "["+c.conflicts+",[],true")
			if c.conflicts != "[]" {
				contains(t, said, `true,true,"WorkflowError: b has conflicts to resolve first`)
			}
			u.sh(c.after + "; ! ls | grep conflict")
			if got.Branches != nil {
				t.Errorf("got %+v", got.Branches)
			}
		})
	}
}

func TestSyncFollowsACommitInTheWorkspace(t *testing.T) {
	u := newUser(t, "", "echo 1 > f; git add .; git commit -qm first")
	status, _ := u.runRoles(0, `await sh(a, "echo a > a"); await sh(b, "echo b > b"); await a.merge();
		await sh(null, "git add .; git commit -qm second"); await b.sync();
		const status = await sh(b, "git status --short; git log --format=%s");
		await b.branch("work"); return status`)
	if status != "?? b\nsecond\nfirst\n" {
		t.Errorf("got %q", status)
	}
	u.prints("git log --format=%s work; git diff --name-only main work", "Work of b\nsecond\nfirst\nb\n")
}

func TestEditsThatTheUserHasDiscardedStayOffABranch(t *testing.T) {
	u := newUser(t, "", "seq 9 > f; git add .; git commit -qm first; echo private | tee -a f > notes")
	u.runRoles(0, `await sh(a, "sed -i s/1/one/ f; git add -A; git commit -qm all");
		await sh(null, "sed -i s/private/other/ f; rm notes"); await a.sync(); await a.sync(); await a.branch("work")`)
	u.prints("git rev-list work | xargs git grep private || git show work:f | head -1", "one\n")
}

func TestSyncJoinsTheAgentsCommitsToTheUsers(t *testing.T) {
	u := newUser(t, "", "seq 9 > f; git add .; git commit -qm first")
	_, got := u.runRoles(0, `await sh(a, "echo a >> f; git commit -qam own"); await sh(b, "echo b > b"); await b.merge();
		await sh(null, "echo mine >> f; git add .; git commit -qm mine");
		await a.sync(); await sh(a, "sed -i '/^[<=>]/d' f"); await a.branch("work");
		await b.sync(); await sh(b, "echo more >> b"); await b.branch("more")`)
	u.prints("git log --format=%s main..work; git log --format=%s main..more; git merge -q --ff-only work; tail -2 f",
		"Work of a\nMerge what the workspace has committed\nown\nWork of b\na\nmine\n")
	if got.Warnings != nil {
		t.Errorf("got %q", got.Warnings)
	}
}

func TestSyncBringsASubmoduleUpToDate(t *testing.T) {
	u := newUser(t, "", `git init -q ../lib; echo old > ../lib/f; echo built > ../lib/.gitignore; git -C ../lib add .; git -C ../lib commit -qm lib
		git -c protocol.file.allow=always submodule add -q ../lib; git commit -qm first`)
	said, _ := u.runRoles(0, `await sh(a, "echo > new; touch lib/built");
		await sh(null, "echo new > lib/f; git -C lib commit -qam new; git commit -qam bump");
		await a.sync(); return [await sh(a, "cat lib/f lib/built"), await a.merge()]`)
	contains(t, said, `["new\n",{"merged":true,"files":["new"]`)
}

func TestAnAgentsCommitTakesBackNoneOfTheUsers(t *testing.T) {
	u := newUser(t, "", "seq 9 | tee f > g; git add .; git commit -qm first; echo dirty >> g")
	u.runRoles(0, `await sh(a, "sed -i s/1/own/ f g; git commit -qam own");
		await sh(null, "echo mine >> f; git commit -qm mine f"); await a.sync(); await a.branch("work")`)
	u.prints("git rev-list main..work | xargs git grep -L mine | grep :f || git show work:f | head -1", "own\n")
}

func TestADiscardedEditStaysOffABranchInAMovedFile(t *testing.T) {
	u := newUser(t, "", "seq 99 > f; git add .; git commit -qm first; echo private >> f")
	u.runRoles(0, `await sh(a, "git mv f g; git commit -qam moved"); await a.merge();
		await sh(null, "git stash -qu"); await a.sync(); await sh(a, "echo > new"); await a.branch("work")`)
	u.prints("git rev-list work | xargs git grep private || git diff --name-only main work", "new\n")
}

func TestADroppedEditThatARoleKeepsIsAnnounced(t *testing.T) {
	for drop, resolve := range map[string]string{"git checkout -q f": "sed -i '/^[<=>]/d' f", "rm f": "rm f.glmflow-conflict"} {
		t.Run(drop, func(t *testing.T) {
			u := newUser(t, "", "seq 9 > f; git add .; git commit -qm first; echo private >> f")
			_, got := u.runRoles(0, fmt.Sprintf(`await sh(a, "echo own >> f"); await sh(null, %q);
				await a.sync(); await sh(a, %q); await a.branch("work")`, drop, resolve))
			u.prints("git show work:f | tail -2", "private\nown\n")
			contains(t, strings.Join(got.Warnings, "\n"), "is mixed with what the workspace had not committed in f")
		})
	}
}

func TestMergedWorkThatOthersHaveEditedStaysOnABranch(t *testing.T) {
	const start = `await sh(a, "seq 9 > new; sed -i s/1/one/ f"); await a.merge();`
	for name, c := range map[string]struct{ then, files, warning string }{
		"a new file": {
			`await sh(null, "echo mine >> new"); await a.sync(); await a.sync()`,
			"f\nnew\n", "is mixed with what the workspace had not committed in new",
		},
		"the same line": {
			`await sh(null, "sed -i s/one/mine/ f"); await a.sync()`,
			"f\nnew\n", "is mixed with what the workspace had not committed in f",
		},
		"then committed": {
			`await sh(null, "echo mine >> new"); await a.sync(); await sh(null, "git add new; git commit -qm mine"); await a.sync()`,
			"f\n", "",
		},
		"after it was committed": {
			`await sh(null, "git commit -qam taken; echo mine >> f"); await a.sync()`,
			"new\n", "it leaves out what the workspace had not committed in f",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", "seq 9 > f; git add .; git commit -qm first")
			_, got := u.runRoles(0, start+c.then+`; await a.branch("work")`)
			u.prints("git log --format=%s main..work; git diff --name-only main work", "Work of a\n"+c.files)
			if told := strings.Join(got.Warnings, ""); !strings.HasSuffix(told, c.warning) || c.warning == "" && told != "" {
				t.Errorf("got %q", told)
			}
		})
	}
}

func TestAnAgentsCommitKeepsAFileWhoseEditTheUserHasCommitted(t *testing.T) {
	const own = `await sh(a, "sed -i s/1/one/ f; git commit -qam own");`
	const users = `await sh(null, "git commit -qam mine"); await a.sync();`
	for name, steps := range map[string]string{"before the sync": own + users, "after it": users + own} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", "seq 9 > f; git add .; git commit -qm first; echo mine >> f")
			u.runRoles(0, `await sh(a, ":");`+steps+`await a.branch("work")`)
			u.prints("git log --format=%s -Sone main..work", "own\n")
		})
	}
}

func TestSyncFollowsASubmoduleThatChangesItsShape(t *testing.T) {
	for name, c := range map[string]struct{ change, files string }{
		"removed":             {"git rm -q lib", ""},
		"made a plain folder": {"git rm -q --cached lib; rm lib/.git; git add lib", "lib/d/f\n"},
		"a file for a folder": {"cd lib; git rm -qr d; echo > d; git add d; git commit -qm file; cd ..", "lib/d\n"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", `git init -q ../lib; mkdir ../lib/d; echo > ../lib/d/f; git -C ../lib add .; git -C ../lib commit -qm lib
				git -c protocol.file.allow=always submodule add -q ../lib; git commit -qm first`)
			said, _ := u.runRoles(0, fmt.Sprintf(`await sh(a, "echo > new"); await sh(null, %q); await a.sync();
				return await sh(a, "find lib -type f 2>/dev/null || true") + (await a.merge()).files`, c.change+"; git commit -qam next"))
			if said != c.files+"new" {
				t.Errorf("got %q", said)
			}
		})
	}
}
