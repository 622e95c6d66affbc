package child

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"
)

const (
	// MaxMessageBytes is the size of the largest message that a parent reads.
	MaxMessageBytes = 320 << 20

	bufferSize    = 64 << 10
	maxErrorBytes = 16 << 10
	wordsPrefix   = "glmflow child: "
	// shutdownGrace is how long the death of a helper waits for Kill. A shutdown signals parent and
	// helper at once, and the parent's signal is the better reason.
	shutdownGrace = 250 * time.Millisecond
)

// ErrKilled is what a Process returns after Kill.
var ErrKilled = errors.New("the process was ended")

// lastWords are what a helper would have its parent know if it ended now.
type lastWords struct {
	Overrun Overrun
	Refusal string
}

// A Process is a helper that calls Limit. Only Kill may be called from another goroutine.
//
// Messages travel as gob, so bytes arrive as they are, and an empty slice arrives as nil. After
// an error the helper is gone. The error is ErrKilled, an *Overrun, or else no fault of the work.
type Process struct {
	cmd    *exec.Cmd
	pipes  [2]*os.File
	out    *gob.Encoder
	in     *gob.Decoder
	budget io.LimitedReader
	stderr errorOutput

	killed  chan struct{}
	killing sync.Once
	err     error
}

// Start starts command with a role, and does not wait until it is ready. Call Close.
func Start(command []string, role string) (*Process, error) {
	if spare, ok := spares.LoadAndDelete(spareKey(command, role)); ok {
		return spare.(*Process), nil
	}
	return start(command, role)
}

func start(command []string, role string) (*Process, error) {
	p := &Process{cmd: Command(command, role), killed: make(chan struct{})}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
	theirIn, stdin, inErr := pipe()
	stdout, theirOut, outErr := pipe()
	defer func() { _, _ = theirIn.Close(), theirOut.Close() }()
	p.cmd.Stdin, p.cmd.Stdout, p.pipes = theirIn, theirOut, [2]*os.File{stdin, stdout}
	err := cmp.Or(inErr, outErr)
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.wait()
		return nil, fmt.Errorf("start the %s process: %w", role, err)
	}
	p.budget.R = stdout
	p.out, p.in = gob.NewEncoder(stdin), gob.NewDecoder(bufio.NewReaderSize(&p.budget, bufferSize))
	return p, nil
}

// Call sends a message, and decodes the answer into a value that is zero.
func (p *Process) Call(message, answer any) error {
	p.Send(message)
	return p.Receive(answer)
}

// Send sends a message. If it cannot, the next Receive says why.
func (p *Process) Send(message any) {
	if p.budget.N = MaxMessageBytes; p.err == nil {
		if err := p.out.Encode(message); err != nil {
			p.err = p.explain(err)
		}
	}
}

// SendText sends a text for Parent.ReceiveText, and makes no copy of it. If it cannot, the next Receive says why.
func (p *Process) SendText(text string) {
	p.Send(len(text))
	if p.err != nil {
		return
	}
	if _, err := p.pipes[0].WriteString(text); err != nil {
		p.err = p.explain(err)
	}
}

// Receive decodes the next answer into a value that is zero.
func (p *Process) Receive(answer any) error {
	if p.budget.N = MaxMessageBytes; p.err == nil {
		if err := p.in.Decode(answer); err != nil {
			p.err = p.explain(err)
		}
	}
	return p.err
}

// Kill ends the helper, and so the running or the next Call.
func (p *Process) Kill() {
	p.killing.Do(func() {
		close(p.killed)
		_ = p.cmd.Process.Kill()
	})
}

// Close ends the helper and waits for it. It may be called more than once.
func (p *Process) Close() {
	if p.Kill(); p.err == nil {
		p.err = ErrKilled
		p.wait()
	}
}

func (p *Process) wait() {
	_ = p.cmd.Wait() // It fails for a helper that was killed, or never started.
	_, _ = p.pipes[0].Close(), p.pipes[1].Close()
}

// tooLarge matches how Go dies of an allocation that the system refuses, or that no system could grant.
var tooLarge = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(fatal error: .*(out of memory|cannot allocate memory|address space)|panic: .*((len|cap|size) out of range|too large|length overflow)|.*ThreadSanitizer.*(allocate|out of memory))`)
})

// explain waits for a helper that failed to talk, and says why it did.
func (p *Process) explain(broken error) error {
	_ = p.cmd.Process.Kill()
	p.wait()
	words, rest := p.stderr.parse()
	switch {
	case words.Refusal != "":
		return errors.New(words.Refusal)
	case words.Overrun.Resource != "":
	case strings.Contains(rest, "fatal error: stack overflow"):
		words.Overrun.Resource = Stack
	case tooLarge().MatchString(rest):
		words.Overrun.Resource = Memory
	}
	if words.Overrun.Resource != "" && words.Overrun.Limits.MiB != 0 {
		return &words.Overrun
	}
	select {
	case <-p.killed:
		return ErrKilled
	case <-time.After(shutdownGrace):
	}
	switch first, _, _ := strings.Cut(rest, "\n"); {
	case p.budget.N == 0:
		return fmt.Errorf("its process sent more than %d MiB at once", MaxMessageBytes>>20)
	case first != "":
		return fmt.Errorf("its process failed: %.300s", first)
	case errors.Is(broken, io.EOF) || errors.Is(broken, io.ErrUnexpectedEOF) || errors.As(broken, new(*fs.PathError)):
		return fmt.Errorf("its process was ended from outside (%s), by a person or for lack of memory", p.cmd.ProcessState)
	}
	return fmt.Errorf("its process cannot be understood: %w", broken)
}

// An errorOutput keeps the start of a helper's standard error, without the empty lines by which
// the helper looks for its parent.
type errorOutput struct{ data []byte }

func (e *errorOutput) Write(p []byte) (int, error) {
	for _, b := range p {
		if size := len(e.data); size < maxErrorBytes && (b != '\n' || size > 0 && e.data[size-1] != '\n') {
			e.data = append(e.data, b)
		}
	}
	return len(p), nil
}

func (e *errorOutput) parse() (words lastWords, rest string) {
	for line := range strings.Lines(string(e.data)) {
		if data, ok := strings.CutPrefix(line, wordsPrefix); !ok || json.Unmarshal([]byte(data), &words) != nil {
			rest += line
		}
	}
	return words, rest
}
