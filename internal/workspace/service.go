package workspace

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// A Service is a long-lived command that is spoken to over its standard input and output. Reading
// gives its output, and then the error that Err gives.
type Service struct {
	input  *os.File
	output *io.PipeReader
	end    context.CancelFunc
	done   chan struct{}
	err    error
}

// Serve starts a command as a Service, which lasts until it exits or is closed. Its streams and its
// timeout must not be set.
func (w *Workspace) Serve(command Command) (*Service, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, sink := io.Pipe()
	ctx, end := context.WithCancel(context.Background())
	s, stderr := &Service{input: ours, output: output, end: end, done: make(chan struct{})}, &Tail{Limit: 2000}
	command.Input, command.Stdout, command.Stderr = theirs, sink, stderr
	go func() {
		code, err := w.Run(ctx, command)
		if s.err = err; err == nil {
			s.err = fmt.Errorf("%s exited with %d", command.Name, code)
		}
		if said := strings.TrimSpace(stderr.String()); said != "" {
			s.err = fmt.Errorf("%w: %s", s.err, said)
		}
		_ = theirs.Close() // It is still open if the command never started.
		close(s.done)
		_ = sink.CloseWithError(s.err)
	}()
	return s, nil
}

func (s *Service) Read(p []byte) (int, error)  { return s.output.Read(p) }
func (s *Service) Write(p []byte) (int, error) { return s.input.Write(p) }

// Done is closed when the command has ended.
func (s *Service) Done() <-chan struct{} { return s.done }

// Err says how the command ended, with the end of its standard error. It waits a moment for that,
// since a pipe breaks before the exit is known, and returns nil if the command is still running.
func (s *Service) Err() error {
	select {
	case <-s.done:
		return s.err
	case <-time.After(time.Second):
		return nil
	}
}

// Close closes the command's input, gives it a moment to exit, and ends it with its descendants.
func (s *Service) Close() error {
	_ = s.input.Close()
	select {
	case <-s.done:
	case <-time.After(200 * time.Millisecond):
	}
	s.end()
	_ = s.output.Close()
	<-s.done
	return nil
}
