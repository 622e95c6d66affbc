package workspace

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/glmflow/glmflow/internal/process/supervisor"
)

// pipes carry a command's input and output. os/exec would hide the moment of its exit, by also
// waiting for a background child to close them.
type pipes struct {
	// failed gets the error of a writer.
	failed       func(error)
	ours, theirs []*os.File
	copying      sync.WaitGroup
}

// connect returns the command's ends.
func (p *pipes) connect(command Command) (stdio supervisor.Stdio, err error) {
	if command.Input != nil {
		stdio[0], p.theirs = command.Input, append(p.theirs, command.Input)
	} else if stdio[0], err = p.from(command.Stdin); err != nil {
		return stdio, err
	}
	if stdio[1], err = p.to(command.Stdout); err != nil || command.Stderr == command.Stdout {
		stdio[2] = stdio[1]
		return stdio, err
	}
	stdio[2], err = p.to(command.Stderr)
	return stdio, err
}

func (p *pipes) nothing() (*os.File, error) {
	file, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err == nil {
		p.theirs = append(p.theirs, file)
	}
	return file, err
}

func (p *pipes) from(text string) (*os.File, error) {
	if text == "" {
		return p.nothing()
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.ours, p.theirs = append(p.ours, ours), append(p.theirs, theirs)
	p.copying.Go(func() {
		_, _ = ours.WriteString(text) // A command need not read it all.
		_ = ours.Close()
	})
	return theirs, nil
}

func (p *pipes) to(w io.Writer) (*os.File, error) {
	if w == nil {
		return p.nothing()
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.ours, p.theirs = append(p.ours, ours), append(p.theirs, theirs)
	p.copying.Go(func() {
		if _, err := io.Copy(w, ours); err != nil && !errors.Is(err, os.ErrClosed) {
			p.failed(err)
		}
	})
	return theirs, nil
}

// handOver closes our copies of the command's ends, once it has its own.
func (p *pipes) handOver() { closeAll(p.theirs) }

// drain reads to the end of the output, or for outputGrace.
func (p *pipes) drain() {
	timer := time.AfterFunc(outputGrace, func() { closeAll(p.ours) })
	p.copying.Wait()
	timer.Stop()
	closeAll(p.ours)
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
