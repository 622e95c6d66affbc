package replies

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/glmflow/glmflow/internal/atomicfile"
)

const (
	lookEvery = 250 * time.Millisecond
	// maxTextBytes is how much of the end of a reply is written.
	maxTextBytes = 256 << 10
)

// A Publisher writes the replies that readers want. It is safe for concurrent use. A file that it cannot write or
// remove is passed over, since a run must not stop for that.
type Publisher struct {
	// stateDir is the user's.
	stateDir string
	// redact takes the keys out of a text that may end in the middle of one.
	redact func(string) string

	// mu guards the rest.
	mu sync.Mutex
	// open holds the replies of the asks that are under way, by run and by the name of their file.
	open map[string]map[string]*Reply
	// timer calls look. It is nil unless a look is due.
	timer *time.Timer
}

// NewPublisher returns one that passes each text through redact before it writes it.
func NewPublisher(stateDir string, redact func(string) string) *Publisher {
	return &Publisher{stateDir: stateDir, redact: redact, open: map[string]map[string]*Reply{}}
}

// A Reply is what the model of one ask is writing.
type Reply struct {
	// path is that of its file.
	path string
	// text is nil between replies. Setting it never waits for the disk.
	text atomic.Pointer[string]

	// mu is held while the file is changed, and guards the rest.
	mu sync.Mutex
	// written is the text that the file was made from, or nil if there is no file.
	written *string
	// isClosed says that the ask has ended.
	isClosed bool
}

// Open returns the Reply of an ask that begins, and what to call when that ends.
func (p *Publisher) Open(run, node string) (reply *Reply, end func()) {
	name := nameOf(node)
	reply = &Reply{path: filepath.Join(Dir(p.stateDir, run), name)}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[run] == nil {
		p.open[run] = map[string]*Reply{}
	}
	p.open[run][name] = reply
	if p.timer == nil {
		p.timer = time.AfterFunc(lookEvery, p.look)
	}
	return reply, func() {
		reply.close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open[run], name)
		if len(p.open[run]) == 0 {
			delete(p.open, run)
		}
	}
}

// look serves the readers of each run, and sets the time of the next look while any ask is under way.
func (p *Publisher) look() {
	p.mu.Lock()
	runs := slices.Collect(maps.Keys(p.open))
	p.mu.Unlock()
	for _, run := range runs {
		p.serve(run)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.open) == 0 {
		p.timer = nil
	} else {
		p.timer.Reset(lookEvery)
	}
}

func (p *Publisher) serve(run string) {
	dir := Dir(p.stateDir, run)
	entries, _ := os.ReadDir(dir) // It is missing until somebody reads.
	for _, entry := range entries {
		name, isWish := strings.CutSuffix(entry.Name(), wishSuffix)
		if !isWish {
			continue
		}
		wish := filepath.Join(dir, entry.Name())
		p.mu.Lock()
		reply := p.open[run][name]
		p.mu.Unlock()
		if !isFresh(wish) {
			_ = os.Remove(wish)
		} else if reply != nil {
			reply.publish(p.redact)
		}
	}
}

// Set takes all the text of the reply so far.
func (r *Reply) Set(soFar string) { r.text.Store(&soFar) }

// Clear says that the reply is over. Once it returns, no reader finds that text.
func (r *Reply) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text.Store(nil)
	if r.written != nil {
		_ = os.Remove(r.path)
	}
	r.written = nil
}

func (r *Reply) close() {
	r.mu.Lock()
	r.isClosed = true
	r.mu.Unlock()
	r.Clear()
}

func (r *Reply) publish(redact func(string) string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch text := r.text.Load(); {
	case r.isClosed:
	case text == nil:
		_ = os.Remove(r.path) // An owner that was killed may have left it.
	case text == r.written:
		_ = os.Chtimes(r.path, time.Now(), time.Now())
	default:
		shown := redact(*text)
		if len(shown) > maxTextBytes {
			shown = "…" + shown[len(shown)-maxTextBytes:]
		}
		if atomicfile.Write(r.path, []byte(strings.ToValidUTF8(shown, "")), atomicfile.Options{Mode: 0o600}) == nil {
			r.written = text
		}
	}
}
