//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// until shows a run until it is as wanted.
func (u *user) until(id string, wanted func(view.Summary) bool) view.Summary {
	u.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; {
		if got := u.glmflow(0, "show", id); wanted(got) {
			return got
		} else if time.Now().After(deadline) {
			u.t.Fatalf("the run stays %+v", got)
		}
	}
}

func waiting(s view.Summary) bool { return len(s.Waiting) > 0 }
func over(s view.Summary) bool    { return s.Status != journal.Running }

// killDetached kills a run's process, whose id is in its log, as a loss of power would.
func (u *user) killDetached(id string) {
	pids := regexp.MustCompile(`process (\d+)`).FindAllStringSubmatch(readFile(u.t, u.env, "logs", id+".log"), -1)
	pid, _ := strconv.Atoi(pids[len(pids)-1][1])
	_ = syscall.Kill(pid, syscall.SIGKILL)
	u.until(id, over)
}

func TestResumeAllLeavesWhatWasStoppedOnPurpose(t *testing.T) {
	u := newUser(t, "", "mkdir other")
	t.Cleanup(u.stopAll)
	u.write("s.ts", `return human.ask<boolean>("Go on?")`)
	var ids []string
	for _, dir := range []string{".", "other", ".", "."} {
		ids = append(ids, u.until(u.glmflow(0, "-C", dir, "run", "s.ts", "--detach").RunID, waiting).RunID)
	}
	u.killDetached(ids[0])
	u.killDetached(ids[1])
	u.killDetached(ids[2])
	for _, id := range ids[2:] {
		if got := u.glmflow(0, "stop", id); got.StopReason != facade.StopUser {
			t.Errorf("got %s, %s", got.Status, got.StopReason)
		}
	}

	var resumed []view.Summary
	if u.start("resume", "--all", "--detach").wait(0, &resumed); len(resumed) != 2 || resumed[0].RunID != ids[1] || resumed[1].Status != journal.Running {
		t.Fatalf("got %+v", resumed)
	}
	contains(t, u.glmflow(2, "answer", ids[0], "perhaps").Error.Message, "must fit boolean")
	u.glmflow(0, "answer", ids[0], "yes")
	if got := u.until(ids[0], over); string(got.Result) != "true" {
		t.Errorf("got %+v", got)
	}

	u.killDetached(ids[1])
	u.glmflow(0, "answer", ids[1], "false")
	if u.start("resume", "--all").wait(0, &resumed); len(resumed) != 1 || string(resumed[0].Result) != "false" {
		t.Errorf("got %+v", resumed)
	}
}

func TestStopReachesARunInTheForeground(t *testing.T) {
	u := newUser(t, "", "mkfifo started")
	u.write("s.ts", `await world.run("sh", ["-c", "echo > started"]); for (;;);`)
	p := u.start("run", "s.ts")
	readFile(t, u.dir, "started")
	var runs []view.Summary
	u.start("runs").wait(0, &runs)
	u.glmflow(0, "stop", runs[0].RunID)
	var got view.Summary
	if p.wait(3, &got); got.StopReason != facade.StopUser {
		t.Errorf("got %+v", got)
	}
}

func TestARunNeedsNeitherItsBinaryNorAKeyInTheEnvironment(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: strconv.FormatBool(r.Header.Get("Authorization") == "Bearer key-from-a-file")}
	})
	installed, _ := exec.LookPath("glmflow")
	u := newUser(t, "", "cp '"+installed+"' glmflow; umask 077; echo key-from-a-file > $HOME/key")
	t.Cleanup(u.stopAll)
	u.write("s.ts", `await human.ask("Ready?"); return agent().ask((await world.run("echo", ["hi"])).stdout)`)
	settings := "[providers.own]\nbase_url = '" + server.URL + "'\napi_key_file = 'key'\nmodels = ['m']\n"
	if err := os.WriteFile(filepath.Join(u.env, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := u.command("./glmflow", "run", "s.ts", "--detach").Output()
	if err != nil {
		t.Fatal(err)
	}
	id := u.until(strings.TrimSpace(string(out)), waiting).RunID
	_ = os.Remove(filepath.Join(u.dir, "glmflow"))
	u.write("glmflow", "something else")

	contains(t, u.glmflow(2, "answer", id, "use key-from-a-file").Error.Message, "a provider's key is in the answer")
	u.glmflow(0, "answer", id, "go")
	if got := u.until(id, over); string(got.Result) != `"true"` {
		t.Errorf("got %+v", got)
	}
}
