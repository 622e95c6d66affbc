package workflow

import (
	"time"

	"github.com/glmflow/glmflow/journal"
)

// stampInterval is how much active time may pass before a commit records it again.
const stampInterval = 250 * time.Millisecond

// A recorder collects a run's new events in a batch, and commits them.
type recorder struct {
	// writer owns the run in the journal.
	writer *journal.Writer
	// runID is that run's id.
	runID string
	// history is told of each event at once, before it is committed.
	history *history
	// observe, if set, gets each event after its commit.
	observe func(journal.Event)

	// batch is what the next commit writes.
	batch journal.Batch
	// replaying says that the events which the script causes are in the journal already, and the
	// history reads them from there.
	replaying bool

	// began is when the run would have begun, had it run without a break.
	began time.Time
	// stamped is the last active time that an event of this launch holds. Zero means that none does.
	stamped time.Duration
}

func newRecorder(writer *journal.Writer, history *history, observe func(journal.Event)) *recorder {
	run := writer.Run()
	return &recorder{
		writer:  writer,
		runID:   run.ID,
		history: history,
		observe: observe,
		began:   time.Now().Add(-run.Active),
	}
}

// append adds an event to the batch.
func (r *recorder) append(event journal.Event) {
	event.Run = r.runID
	r.batch.Events = append(r.batch.Events, event)
	if !r.replaying {
		r.history.apply(&event)
	}
}

// makeDurable has the next commit flushed to the disk, so that it survives a loss of power too.
func (r *recorder) makeDurable() { r.batch.Durable = true }

// commit writes the batch. After a failure the batch stays, so that a later commit can keep the
// paid work in it, and so that the journal never has a gap.
func (r *recorder) commit() error {
	if len(r.batch.Events) == 0 {
		return nil
	}
	r.stampTime()
	if err := r.writer.Commit(&r.batch); err != nil {
		return err
	}
	if r.observe != nil {
		for _, event := range r.batch.Events {
			r.observe(event)
		}
	}
	r.batch = journal.Batch{}
	return nil
}

// stampTime puts the active time on the batch's first event, unless an event has it from just now, and on the
// launch's last.
func (r *recorder) stampTime() {
	active := time.Since(r.began).Truncate(time.Millisecond)
	if r.stamped == 0 || active-r.stamped > stampInterval {
		r.batch.Events[0].Active = active
		r.stamped = active
	}
	if last := &r.batch.Events[len(r.batch.Events)-1]; last.Kind == journal.RunSettled {
		last.Active = active
	}
}
