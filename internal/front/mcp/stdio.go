package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"time"

	"github.com/mark3labs/mcp-go/server"
)

const (
	// workers is how many calls are served at once, and is the most that the library allows. A call
	// that waits for a run holds one.
	workers = 100
	// lastWait is how long calls may still wait once the input has closed. The client may be gone.
	lastWait = defaultWaitSeconds * time.Second
)

// ServeStdio serves one client until ctx ends, or until in has closed and every call is answered.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out, errOut io.Writer) error {
	s.overStdio = true
	defer context.AfterFunc(ctx, s.shutDown)()
	stdio := server.NewStdioServer(s.mcp)
	server.WithWorkerPoolSize(workers)(stdio)
	server.WithQueueSize(10_000)(stdio)
	stdio.SetErrorLogger(log.New(errOut, "glmflow mcp: ", 0))
	err := stdio.Listen(ctx, &lineLimiter{server: s, in: bufio.NewReaderSize(in, 64<<10)}, out)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// A lineLimiter notes the end of the input, and cuts a message that is too long. What is left of
// that does not parse, so it is refused, and the next one is read.
type lineLimiter struct {
	// server is told when the input ends.
	server *Server
	// in is the client's input, with one message on each line.
	in *bufio.Reader
	// length is that of the current line so far, in bytes.
	length int
	// ready is what has been read from in, and has yet to be passed on.
	ready []byte
}

func (l *lineLimiter) Read(p []byte) (int, error) {
	for len(l.ready) == 0 {
		chunk, err := l.in.ReadSlice('\n')
		if len(chunk) == 0 {
			l.server.inputClosed.Store(true)
			time.AfterFunc(lastWait, l.server.endWaits)
			return 0, err
		}
		endsLine := err == nil
		l.length += len(chunk)
		if l.length <= maxMessageBytes {
			l.ready = chunk
		} else if endsLine {
			l.server.opts.Log("a message was larger than the limit of 8 MiB, and was refused")
			l.ready = []byte("?\n")
		}
		if endsLine {
			l.length = 0
		}
	}
	n := copy(p, l.ready)
	l.ready = l.ready[n:]
	return n, nil
}
