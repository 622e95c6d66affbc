//go:build unix

package live

import (
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// InForeground reports whether the process can use a terminal without being suspended, or getting in the way.
func InForeground(file *os.File) bool {
	group, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	// It fails for a terminal that is not the process's own, which has no job control.
	return err != nil || group == own
}

// AwaitInput returns once a terminal has a line, and the process is in the foreground. A read that
// began sooner would suspend the process if that were sent to the background meanwhile.
func AwaitInput(file *os.File) {
	for fd := int(file.Fd()); ; time.Sleep(lookEvery) {
		var set unix.FdSet
		set.Set(fd)
		if _, err := unix.Select(fd+1, &set, nil, nil, nil); err != unix.EINTR && InForeground(file) {
			return
		}
	}
}

// hasLine reports whether a whole line has been typed at a terminal, and not read.
func hasLine(file *os.File) bool {
	var set unix.FdSet
	set.Set(int(file.Fd()))
	n, err := unix.Select(int(file.Fd())+1, &set, nil, nil, &unix.Timeval{})
	return err == nil && n > 0
}

func notifyOfSuspend() chan os.Signal {
	suspends := make(chan os.Signal, 1)
	if !signal.Ignored(unix.SIGTSTP) {
		signal.Notify(suspends, unix.SIGTSTP)
	}
	return suspends
}

// suspend stops the process, and returns when it goes on. Go cannot give SIGTSTP its default back.
func suspend() {
	// Without a shell above it nothing could wake it, and the kernel too would ignore Ctrl-Z.
	session, _ := unix.Getsid(0)
	if own, _ := unix.Getpgid(0); own == session {
		return
	}
	woken := make(chan os.Signal, 1)
	signal.Notify(woken, unix.SIGCONT)
	defer signal.Stop(woken)
	if unix.Kill(os.Getpid(), unix.SIGSTOP) == nil {
		<-woken
	}
}
