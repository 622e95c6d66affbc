//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

const nightly = "0 3 * * *"

// oddText has what a shell, cron or systemd would take for syntax.
const oddText = `a b 100% $HOME 'q' "d" \\ \% ;`

func TestAScheduleKeepsItsWordsAndTheRestOfTheCrontab(t *testing.T) {
	u := newSleeper(t, `printf '#!/bin/sh\nprintf %%s "$1"' > ~/bin/mine; chmod +x ~/bin/mine`)
	const mine = "MAILTO=me\r\n\n# caf\xe9\n  5 * * * *\techo 100\\% \n"
	u.writeHome("crontab", mine)
	home := filepath.Join(u.env, oddText)
	u.environ = append(u.environ, "GLMFLOW_HOME="+home)
	u.write("s.ts", `return (await world.run("mine", [String(args.text)])).stdout`)
	u.addSchedule(0, "odd", nightly, "run", "s.ts", "--arg", "text="+oddText+"\nline")
	contains(t, u.addSchedule(2, "odd", nightly, "run", "s.ts"), "exists", "--replace")
	u.writeHome("crontab", readFile(t, u.env, "crontab")+"# after\n")

	contains(t, u.asCron(0, "schedule run odd"), oddText+"\nline")
	got := u.schedules()[0]
	if got.Last.Status != "completed" || got.Next.Hour() != 3 || time.Until(got.Next) > 25*time.Hour || got.Problem != "" {
		t.Errorf("got %+v", got)
	}
	contains(t, u.follow(u.dir, "glmflow schedule list"), "odd", "03:00", "completed")
	info, _ := os.Stat(filepath.Join(home, "schedules", "odd.json"))
	same(t, info.Mode().Perm(), 0o600)

	u.glmflow(0, "schedule", "remove", "odd")
	same(t, readFile(t, u.env, "crontab"), mine+"# after\n")
	contains(t, u.glmflow(2, "schedule", "remove", "odd").Error.Message, "no schedule odd")
}

func TestACrontabThatIsUnreadableOrDamagedIsLeftAlone(t *testing.T) {
	u := newSleeper(t, "echo 'return 1' > s.ts; echo '# mine' > ~/crontab; touch ~/unreadable")
	contains(t, u.addSchedule(2, "a", nightly, "run", "s.ts"), "left as it is", "Permission denied")
	same(t, readFile(t, u.env, "crontab"), "# mine\n")
	same(t, len(u.schedules()), 0)

	u.follow(u.env, "rm unreadable")
	u.addSchedule(0, "a", nightly, "run", "s.ts")
	damaged := u.follow(u.env, "grep -v END crontab; echo '1 1 * * * mine'")
	u.writeHome("crontab", damaged)
	contains(t, u.glmflow(2, "schedule", "remove", "a").Error.Message, "crontab -e")
	same(t, readFile(t, u.env, "crontab"), damaged)
	u.writeHome("crontab", "")
	contains(t, u.schedules()[0].Problem, "no longer in the crontab")
}

func TestSchedulesOfTwoStateFoldersAreAddedAtOnce(t *testing.T) {
	u := newSleeper(t, "echo 'return 1' > s.ts")
	other := *u
	other.environ = append(slices.Clone(u.environ), "GLMFLOW_HOME=", "XDG_STATE_HOME="+t.TempDir())
	var adds sync.WaitGroup
	for i := range 6 {
		adds.Go(func() { []*user{u, &other}[i%2].addSchedule(0, fmt.Sprint("s", i/2), nightly, "run", "s.ts") })
	}
	adds.Wait()
	u.glmflow(0, "schedule", "remove", "s0")
	same(t, strings.Count(readFile(t, u.env, "crontab"), "schedule run"), 5)
	u.asCron(0, "schedule run s0")
	same(t, other.schedules()[0].Last.Status, "completed")
}

