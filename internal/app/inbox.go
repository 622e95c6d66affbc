package app

import (
	"errors"
	"sync"

	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// An Inbox finds the runs that wait, in every workspace and however old. It keeps what it has read, so that
// a poll reads only new events. It is safe for concurrent use.
type Inbox struct {
	// app has the journal.
	app *App

	// mu guards the rest.
	mu sync.Mutex
	// reports holds those of the runs that are running, or that have stopped with a question.
	reports map[string]*Report
	// quietAt holds, for a run that has stopped with no question, how many events it had then.
	quietAt map[string]int64
	// isOver holds the runs that can never wait again.
	isOver map[string]bool
}

// A WaitingRun is a run with what it waits for.
type WaitingRun struct {
	view.Summary
	// run is what the Summary was made from.
	run journal.Run
}

// Inbox returns a new one.
func (a *App) Inbox() *Inbox {
	return &Inbox{app: a, quietAt: map[string]int64{}, isOver: map[string]bool{}}
}

// Runs returns those that wait for an answer, a quota or the network, oldest first. A stopped run with an open
// question is among them, unless it is a chat, which always has one.
func (in *Inbox) Runs() ([]WaitingRun, error) {
	j, err := in.app.openJournal()
	if err != nil {
		return nil, err
	}
	ids, err := j.RunsThatWaited()
	if err != nil {
		return nil, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	waiting, reports := []WaitingRun{}, map[string]*Report{}
	for _, id := range ids {
		run, report, err := in.look(j, id)
		if errors.Is(err, journal.ErrNotFound) || err != nil && j.IsRemoved(id) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if report == nil {
			continue
		}
		reports[id] = report
		if len(report.Waiting) > 0 {
			summary := view.Summarize(run)
			summary.Waiting = report.Waiting
			waiting = append(waiting, WaitingRun{summary, run})
		}
	}
	in.reports = reports
	return waiting, nil
}

// look brings a run's report up to date. That is nil if the run cannot be waiting.
func (in *Inbox) look(j *journal.Journal, id string) (journal.Run, *Report, error) {
	if in.isOver[id] {
		return journal.Run{}, nil, nil
	}
	run, err := j.Run(id)
	if err != nil {
		return run, nil, err
	}
	in.isOver[id] = !mayWait(run)
	if in.isOver[id] || in.quietAt[id] == run.Events {
		return run, nil, nil
	}
	report := in.reports[id]
	if report == nil {
		report = &Report{}
	}
	if err := report.update(j, run); err != nil {
		return run, nil, err
	}
	if run.Status != journal.Running && (len(report.Waiting) == 0 || report.Program.Name == ChatScript) {
		in.quietAt[id] = run.Events
		return run, nil, nil
	}
	return run, report, nil
}

// NeedsAnswer returns the running runs that a listing wants and that have an open question, whatever its Limit.
func (in *Inbox) NeedsAnswer(listing Listing) ([]view.Summary, error) {
	waiting, err := in.Runs()
	var runs []view.Summary
	for _, w := range waiting {
		isHere := listing.All || w.Workspace == in.app.Workspace()
		if isHere && listing.wants(w.run) && w.Status == journal.Running && w.Waiting.Questions() != nil {
			runs = append(runs, w.Summary)
		}
	}
	return runs, err
}
