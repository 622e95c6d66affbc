//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/undo"
)

func writeScript(path, source string) error { return os.WriteFile(path, []byte(source), 0o600) }

func hasProblem(branch facade.Branch) bool { return branch.Problem != "" }

// awaitQuiet waits until what a killed run had started has ended.
func (s *simulation) awaitQuiet() {
	base := filepath.Dir(s.env)
	eventually(s.t, "the end of a killed run's processes", func() bool {
		folders, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(folders, func(link string) bool {
			dir, _ := os.Readlink(link)
			return strings.HasPrefix(dir, base+"/")
		})
	})
}

var tokenPattern = regexp.MustCompile(`tok-[a-z]+-\d+`)

func (s *simulation) tokensOf(command string) []string {
	return slices.Compact(slices.Sorted(slices.Values(tokenPattern.FindAllString(s.sh(command), -1))))
}

func (s *simulation) tokensHere() []string { return s.tokensOf("find src -type f -exec cat {} +") }

// tokensAt returns those of a commit's files, as a checkout of it would have them.
func (s *simulation) tokensAt(commit string) []string {
	return s.tokensOf("git archive " + commit + " src > ~/archive; tar xOf ~/archive")
}

func without(tokens []string, others ...[]string) []string {
	all := slices.Concat(others...)
	return slices.DeleteFunc(slices.Clone(tokens), func(token string) bool { return slices.Contains(all, token) })
}

func (s *simulation) branches() []string {
	return strings.Fields(s.sh("git branch --format='%(refname:short)' --list 'glmflow/*' 'of-*'"))
}

// checkNothingIsLost demands every token in the workspace, or for a role's on a branch that the run names.
func (s *simulation) checkNothingIsLost(line []view.Summary) {
	here := s.tokensHere()
	if lost := without(slices.Concat(s.written["user"], s.written["world"]), here); len(lost) > 0 {
		s.t.Errorf("the workspace has lost %s", lost)
	}
	var kept []string
	for _, run := range line {
		for _, branch := range run.Branches {
			kept = append(kept, s.tokensAt(branch.Name)...)
		}
	}
	if lost := without(slices.Concat(s.written["a"], s.written["b"]), here, kept); len(lost) > 0 {
		s.t.Errorf("%s are neither merged nor on a branch that a run names; there are %s", lost, s.branches())
	}
}

// checkBranches demands that each differs from its base by its role's work alone, and is safe to push.
func (s *simulation) checkBranches(line []view.Summary) {
	var told strings.Builder
	for _, run := range line {
		fmt.Fprintln(&told, run.Warnings, run.Branches)
	}
	for _, branch := range s.branches() {
		role := branch[len(branch)-1:]
		base := s.baseOf(branch)
		isAnnounced := regexp.MustCompile(regexp.QuoteMeta(branch) + `[^\n]{0,12}a commit of its own holds`).MatchString(told.String())
		if strings.HasPrefix(s.sh("git log -1 --format=%s "+base), "The workspace as") && !isAnnounced {
			s.t.Errorf("nobody is told that %s has uncommitted edits: %s", branch, &told)
		}
		before, after := s.tokensAt(base), s.tokensAt(branch)
		// A role that settles a conflict may bring back a committed file which the workspace has removed.
		committed := s.tokensAt(strings.TrimSpace(s.sh("git rev-list -1 --invert-grep --grep='^The workspace as' " + base)))
		if foreign := without(after, before, committed, s.mixedTokens(line, branch), s.written[role]); len(foreign) > 0 {
			s.t.Errorf("%s adds %s", branch, foreign)
		}
		if dropped := without(before, after); len(dropped) > 0 {
			s.t.Errorf("%s takes away %s", branch, dropped)
		}
		s.prints("git diff --name-only "+base+" "+branch+" | grep -v 'src/' || true", "")
		stored := s.sh("git rev-list " + branch + ` | while read commit; do git grep -ah '' $commit -- 'src/*.x' || true; done`)
		isHidden := s.shape.program != ""
		if isHidden && strings.Contains(stored, "tok-") || !isHidden && strings.Contains(stored, "\r") {
			s.t.Errorf("%s has files that git has not converted", branch)
		}
	}
	s.sh("git fsck --no-dangling")
}

