package app

import (
	"errors"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
)

// A slowOwner has a run with a concurrency of 4, and does only what the test tells it to.
type slowOwner struct {
	t       *testing.T
	journal *journal.Journal
	writer  *journal.Writer
	// ended gets the error of the call of Retune.
	ended chan error
	// previous is its other result, once it has ended.
	previous int
}

func newSlowOwner(t *testing.T) *slowOwner {
	o := &slowOwner{t: t, ended: make(chan error, 1)}
	var err error
	o.journal, err = journal.Open(t.TempDir())
	o.check(err)
	t.Cleanup(func() { _ = o.journal.Close() })
	o.writer, err = o.journal.Create()
	o.check(err)
	t.Cleanup(func() { _ = o.writer.Close() })
	batch := &journal.Batch{}
	batch.Events = []journal.Event{
		{Kind: journal.RunCreated, Header: &journal.Header{Workspace: "/w", Program: batch.AddBlob([]byte(`{}`))}},
		{Kind: journal.RunLaunched, Launch: &journal.Launch{Concurrency: 4}},
	}
	o.check(o.writer.Commit(batch))
	return o
}

func (o *slowOwner) check(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *slowOwner) beginRetune(concurrency int) {
	run, err := o.journal.Run(o.writer.Run().ID)
	o.check(err)
	go func() {
		o.previous, err = (&App{journal: o.journal}).Retune(o.t.Context(), run, concurrency)
		o.ended <- err
	}()
}

// awaitRequest returns the run's request with that index, and fails if Retune ends before making it.
func (o *slowOwner) awaitRequest(index int) journal.Request {
	o.t.Helper()
	for {
		requests, err := o.journal.Requests(o.writer.Run().ID, 0)
		if o.check(err); index < len(requests) {
			return requests[index]
		}
		select {
		case err := <-o.ended:
			o.t.Fatalf("it ended after %d requests, with %v", len(requests), err)
		case <-time.After(time.Millisecond):
		}
	}
}

func (o *slowOwner) commit(event journal.Event) {
	o.check(o.writer.Commit(&journal.Batch{Events: []journal.Event{event}}))
}

func (o *slowOwner) take(request journal.Request) {
	o.commit(journal.Event{Kind: journal.RunRetuned, Launch: &journal.Launch{Concurrency: request.Concurrency}})
}

func TestARetuneTakesBackOneThatIsStillPending(t *testing.T) {
	o := newSlowOwner(t)
	o.check(o.journal.Retune(o.writer.Run().ID, 1, 9))
	o.beginRetune(4)
	o.take(o.awaitRequest(0))
	o.take(o.awaitRequest(1))
	if o.check(<-o.ended); o.previous != 9 || o.writer.Run().Launch.Concurrency != 4 {
		t.Errorf("got %d, and then %+v", o.previous, o.writer.Run().Launch)
	}
}

func TestARetuneReachesAKilledRunWhoseResumeWasStillReplaying(t *testing.T) {
	o := newSlowOwner(t)
	o.beginRetune(4)
	o.awaitRequest(0)
	o.commit(journal.Event{Kind: journal.RunLaunched, Launch: &journal.Launch{Concurrency: 8}})
	again := o.awaitRequest(1)
	if again.Launch != 2 || again.Concurrency != 4 {
		t.Fatalf("got %+v", again)
	}
	o.take(again)
	if o.check(<-o.ended); o.previous != 8 {
		t.Errorf("got %d", o.previous)
	}
}

func TestARetuneThatComesTooLateIsRefused(t *testing.T) {
	o := newSlowOwner(t)
	o.beginRetune(9)
	o.awaitRequest(0)
	o.commit(journal.Event{Kind: journal.RunSettled, Ending: &journal.Ending{Status: journal.Stopped, StopReason: facade.StopUser}})
	err := <-o.ended
	if refused, ok := errors.AsType[*refusal.Error](err); !ok || refused.Code != refusal.RunNotInFlight {
		t.Errorf("got %v", err)
	}
}
