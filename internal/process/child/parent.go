package child

import (
	"bufio"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"time"
)

const watchInterval = 10 * time.Millisecond

// A Parent is a limited helper's side of its Process. One goroutine uses it.
type Parent struct {
	// input is the standard input. The decoder takes no more of it than a message.
	input  *bufio.Reader
	in     *gob.Decoder
	out    *gob.Encoder
	limits Limits
	// awake has a token when there may be work to watch.
	awake chan struct{}
	// ballast is never touched. It keeps a small heap from being collected all the time.
	ballast []byte

	mu sync.Mutex
	// stretches counts the calls of Work.
	stretches int
	working   bool
	locate    func() (line, column int)
}

// Limit puts this process under its limits. Its methods end the process when the parent is gone.
func Limit() *Parent {
	signal.Ignore(os.Interrupt)
	limits, err := readLimits()
	if err != nil {
		say(lastWords{Refusal: err.Error()})
		os.Exit(2)
	}
	say(lastWords{Overrun: Overrun{Limits: limits}})
	// Garbage is collected before it counts. The kernel's limit is for one huge allocation, which
	// could fill the machine between two looks; it also counts what is mapped and never touched.
	const mapped = 512 << 20
	debug.SetMemoryLimit(int64(limits.MiB << 20 / 4 * 3))
	refuseMemory(2*limits.MiB<<20 + mapped)
	input := bufio.NewReaderSize(os.Stdin, bufferSize)
	p := &Parent{
		input:  input,
		in:     gob.NewDecoder(input),
		out:    gob.NewEncoder(os.Stdout),
		limits: limits,
		awake:  make(chan struct{}, 1),
	}
	if os.Getenv(roleVariable) != CheckRole { // It would only bring a check's first collection nearer.
		p.ballast = make([]byte, min(limits.MiB, 1024)<<20/64)
	}
	go p.watch() // It lasts as long as the process.
	return p
}

// Receive decodes the next message into a value that is zero.
func (p *Parent) Receive(message any) { exitOn(p.in.Decode(message)) }

// ReceiveText returns the text that Process.SendText has sent.
func (p *Parent) ReceiveText() string {
	var size int
	p.Receive(&size)
	var text strings.Builder
	text.Grow(size)
	_, err := io.CopyN(&text, p.input, int64(size))
	exitOn(err)
	return text.String()
}

// Send sends a message.
func (p *Parent) Send(message any) { exitOn(p.out.Encode(message)) }

func exitOn(err error) {
	if errors.Is(err, io.EOF) {
		os.Exit(0)
	} else if err != nil {
		say(lastWords{Refusal: "cannot talk to its parent: " + err.Error()})
		os.Exit(2)
	}
}

// Work runs one stretch. If that passes a limit, the process ends instead of returning. Before it
// does, locate, unless nil, is called from another goroutine to say where the work was.
func (p *Parent) Work(work func(), locate func() (line, column int)) {
	p.mu.Lock()
	p.stretches, p.working, p.locate = p.stretches+1, true, locate
	p.mu.Unlock()
	select {
	case p.awake <- struct{}{}:
	default:
	}
	work()
	p.mu.Lock()
	p.working = false
	p.mu.Unlock()
}

// watch looks at the process while it works, so that a short stretch costs no system call, and
// a helper that waits costs nothing.
func (p *Parent) watch() {
	var stretch int
	var began time.Duration
	for working := false; ; {
		if !working {
			<-p.awake
		}
		time.Sleep(watchInterval)
		p.mu.Lock()
		if working = p.working; working {
			if stretch != p.stretches {
				stretch, began = p.stretches, processorTime()
			} else if _, err := os.Stderr.WriteString("\n"); err != nil {
				os.Exit(0) // Only a write tells, on every system, that the parent is gone.
			}
			if resource := p.exhausted(processorTime() - began); resource != "" {
				p.end(resource)
			}
		}
		p.mu.Unlock()
	}
}

func (p *Parent) exhausted(used time.Duration) Resource {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples)
	size := func(i int) uint64 { return samples[i].Value.Uint64() }
	switch limit := p.limits.MiB << 20; {
	case size(3) > limit/4:
		return Stack
	case size(0)-size(1)-size(2) > limit:
		return Memory
	case used > p.limits.Time:
		return Time
	}
	return ""
}

// end keeps the lock, so that Work cannot return.
func (p *Parent) end(resource Resource) {
	overrun := Overrun{Resource: resource, Limits: p.limits}
	say(lastWords{Overrun: overrun})
	if p.locate != nil {
		overrun.Line, overrun.Column = p.locate()
		say(lastWords{Overrun: overrun})
	}
	os.Exit(2)
}

func say(words lastWords) {
	data, _ := json.Marshal(words) // It holds only numbers and strings.
	_, _ = fmt.Fprintf(os.Stderr, "\n%s%s\n", wordsPrefix, data)
}
