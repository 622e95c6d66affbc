package journal

import (
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// IDPrefix starts every run's id.
const IDPrefix = "dwfrun-"

// A Writer owns one run, and appends to it. Use it from one goroutine.
type Writer struct {
	// journal is where the run is stored.
	journal *Journal
	// lock is held until Close.
	lock *flock.Flock
	// number is the run's row in the runs table. Zero means that it has none yet.
	number int64
	// summary counts all events that are committed.
	summary summary
	// lag is how many bytes of events are newer than the summary in that row.
	lag int
}

// Create takes ownership of a new run. The run exists once a batch that starts with a
// RunCreated event is committed.
func (j *Journal) Create() (*Writer, error) {
	return j.own(IDPrefix + uuid.NewString())
}

// Own takes ownership of the run with the whole id. If another has it, the error matches ErrOwned.
func (j *Journal) Own(id string) (*Writer, error) {
	if _, _, err := j.summary(id); err != nil {
		return nil, err
	}
	w, err := j.own(id)
	if err != nil {
		return nil, err
	}
	// How far the stored summary lags is not known, so the first commit writes it.
	w.lag = maxLagBytes
	// Read it again, since only now can it no longer change.
	w.number, w.summary, err = j.summary(id)
	if err == nil {
		err = j.loadEnding(w.number, &w.summary)
	}
	if err != nil {
		_ = w.lock.Unlock()
		return nil, err
	}
	return w, nil
}

func (j *Journal) own(id string) (*Writer, error) {
	lock, err := j.lock(id)
	if err != nil {
		return nil, err
	}
	return &Writer{journal: j, lock: lock, summary: summary{Run: Run{ID: id}}}, nil
}

// Run returns the summary of what is committed.
func (w *Writer) Run() Run { return w.summary.Run }

// Commit writes a batch whole or not at all, and sets Run, Seq, At, LastSign and LongTexts on its events.
func (w *Writer) Commit(batch *Batch) error {
	// The work is done on copies, so that a commit which fails leaves the Writer as it was.
	number := w.number
	next := w.summary
	lag := w.lag
	now := time.Now().UTC().Truncate(time.Millisecond)
	events := make([][]byte, len(batch.Events))
	allMayLag := true
	for i := range batch.Events {
		event := &batch.Events[i]
		event.Run = next.ID
		event.Seq = next.Events
		event.At = now
		if next.LastSign != nil { // The next sign will replace it in its file.
			event.LastSign = next.LastSign
		}
		event.nameTexts()
		next.apply(event)
		data, err := plainjson.Marshal(event)
		if err != nil {
			return w.journal.fault("write", err)
		}
		events[i] = data
		lag += len(data)
		allMayLag = allMayLag && mayLag(event)
	}
	err := w.journal.transact(batch.Durable, func(c *connection) (err error) {
		if !allMayLag || lag > maxLagBytes {
			number, err = writeSummary(c, number, &next)
			if err != nil {
				return err
			}
			lag = 0
		}
		if err := writeContents(c, batch); err != nil {
			return err
		}
		if err := writeAnswers(c, eventKey(number, w.summary.Events), batch.Events); err != nil {
			return err
		}
		return writeEvents(c, eventKey(number, w.summary.Events), events)
	})
	if err != nil {
		return err
	}
	w.number = number
	w.summary = next
	w.lag = lag
	return nil
}

const insertBlob = "INSERT INTO blobs (hash, data) VALUES (?, ?) ON CONFLICT DO NOTHING"

// writeContents stores those of a batch's blobs and turns that are not stored yet.
func writeContents(c *connection, batch *Batch) error {
	for _, blob := range batch.blobs {
		// The driver would store a nil slice as NULL.
		data := append([]byte{}, blob.data...)
		if _, err := c.exec(insertBlob, blob.hash, data); err != nil {
			return err
		}
	}
	for i := range batch.Events {
		if err := writeTexts(c, &batch.Events[i]); err != nil {
			return err
		}
	}
	for _, turn := range batch.turns {
		_, err := c.exec("INSERT INTO turns (id, parent, data) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
			turn.id, turn.parent, turn.data)
		if err != nil {
			return err
		}
	}
	return nil
}

// writeEvents stores events under the keys from key on.
func writeEvents(c *connection, key int64, events [][]byte) error {
	const insertOne = "INSERT INTO events (key, checksum, data) VALUES (?, ?, ?)"
	// A statement takes this many rows or one, so that only two statements have to be kept prepared.
	const many = 16
	for len(events) > 0 {
		count := 1
		if len(events) >= many {
			count = many
		}
		query := insertOne + strings.Repeat(", (?, ?, ?)", count-1)
		args := make([]any, 0, 3*count)
		for _, data := range events[:count] {
			args = append(args, key, checksumOf(data), string(data))
			key++
		}
		if _, err := c.exec(query, args...); err != nil {
			return err
		}
		events = events[count:]
	}
	return nil
}

// Close gives up ownership of the run, so that another process can resume it.
func (w *Writer) Close() error {
	if w.summary.Ended {
		w.journal.removeSign(w.summary.ID)
	}
	// Once a lock file is removed, two processes can each lock a file of that name. That does no harm
	// only if the run has ended for good, or was never stored.
	if w.summary.Status.IsFinal() || w.number == 0 {
		defer func() { _ = os.Remove(w.lock.Path()) }()
	}
	return w.lock.Unlock()
}
