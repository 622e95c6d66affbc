//go:build unix

package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/internal/view"
)

const goodAndBad = `const bad = agent("bad"), good = agent("good");
await good.ask("write mine 1");
await bad.ask("write f kept | shell echo bad >> f; rm old; mkdir d; echo > d/junk | write g bad");
await bad.ask("write later bad");
await agent("reader").ask("read g");
await agent("stranger").ask("read mine");
return (await world.run("cat", ["f"])).stdout`

func TestARewindTakesBackOnlyWhatCameAfterTheTurn(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "echo old > old; chmod +x old")
	first := r.run(0, goodAndBad)
	m.forget()
	contains(t, r.sh("glmflow show "+first.RunID+" ask#2@1"), "turn 1\ncall       write_file f", "turn 4\nmodel")
	r.sh("glmflow prune")

	before := r.state()
	preview := r.sh("glmflow rewind " + first.RunID + " ask#2@1 --turn 1 --dry-run")
	contains(t, preview, "remove     d/junk\nrestore    f\nremove     g\nremove     later\nrestore    old\n",
		"run again  ask#3@1: it came later", "run again  ask#4@1: it depends on g", "run again  world-read#1@1")
	if r.state() != before || strings.Contains(preview, "run again  ask#5@1") {
		t.Errorf("a dry run changed files, or said:\n%s", preview)
	}

	second := r.glmflow(0, "rewind", first.RunID, "ask#2@1", "--turn", "1", "--say", "write g good")
	m.wasAsked(t, "write g good", "write later bad", "read g")
	if wantResult(t, second, `"kept"`); second.Reused != 2 || second.Warnings != nil {
		t.Errorf("got %+v", second)
	}
	r.sh("test -x old; test $(cat g mine) = good1; test ! -e d")
	if resumed := m.Requests()[len(m.Requests())-6]; len(resumed.Messages) != 5 || resumed.Messages[3].Content != "Wrote 4 bytes to f." {
		t.Errorf("the agent went on from %+v", resumed.Messages[1:])
	}
	contains(t, r.refusal("rewind", first.RunID, "bad", "--turn", "0"), "rewind that one")

	// Later runs see the history as the rewind has left it.
	third := r.glmflow(0, "amend", second.RunID, "../s.ts")
	m.wasAsked(t)
	fourth := r.glmflow(0, "rewind", third.RunID, "ask#2@1", "--turn", "0", "--say", "write f anew")
	wantResult(t, fourth, `"anew"`)
	r.sh("test ! -e g")

	for _, run := range []view.Summary{fourth, third, second, first} {
		r.sh("glmflow undo " + run.RunID)
	}
	if left := r.sh("ls"); left != "old\n" {
		t.Errorf("after undoing all runs, there is %q", left)
	}
}

func TestARewindRefusesWhatIsNotTheRolesAlone(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	got := r.run(0, `await agent("a").ask("write theirs 1 | write mine 1 | write users 1 | write also 1"); await agent("b").ask("read theirs | write theirs 2")`)
	r.write("users", "edited")
	before := r.state()
	contains(t, r.refusal("rewind", got.RunID, "a", "--turn", "0"), "nothing was changed", "theirs: ask#2@1 has changed it since", "users: it has changed since")
	contains(t, r.refusal("rewind", got.RunID, "a", "--turn", "9"), "from 0 to 5")
	contains(t, r.refusal("rewind", got.RunID, "c", "--turn", "0"), "completed a:", " ask#1@1]")
	contains(t, r.refusal("rewind", got.RunID, "a"), "--turn")
	if r.state() != before || r.latestRun() != got.RunID {
		t.Fatal("a refusal changed something")
	}
	r.sh("rm users")
	r.glmflow(0, "rewind", got.RunID, "a", "--turn", "1", "--say", "stop")
	if left := r.sh("ls"); left != "theirs\n" {
		t.Errorf("there is %q", left)
	}
}

func TestARewindRefusesAFileThatTwoShellsMayHaveWritten(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "echo 'touch $SHARED/a; until test -e $SHARED/b; do sleep 0.02; done; echo > made' > a.sh")
	got := r.run(0, `await Promise.all([agent("a").ask("shell sh a.sh"),
		agent("b").ask("shell until test -e $SHARED/a; do sleep 0.02; done; touch $SHARED/b; until test -e m?de; do sleep 0.02; done; sleep 1")])`)
	contains(t, r.refusal("rewind", got.RunID, "a", "--turn", "0"), "made: it changed while ask#2@1 was at work too")
}

