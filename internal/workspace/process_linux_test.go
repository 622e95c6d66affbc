package workspace

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

// family starts three sleepers and prints their ids: a plain child that ignores SIGTERM, an
// orphan in a session of its own, and a child with its own session and an empty environment.
const family = `(trap '' TERM; exec sleep 60) & a=$!
b=$(setsid sleep 60 >/dev/null 2>&1 & echo $!)
setsid env -i sleep 60 & echo $a $b $!
wait`

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestNoDescendantOutlivesAStopOrTimeout(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for timeouts and periods of grace")
	}
	for want, timeout := range map[error]time.Duration{context.Canceled: 0, ErrTimeout: time.Second} {
		t.Run(want.Error(), func(t *testing.T) {
			t.Parallel()
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var pids []string
			_, err := prepare(t, "", "").Run(ctx, Command{
				Name: "sh", Args: []string{"-c", family}, Timeout: timeout,
				Stdout: writerFunc(func(p []byte) (int, error) {
					if pids = strings.Fields(string(p)); timeout == 0 {
						stop()
					}
					return len(p), nil
				}),
			})
			if !errors.Is(err, want) || len(pids) != 3 {
				t.Fatalf("got %v, %v", err, pids)
			}
			for i, pid := range pids {
				if running(pid) {
					t.Errorf("descendant %d still runs", i)
				}
			}
		})
	}
}

func TestBackgroundProcessesLastUntilClose(t *testing.T) {
	w := prepare(t, "", "")
	out := &Capped{Limit: 100}
	if _, err := w.Run(t.Context(), Command{Name: "sh", Args: []string{"-c", "sleep 60 >/dev/null & echo $!"}, Stdout: out}); err != nil {
		t.Fatal(err)
	}
	pid := strings.TrimSpace(out.String())
	if !running(pid) {
		t.Fatal("a server that a command started is gone")
	}
	if w.Close(); running(pid) {
		t.Error("it outlived the workspace")
	}
}
