//go:build unix

package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func TestAKilledRunResumesWithoutRepeatingARequest(t *testing.T) {
	const answered = 7 // Half of the run, which ends inside an ask.
	var requests atomic.Int32
	halfway := make(chan struct{})
	server := modeltest.Start(t, func(ctx context.Context, r modeltest.Request) modeltest.Reply {
		if requests.Add(1) == answered+1 {
			close(halfway)
			<-ctx.Done()
		}
		return reviewer(ctx, r)
	})
	u := newUser(t, server.URL, changedRepository)
	script := filepath.Join(u.env, "review.ts")
	if err := os.WriteFile(script, []byte(readFile(t, example("review.ts"))), 0o600); err != nil {
		t.Fatal(err)
	}
	first := u.start("run", script, "--concurrency", "1")
	<-halfway

	var runs []view.Summary
	if u.start("runs").wait(0, &runs); runs[0].Status != journal.Running {
		t.Errorf("a live run is %s", runs[0].Status)
	}
	contains(t, u.glmflow(2, "resume").Error.Message, "running in another process")

	_, _ = first.Process.Kill(), first.Wait()
	if got := u.glmflow(0, "show", view.ShortID(runs[0].RunID)); got.Status != journal.Stopped || got.StopReason != facade.StopInterrupted {
		t.Errorf("a killed run is %s, %s", got.Status, got.StopReason)
	}
	_ = os.Remove(script)
	got := u.glmflow(0, "resume", "--concurrency", "3")
	if compact(got.Result) != reviewResult || got.RunID != runs[0].RunID || got.Nodes.Replayed != 8 || got.ReportCount != 3 {
		t.Errorf("got %s, %+v, %d reports", got.Result, got.Nodes, got.ReportCount)
	}
	log := server.Requests()
	for _, later := range log[answered+1:] {
		for _, earlier := range log[:answered] {
			if string(later.Body) == string(earlier.Body) {
				t.Errorf("sent again: %s", later.Prompt())
			}
		}
	}
	if again := u.glmflow(0, "resume", got.RunID); len(server.Requests()) != 15 || again.Nodes.Executed != 0 {
		t.Errorf("%d requests, %+v", len(server.Requests()), again.Nodes)
	}
}

func TestSignalsLeaveAResumableRun(t *testing.T) {
	for signal, reason := range map[syscall.Signal]facade.StopReason{syscall.SIGINT: facade.StopUser, syscall.SIGTERM: facade.StopInterrupted} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t, "", "mkfifo started")
			u.write("s.ts", `await world.run("sh", ["-c", "echo x >> count"]);
try { await world.run("sh", ["-c", "test -e again && exit; touch again; sleep 60 & echo $! > started; wait"]); } catch { return "caught"; }
return files.read("count");`)
			p := u.start("run", "s.ts")
			child := strings.TrimSpace(readFile(t, u.dir, "started"))
			_ = p.Process.Signal(signal)
			var got view.Summary
			if p.wait(128+int(signal), &got); got.Status != journal.Stopped || got.StopReason != reason {
				t.Errorf("got %s, %s", got.Status, got.StopReason)
			}
			contains(t, p.stderr.String(), "glmflow resume "+view.ShortID(got.RunID))
			if stat, err := os.ReadFile("/proc/" + child + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
				t.Error("the command's child still runs")
			}
			// A run goes on in its own workspace and with its programs, from wherever it is resumed.
			u.environ = append(u.environ, "PATH=/nowhere")
			if got = u.glmflow(0, "-C", u.env, "resume", got.RunID); string(got.Result) != `"x\n"` {
				t.Errorf("got %s", got.Result)
			}
		})
	}
}

func TestASpentQuotaStopsTheRunWhereTheScriptCannotSee(t *testing.T) {
	var mu sync.Mutex
	quota := 2
	server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		if quota--; quota < 0 {
			return modeltest.Error(429, "1308", "Usage limit reached. Your limit will reset at 2099-01-01 00:00:00")
		}
		return modeltest.Reply{Text: "ok"}
	})
	u := newUser(t, server.URL, "")
	u.write("s.ts", `const all = await Promise.allSettled(Array.from({length: 50}, (_, i) => agent().ask("q" + i)));
return all.filter((r) => r.status === "fulfilled").length;`)
	got := u.glmflow(3, "run", "s.ts", "--concurrency", "1")
	if got.StopReason != facade.StopProvider || got.Error.ProviderStop.Kind != "quota" || got.Nodes.Failed != 0 || len(server.Requests()) != 3 {
		t.Errorf("got %+v, %+v after %d requests", got.Error, got.Nodes, len(server.Requests()))
	}
	mu.Lock()
	quota = 48
	mu.Unlock()
	if got = u.glmflow(0, "resume", "--concurrency", "8"); string(got.Result) != "50" {
		t.Errorf("got %s", got.Result)
	}
}
