//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/view"
)

// The simulation runs the real command in real repositories of many shapes. Every write adds a token,
// a word that occurs nowhere else and that says who wrote it. Nobody deletes one. So it can be told
// where each must be afterwards, whenever the kills came.

var (
	simulateFor = flag.Duration("simulate", 0, "how long the simulation of repositories goes on with further seeds")
	firstSeed   = flag.Uint64("seed", 0, "its first seed")
)

// A shape is a kind of repository. before runs before its first commit, and after afterwards.
type shape struct{ name, before, after, dir, program string }

const refresh = "; rm -r src; git checkout -q ."

var shapes = []shape{
	{name: "plain"},
	{name: "encrypted", program: "git-crypt", before: "git-crypt init; echo '*.x filter=git-crypt' > .gitattributes"},
	{name: "lfs", program: "git-lfs", before: "git lfs install --local; git lfs track '*.x'"},
	{name: "crlf", before: "echo '*.x text eol=crlf' > .gitattributes", after: "git config core.autocrlf input" + refresh},
	{name: "sparse", after: "git sparse-checkout set src"},
	{name: "partial", after: `git config uploadpack.allowFilter true; mkdir ../origin; mv .git * ../origin; rm .gitignore
		git clone -q --filter=blob:none --sparse "file://$PWD/../origin" .; git sparse-checkout set src`},
	{name: "submodule", before: `git init -q ../lib; echo > ../lib/f; git -C ../lib add .; git -C ../lib commit -qm lib
		git -c protocol.file.allow=always submodule add -q ../lib`},
	{name: "hooks", after: `printf '#!/bin/sh\necho Checked >> "$1"\n' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`},
	{name: "linked", after: "git worktree add -qb linked ../linked", dir: "../linked"},
	{name: "subfolder", before: "mkdir sub; mv src link sub", dir: "sub"},
}

// simulatedFiles are those that get tokens, as words of a shell. Not all exist at first.
var simulatedFiles = []string{"src/a.txt", "src/b.x", "src/deep/c.x", "src/new.txt", `"src/$(printf 'caf\351') [1].x"`}

const simulatedStart = `mkdir -p src/deep far; for f in src/a.txt src/b.x src/deep/c.x far/d.x; do seq 12 > $f; done
	ln -s src/a.txt link; echo '*.local' > .gitignore; echo tok-user-0 > src/mine.local
`

type simulation struct {
	*user
	random *rand.Rand
	shape  shape
	// script is the path of the workflow.
	script string
	// written holds the tokens by writer: user, world, a or b.
	written map[string][]string
	// pauses counts the steps that wait to be killed.
	pauses int
	// ran says what was done, for a failure.
	ran []string
}

func TestSimulatedRepositories(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	began, seed := time.Now(), *firstSeed
	for more := true; more && !t.Failed(); more = time.Since(began) < *simulateFor {
		t.Run(fmt.Sprint("from ", seed), func(t *testing.T) {
			for range shapes {
				own := seed
				t.Run(fmt.Sprint(own), func(t *testing.T) { simulateRepository(t, own) })
				seed++
			}
		})
	}
	t.Logf("%d seeds", seed-*firstSeed)
}

func simulateRepository(t *testing.T, seed uint64) {
	s := &simulation{
		random:  rand.New(rand.NewPCG(seed, 0)),
		shape:   shapes[seed%uint64(len(shapes))],
		written: map[string][]string{"user": {"tok-user-0"}},
	}
	if _, err := exec.LookPath(s.shape.program); err != nil && s.shape.program != "" {
		t.Skip(err)
	}
	setup := simulatedStart + s.shape.before + "\ngit add .; git commit -qm first\n" + s.shape.after
	s.user = newUser(t, newLiteral(t).URL, setup)
	s.script = filepath.Join(s.dir, "..", "s.ts")
	s.dir = filepath.Join(s.dir, s.shape.dir)
	s.sh("echo tok-user-0 > src/mine.local")
	defer func() {
		if t.Failed() {
			t.Logf("repeat it with -seed %d; in the %s repository:\n%s", seed, s.shape.name, strings.Join(s.ran, "\n"))
			history, _ := s.command("git", "log", "--all", "--graph", "--format=%h %d %s", "--name-status").CombinedOutput()
			t.Logf("its history is:\n%s", history)
		}
	}()

	s.editAsUser()
	steps := s.steps(6 + s.random.IntN(8))
	line := []view.Summary{s.complete(steps, "run")}
	s.checkNothingIsLost(line)
	s.checkBranches(line)
	if s.random.IntN(2) == 0 {
		s.editAsUser()
		steps = append(steps, s.steps(3)...)
		line = append(line, s.complete(steps, "amend", line[0].RunID))
		s.checkNothingIsLost(line)
		s.checkBranches(line)
	}
	s.editAsUser()
	s.checkUndo(line)
	s.checkReuse()
}

func (s *simulation) pick(choices ...string) string { return choices[s.random.IntN(len(choices))] }

// write returns a command that adds a new token. Running it again changes nothing.
func (s *simulation) write(writer string) string {
	token := fmt.Sprintf("tok-%s-%d", writer, len(s.written[writer]))
	s.written[writer] = append(s.written[writer], token)
	add := s.pick(`echo `+token+` >> "$f"`, `sed -i 1i`+token+` "$f"`, `sed -i 6i`+token+` "$f"`)
	return fmt.Sprintf(`f=%s; mkdir -p src/deep; test -s "$f" || seq 12 > "$f"; grep -rqw %s src || %s`,
		s.pick(simulatedFiles...), token, add)
}

func (s *simulation) do(command string) {
	s.ran = append(s.ran, "user: "+command)
	s.sh(command)
}