func TestAddRefusesWhatWouldFailAtNight(t *testing.T) {
	u := newSleeper(t, `echo 'return agent().ask("Hi")' > ask.ts; echo 'return 1' > s.ts; echo 'return nothing' > bad.ts
		echo 'await world.run("no-such-program")' > missing.ts`)
	u.writeHome("config.toml", notifyToFile+u.ownProvider("http://127.0.0.1:9"))
	for line, want := range map[string]string{
		"run ask.ts":                       "no limit on what they spend",
		"run ask.ts --max-asks 1":          "--max-cost",
		"run ask.ts --max-cost 1":          "price",
		"goal start mend --check true":     "no limit",
		"run bad.ts":                       "1 fault",
		"run none.ts":                      "no such file",
		"run missing.ts":                   "not on the PATH",
		"run s.ts --arg a=1":               "unknown arguments",
		"run s.ts --arg a=key-from-a-file": "key is in the schedule",
		"run s.ts --no-such":               "unknown flag",
		"run s.ts --detach":                "--detach",
		"run s.ts --dry-run":               "--dry-run",
		"run s.ts --help":                  "--help",
		"run -":                            "standard input",
		"prune":                            "must start with",
		"goal resume":                      "must start with",
		"upgrade --rollback":               "--rollback",
		"upgrade http://localhost/a":       "https",
		"upgrade none.tar.gz":              "no such file",

		"goal start mend --max-tokens 9 --check no-such-program": "does not exist",
		"goal start mend --max-tokens 9 --protect nothing/*":     "no file matches",
	} {
		contains(t, u.addSchedule(2, "a", nightly, strings.Fields(line)...), want)
	}
	contains(t, u.addSchedule(2, "../a", nightly, "run", "s.ts"), "cannot name")
	contains(t, u.addSchedule(2, "a", "61 * * * *", "run", "s.ts"), "minute")

	for variables, want := range map[string]string{
		"ZAI_API_KEY=sk-only-in-the-shell GLMFLOW_MODEL=zai/glm-5.3": "api_key_file",
		"GLMFLOW_BASE_URL=http://127.0.0.1:9 GLMFLOW_MODEL=custom/m": "GLMFLOW_BASE_URL",
		"OLLAMA_HOST=127.0.0.1:9 GLMFLOW_MODEL=ollama/m":             "OLLAMA_HOST",
		"GLMFLOW_MODEL=own/m$high":                                   "--model",
	} {
		u.wrapper = append([]string{"env"}, strings.Fields(variables)...)
		contains(t, u.addSchedule(2, "a", nightly, "run", "ask.ts", "--max-tokens", "9"), want)
	}
	same(t, len(u.schedules()), 0)

	u.wrapper = []string{"env", "ZAI_API_KEY=sk-only-in-the-shell"}
	u.addSchedule(0, "a", nightly, "run", "ask.ts", "--max-tokens", "9", "--model", "own/m")
	same(t, u.follow(u.env, "! grep -e sk-only -e key-from crontab schedules/a.json"), "")
}

func TestAChangeToAPinnedFileStopsTheFiring(t *testing.T) {
	server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "hi"} })
	u := newSleeper(t, `mkdir -p .glmflow/agents; echo 'return 1' > child.ts
		printf -- '---\nname: greeter\ndescription: Greets\n---\nBe kind.\n' > .glmflow/agents/greeter.md`)
	u.writeHome("config.toml", notifyToFile+u.ownProvider(server.URL))
	u.write("s.ts", `await workflow("child.ts"); return agent("g", { role: "greeter" }).ask("Hi");`)
	u.addSchedule(0, "a", nightly, "run", "s.ts", "--max-tokens", "99999")
	for file, want := range map[string]string{
		"s.ts": "script s.ts", "child.ts": "workflow child.ts", ".glmflow/agents/greeter.md": "role greeter",
	} {
		u.write(file, readFile(t, u.dir, file)+"\n// More.\n")
		u.asCron(2, "schedule run a")
		contains(t, u.notices(), "refused: ", want, "glmflow schedule pin a")
		last := u.schedules()[0].Last
		contains(t, last.Status+last.Message, "refused", want)
		contains(t, u.follow(u.env, "glmflow schedule pin a"), want)
		u.asCron(0, "schedule run a")
		contains(t, u.notices(), "completed: ")
	}
	same(t, strings.Count(u.follow(u.dir, "glmflow runs --json"), "runId"), 3)

	_ = os.RemoveAll(u.dir)
	u.asCron(2, "schedule run a")
	contains(t, u.notices(), "refused: the schedule a did not run")
}

