package child

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// eagerness is how long a read looks for a message before it sleeps.
const eagerness = 250 * time.Microsecond

// An eagerReader stays awake while messages follow each other closely. Waking a processor that
// went idle takes longer than a script's usual step.
type eagerReader struct {
	pipe *os.File
	poll []unix.PollFd
	// brisk says that the last message came soon.
	brisk bool
}

// pipe returns one that Go's poller does not know, since every message would wake that in vain.
func pipe() (r, w *os.File, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe2", err)
	}
	return os.NewFile(uintptr(ends[0]), "|0"), os.NewFile(uintptr(ends[1]), "|1"), nil
}

func eager(file *os.File) io.Reader {
	return &eagerReader{pipe: file, poll: []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}}
}

func (r *eagerReader) Read(p []byte) (int, error) {
	start := time.Now()
	for r.brisk && time.Since(start) < eagerness {
		if ready, _ := unix.Poll(r.poll, 0); ready != 0 {
			break
		}
		// The writer may be waiting for this processor.
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
	n, err := r.pipe.Read(p)
	r.brisk = time.Since(start) < eagerness
	return n, err
}
