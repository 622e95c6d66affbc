package llm

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// maxLockWait is how long another process may have the ledger before it is taken to be stopped.
	maxLockWait = time.Second
	lockRetry   = 500 * time.Microsecond
	// maxLedgerBytes is room for thousands of processes.
	maxLedgerBytes = 1 << 20
)

// A ledger is the file through which the processes of one machine share a model's governor. It is only
// advice: a process that cannot lock, read or write it goes on by itself.
type ledger struct {
	path string
	lock *flock.Flock
	// id tells this process's entry from the others.
	id string
	// inUse holds a value during a step of the governor, and guards the fields below.
	inUse chan struct{}
	// file is open while the lock is held.
	file *os.File
	// isStuck says that the lock was waited for in vain, so that it is only tried until it is had again.
	isStuck bool
}

// A page is what a ledger holds.
type page struct {
	// Writer is the id of the process that wrote it, at WrittenAt.
	Writer    string    `json:"writer"`
	WrittenAt time.Time `json:"writtenAt"`
	Lessons   lessons   `json:"lessons"`
	// Entries holds, by id, the processes that have a request in flight, waiting or paused.
	Entries map[string]entry `json:"entries"`
}

// lessons are the fields of a governor and its window that say what the server takes.
type lessons struct {
	Limit       int           `json:"limit"`
	Cuts        int           `json:"cuts"`
	Kept        int           `json:"kept"`
	KeptBefore  int           `json:"keptBefore"`
	Holding     bool          `json:"holding"`
	ProbeAt     time.Time     `json:"probeAt"`
	Probed      bool          `json:"probed"`
	Misses      int           `json:"misses"`
	Replies     int           `json:"replies"`
	Served      int           `json:"served"`
	Strikes     int           `json:"strikes"`
	WarnedUntil time.Time     `json:"warnedUntil"`
	RefusalTime time.Duration `json:"refusalTime"`
}

// An entry is what one process holds, for as long as it keeps renewing it.
type entry struct {
	RenewedAt time.Time `json:"renewedAt"`
	InFlight  int       `json:"inFlight"`
	// WaitingSince is when it began to wait for its next place. Zero means that it waits for none.
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	PausedUntil  time.Time `json:"pausedUntil,omitzero"`
}

// newLedger returns the ledger of a model in a folder. It does no I/O.
func newLedger(dir string, p *provider, model string) *ledger {
	address := p.host()
	if u, err := url.Parse(p.BaseURL); err == nil {
		address += p.root(u.Path)
	}
	// Limits go by account. Two bytes of a key's digest tell accounts apart, and are too few to confirm a guess.
	account := sha256.Sum256([]byte(p.Key))
	name := sha256.Sum256(fmt.Appendf(nil, "%q %q %x", address, model, account[:2]))
	path := filepath.Join(dir, fmt.Sprintf("%x", name[:12]))
	return &ledger{path: path + ".json", lock: flock.New(path + ".lock"), id: rand.Text(), inUse: make(chan struct{}, 1)}
}

// open locks the ledger and reads it, and must be followed by close if that has set file. A ledger that is
// new, damaged or out of reach gives an empty page.
func (l *ledger) open() page {
	if !l.take() {
		return page{}
	}
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		_ = l.lock.Unlock()
		return page{}
	}
	l.file = file
	data, err := io.ReadAll(io.LimitReader(file, maxLedgerBytes))
	// A writer that was killed may have left the end of a longer page after its own line.
	line, _, _ := bytes.Cut(data, []byte("\n"))
	var p page
	if err != nil || json.Unmarshal(line, &p) != nil {
		return page{}
	}
	return p
}

func (l *ledger) take() bool {
	for began := time.Now(); ; time.Sleep(lockRetry) {
		isTaken, err := l.lock.TryLock()
		if os.IsNotExist(err) && os.MkdirAll(filepath.Dir(l.path), 0o700) == nil {
			isTaken, err = l.lock.TryLock()
		}
		if isTaken || err != nil || l.isStuck || time.Since(began) > maxLockWait {
			l.isStuck = !isTaken
			return isTaken
		}
	}
}

// close writes a page, and unlocks the ledger.
func (l *ledger) close(p page) {
	if data, err := json.Marshal(p); err == nil {
		_, _ = l.file.WriteAt(append(data, '\n'), 0)
		_ = l.file.Truncate(int64(len(data) + 1))
	}
	_, _ = l.file.Close(), l.lock.Unlock()
	l.file = nil
}