func TestAFiringNeverOverlapsTheLastAndResumesIt(t *testing.T) {
	u := newSleeper(t, `echo 'return human.ask("Go on?")' > s.ts`)
	u.addSchedule(0, "a", nightly, "run", "s.ts")
	first := u.cronCommand("schedule run a")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the question", func() bool { return strings.Contains(readFile(t, u.env, "notices"), "Go on?") })
	id := u.schedules()[0].Last.ID
	contains(t, u.asCron(2, "schedule run a"), "skipped")
	u.asCron(2, "schedule run a")
	same(t, strings.Count(u.notices(), "skipped: "), 1)

	_ = first.Process.Kill()
	_ = first.Wait()
	contains(t, u.schedules()[0].Last.Message, "interrupted")
	u.glmflow(0, "resume", id, "--detach")
	contains(t, u.asCron(2, "schedule run a"), view.ShortID(id)+" is still running")

	u.killDetached(id)
	resumed := u.start("schedule", "run", "a")
	eventually(t, "the question again", func() bool { return strings.Contains(readFile(t, u.env, "notices"), "Go on?") })
	u.glmflow(0, "answer", id, "yes")
	var got view.Summary
	if resumed.wait(0, &got); got.RunID != id || !u.schedules()[0].Last.Resumed {
		t.Errorf("got %+v", got)
	}
}

func TestAFiringDoesNotWaitForAPersonWhoWasNotTold(t *testing.T) {
	u := newSleeper(t, `echo 'return human.ask("Go on?")' > s.ts`)
	u.addSchedule(0, "a", nightly, "run", "s.ts")
	for _, settings := range []string{"", "notify = 'exit 1'"} {
		u.writeHome("config.toml", settings)
		got := u.glmflow(3, "schedule", "run", "a")
		same(t, got.StopReason, facade.StopLimit)
		contains(t, u.schedules()[0].Last.Message, "no notice")
		same(t, u.glmflow(3, "schedule", "run", "a").RunID, got.RunID)
		u.glmflow(0, "answer", got.RunID, "yes")
		same(t, u.glmflow(0, "schedule", "run", "a").RunID, got.RunID)
	}
	stopped := u.glmflow(3, "schedule", "run", "a")
	u.follow(u.dir, "glmflow schedule pin a")
	same(t, u.glmflow(3, "schedule", "run", "a").RunID == stopped.RunID, false)
}

func TestAScheduledGoalIsPinnedAndResumed(t *testing.T) {
	u := newSleeper(t, "mkfifo ~/started; mkdir deep")
	const work = `await world.run("sh", ["-c", "[ -e ~/once ] || { touch ~/once; echo > ~/started; sleep 600; }; touch done"])`
	u.write("deep/w.ts", work)
	u.addSchedule(0, "g", nightly, "goal", "start", "Make done", "--check", "test -e done", "--workflow", "w.ts", "-C", "deep")
	u.write("deep/w.ts", "return 1")
	contains(t, u.asCron(2, "schedule run g"), "script w.ts changed")
	u.write("deep/w.ts", work)

	first := u.cronCommand("schedule run g")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	readFile(t, u.env, "started")
	_ = first.Process.Kill()
	_ = first.Wait()
	id := u.schedules()[0].Last.ID
	var g view.Goal
	if u.start("schedule", "run", "g").wait(0, &g); g.GoalID != id || g.Status != goal.Complete {
		t.Errorf("got %+v", g)
	}
}

