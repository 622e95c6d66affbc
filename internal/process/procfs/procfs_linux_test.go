package procfs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/glmflow/glmflow/internal/process/procfs"
)

func find(t *testing.T, id int) procfs.Process {
	t.Helper()
	processes := procfs.List()
	i := slices.IndexFunc(processes, func(p procfs.Process) bool { return p.ID == id })
	if i < 0 {
		t.Fatalf("process %d is not listed", id)
	}
	return processes[i]
}

func TestAProcessIsListedUntilItIsCollected(t *testing.T) {
	// The name looks like the fields that follow it.
	program := filepath.Join(t.TempDir(), "a) Z 1 2 (b")
	if err := os.Symlink("/bin/sh", program); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, "-c", "echo; read line")
	cmd.Args[0] = "sh"
	cmd.Env = []string{"MARK=one"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Wait() }()
	_, _ = stdout.Read(make([]byte, 1))

	id := cmd.Process.Pid
	session, _ := unix.Getsid(0)
	got := find(t, id)
	want := procfs.Process{ID: id, Parent: os.Getpid(), Group: id, Session: session, StartTime: got.StartTime}
	if got != want || got.StartTime == "" {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !got.HasInEnvironment("MARK=one") || got.HasInEnvironment("MARK=two") {
		t.Error("its environment is misread")
	}

	_ = stdin.Close()
	for unix.Waitid(unix.P_PID, id, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		continue
	}
	if zombie := find(t, id); !zombie.Exited || zombie.StartTime != got.StartTime {
		t.Errorf("after its exit: %+v", zombie)
	}
}

func TestDescendantsAreFoundOnceEach(t *testing.T) {
	// 5 and 6 are each other's parent, as a list can show if an id was used again while it was read.
	processes := []procfs.Process{
		{ID: 4, Parent: 3}, {ID: 1}, {ID: 2, Parent: 1}, {ID: 3, Parent: 2},
		{ID: 5, Parent: 6}, {ID: 6, Parent: 5}, {ID: 7, Parent: 1},
	}
	isRoot := func(p procfs.Process) bool { return p.ID == 2 || p.ID == 4 || p.ID == 5 }
	var ids []int
	for _, p := range procfs.WithDescendants(processes, isRoot) {
		ids = append(ids, p.ID)
	}
	slices.Sort(ids)
	if !slices.Equal(ids, []int{2, 3, 4, 5, 6}) {
		t.Errorf("got %v", ids)
	}
}