func TestARewindOfAKilledRunAndOfARunningOne(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	const script = `return agent("a").ask("write f 1 | write g 1 | shell echo > unsure; ` + sleeper + `")`
	p := r.launch(script)
	r.awaitSleeper()
	_ = p.Process.Signal(syscall.SIGKILL)
	_ = p.Wait()
	contains(t, r.refusal("rewind", r.latestRun(), "a", "--turn", "1"), "unsure: it changed around a kill")
	r.sh("rm unsure")
	r.glmflow(0, "rewind", r.latestRun(), "a", "--turn", "1", "--say", "stop")
	r.sh("test -e f; test ! -e g; rm f $SHARED/pid")

	p = r.launch(script)
	isAlive := r.awaitSleeper()
	if r.refusal("rewind", r.latestRun(), "a", "--turn", "7"); !isAlive() {
		t.Fatal("a wrong turn has stopped the run")
	}
	r.glmflow(0, "rewind", r.latestRun(), "a", "--turn", "2", "--say", "stop")
	_ = p.Wait()
	r.sh("test -e g; test ! -e unsure")
}

func TestARewindKeepsWhatCameBeforeAndSaysIfThatIsStale(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "echo one > input")
	got := r.run(0, `const text = (await files.read("input")).trim();
		return Promise.all([1, 2].map((i) => agent("twin" + i).ask("glob " + text)))`)
	r.write("input", "two")
	m.forget()
	again := r.glmflow(0, "rewind", got.RunID, "twin2", "--turn", "1", "--say", "hello")
	m.wasAsked(t, "hello")
	contains(t, strings.Join(again.Warnings, "\n"), "(world-read#1@1) may have seen files as they no longer are")
	contains(t, r.sh("glmflow show "+again.RunID+" ask#1@2"), "it was rewound to turn 1")
}

func TestARewindDoesNotTakeAMentionForAWrite(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "echo old > out; echo 'until test -e $SHARED/a; do sleep 0.02; done; echo new > out' > make.sh")
	got := r.run(0, `await Promise.all([agent("b").ask("shell sh make.sh; sleep 1"),
		agent("a").ask("shell echo > mine; touch $SHARED/a; until grep -q new out; do sleep 0.02; done")])`)
	for _, role := range []string{"a", "b"} {
		message := r.refusal("rewind", got.RunID, role, "--turn", "0")
		if contains(t, message, "out: it changed while"); strings.Contains(message, "mine:") {
			t.Errorf("got %s", message)
		}
	}
}

func TestARewindTakesBackLaterForks(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	got := r.run(0, `const a = isolated("a"), early = a.fork(); void a.ask("write f 1 | write bad 1");
		const k = a.fork().fork(); await early.ask("hello"); await k.ask("write k 1"); return (await k.merge()).files`)
	m.forget()
	wantResult(t, r.glmflow(0, "rewind", got.RunID, "a", "--turn", "1", "--say", "stop"), `["f","k"]`)
	m.wasAsked(t, "stop", "write k 1")
	r.sh("test ! -e bad")
}

func TestARewindKeepsWhatOtherAsksWereTold(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	reached, _ := m.holdAt(2)
	p := r.launch(`const ignore = () => {}, first = agent("a").ask("write f 1 | write g 1");
		await Promise.all([agent("limited").ask("glob x | glob y", {maxTurns: 1}).then(null, ignore), first]);
		await agent("skipped").ask("read g | write never 1").then(null, ignore);
		await agent("steered").ask("read g | write own 1")`)
	<-reached
	run := r.latestRun()
	r.glmflow(0, "stop", run)
	_ = p.Wait()
	for _, told := range [][]string{{"skip", run, "skipped"}, {"steer", run, "steered", "read g"}} {
		reached, _ = m.holdAt(1)
		p = r.start("resume")
		<-reached
		_ = p.Process.Signal(syscall.SIGKILL)
		_ = p.Wait()
		r.deliver(view.Pending, told...)
	}
	m.forget()
	r.glmflow(0, "rewind", run, "a", "--turn", "1", "--say", "write g 2")
	m.wasAsked(t, "write g 2", "read g")
	r.sh("test ! -e never; test ! -e own")
}

func TestARewindSaysWhatItLeaves(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "echo 'echo > made' > make.sh")
	got := r.run(0, `const said = await agent("a").ask("shell sh make.sh; echo go | repeat");
		if (said.startsWith("go")) await agent("b").ask("write other 1")`)
	contains(t, r.sh("glmflow rewind "+got.RunID+" a --turn 0 --say stop"),
		"does not name them, and count as its work; if one is your edit, glmflow undo of the successor brings it back: made",
		"their edits were not taken back: ask#2@1")
}

func TestASkipDoesNotFollowARewindToAnotherTask(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	p := r.launch(`const said = await agent("a").ask("hello");
		return agent("b").ask("shell ` + sleeper + `\n" + "preamble ".repeat(50) + said).then(() => "ran", (e) => e.code)`)
	r.awaitSleeper()
	r.deliver(view.Ended, "skip", r.latestRun(), "b")
	_ = p.Wait()
	wantResult(t, r.glmflow(0, "rewind", r.latestRun(), "a", "--turn", "0"), `"ran"`)
}