func TestAScheduleUsesSystemdWhereItAnswers(t *testing.T) {
	u := newSleeper(t, "echo 'return 1' > s.ts; touch ~/systemctl ~/cannot-restart")
	units := filepath.Join(u.env, ".config/systemd/user")
	contains(t, u.addSchedule(2, "a", nightly, "run", "s.ts"), "systemctl --user restart")
	same(t, u.follow(units, "ls"), "")

	u.follow(u.env, "rm cannot-restart")
	u.addSchedule(0, "a", "0 3 1 * mon", "run", "s.ts")
	contains(t, u.follow(units, "cat *.timer *.service"),
		"OnCalendar=*-*-01 03:00:00\nOnCalendar=Mon *-*-* 03:00:00\n", "glmflow schedule run a\n", "GLMFLOW_HOME="+u.env)
	u.follow(u.env, "touch cannot-is-active")
	contains(t, u.schedules()[0].Problem, "not active")
	u.glmflow(0, "schedule", "remove", "a")
	contains(t, readFile(t, u.env, "systemctl"), "enable glmflow-schedule-a-", "disable --now glmflow-schedule-a-")
	same(t, u.follow(units, "ls; test ! -e ~/crontab"), "")
}

func TestTheCommandsOfSchedulesInTheDocsWork(t *testing.T) {
	server := modeltest.Start(t, reviewer)
	u := newSleeper(t, changedRepository+"\ncp "+example("review.ts")+" .")
	u.writeHome("config.toml", u.ownProvider(server.URL))
	for _, block := range blocks(t, "docs/schedules.md", "sh") {
		u.follow(u.dir, strings.ReplaceAll(block, "7333", "0"))
	}
	same(t, readFile(t, u.env, "crontab"), "")
}

func TestEachFiringOfAGoalGetsABranch(t *testing.T) {
	u := newSleeper(t, twoFiles+"echo 'await world.run(\"touch\", [\"ok\"])' > s.ts")
	words := []string{"goal", "start", "x", "--check", "test -e ok", "--workflow", "s.ts", "--only", "ok", "--branch"}
	contains(t, u.addSchedule(2, "a", nightly, append(words, "a..b")...), "cannot name a branch")
	u.addSchedule(0, "a", nightly, append(words, "night")...)
	for range 3 {
		u.asCron(0, "schedule run a")
	}
	u.prints("git branch --list 'night*' | wc -l | tr -d ' '; git show night:ok; test ! -e ok", "3\n")
}

func TestAFiringHasNeitherLessProtectionNorMoreVariablesThanWereChecked(t *testing.T) {
	u := newSleeper(t, `mkdir .glmflow; echo 'approval_timeout = "5m"' > .glmflow/config.toml
		echo 'return (await world.run("sh", ["-c", "printf [$MINE]"])).stdout' > s.ts`)
	u.environ = append(u.environ, "MINE=1")
	u.follow(u.dir, "glmflow trust")
	contains(t, u.addSchedule(2, "g", nightly, "goal", "start", "x", "--check", "test $MINE", "--workflow", "s.ts"), "$MINE")
	u.addSchedule(0, "a", nightly, "run", "s.ts")
	same(t, compact(u.glmflow(0, "schedule", "run", "a").Result), `"[]"`)
	u.write(".glmflow/config.toml", `approval_timeout = "6m"`)
	contains(t, u.asCron(2, "schedule run a"), "trusted settings have changed")
	contains(t, u.notices(), "refused")
	contains(t, u.follow(u.dir, "glmflow schedule pin a 2>&1"), "now runs without their hooks", "changes to the project's settings")
	contains(t, u.follow(u.dir, "glmflow schedule pin a"), "Nothing has changed")
	contains(t, u.follow(u.dir, "glmflow trust; glmflow schedule pin a"), "changes to the project's settings")
}