var mixedPattern = regexp.MustCompile(`is mixed with what the workspace had not committed in ([^;]+)`)

// mixedTokens returns those of a branch's files that a warning names as holding others' edits too.
func (s *simulation) mixedTokens(line []view.Summary, branch string) (tokens []string) {
	for _, run := range line {
		for _, warning := range run.Warnings {
			match := mixedPattern.FindStringSubmatch(warning)
			if match == nil || !strings.HasPrefix(warning, "on the branch "+branch+",") {
				continue
			}
			for name := range strings.SplitSeq(match[1], ", ") {
				show := "git cat-file --filters '" + branch + ":" + workspace.Unspell(name) + "' 2>/dev/null || true"
				tokens = append(tokens, s.tokensOf(show)...)
			}
		}
	}
	return tokens
}

// baseOf returns the newest commit of a branch that neither the agent nor glmflow made for the role's work.
func (s *simulation) baseOf(branch string) string {
	others := s.sh("git rev-list --invert-grep --grep=^own --grep='^Work of' --grep='^Merge what' " + branch)
	return strings.TrimSpace(s.sh("git merge-base --independent " + strings.Join(strings.Fields(others), " ")))
}

const listFiles = "find src -type f -exec cksum {} + | sort"

// checkUndo undoes the line, the latest first, and then redoes it. The user's tokens stay throughout,
// a clean undo leaves none of the runs', and the redo brings back every byte.
func (s *simulation) checkUndo(line []view.Summary) {
	before, isClean := s.sh(listFiles), true
	call := func(args ...string) (report undo.Report) {
		s.ran = append(s.ran, strings.Join(args, " "))
		p := s.start(args...)
		_ = p.Wait()
		if err := json.Unmarshal(p.stdout.Bytes(), &report); err != nil || report.RunID == "" {
			s.t.Fatalf("%v: %s%s", args, &p.stdout, &p.stderr)
		}
		s.ran = append(s.ran, fmt.Sprint(report.Files))
		return report
	}
	for _, run := range slices.Backward(line) {
		for _, file := range call("undo", run.RunID).Files {
			isClean = isClean && file.Outcome != undo.Refused && file.Outcome != undo.NotCovered
		}
	}
	here := s.tokensHere()
	if lost := without(s.written["user"], here); len(lost) > 0 {
		s.t.Errorf("undo has taken the user's %s", lost)
	}
	if left := without(here, s.written["user"]); isClean && len(left) > 0 {
		s.t.Errorf("a clean undo has left %s", left)
	}
	s.do(s.pick(":", "glmflow prune >/dev/null"))
	for _, run := range line {
		call("undo", run.RunID, "--redo")
	}
	s.prints(listFiles, before)
}

const readingScript = `const tried = (call: Promise<unknown>) => call.catch(() => "failed");
return Promise.all([
	tried(files.read("link")), tried(files.read("src/new.txt")), tried(files.read("src/mine.local")), files.glob("src/**"),
	files.grep("tok-user"), git.changedFiles(), git.status(), git.log(2),
	world.run("git", ["diff", "--cached", "--name-only"]), world.run("cat", ["link"]),
].slice(FROM, FROM + 3))`

// checkReuse demands that a successor gives what a fresh run gives, or warns.
func (s *simulation) checkReuse() {
	if err := writeScript(s.script, strings.ReplaceAll(readingScript, "FROM", fmt.Sprint(s.random.IntN(8)))); err != nil {
		s.t.Fatal(err)
	}
	last := s.glmflow(0, "run", s.script)
	for range 2 {
		s.do(s.pick(s.write("user"), "ln -sfn src/b.x link", "git add src", "echo more >> src/mine.local", "rm -f src/new.txt",
			"echo new.txt >> .gitignore", "echo b.x >> $(git rev-parse --git-path info/exclude)", "git commit -qm again --allow-empty"))
		last = s.glmflow(0, "amend", last.RunID, s.script)
		if fresh := s.glmflow(0, "run", s.script); compact(fresh.Result) != compact(last.Result) && len(last.Warnings) == 0 {
			s.t.Errorf("with no warning, a successor gave\n%s\nand a fresh run\n%s", compact(last.Result), compact(fresh.Result))
		}
	}
}
