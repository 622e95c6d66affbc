package supervisor_test

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/internal/process/supervisor"
)

// TestMain lets the test binary be a supervisor.
func TestMain(m *testing.M) {
	if child.Enter() != supervisor.Role {
		os.Exit(m.Run())
	}
	if supervisor.Serve() != nil {
		os.Exit(1)
	}
}

func newPool(t *testing.T) *supervisor.Pool {
	t.Parallel()
	pool := supervisor.NewPool(child.Self())
	t.Cleanup(pool.Close)
	return pool
}

// start starts a program, and returns the first line of its output too.
func start(t *testing.T, pool *supervisor.Pool, args ...string) (*supervisor.Process, string) {
	t.Helper()
	null, nullErr := os.Open(os.DevNull)
	output, theirs, pipeErr := os.Pipe()
	if err := errors.Join(nullErr, pipeErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = output.Close() })
	environ := []string{"PATH=" + os.Getenv("PATH"), "WORD=hi"}
	command := supervisor.Command{Path: args[0], Args: args, Dir: "/", Env: environ}
	process, err := pool.Start(command, supervisor.Stdio{null, theirs, theirs})
	if err := errors.Join(err, null.Close(), theirs.Close()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	return process, strings.TrimSpace(line)
}

// run runs a shell script to its end.
func run(t *testing.T, pool *supervisor.Pool, script string) (exitCode int, line string) {
	t.Helper()
	process, line := start(t, pool, "/bin/sh", "-c", script)
	defer process.Release()
	exitCode, err := process.Wait()
	if err != nil {
		t.Fatal(err)
	}
	return exitCode, line
}

func exists(t *testing.T, id string) bool {
	t.Helper()
	pid, err := strconv.Atoi(id)
	if err != nil {
		t.Fatal(err)
	}
	return syscall.Kill(pid, 0) == nil
}

// orphan prints the id of a process that has lost its parent, its session and its environment.
const orphan = `(setsid env -i sh -c 'echo $$; exec tail -f /dev/null' &)`

func TestACommandGetsItsSettingsAndGivesItsExitCode(t *testing.T) {
	pool := newPool(t)
	if code, line := run(t, pool, "echo $WORD $(pwd); exit 7"); code != 7 || line != "hi /" {
		t.Errorf("got %d, %q", code, line)
	}
	if code, _ := run(t, pool, "kill -9 $$"); code != 128+9 {
		t.Errorf("after a signal, got %d", code)
	}
	process, _ := start(t, pool, "/no/such/program")
	defer process.Release()
	if _, err := process.Wait(); !errors.Is(err, fs.ErrNotExist) || process.Pid() != 0 {
		t.Errorf("got %v, and the id %d", err, process.Pid())
	}
}

func TestASupervisorIsUsedAgainOnlyIfNothingWasLeft(t *testing.T) {
	pool := newPool(t)
	_, first := run(t, pool, "echo $PPID")
	if _, second := run(t, pool, "echo $PPID"); second != first {
		t.Errorf("the supervisors are %s and %s", first, second)
	}
	_, left := run(t, pool, orphan)
	if _, third := run(t, pool, "echo $PPID"); third == first {
		t.Error("a supervisor with a descendant got another command")
	}
	if !exists(t, left) {
		t.Error("what a command left running is gone early")
	}
	pool.Close()
	if exists(t, left) || exists(t, first) {
		t.Error("a process outlived the pool")
	}
}

func TestEndReachesTheOrphansOfThatCommandAlone(t *testing.T) {
	pool := newPool(t)
	_, others := run(t, pool, orphan)
	process, own := start(t, pool, "/bin/sh", "-c", orphan+"; exec tail -f /dev/null")
	defer process.Release()
	process.End()
	if code, err := process.Wait(); code != 128+int(syscall.SIGTERM) {
		t.Errorf("got %d, %v", code, err)
	}
	if exists(t, own) || !exists(t, others) {
		t.Errorf("its own orphan exists: %v; another command's: %v", exists(t, own), exists(t, others))
	}
}

func TestTheDeathOfASupervisorIsNotTheCommandsResult(t *testing.T) {
	pool := newPool(t)
	process, _ := start(t, pool, "/bin/sh", "-c", "kill -9 $PPID")
	_, err := process.Wait()
	process.Release()
	if !errors.Is(err, supervisor.ErrLost) {
		t.Errorf("got %v", err)
	}
	if code, _ := run(t, pool, "true"); code != 0 {
		t.Errorf("the next command exits with %d", code)
	}
}
