//go:build unix && temporal

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A cluster is a Temporal development server on loopback, and a folder that has the helper.
type cluster struct{ address, bin, home string }

// otherNamespace is one that a cluster has besides the default.
const otherNamespace = "other"

func unusedAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

func startCluster(t testing.TB) *cluster {
	c := &cluster{bin: t.TempDir(), home: t.TempDir()}
	if out, err := exec.Command("go", "build", "-o", c.bin, "../glmflow-temporal").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	// Another process may take a port before the server does.
	for range 3 {
		c.address = unusedAddress(t)
		host, port, _ := net.SplitHostPort(c.address)
		server := startDaemon(t, c.home, c.environ(), "temporal", "server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "error", "--namespace", otherNamespace)
		eventually(t, "Temporal starts", func() bool {
			_, err := c.temporal("workflow", "list")
			return err == nil || server.hasEnded()
		})
		if !server.hasEnded() {
			return c
		}
	}
	t.Fatal("Temporal does not start")
	return nil
}

func (c *cluster) environ() []string {
	return []string{"HOME=" + c.home, "PATH=" + c.bin + string(filepath.ListSeparator) + os.Getenv("PATH")}
}

func (c *cluster) temporal(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "temporal", append(args, "--address", c.address)...)
	cmd.Env = c.environ()
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// A daemon is a process that is killed when the test ends.
type daemon struct {
	*os.Process
	logFile string
	ended   chan struct{}
}

func startDaemon(t testing.TB, dir string, environ []string, name string, args ...string) *daemon {
	log, err := os.CreateTemp(t.TempDir(), "log")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, environ, log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	d := &daemon{cmd.Process, log.Name(), make(chan struct{})}
	go func() {
		defer close(d.ended)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		defer time.AfterFunc(time.Minute, func() { _ = d.Kill() }).Stop()
		_ = d.Signal(syscall.SIGCONT)
		if d.end(syscall.SIGTERM); t.Failed() {
			t.Logf("%s %s:\n%s", name, args[0], d.log())
		}
	})
	return d
}

func (d *daemon) end(signal os.Signal) {
	_ = d.Signal(signal)
	<-d.ended
}

func (d *daemon) hasEnded() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

func (d *daemon) log() string {
	data, _ := os.ReadFile(d.logFile)
	return string(data)
}

// A machine is a worker with its own folders and its own key.
type machine struct {
	*daemon
	state, key string
}

func (c *cluster) startWorker(t testing.TB, environ []string, settings string, flags ...string) machine {
	home, state, key := t.TempDir(), t.TempDir(), "key-"+rand.Text()
	if err := os.WriteFile(filepath.Join(state, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	environ = slices.Concat(environ, []string{"HOME=" + home, "GLMFLOW_HOME=" + state, "GLMFLOW_API_KEY=" + key})
	d := startDaemon(t, home, environ, "glmflow", append([]string{"worker", "--temporal", c.address}, flags...)...)
	eventually(t, "the worker is ready", func() bool { return strings.Contains(d.log(), "serves the queue") || d.hasEnded() })
	if d.hasEnded() {
		t.Fatal("the worker has ended")
	}
	return machine{d, state, key}
}

func (m machine) sent(request modeltest.Request) bool {
	return request.Header.Get("Authorization") == "Bearer "+m.key
}

// isThrough reports whether it has finished a dispatch, or given one up.
func (m machine) isThrough() bool {
	return strings.Contains(m.log(), "done    ") || strings.Contains(m.log(), "left    ")
}

// A fleet is a rig with a queue and a store of its own.
type fleet struct {
	*rig
	cluster      *cluster
	queue, store string
}

const ownersKey = "key-of-the-owner"

func (c *cluster) newFleet(t *testing.T, m *modeltest.Server, setup string) *fleet {
	f := &fleet{rig: localRig(t, m, setup), cluster: c, queue: rand.Text(), store: t.TempDir()}
	f.environ = append(f.environ, c.environ()[1], "GLMFLOW_API_KEY="+ownersKey)
	f.sh("git init -q --bare --object-format=$(git rev-parse --show-object-format) " + f.store)
	f.flags = []string{"--temporal", c.address, "--queue", f.queue, "--store", f.store}
	return f
}

func (f *fleet) addWorker(flags ...string) machine {
	return f.cluster.startWorker(f.t, f.environ, f.sharing(), append([]string{"--queue", f.queue}, flags...)...)
}

// refs returns those in the store.
func (f *fleet) refs() string {
	cmd := exec.Command("git", "-C", f.store, "for-each-ref")
	cmd.Env = f.environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Sprint(err, string(out))
	}
	return string(out)
}

// remoteRig also demands that workers did the work, and that nothing of it is left.
func (c *cluster) remoteRig(t *testing.T, m *modeltest.Server, setup string) *rig {
	f := c.newFleet(t, m, setup)
	workers := []machine{f.addWorker(), f.addWorker()}
	t.Cleanup(func() {
		if refs := f.refs(); refs != "" {
			t.Errorf("the store still has:\n%s", refs)
		}
		for _, request := range m.Requests() {
			if !workers[0].sent(request) && !workers[1].sent(request) {
				t.Errorf("no worker asked %q", request.Prompt())
			}
		}
		contains(t, workers[0].log()+workers[1].log(), "start   ")
		for _, w := range workers {
			w.end(syscall.SIGTERM)
			if left, _ := filepath.Glob(filepath.Join(w.state, "*", "*")); slices.ContainsFunc(left, func(path string) bool {
				return slices.Contains([]string{"workers", "tmp"}, filepath.Base(filepath.Dir(path)))
			}) {
				t.Errorf("a worker has left %v", left)
			}
		}
	})
	return f.rig
}