// editAsUser is for while nothing runs.
func (s *simulation) editAsUser() {
	for range s.random.IntN(3) {
		s.do(s.write("user"))
	}
	s.do(s.pick(":", ":", "git add src", "git add src; git commit -qm mine --allow-empty", "glmflow prune >/dev/null",
		"git commit -q --amend --allow-empty -m amended; git reflog expire --expire=now --all; git gc -q --prune=now"))
}

// steps returns lines of a script. An agent's steps have no " | ", which parts those of the literal model.
func (s *simulation) steps(count int) (lines []string) {
	for range count {
		role := s.pick("a", "b")
		switch s.random.IntN(14) {
		case 0, 1, 2:
			lines = append(lines, fmt.Sprintf("await sh(%s, %q);", role, s.write(role)))
		case 3:
			lines = append(lines, fmt.Sprintf("await have(%s, %q);", role, s.write(role)))
		case 4:
			lines = append(lines, fmt.Sprintf("await Promise.all([sh(a, %q), sh(b, %q)]);", s.write("a"), s.write("b")))
		case 5:
			const commit = "; rm -f $(git rev-parse --git-dir)/*.lock $(git rev-parse --git-dir)/refs/heads/*.lock; " +
				"git add -A; git commit -qm own --allow-empty"
			lines = append(lines, fmt.Sprintf("await sh(%s, %q);", role, s.write(role)+commit))
		case 6:
			lines = append(lines, fmt.Sprintf("await sh(null, %q);", s.write("world")))
		case 7:
			lines = append(lines, fmt.Sprintf("await have(agent(), %q);", s.write("world")))
		case 8:
			from := s.pick("src/mine.local", "src/new.txt")
			move := fmt.Sprintf("if test -e %s && test ! -e %[1]s.moved; then mv %[1]s %[1]s.moved; fi", from)
			lines = append(lines, fmt.Sprintf("await sh(null, %q);", move))
		case 9:
			lines = append(lines, fmt.Sprintf("await %s.merge();", role))
		case 10:
			lines = append(lines, fmt.Sprintf("await resolve(%s); await %[1]s.merge();", role))
		case 11:
			lines = append(lines, fmt.Sprintf(`await %s.branch("of-%[1]s");`, role))
		default:
			// The command does its work, and the first time then waits to be killed.
			s.pauses++
			pause := fmt.Sprintf("; test -e ~/paused-%d || { touch ~/paused-%[1]d ~/waiting; sleep 600; }", s.pauses)
			lines = append(lines, fmt.Sprintf("await sh(null, %q);", s.write("world")+pause))
		}
	}
	return lines
}

// simulatedHelpers has an agent run a command, again if a kill has cut that short. It resolves a conflict by
// keeping both sides.
const simulatedHelpers = `async function have(role: Agent, command: string) {
	while ((await role.ask("shell " + command + " | repeat")).includes("outcome of this call is unknown"));
}
async function resolve(role: Agent) {
	if ((await role.sync()).conflicts.length === 0) return;
	await sh(role, "export LC_ALL=C; find src -type f -exec sed -i '/^[<=>]/d' {} +; " +
		"find src -name '*.glmflow-conflict' -exec rm {} +");
}
`

// complete starts a run or a successor, and kills and resumes it until it has completed.
func (s *simulation) complete(steps []string, command ...string) view.Summary {
	s.ran = append(append(s.ran, command[0]+":"), steps...)
	source := roles + simulatedHelpers + strings.Join(steps, "\n")
	if err := writeScript(s.script, source); err != nil {
		s.t.Fatal(err)
	}
	known := len(s.runs())
	command = append(command, s.script)
	// Kills by the clock fall anywhere, but not in the same place twice. So only a long simulation has them.
	clockKills := 0
	if *simulateFor > 0 {
		clockKills = s.random.IntN(4)
	}
	for ; ; clockKills-- {
		after := time.Hour
		if clockKills > 0 {
			after = time.Duration(100+s.random.IntN(1500)) * time.Millisecond
		}
		p := s.start(command...)
		if !s.killAtPause(p, after) && p.ProcessState.ExitCode() != 0 {
			s.t.Fatalf("%v: %s%s", command, &p.stdout, &p.stderr)
		}
		runs := s.runs()
		if len(runs) == known {
			continue
		}
		if runs[0].Status != "stopped" {
			command = []string{"show", runs[0].RunID}
			break
		}
		command = []string{"resume", runs[0].RunID}
		if s.random.IntN(2) == 0 {
			s.glmflow(0, "stop", runs[0].RunID)
		}
		s.editAsUser()
	}
	got := s.glmflow(0, command...)
	if got.Status != "completed" || slices.ContainsFunc(got.Branches, hasProblem) {
		text, _ := json.Marshal(got)
		s.t.Fatalf("it ended with %s", text)
	}
	if drafts := s.sh("find . -name '.glmflow-*'"); drafts != "" {
		s.t.Errorf("drafts are left: %s", drafts)
	}
	return got
}

// killAtPause waits for a process, and kills it when its script pauses or after a time. It reports whether it did.
func (s *simulation) killAtPause(p *process, after time.Duration) bool {
	ended := make(chan error, 1)
	go func() { ended <- p.Wait() }()
	waiting := filepath.Join(s.env, "waiting")
	for began := time.Now(); time.Since(began) < after && os.Remove(waiting) != nil; {
		select {
		case <-ended:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	_ = p.Process.Kill()
	<-ended
	s.awaitQuiet()
	_ = os.Remove(waiting) // The script may have paused just then.
	s.ran = append(s.ran, fmt.Sprint("killed at a pause, or after ", after))
	return true
}

func (s *simulation) runs() (runs []view.Summary) {
	s.start("runs").wait(0, &runs)
	return runs
}
