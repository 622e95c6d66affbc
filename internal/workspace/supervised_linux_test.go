package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/internal/process/supervisor"
)

// TestMain lets the test binary be a supervisor.
func TestMain(m *testing.M) {
	if child.Enter() != supervisor.Role {
		os.Exit(m.Run())
	}
	if supervisor.Serve() != nil {
		os.Exit(2)
	}
	// The race detector would make os.Exit take a second.
	syscall.Exit(0)
}

// fugitive prints the id of an orphan with a session of its own and an empty environment, which
// nothing but a subreaper can tie to its command.
const fugitive = `echo $(setsid env -i sh -c 'trap "" TERM; echo $$; exec sleep 60 >&- 2>&-' &)`

func supervise(t *testing.T, setup string) *Workspace {
	t.Parallel()
	w := prepare(t, "", setup)
	w.Supervise(child.Self())
	t.Cleanup(w.Close)
	return w
}

func shell(t *testing.T, w *Workspace, script string) string {
	t.Helper()
	out := &Capped{Limit: 1000}
	if code, err := w.Run(t.Context(), Command{Name: "sh", Args: []string{"-c", script}, Stdout: out, Stderr: out}); code != 0 || err != nil {
		t.Fatalf("got %d, %v: %s", code, err, out)
	}
	return strings.TrimSpace(out.String())
}

func TestASupervisedCommandIsLikeAnyOther(t *testing.T) {
	w := supervise(t, `mkdir sub; printf '\0\0\0' > junk; chmod +x junk`)
	stdout, stderr, long := &Capped{Limit: 100}, &Capped{Limit: 100}, strings.Repeat("x", 100_000)
	code, err := w.Run(t.Context(), Command{
		Name: "sh", Args: []string{"-c", `echo "$0 $X ${PWD##*/} $(wc -c) $#"; echo oops >&2; exit 7`, "\xff", long, long, long, long},
		Dir: "sub", Env: []string{"X=old", "X=x"}, Stdin: long, Stdout: stdout, Stderr: stderr,
	})
	if code != 7 || err != nil || stdout.String() != "\xff x sub 100000 4\n" || stderr.String() != "oops\n" {
		t.Errorf("got %d, %v, %q, %q", code, err, stdout, stderr)
	}
	if code, err := w.Run(t.Context(), Command{Name: "sh", Args: []string{"-c", "kill $$; sleep 5"}}); code != 143 {
		t.Errorf("a signal gave %d, %v", code, err)
	}
	if _, err := w.Run(t.Context(), Command{Name: "./junk"}); !errors.Is(err, syscall.ENOEXEC) || !strings.Contains(err.Error(), "cannot start ./junk") {
		t.Errorf("got %v", err)
	}
	const inherited = `ls /proc/$$/fd; env | grep -e GLMFLOW_CHILD -e GOGC; grep SigIgn /proc/$$/status`
	if got, want := shell(t, w, inherited), shell(t, prepare(t, "", ""), inherited); got != want {
		t.Errorf("the command inherited %q, not %q", got, want)
	}
	if first, second := shell(t, w, "kill $PPID; echo $PPID"), shell(t, w, "echo $PPID"); first != second {
		t.Errorf("one supervisor was not enough: %s, %s", first, second)
	}
}

func TestASupervisorEndsOnlyItsOwnCommandsDescendants(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for timeouts and periods of grace")
	}
	for want, timeout := range map[error]time.Duration{context.Canceled: 0, ErrTimeout: 2 * time.Second} {
		t.Run(want.Error(), func(t *testing.T) {
			w := supervise(t, "")
			server := shell(t, w, fugitive)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var pids []string
			_, err := w.Run(ctx, Command{
				Name: "sh", Args: []string{"-c", fugitive + "\ntrap 'echo > tidied' TERM\n" + family}, Timeout: timeout,
				Stdout: writerFunc(func(p []byte) (int, error) {
					if pids = append(pids, strings.Fields(string(p))...); timeout == 0 && len(pids) == 4 {
						stop()
					}
					return len(p), nil
				}),
			})
			if !errors.Is(err, want) || len(pids) != 4 {
				t.Fatalf("got %v, %v", err, pids)
			}
			for i, pid := range pids {
				if running(pid) {
					t.Errorf("descendant %d still runs", i)
				}
			}
			if _, err := os.Stat(filepath.Join(w.Root(), "tidied")); err != nil {
				t.Error("the command had no time to tidy up")
			}
			if !running(server) {
				t.Error("what another command left is gone")
			}
			if w.Close(); running(server) {
				t.Error("it outlived the workspace")
			}
			shell(t, w, "true")
		})
	}
}

func TestASupervisorLeavesWithWhatItKept(t *testing.T) {
	pids := strings.Fields(shell(t, supervise(t, ""), "sleep 60 >&- 2>&- & echo $! $PPID"))
	sleeper, _ := strconv.Atoi(pids[0])
	_ = syscall.Kill(sleeper, syscall.SIGKILL)
	for start := time.Now(); running(pids[1]); time.Sleep(endPoll) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("the supervisor stays")
		}
	}
}

func TestALostSupervisorIsTheMachinesFault(t *testing.T) {
	w := supervise(t, "")
	out := &Capped{Limit: 100}
	_, err := w.Run(t.Context(), Command{Name: "sh", Args: []string{"-c", "sleep 60 & echo $!; kill -9 $PPID; wait"}, Stdout: out})
	if pid := strings.TrimSpace(out.String()); !errors.Is(err, ErrSupervisor) || pid == "" || running(pid) {
		t.Errorf("got %v, and %q", err, pid)
	}
	shell(t, w, "true")
}
