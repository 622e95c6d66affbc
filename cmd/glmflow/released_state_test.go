//go:build unix

package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/internal/view"
)

// stateRoot is where the released state folder and its workspace were made. They hold their own
// paths, so they are unpacked there again, unchanged.
const stateRoot = "/tmp/glmflow-released"

const stateScript = `await agent("editor").ask("write notes.txt edited");
const helper = agent("helper", { isolation: "worktree" });
await helper.ask("write first.txt 1");
await helper.ask("write second.txt 2 | write third.txt 3");
return (await helper.merge()).files;`

// stateUser works in stateRoot, which is empty, and which no other test run uses meanwhile.
func stateUser(t *testing.T, m *literal) (u *user, archive string) {
	u = newUser(t, m.URL, "")
	lock := flock.New(stateRoot + ".lock")
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = os.RemoveAll(stateRoot), lock.Close() })
	u.sh("rm -rf " + stateRoot + "; mkdir -p " + stateRoot + "/workspace; mkdir -m 700 " + stateRoot + "/state")
	u.dir = stateRoot + "/workspace"
	u.environ = append(u.environ, "GLMFLOW_HOME="+stateRoot+"/state")
	archive, _ = filepath.Abs("testdata/released/state.tar.gz")
	return u, archive
}

// TestWriteTheReleasedState leaves a goal that is paused in its round, and a run that is killed in an isolated role's ask.
func TestWriteTheReleasedState(t *testing.T) {
	if !*pinRelease {
		t.Skip("it is for the commit that is released, with -pin-release")
	}
	m := newLiteral(t)
	u, archive := stateUser(t, m)
	u.environ = append(u.environ, "PATH=/usr/bin:/bin")
	u.sh("git init -qb main --template=; echo committed > notes.txt; git add .; git commit -qm start; echo uncommitted > notes.txt")
	u.write("s.ts", stateScript)
	u.write("round.ts", `await agent().ask("write draft.txt d | write proof.txt p")`)
	reached := make(chan struct{})
	m.set(func() {
		m.hold = func(ctx context.Context, prompt string, step int) {
			if step == 1 && prompt != "write notes.txt edited" && prompt != "write first.txt 1" {
				reached <- struct{}{}
				<-ctx.Done()
			}
		}
	})
	goal := u.start("goal", "start", "have a proof", "--check", "test -f proof.txt", "--workflow", "round.ts")
	<-reached
	u.goal(0, "pause")
	_ = goal.Wait()
	run := u.start("run", "s.ts")
	<-reached
	_, _ = run.Process.Kill(), run.Wait()
	u.sh("tar --numeric-owner -czf " + archive + " -C " + stateRoot + " state workspace")
}

func TestTheReleasedStateGoesOn(t *testing.T) {
	if *pinRelease {
		t.Skip("the state is being written")
	}
	m := newLiteral(t)
	u, archive := stateUser(t, m)
	u.sh("tar --no-same-owner -xzf " + archive + " -C " + stateRoot)

	run := u.glmflow(0, "resume")
	if got := compact(run.Result); got != `["first.txt","second.txt","third.txt"]` || len(m.Requests()) != 2 || u.sh("cat first.txt second.txt third.txt") != "123" {
		t.Errorf("got %s after %d requests", got, len(m.Requests()))
	}
	// Only the stored version has what the user had not committed.
	u.undo(run.RunID, 0, "first.txt removed, notes.txt restored, second.txt removed, third.txt removed")
	if got := readFile(t, u.dir, "notes.txt"); got != "uncommitted\n" {
		t.Errorf("the undo left %q", got)
	}
	var goals []view.Goal
	if u.start("goal", "list").wait(0, &goals); len(goals) != 1 || goals[0].Status != "paused" {
		t.Fatalf("%+v", goals)
	}
	if goal := u.goal(0, "resume"); goal.Status != "complete" || goal.Rounds != 1 || len(m.Requests()) != 4 {
		t.Errorf("after %d requests: %+v", len(m.Requests()), goal)
	}
}
