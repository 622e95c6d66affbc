package workflow

import (
	"cmp"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A page of events is read while the one before it is replayed. It ends at either of these sizes.
const (
	pageEvents = 512
	pageBytes  = 4 << 20
)

// replay starts the script, and brings it to where the journal ends.
//
// The script's calls fill the batch just as they did the first time, and each recorded event
// removes its equal from the front of the batch. What is left at the end is new to the journal.
func (l *loop) replay() error {
	l.log.replaying = true
	defer func() { l.log.replaying = false }()
	l.accept(l.script.Start())
	var watch journal.Stopwatch
	for event, err := range l.recorded() {
		if err != nil {
			return err
		}
		l.replayTime(&event, watch.Read(&event).Active)
		if err := l.log.history.read(&event); err != nil {
			return err
		}
		if l.opts.Recall != nil {
			l.opts.Recall(event)
		}
		if l.status.stop != nil {
			return fmt.Errorf("replay %s: %w", l.log.runID, l.status.stop)
		}
		if mismatch := l.replayEvent(&event); mismatch != nil {
			return l.failureOf(mismatch, &event)
		}
	}
	end := watch.ReadSign(l.log.writer.Run().LastSign)
	l.endTries(end.Active)
	l.postponeDeadlines(time.Since(end.At))
	return l.checkConversations()
}

// replayEvent takes in one recorded event, or says how the script has departed from it.
func (l *loop) replayEvent(event *journal.Event) *facade.Mismatch {
	switch event.Kind {
	case journal.RunCreated, journal.RunLaunched, journal.RunRetuned, journal.RunStopping, journal.RunSettled,
		journal.WorkspaceChanged:
		return nil // The script neither causes these nor sees them.
	case journal.QuestionRaised, journal.QuestionAnswered:
		l.questions.replay(event)
		return nil
	case journal.NodeSteered:
		n := l.calls.open[event.Node]
		if n == nil {
			return &facade.Mismatch{}
		}
		n.applySteering(*event.Steering)
		return nil
	case journal.NodeStarted, journal.NodeProgressed, journal.NodeSettled:
		return l.replayNode(event)
	}
	// A step of the script caused the event, and has just caused it again.
	batch := &l.log.batch
	for len(batch.Events) > 0 && batch.Events[0].Kind == journal.ChildFailed && event.Kind != journal.ChildFailed {
		batch.Events = batch.Events[1:] // Older runs have not recorded these.
	}
	if len(batch.Events) == 0 {
		return &facade.Mismatch{Expected: event.Key}
	}
	again := batch.Events[0]
	if again.Kind != event.Kind || again.Node != event.Node || again.Key != event.Key {
		return &facade.Mismatch{Expected: event.Key, Got: again.Key}
	}
	batch.Events = batch.Events[1:]
	return nil
}

// replayNode restores what a node's task had done.
func (l *loop) replayNode(event *journal.Event) *facade.Mismatch {
	n := l.calls.open[event.Node]
	if n == nil || !n.isNext() {
		return &facade.Mismatch{Expected: event.Key}
	}
	n.fixInput(l.script.siteOf(n))
	if event.Kind != journal.NodeProgressed && event.Key != n.key {
		return &facade.Mismatch{Expected: event.Key, Got: n.key}
	}
	n.usage = n.usage.Add(event.Usage)
	n.head = cmp.Or(event.Head, n.head)
	n.intent = cmp.Or(event.Intent, n.intent)
	n.heard += event.Heard
	if event.Dispatch != nil {
		n.dispatch = *event.Dispatch
	}
	n.dispatch.State = cmp.Or(event.State, n.dispatch.State)
	switch event.Kind {
	case journal.NodeStarted:
		n.starts++
		n.until = event.Until
	case journal.NodeSettled:
		l.settle(n, event)
	}
	return nil
}

// failureOf explains why the replay did not make a recorded event.
func (l *loop) failureOf(mismatch *facade.Mismatch, event *journal.Event) *facade.Failure {
	// A slower machine, or a lower limit, can end a stretch that once went through.
	if ending := l.status.ending; ending != nil && ending.Failure != nil &&
		ending.Failure.Code == facade.ScriptRunaway {
		return ending.Failure
	}
	failure := facade.Failf(facade.InputHashMismatch,
		"the script did not repeat itself: the journal has %s %s, which the replay made with other input or not "+
			"at all; resume with the glmflow that began the run, or start a new one", event.Kind, event.Node)
	failure.Mismatch = mismatch
	if site := l.script.program.Site(event.Node); site != nil {
		failure.Line, failure.Column = site.Line, site.Column
		failure.Message = fmt.Sprintf("%s:%d: %s", l.script.program.Name, site.Line, failure.Message)
	}
	return failure
}

// checkConversations reads the turns that the waiting asks will need, so that damage is found
// before the run is changed.
func (l *loop) checkConversations() error {
	for _, n := range l.calls.open {
		if n.role == nil || !n.isNext() {
			continue
		}
		n.fixInput(l.script.siteOf(n))
		if _, err := l.opts.Journal.Turns("", n.head); err != nil {
			return err
		}
	}
	return nil
}

// recorded yields the run's events. It tells the script of their outcomes ahead of time, so the
// caller must settle each of those, unless it gives up.
func (l *loop) recorded() iter.Seq2[journal.Event, error] {
	return func(yield func(journal.Event, error) bool) {
		pages := make(chan []journal.Event, 1)
		enough := make(chan struct{})
		var fault error
		var reader sync.WaitGroup
		defer reader.Wait()
		defer close(enough)
		reader.Go(func() {
			defer close(pages)
			fault = readPages(l.opts.Journal, l.log.runID, pages, enough)
		})
		for page := range pages {
			l.script.Expect(page)
			for i := range page {
				if !yield(page[i], nil) {
					return
				}
			}
		}
		if fault != nil {
			yield(journal.Event{}, fault)
		}
	}
}

// readPages sends a run's events to pages, until there are no more or enough is closed.
func readPages(j *journal.Journal, run string, pages chan<- []journal.Event, enough <-chan struct{}) error {
	var page []journal.Event
	size := 0
	send := func() bool {
		select {
		case pages <- page:
			page = make([]journal.Event, 0, len(page))
			size = 0
			return true
		case <-enough:
			return false
		}
	}
	for event, err := range j.Outlines(run, 0) {
		if err == nil {
			err = j.LoadTexts(&event)
		}
		if err != nil {
			send()
			return err
		}
		page = append(page, event)
		size += len(event.Item)
		if event.Outcome != nil {
			size += sizeOf(event.Outcome)
		}
		if len(page) < pageEvents && size <= pageBytes {
			continue
		}
		if !send() {
			return nil
		}
	}
	send()
	return nil
}
