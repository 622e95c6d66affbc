//go:build unix && temporal

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// TestTemporal needs Temporal's command line on the PATH.
func TestTemporal(t *testing.T) {
	c := startCluster(t)
	t.Run("the set-up in the docs", c.testSetUp)
	t.Run("a worker that hangs is replaced, and can add nothing", c.testHungWorker)
	t.Run("eight fixers outlive a worker and their owner", c.testEightFixers)
	t.Run("an outage is a wait", c.testOutage)
	t.Run("so is a store that cannot be read", c.testStoreOutage)
	t.Run("a worker that is told to end hands its work on", c.testParting)
	t.Run("the budget holds with no owner", c.testAllowance)
	t.Run("a resume with less access recalls the work", c.testRecall)
	t.Run("work that the server does not know of is not done twice", c.testUnknownWork)
	t.Run("stop reaches work that the server does not know of", c.testStopOfUnknownWork)
	t.Run("stop reaches the commands of a dead owner", c.testStopWithoutOwner)
	t.Run("a command that is to run once is not repeated unasked", c.testOnce)
	t.Run("nobody to serve, and no server", c.testNobodyServes)
	t.Run("what was read from a copy that an edit overtook is not reused", c.testOvertakenCopy)
	t.Run("a worker of another version", c.testOtherVersion)
	t.Run("a worker has its own limits, set-up and keys", c.testWorkersOwn)
	t.Run("agents on workers read and write the owner's notes", c.testNotes)
	testExecutor(t, c.remoteRig)
}

func waitsFor(reason facade.WaitReason, message string) func(view.Summary) bool {
	return func(s view.Summary) bool {
		return slices.ContainsFunc(s.Waiting.Delays(), func(w facade.Wait) bool { return w.Reason == reason && strings.Contains(w.Message, message) })
	}
}

func (c *cluster) testSetUp(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	m := modeltest.Script(t, shell(`printf 'package p\nconst N = 1\n' > p1/p.go`), modeltest.Reply{Text: "fixed"})
	u := newUser(t, m.URL, eightPackages+"\nrm -r p[2-8]")
	u.environ = append(u.environ, c.environ()[1], "GLMFLOW_SRC="+filepath.Dir(example("")), "GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS=-vet=off -trimpath", "GOTOOLCHAIN=local")
	_, port, _ := net.SplitHostPort(unusedAddress(t))
	commands := strings.NewReplacer("localhost:7233", "127.0.0.1:"+port, "--port 7233", "--ip 127.0.0.1 --port "+port).Replace(blocks(t, "docs/workers.md", "sh")[0])
	if strings.Contains(strings.ReplaceAll(commands, port, ""), "7233") {
		t.Fatalf("an address is left in:\n%s", commands)
	}
	// Without its server, the loop that waits for it would never end.
	const around = `trap 'kill $(jobs -p); wait' EXIT; sleep() { test $SECONDS -lt 300; command sleep "$@"; }; exec 2>&1` + "\n"
	contains(t, u.follow(u.dir, around+commands), "on the worker", `"status": "merged"`, `"passed": true`)
	u.sh(`test -z "$(git -C ~/store.git for-each-ref)"`)
}

