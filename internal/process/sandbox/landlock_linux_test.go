package sandbox_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/internal/process/sandbox"
)

func needLandlock(t *testing.T) {
	t.Helper()
	if err := sandbox.Missing(); err != nil {
		t.Skip(err)
	}
}

// succeeds runs a shell script in dir under a policy.
func succeeds(t *testing.T, policy *sandbox.Policy, dir, script string) bool {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if err := policy.Start(cmd.Start); err != nil {
		t.Fatal(err)
	}
	return cmd.Wait() == nil
}

func TestAConfinedProcessReachesOnlyWhatItsPolicyLists(t *testing.T) {
	needLandlock(t)
	home := newHome(t, "mkdir work shown hidden; echo 1 > shown/f; echo 1 > hidden/f; ln -s ../hidden work/link")
	grant := sandbox.Grant{Read: []string{home + "/shown"}, Write: []string{home + "/work", home + "/missing"}}
	policy := survey(home, os.Getenv("PATH")).Policy(grant)
	for script, want := range map[string]bool{
		"cat shown/f > /dev/null":                           true,
		"mkdir work/d; echo 1 > work/d/f; mv work/d/f work": true,
		"echo 2 >> shown/f":                                 false,
		"truncate -s 0 shown/f":                             false,
		"rm shown/f":                                        false,
		"cat hidden/f":                                      false,
		"sh -c 'cat hidden/f'":                              false,
		"cat work/link/f":                                   false,
		"mkdir missing":                                     false,
	} {
		if succeeds(t, policy, home, script) != want {
			t.Errorf("%s succeeds: %v", script, !want)
		}
	}
	if !succeeds(t, nil, home, "echo 2 >> hidden/f") {
		t.Error("a later process with no policy is confined too")
	}
}

func TestConfiningOneProcessDoesNotEndAnother(t *testing.T) {
	needLandlock(t)
	home := newHome(t, ":")
	policy := survey(home, os.Getenv("PATH")).Policy(sandbox.Grant{})
	var none *sandbox.Policy
	for range 30 {
		other := exec.Command("cat")
		other.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		input, _ := other.StdinPipe()
		if err := none.Start(other.Start); err != nil {
			t.Fatal(err)
		}
		succeeds(t, policy, "/", ":")
		if err := errors.Join(input.Close(), other.Wait()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFolderThatBecameALinkGetsNothing(t *testing.T) {
	needLandlock(t)
	home := newHome(t, "mkdir work hidden; echo 1 > hidden/f")
	policy := survey(home, os.Getenv("PATH")).Policy(sandbox.Grant{Write: []string{home + "/work"}})
	if !succeeds(t, nil, home, "rmdir work; ln -s hidden work") {
		t.Fatal("the link could not be made")
	}
	if succeeds(t, policy, home, "cat work/f") {
		t.Error("the link was followed")
	}
}

func TestNoTCPRefusesToConnect(t *testing.T) {
	needLandlock(t)
	if slices.Contains(sandbox.Gaps(), sandbox.GapTCP) {
		t.Skip(sandbox.GapTCP)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	// Start calls this on the confined thread.
	connect := func() error {
		conn, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
		if err != nil {
			return err
		}
		return conn.Close()
	}
	if err := (&sandbox.Policy{}).Start(connect); err != nil {
		t.Errorf("with TCP: %v", err)
	}
	if err := (&sandbox.Policy{NoTCP: true}).Start(connect); !errors.Is(err, syscall.EACCES) {
		t.Errorf("without TCP: %v", err)
	}
}
