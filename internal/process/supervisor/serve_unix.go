//go:build unix

package supervisor

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// termGrace lets a process remove its lock files before it is killed.
	termGrace = time.Second
	// orphanGrace takes its place once the owner is dead. It is less than a resume takes to start.
	orphanGrace = 20 * time.Millisecond
	// killGrace bounds the wait for a process that is stuck in the kernel, or is another user's.
	killGrace = 5 * time.Second
	endPoll   = 5 * time.Millisecond
	// lingerPoll is for systems that do not tell a supervisor when an orphan exits.
	lingerPoll = time.Second
)

type server struct {
	link *link
	// leader is the id of the last command, until nothing is left of it.
	leader int
	// running says that the command itself has not exited.
	running bool
}

// A delivery is an order with the files that came with it.
type delivery struct {
	order
	files []int
}

// Serve is the supervisor, whose standard input is the socket to its owner. It returns when it has
// no descendants and will get no more.
func Serve() error {
	l, err := newLink(os.Stdin)
	if err == nil {
		err = adoptOrphans()
	}
	if err != nil {
		return err
	}
	// Only the owner ends a supervisor. Commands would inherit a signal that is ignored.
	for _, ending := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		if !signal.Ignored(ending) {
			signal.Notify(make(chan os.Signal, 1), ending)
		}
	}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	orders := make(chan delivery)
	go func() { // It lasts as long as the process.
		defer close(orders)
		for next := (order{}); l.in.Decode(&next) == nil; next = (order{}) {
			orders <- delivery{next, l.received}
			l.received = nil
		}
	}()

	s := &server{link: l}
	for lingering := false; !lingering || s.leader != 0; {
		var poll <-chan time.Time
		if lingering = s.leader != 0 && !s.running; lingering {
			poll = time.After(lingerPoll)
		}
		select {
		case next := <-orders:
			if next.Command == nil {
				s.end(orders)
				return nil
			}
			s.start(next.Command, next.files)
		case <-exits:
			s.reap()
		case <-poll:
			s.reap()
		}
	}
	return nil
}

// tell reports to the owner. If that is gone, the orders end too.
func (s *server) tell(r report) { _ = s.link.out.Encode(r) }

func (s *server) start(command *Command, files []int) {
	attributes := &syscall.ProcAttr{Dir: command.Dir, Env: command.Env, Sys: commandAttributes()}
	for _, file := range files {
		attributes.Files = append(attributes.Files, uintptr(file))
		defer func() { _ = syscall.Close(file) }()
	}
	if len(files) != len(Stdio{}) {
		s.tell(report{Errno: syscall.EMFILE}) // The kernel drops the files that do not fit.
		return
	}
	if command.Policy != nil {
		attributes.Sys = &syscall.SysProcAttr{Setsid: true}
	}
	var pid int
	err := command.Policy.Start(func() (err error) {
		pid, err = syscall.ForkExec(command.Path, command.Args, attributes)
		return err
	})
	if err != nil {
		errno := syscall.EINVAL
		errors.As(err, &errno)
		s.tell(report{Errno: errno})
		return
	}
	s.leader, s.running = pid, true
	s.tell(report{Pid: pid})
}

// reap collects the children that have exited, and reports if the command is among them.
func (s *server) reap() {
	var exited *report
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) && !strays(s.leader) {
			s.leader = 0
		}
		if pid <= 0 && !errors.Is(err, syscall.EINTR) {
			break
		}
		if pid == s.leader && s.running {
			if s.running, exited = false, (&report{ExitCode: status.ExitStatus()}); status.Signaled() {
				exited.ExitCode = 128 + int(status.Signal())
			}
		}
	}
	if exited != nil {
		exited.Free = s.leader == 0
		s.tell(*exited)
	}
}

// end ends every descendant. orders closes if the owner dies, before or meanwhile.
func (s *server) end(orders <-chan delivery) {
	s.reap()
	if s.leader == 0 {
		return
	}
	s.signal(syscall.SIGTERM)
	for start, grace := time.Now(), termGrace; s.leader != 0 && time.Since(start) < grace+killGrace; s.reap() {
		if time.Since(start) >= grace {
			s.signal(syscall.SIGKILL)
		}
		select {
		case <-orders:
			orders, grace = nil, orphanGrace
		case <-time.After(endPoll):
		}
	}
}

// signal goes by process group, which also reaches a child that is forked meanwhile.
func (s *server) signal(signal syscall.Signal) {
	for _, group := range groups(s.leader) {
		_ = syscall.Kill(-group, signal)
	}
}
