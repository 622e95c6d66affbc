//go:build unix

package undo_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/internal/workspace/versions"
	"github.com/glmflow/glmflow/journal"
)

// key is a provider's.
const key = "sk-made-up"

// A run records what shell scripts do to a repository, as the engine records a run's nodes.
type run struct {
	t        *testing.T
	at       undo.Place
	journal  *journal.Journal
	writer   *journal.Writer
	surveyor *workspace.Surveyor
	// digests is what the last survey found.
	digests map[string]string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// launch starts a run in a repository that the script setup has filled.
func launch(t *testing.T, setup string) *run {
	t.Parallel()
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	r := &run{t: t, at: undo.Place{Workspace: must(workspace.Open(t.TempDir(), environ)), StateDir: t.TempDir()}}
	r.at.Secrets = []string{key}
	r.sh("git init -q --template=\n" + setup)
	time.Sleep(30 * time.Millisecond) // The files must be older than the run by more than a tick of their clock.
	r.journal = must(journal.Open(r.at.StateDir))
	r.writer = must(r.journal.Create())
	t.Cleanup(func() {
		_ = r.writer.Close()
		_ = r.journal.Close()
	})
	r.surveyor = r.at.Workspace.Surveyor(r.at.StateDir, facade.DigestOfOutput)
	tree := r.survey()
	r.digests = tree.Digests

	batch := &journal.Batch{}
	digests := batch.AddTree(tree.Digests)
	batch.Events = []journal.Event{
		{Kind: journal.RunCreated, Header: &journal.Header{Name: "s.ts"}},
		{Kind: journal.RunLaunched, Launch: &journal.Launch{}},
		{Kind: journal.WorkspaceChanged, Change: &journal.Change{Tree: digests}},
		{Kind: journal.WorkspaceChanged, Change: &journal.Change{Ignored: tree.Ignored, Empty: tree.Empty}},
		{Kind: journal.NodeStarted, Node: "run#1@1", Op: facade.OpRun},
	}
	if err := r.writer.Commit(batch); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *run) sh(script string) {
	r.t.Helper()
	out := &workspace.Tail{Limit: 2000}
	command := workspace.Command{Name: "sh", Args: []string{"-exc", script}, Stdout: out, Stderr: out}
	if code, err := r.at.Workspace.Run(r.t.Context(), command); code != 0 || err != nil {
		r.t.Fatalf("exit code %d, %v:\n%s", code, err, out)
	}
}

func (r *run) survey() workspace.Tree {
	return must(r.surveyor.Tree(r.t.Context(), versions.In(r.at.StateDir, key)))
}

func (r *run) commit(event journal.Event) {
	r.t.Helper()
	if err := r.writer.Commit(&journal.Batch{Events: []journal.Event{event}}); err != nil {
		r.t.Fatal(err)
	}
}

// work runs a script as the run's own node.
func (r *run) work(script string) { r.change(script, "run#1@1") }

// change runs a script, and records what changed as the work of the nodes, or of someone else.
func (r *run) change(script string, nodes ...string) {
	r.sh(script)
	now := r.survey().Digests
	files := map[string]string{}
	for _, digests := range []map[string]string{r.digests, now} {
		for name := range digests {
			if now[name] != r.digests[name] {
				files[name] = now[name]
			}
		}
	}
	r.digests = now
	r.commit(journal.Event{Kind: journal.NodeProgressed, Node: "run#1@1"})
	r.commit(journal.Event{Kind: journal.WorkspaceChanged, Change: &journal.Change{Files: files, By: nodes}})
}

// end completes the run, and returns its record.
func (r *run) end() *undo.Record {
	ending := &journal.Ending{Status: journal.Completed}
	r.commit(journal.Event{Kind: journal.RunSettled, Ending: ending, Active: time.Second})
	return r.kill()
}

// kill gives up the run with no ending, and returns its record.
func (r *run) kill() *undo.Record {
	id := r.writer.Run().ID
	_ = r.writer.Close()
	return must(undo.Load(r.journal, must(r.journal.Run(id))))
}

// restore undoes the run. Each of want is the start of a file's "path outcome reason".
func (r *run) restore(record *undo.Record, want ...string) {
	r.t.Helper()
	r.expect(must(record.Restore(r.t.Context(), r.at)), want)
}

// redo takes that back, and is otherwise like restore.
func (r *run) redo(record *undo.Record, want ...string) {
	r.t.Helper()
	r.expect(must(record.Redo(r.t.Context(), r.at)), want)
}

func (r *run) expect(report *undo.Report, want []string) {
	r.t.Helper()
	var got []string
	for _, file := range report.Files {
		got = append(got, file.Path+" "+string(file.Outcome)+" "+file.Reason)
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		r.t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryKindOfChangeIsTakenBack(t *testing.T) {
	r := launch(t, "echo old > edited; echo old > gone; echo old > tool; chmod +x tool; ln -s edited link; mkdir empty")
	r.work("echo new > edited; rm gone; chmod -x tool; ln -sf tool link")
	r.work("mkdir -p a/b; echo > a/b/new; echo > empty/new")
	r.work("echo newer > edited")
	record := r.end()
	r.restore(record,
		"a/b/new removed", "edited restored", "empty/new removed", "gone restored", "link restored", "tool restored")
	r.sh(`test "$(cat edited gone | xargs)" = "old old"; test -x tool; test $(readlink link) = edited
		test ! -e a; test -d empty`)
	r.restore(record,
		"a/b/new already", "edited already", "empty/new already", "gone already", "link already", "tool already")
}

func TestAFileAndAFolderThatSwappedPlacesAreTakenBack(t *testing.T) {
	r := launch(t, "echo 1 > a; mkdir b; echo 2 > b/in")
	r.work("rm -r a b; mkdir a; echo 3 > a/in; echo 4 > b")
	r.restore(r.end(), "a restored", "a/in removed", "b removed", "b/in restored")
	r.sh(`test "$(cat a b/in | xargs)" = "1 2"`)
}

func TestThePersonsOwnEditsAreKept(t *testing.T) {
	r := launch(t, "echo old > after; echo old > between; echo old > theirs")
	r.work("echo run > after; echo run > between")
	r.change("echo person >> between; echo person > theirs")
	r.work("echo run >> between")
	record := r.end()
	r.sh("echo person > after")
	r.restore(record, "after refused it has changed since the run", "between refused someone changed it")
	r.sh("grep person after; grep person between; grep person theirs")
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	r := launch(t, "mkdir dir other; echo old > dir/file")
	r.work("rm -r dir")
	record := r.end()
	r.sh("ln -s other dir")
	r.restore(record, "dir/file refused dir is now a link")
	r.sh("test ! -e other/file")
}

func TestAFileThatWasIgnoredIsNotTakenForANewOne(t *testing.T) {
	r := launch(t, "echo secret > .gitignore; echo mine > secret")
	r.work(": > .gitignore")
	r.restore(r.end(), ".gitignore restored", "secret not-covered")
	r.sh("test -f secret")
}

func TestWhatAKilledRunHadNotRecordedIsNamedAndLeft(t *testing.T) {
	r := launch(t, "echo old > a")
	r.work("echo new > a")
	r.sh("echo > late")
	r.restore(r.kill(), "a restored", "late not-covered it changed after the last record")
	r.sh("test -f late")
}

func TestTheDiffIsTheRunsWhateverHappenedSince(t *testing.T) {
	r := launch(t, "echo old > a; echo same > b")
	r.work("echo new > a; echo other > b; echo added > c")
	r.work("echo same > b")
	record := r.end()
	r.sh("echo person > a; rm c")
	report := must(record.Diff(t.Context(), r.at))
	want := []undo.File{{Path: "a", Change: "modified"}, {Path: "c", Change: "added"}}
	if !slices.Equal(report.Files, want) {
		t.Errorf("got %+v", report.Files)
	}
	if !strings.Contains(report.Patch, "-old\n+new\n") || !strings.Contains(report.Patch, "+added\n") {
		t.Errorf("the patch is:\n%s", report.Patch)
	}
}

func TestASweepKeepsWhatAnUndoNeeds(t *testing.T) {
	r := launch(t, "echo old > a; echo untouched > b")
	r.work("echo new > a")
	if needed := must(undo.Needed(r.journal)); needed != nil {
		t.Errorf("while a run is running, only %v is needed", needed)
	}
	record := r.end()
	freed := must(versions.In(r.at.StateDir).Sweep(func() (map[string]bool, error) { return undo.Needed(r.journal) }))
	if freed == 0 {
		t.Error("the copy of b was kept")
	}
	r.restore(record, "a restored")
}

func TestARecordOfAPartialSurveyIsNotTrusted(t *testing.T) {
	r := launch(t, "")
	partial := &journal.Change{Files: map[string]string{facade.SurveyPartial: "yes"}}
	r.commit(journal.Event{Kind: journal.WorkspaceChanged, Change: partial})
	if err := r.end().Check(); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
}