func (c *cluster) testEightFixers(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	// Each fixer takes three requests. The last waits for its gate.
	var gates [9]chan struct{}
	var open [9]func()
	for n := range gates {
		gates[n] = make(chan struct{})
		open[n] = sync.OnceFunc(func() { close(gates[n]) })
	}
	packageOf := func(request modeltest.Request) int {
		return int(regexp.MustCompile(`\./p(\d)`).FindStringSubmatch(request.Prompt())[1][0] - '0')
	}
	isLast := func(request modeltest.Request) bool { return len(request.Messages) == 6 }
	m := modeltest.Start(t, func(ctx context.Context, request modeltest.Request) modeltest.Reply {
		n := packageOf(request)
		if len(request.Messages) == 2 {
			return shell(fmt.Sprintf("echo tried >> p%d/notes", n))
		} else if !isLast(request) {
			return shell(fmt.Sprintf(`printf 'package p\nconst N = %d\n' > p%[1]d/p.go; echo fixed >> p%[1]d/notes`, n))
		}
		select {
		case <-gates[n]:
		case <-ctx.Done():
		}
		return modeltest.Reply{Text: "fixed"}
	})
	atGate := func() []modeltest.Request {
		return slices.DeleteFunc(m.Requests(), func(request modeltest.Request) bool { return !isLast(request) })
	}
	f := c.newFleet(t, m, eightPackages)
	f.environ = append(f.environ, "GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS=-vet=off -trimpath", "GOTOOLCHAIN=local")
	twin := *f.user
	twin.dir = filepath.Join(t.TempDir(), "twin")
	f.sh("cp -R . " + twin.dir)
	workers := []machine{f.addWorker("--concurrency", "4"), f.addWorker("--concurrency", "4"), f.addWorker("--concurrency", "4")}

	id := f.glmflow(0, append([]string{"run", example("fix-packages.ts"), "--concurrency", "8", "--detach"}, f.flags...)...).RunID
	eventually(t, "all eight are at work", func() bool { return len(atGate()) == 8 })
	f.until(id, func(s view.Summary) bool { return s.Usage.InputTokens == 1600 })
	victim := workers[slices.IndexFunc(workers, func(w machine) bool { return w.sent(atGate()[0]) })]
	lost := len(slices.DeleteFunc(atGate(), func(request modeltest.Request) bool { return !victim.sent(request) }))
	victim.end(syscall.SIGKILL)
	eventually(t, "others have taken over", func() bool { return len(atGate()) == 8+lost })

	f.killDetached(id)
	for n := 1; n <= 4; n++ {
		open[n]()
	}
	eventually(t, "four end with no owner", func() bool {
		return strings.Count(workers[0].log()+workers[1].log()+workers[2].log(), "done    ") == 4
	})
	f.glmflow(0, "resume", "--detach", "--concurrency", "6")
	f.until(id, func(s view.Summary) bool { return s.Usage.InputTokens == 2000 })
	for _, open := range open {
		open()
	}
	got := f.until(id, over)
	if sent := len(m.Requests()); sent != 24+lost || got.Usage.InputTokens != 2400 || got.Branches != nil || f.refs() != "" {
		t.Errorf("%d requests, of which %d were lost, gave %+v, and the store has %q", sent, lost, got, f.refs())
	}
	contains(t, compact(got.Result), `"passed":true`)
	contains(t, readFile(t, f.env, "logs", id+".log"), "goes on from its last checkpoint on the worker", "tool    ")

	const tree = "git add -A; git write-tree; cat p1/notes"
	wantResult(t, got, compact(twin.glmflow(0, "run", example("fix-packages.ts")).Result))
	if remote, local := f.sh(tree), twin.sh(tree); remote != local || !strings.HasSuffix(remote, "\ntried\nfixed\n") {
		t.Errorf("with workers the tree is %s, and without %s", remote, local)
	}
}

const twoWrites = `const a = isolated("a"); await a.ask("shell echo one >> f | shell echo two >> f"); return (await a.run("cat", ["f"])).stdout`

func (c *cluster) testOvertakenCopy(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	f.addWorker()
	f.write("note", "old")
	f.write("other", "same")
	const script = `const read = (path: string) => agent(path, {access: "read-only"}).ask("read " + path + " | repeat"); return await read("note") + await read("other");`
	reached, release := m.holdAt(0)
	id := f.run(0, script, "--detach").RunID
	<-reached
	f.write("note", "new")
	release()
	contains(t, string(f.until(id, over).Result), "old")
	f.write("again.ts", script)
	if got := f.glmflow(0, "amend", id, "again.ts"); !strings.Contains(string(got.Result), "new") || got.Reused != 1 {
		t.Errorf("got %s, with %d reused", got.Result, got.Reused)
	}
}

func (c *cluster) testHungWorker(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	hung := f.addWorker("--concurrency", "1")
	reached, release := m.holdAt(1)
	id := f.run(0, twoWrites, "--detach").RunID
	<-reached
	_ = hung.Signal(syscall.SIGSTOP)
	release()
	reached, release = m.holdAt(2)
	f.addWorker()
	<-reached
	_ = hung.Signal(syscall.SIGCONT)
	eventually(t, "the first gives up", func() bool { return strings.Contains(hung.log(), "gave the work up") })
	release()
	got := f.until(id, over)
	if wantResult(t, got, `"one\ntwo\n"`); len(m.Requests()) != 4 || got.Usage.InputTokens != 300 {
		t.Errorf("%d requests, and %+v", len(m.Requests()), got.Usage)
	}
}

