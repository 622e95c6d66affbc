//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

// squeeze launches runs with ever more room for their journals, from too little to create one to
// enough for some turns. wrapper gives the command that leaves a launch so many KiB.
func squeeze(l *ledger, wrapper func(room int) []string, cause, step string) {
	t, stopped := l.t, 0
	for _, room := range []int{8, 64, 100, 200, 400, 700} {
		l.begin(fmt.Sprintf("room%d-", room), 6)
		p, got := l.launch(wrapper(room)...), view.Summary{}
		if _ = p.Wait(); len(l.account().replies) > 0 {
			stopped++
			if p.wait(3, &got); got.StopReason != facade.StopMachine {
				t.Errorf("%d KiB: stopped by %q", room, got.StopReason)
			}
			contains(t, p.stderr.String(), "glmflow resume "+view.ShortID(got.RunID))
		} else if p.ProcessState.ExitCode() < 2 {
			t.Errorf("%d KiB: %v", room, p.ProcessState)
		}
		contains(t, p.stdout.String(), "journal.db", cause, step)
		l.audit()
		l.demandResult(l.launch())
		l.audit()
	}
	if stopped == 0 {
		t.Error("no run was stopped in the middle")
	}
}

func TestAJournalThatMayNotGrowStopsTheRun(t *testing.T) {
	squeeze(newLedger(t), func(room int) []string {
		return []string{"sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, 2*room), "sh"}
	}, "file too large", "can be written")
}

func TestAFullDiskStopsTheRun(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "unshare", "-rm", "mount", "-t", "tmpfs", "small", t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("a small disk cannot be mounted here: %v %s", err, out)
	}
	// The disk exists for one launch. What it holds then is moved to one with room.
	squeeze(newLedger(t), func(room int) []string {
		return []string{"unshare", "-rm", "sh", "-c", fmt.Sprintf(`settings=$(cat "$GLMFLOW_HOME/config.toml")
mount -t tmpfs -o size=%dk small "$GLMFLOW_HOME" && echo "$settings" > "$GLMFLOW_HOME/config.toml" || exit 1
"$@"; status=$?
cp -a "$GLMFLOW_HOME" ~/copy && umount -l "$GLMFLOW_HOME" && mv ~/copy/* "$GLMFLOW_HOME" && rmdir ~/copy && exit $status`, room), "sh"}
	}, "disk is full", "free some space")
}

func TestTwentyProcessesShareAFreshJournal(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.ts", `await Promise.all([0, 1, 2, 3].map((i) => agent().ask("read s.ts | " + run.id + i)));
await artifact.markdown("page", run.id);
return (await world.run("echo", [run.id])).stdout;`)
	var runs, others []*process
	for range 12 {
		runs = append(runs, u.start("run", "s.ts"))
	}
	// Eight others list and prune, again and again until the runs have ended.
	for i := range 8 {
		command := []string{"runs --all", "prune --older-than 0"}[i%2]
		p := &process{Cmd: u.command("sh", "-ec", "until test -e ~/over; do glmflow "+command+"; sleep 0.1; done"), t: t}
		p.Stderr, others = &p.stderr, append(others, p)
		if err := p.Start(); err != nil {
			t.Fatal(err)
		}
	}
	for _, p := range runs {
		var got view.Summary
		if p.wait(0, &got); compact(got.Result) != `"`+got.RunID+`\n"` || strings.Contains(p.stderr.String(), "locked") {
			t.Errorf("got %s\n%s", got.Result, &p.stderr)
		}
	}
	u.sh("touch ~/over")
	for _, p := range others {
		if err := p.Wait(); err != nil || strings.Contains(p.stderr.String(), "locked") {
			t.Errorf("%v: %v\n%s", p.Args, err, &p.stderr)
		}
	}
	u.start("prune", "--older-than", "0").wait(0, new(app.Pruned))
	if len(m.Requests()) != 12*4*2 || strings.TrimSpace(u.sh("glmflow runs --json")) != "[]" {
		t.Errorf("%d requests, and left are %s", len(m.Requests()), u.sh("glmflow runs"))
	}
}

func TestTheStateFolderIsPrivateWhateverTheUmask(t *testing.T) {
	u := newUser(t, newLiteral(t).URL, "")
	state := filepath.Join(u.env, "new", "state")
	u.environ = append(u.environ, "GLMFLOW_HOME="+state)
	t.Cleanup(u.stopAll)
	u.write("done.ts", `await artifact.markdown("page", "text")`)
	u.write("waits.ts", `await human.ask("go?")`)
	u.sh("umask 0; glmflow run done.ts; glmflow goal start o --check true; glmflow run waits.ts --detach")

	var seen []string
	err := filepath.WalkDir(state, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		// git chooses the modes inside a goal's repository, which nobody else can enter.
		if seen = append(seen, filepath.Ext(path)); filepath.Base(filepath.Dir(path)) == "goals" {
			return fs.SkipDir
		}
		return err
	})
	for _, kind := range []string{".db", ".db-wal", ".db-shm", ".lock", ".log", ".md"} {
		if err != nil || !slices.Contains(seen, kind) {
			t.Errorf("no %s was looked at: %v", kind, err)
		}
	}
}
