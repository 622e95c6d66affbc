//go:build unix

package supervisor

import (
	"encoding/gob"
	"io"
	"net"
	"os"
	"syscall"
)

// An order starts a command, whose Stdio comes with it. With no command, it ends the supervisor
// and its descendants.
type order struct{ Command *Command }

// A report says that a command could not start (Errno), has started (Pid), or else has exited.
type report struct {
	Errno    syscall.Errno
	Pid      int
	ExitCode int
	// Free says that the command left nothing behind.
	Free bool
}

// A link carries orders and reports over a socket, and open files with them.
type link struct {
	socket *net.UnixConn
	out    *gob.Encoder
	in     *gob.Decoder
	// sending go with the next write, and received came with the reads so far.
	sending, received []int
}

// newLink takes over a socket.
func newLink(file *os.File) (*link, error) {
	defer func() { _ = file.Close() }()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		_ = conn.Close()
		return nil, syscall.EPROTOTYPE
	}
	l := &link{socket: socket}
	l.out, l.in = gob.NewEncoder(l), gob.NewDecoder(l)
	return l, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	// Not every system can make the pair close-on-exec in one step.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), Role), os.NewFile(uintptr(pair[1]), Role), nil
}

func (l *link) Write(p []byte) (n int, err error) {
	if l.sending != nil {
		n, _, err = l.socket.WriteMsgUnix(p, syscall.UnixRights(l.sending...), nil)
		if l.sending = nil; err != nil || n == len(p) {
			return n, err
		}
	}
	more, err := l.socket.Write(p[n:])
	return n + more, err
}

func (l *link) Read(p []byte) (int, error) {
	var control [64]byte
	n, size, _, _, err := l.socket.ReadMsgUnix(p, control[:])
	if err != nil {
		return 0, err
	} else if n == 0 {
		return 0, io.EOF
	}
	messages, _ := syscall.ParseSocketControlMessage(control[:size])
	for i := range messages {
		files, _ := syscall.ParseUnixRights(&messages[i])
		l.received = append(l.received, files...)
	}
	return n, nil
}