func (c *cluster) testParting(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	first := f.addWorker()
	id := f.run(0, `const a = isolated("a"); await a.ask("shell echo one >> f; `+sleeper+` | shell echo two >> f"); return (await a.run("cat", ["f"])).stdout`, "--detach").RunID
	isRunning := f.awaitSleeper()
	if first.end(syscall.SIGTERM); isRunning() {
		t.Error("the command has outlived its worker")
	}
	f.addWorker()
	if wantResult(t, f.until(id, over), `"one\ntwo\n"`); len(m.Requests()) != 3 {
		t.Errorf("there were %d requests", len(m.Requests()))
	}
}

// relay passes connections on to an address, and returns its own. cut drops them, and new ones too, until it is given false.
func relay(t *testing.T, to string) (address string, cut func(bool)) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var down atomic.Bool
	var open sync.Map
	cut = func(now bool) {
		down.Store(now)
		for conn := range open.Range {
			_ = conn.(net.Conn).Close()
		}
	}
	t.Cleanup(func() {
		_ = listener.Close()
		cut(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			open.Store(near, true)
			far, err := net.Dial("tcp", to)
			pass := func(to, from net.Conn) {
				if !down.Load() {
					_, _ = io.Copy(to, from)
				}
				_, _ = to.Close(), from.Close()
			}
			if err == nil {
				go pass(far, near)
				go pass(near, far)
			}
		}
	}()
	return listener.Addr().String(), cut
}

func (c *cluster) testOutage(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	address, cut := relay(t, c.address)
	w := f.addWorker("--temporal", address)
	reached, release := m.holdAt(2)
	id := f.run(0, twoWrites, "--detach", "--temporal", address).RunID
	<-reached
	cut(true)
	f.until(id, waitsFor(facade.WaitNetwork, "Temporal at "+address))
	release()
	eventually(t, "the ask ends all the same", func() bool { return strings.Contains(w.log(), "done    ") })
	cut(false)
	if wantResult(t, f.until(id, over), `"one\ntwo\n"`); len(m.Requests()) != 3 {
		t.Errorf("there were %d requests", len(m.Requests()))
	}
}

// orphan starts a script, and kills its owner while the model holds a step back.
func (f *fleet) orphan(m *literal, step int, script string) (id string, release func()) {
	reached, release := m.holdAt(step)
	id = f.run(0, script, "--detach").RunID
	<-reached
	f.killDetached(id)
	return id, release
}

func (c *cluster) testStoreOutage(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	f.addWorker()
	id, release := f.orphan(m, 1, twoWrites)
	f.sh("mv " + f.store + " ~/away")
	f.glmflow(0, "resume", "--detach")
	f.until(id, waitsFor(facade.WaitNetwork, "the store "+f.store))
	f.sh("mv ~/away " + f.store)
	f.until(id, func(s view.Summary) bool { return !waiting(s) })
	release()
	if wantResult(t, f.until(id, over), `"one\ntwo\n"`); len(m.Requests()) != 3 {
		t.Errorf("there were %d requests", len(m.Requests()))
	}
}

func (c *cluster) testAllowance(t *testing.T) {
	var waiting sync.WaitGroup
	waiting.Add(2)
	gone := make(chan struct{})
	m := modeltest.Start(t, func(ctx context.Context, request modeltest.Request) modeltest.Reply {
		if len(request.Messages) == 2 {
			waiting.Done()
		}
		select {
		case <-gone:
		case <-ctx.Done():
		}
		return shell("echo more >> f")
	})
	f := c.newFleet(t, m, "")
	w := f.addWorker()
	id := f.run(0, `await Promise.all(["a", "b"].map((name) => isolated(name).ask("never end")))`, "--detach", "--max-tokens", "660", "--concurrency", "2").RunID
	waiting.Wait()
	f.killDetached(id)
	close(gone)
	eventually(t, "both have used their allowance", func() bool { return strings.Count(w.log(), "done    ") == 2 })
	if got := f.glmflow(3, "resume"); len(m.Requests()) != 6 || got.StopReason != facade.StopLimit || got.Usage.InputTokens != 600 || f.refs() != "" {
		t.Errorf("after %d requests: %+v, and the store has %q", len(m.Requests()), got, f.refs())
	}
}

func (c *cluster) testRecall(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	f.addWorker()
	id, release := f.orphan(m, 0, `const a = isolated("a"); return a.ask("read f | write f mine | repeat")`)
	workflow := strings.TrimPrefix(regexp.MustCompile(`refs/glmflow/\S+/[a-z0-9]{16}\b`).FindString(f.refs()), "refs/")
	f.glmflow(0, "resume", "--detach", "--access", "read-only")
	eventually(t, "the recall has arrived", func() bool {
		out, _ := c.temporal("workflow", "describe", "--output", "json", "--workflow-id", workflow)
		return strings.Contains(out, `"recall"`)
	})
	release()
	if contains(t, compact(f.until(id, over).Result), "read-only"); len(m.Requests()) != 3 {
		t.Errorf("there were %d requests", len(m.Requests()))
	}
}

func (c *cluster) testUnknownWork(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	first := f.addWorker()
	id, release := f.orphan(m, 1, twoWrites)
	f.environ = append(f.environ, "TEMPORAL_NAMESPACE="+otherNamespace)
	f.glmflow(0, "resume", "--detach")
	f.until(id, waitsFor(facade.WaitWorker, "in the namespace "+otherNamespace))
	release()
	eventually(t, "the first worker is through", first.isThrough)
	f.addWorker()
	// Only the request that was in flight is sent again.
	if wantResult(t, f.until(id, over), `"one\ntwo\n"`); len(m.Requests()) != 4 || f.refs() != "" {
		t.Errorf("there were %d requests, and the store has %q", len(m.Requests()), f.refs())
	}
}

func (c *cluster) testStopOfUnknownWork(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	w := f.addWorker()
	id, release := f.orphan(m, 1, twoWrites)
	f.sh("TEMPORAL_NAMESPACE=" + otherNamespace + " glmflow stop " + id)
	release()
	if eventually(t, "the worker is through", w.isThrough); len(m.Requests()) != 2 {
		t.Errorf("there were %d requests", len(m.Requests()))
	}
	if wantResult(t, f.glmflow(0, "resume"), `"one\ntwo\n"`); len(m.Requests()) != 4 || f.refs() != "" {
		t.Errorf("there were %d requests, and the store has %q", len(m.Requests()), f.refs())
	}
}

func (c *cluster) testStopWithoutOwner(t *testing.T) {
	f := c.newFleet(t, newLiteral(t).Server, "")
	f.addWorker()
	id := f.run(0, `await isolated("a").run("sh", ["-c", "`+sleeper+`"])`, "--detach").RunID
	isRunning := f.awaitSleeper()
	if f.killDetached(id); !isRunning() {
		t.Fatal("the command has ended with the owner")
	}
	contains(t, f.sh("glmflow show "+id+" 2>&1"), "workers may still be at its work")
	if f.glmflow(0, "stop", id); isRunning() || f.refs() == "" {
		t.Errorf("the command runs: %v; the store has %q", isRunning(), f.refs())
	}
	if f.sh("glmflow prune --resumable --older-than 0"); f.refs() != "" {
		t.Errorf("the store still has %s", f.refs())
	}
}

func (c *cluster) testOnce(t *testing.T) {
	f := c.newFleet(t, newLiteral(t).Server, "")
	first := f.addWorker()
	id := f.run(0, `await isolated("a").run("sh", ["-c", "echo x >> $SHARED/ran; `+sleeper+`"], {once: true})`, "--detach").RunID
	f.awaitSleeper()
	f.killDetached(id)
	if got := f.glmflow(0, "resume", "--detach"); got.Waiting != nil {
		t.Errorf("a command that is still running is asked about: %+v", got)
	}
	first.end(syscall.SIGKILL)
	f.addWorker()
	contains(t, f.until(id, over).Error.Message, "a resume asks whether to run it again")
	contains(t, f.glmflow(3, "resume", "--no-wait").Waiting.Questions()[0].Message, "again?")
	f.sh("test $(cat $SHARED/ran) = x")
	f.glmflow(0, "answer", id, "yes")
	f.glmflow(0, "resume")
	f.sh("test $(grep -c x $SHARED/ran) = 2")
}

func (c *cluster) testNobodyServes(t *testing.T) {
	f := c.newFleet(t, newLiteral(t).Server, "")
	nowhere := unusedAddress(t)
	contains(t, f.glmflow(2, "worker", "--temporal", nowhere).Error.Message, "cannot reach Temporal at "+nowhere)
	stopped := func(got view.Summary, why string) string {
		t.Helper()
		if contains(t, got.Error.Message, why); got.StopReason != facade.StopMachine {
			t.Errorf("got %+v", got)
		}
		return got.RunID
	}
	id := stopped(f.run(3, twoWrites, "--store", t.TempDir()), "write to the store")
	stopped(f.glmflow(3, "resume", "--store", f.store, "--temporal", nowhere), "cannot reach Temporal at "+nowhere)
	stranger := *f.user
	stranger.environ = append(slices.Clone(f.environ), "TEMPORAL_NAMESPACE=unknown")
	stopped(stranger.glmflow(3, "resume", "--temporal", c.address), "unknown")
	stopped(f.glmflow(3, "resume", "--no-wait"), "nobody serves the queue "+f.queue)
	f.glmflow(0, "resume", "--detach")
	f.until(id, waitsFor(facade.WaitWorker, "nobody serves the queue "+f.queue))
	f.addWorker()
	if wantResult(t, f.until(id, over), `"one\ntwo\n"`); f.refs() != "" {
		t.Errorf("the store still has %s", f.refs())
	}
}

func (c *cluster) testOtherVersion(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "")
	w := f.addWorker()
	// The owner's helper is given tickets of another version.
	bin := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nwhile read -r line; do printf '%%s\\n' \"$line\" | sed 's/\"Ticket\":{\"Version\":/&99/'; done | %s/glmflow-temporal\n", c.bin)
	f.sh(fmt.Sprintf("cat > %s/glmflow-temporal <<'END'\n%sEND\nchmod +x %[1]s/*", bin, script))
	f.environ = append(f.environ, "PATH="+bin+":"+os.Getenv("PATH"))
	contains(t, f.run(3, twoWrites).Error.Message, "refuses the work", "install the same glmflow on both")
	wantResult(t, f.glmflow(0, "resume", "--temporal", "off"), `"one\ntwo\n"`)
	if slices.ContainsFunc(m.Requests(), w.sent) || f.refs() != "" {
		t.Errorf("the worker has asked, or the store has %q", f.refs())
	}
}

func (c *cluster) testWorkersOwn(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, "echo built > .gitignore")
	f.environ = append(f.environ, "TEMPORAL_CODEC_AUTH=key-of-temporal")
	w := c.startWorker(t, f.environ, "[worktree]\nsetup = 'echo set-up-there | tee built > generated'", "--queue", f.queue, "--access", "read-only", "--store", f.store)
	// The owner has no model, and another address for the store.
	f.sh("ln -s " + f.store + " ~/store; git remote add exchange ~/store")
	f.environ = append(f.environ, "GLMFLOW_BASE_URL=", "GLMFLOW_MODEL=", "GLMFLOW_API_KEY=")
	got := f.run(0, `const a = isolated("a");
		return [await a.ask("write f mine | repeat"), await a.ask("read built | repeat"), await a.ask("shell env; cd ~/.cache/go-build && echo > cached && echo cache-$? | repeat"), "diff:" + await a.diff()]`, "--access", "full", "--store", "exchange")
	contains(t, compact(got.Result), "Your access is read-only", "set-up-there", "cache-0", `"diff:"`)
	seen := f.sh("git -C "+f.store+" cat-file --batch-all-objects --batch") + compact(got.Result)
	listed, _ := c.temporal("workflow", "list", "--limit", "1000", "--output", "json")
	for _, workflow := range regexp.MustCompile("glmflow/"+got.RunID+`/\w+`).FindAllString(listed, 1) {
		history, _ := c.temporal("workflow", "show", "--detailed", "--workflow-id", workflow)
		if contains(t, history, "History"); strings.Contains(history, "repeat") {
			t.Errorf("a prompt has passed through Temporal:\n%s", history)
		}
		seen += history
	}
	if contains(t, seen, "write f mine", "WorkflowExecutionStarted"); strings.Contains(seen, w.key) || strings.Contains(seen, "key-of-") {
		t.Error("a key is in the store, in Temporal or in the result")
	}
}
