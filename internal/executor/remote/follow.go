package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
)

const (
	// stopPatience is how long a stop waits for a worker to end its work and store it.
	stopPatience = 10 * time.Second
	// storeGap is the time between tries at a store that does not answer.
	storeGap = 3 * time.Second
)

// A link is an owner's helper, which is started when it is first needed.
type link struct {
	server Server

	mu       sync.Mutex
	helper   *helper
	statuses map[string]chan bridge.Message
}

func newLink(server Server) *link {
	return &link{server: server, statuses: map[string]chan bridge.Message{}}
}

// watch sends the first order about a dispatch, and returns a channel that has its latest status.
func (l *link) watch(order bridge.Message) (h *helper, statuses <-chan bridge.Message, err error) {
	l.mu.Lock()
	if l.helper == nil {
		l.helper, err = startHelper(l.server, bridge.Setup{}, l.receive)
	}
	l.statuses[order.ID] = make(chan bridge.Message, 1)
	h, statuses = l.helper, l.statuses[order.ID]
	l.mu.Unlock()
	if err == nil {
		h.Send(order)
	}
	return h, statuses, err
}

func (l *link) receive(status bridge.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	statuses := l.statuses[status.ID]
	if statuses == nil {
		return
	}
	select {
	case <-statuses:
	default:
	}
	if statuses <- status; isOver(status) {
		delete(l.statuses, status.ID)
	}
}

func isOver(status bridge.Message) bool {
	return status.Kind == bridge.Ended || status.Kind == bridge.Failed
}

// close is for when nothing is watched any more.
func (l *link) close() {
	if l.helper != nil {
		l.helper.close()
	}
}

// follow gives an order about the dispatch, and journals its steps until it is over. An error means that it may not be.
func (t *trip) follow(ctx context.Context, order bridge.Message) (*ending, error) {
	order.ID = workflowID(t.task.Run, t.dispatch.ID)
	h, statuses, err := t.link.watch(order)
	if err != nil {
		return nil, err
	}
	// What was paid for is collected after a stop too, for a while.
	lingering, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	var timer *time.Timer
	cancel := sync.OnceFunc(func() {
		h.Send(bridge.Message{Kind: bridge.Cancel, ID: order.ID})
		timer = time.AfterFunc(stopPatience, giveUp)
	})
	defer func() {
		if timer != nil {
			timer.Stop()
		}
	}()
	var status bridge.Message
	var retry <-chan time.Time
	// fault is what keeps the dispatch's steps from being taken in.
	var fault error
	for stopped, recall := ctx.Done(), t.task.Recall; ; {
		select {
		case <-stopped:
			stopped = nil
			cancel()
			continue
		case <-recall:
			recall = nil
			h.Send(bridge.Message{Kind: bridge.Recall, ID: order.ID})
			continue
		case <-h.over:
			return nil, h.fault
		case <-lingering.Done():
			t.record(ctx, facade.Progress{Notice: "its worker has not said that it stopped, and may go on within its allowance; glmflow stop tries again, and a resume collects the work"})
			return nil, cmp.Or(t.refusal, ctx.Err(), fault, errGone)
		case status = <-statuses:
		case <-retry:
		}

		wait := t.waitOf(status)
		if status.Kind == bridge.Queued && status.Text != "" {
			t.record(ctx, facade.Progress{Notice: t.Redact(status.Text) + "; it goes to the next free worker"})
		}
		var fetchErr error
		mayHaveNews := order.Kind == bridge.Attach || retry != nil || isOver(status) || status.Kind == bridge.Running && status.Text != ""
		if retry = nil; fault == nil && mayHaveNews {
			fetchErr = t.inTurn(lingering, func() error { return t.store.fetch(lingering, t.dispatch.ID, 0) })
			if fetchErr != nil && !errors.Is(fetchErr, errGone) {
				wait, retry = &facade.Wait{Reason: facade.WaitNetwork, Message: fmt.Sprintf("the store %s cannot be read", t.opts.Store)}, time.After(storeGap)
			} else if t.showWait(ctx, wait); fetchErr == nil {
				var end *ending
				if end, fault = t.collect(context.WithoutCancel(ctx)); end != nil {
					return end, nil
				}
			}
		}
		// A server that has lost the dispatch, or is not the one that it was sent to, calls it over while a worker is still at it.
		if status.Kind == bridge.Ended && fetchErr == nil && fault == nil {
			if err := t.inTurn(lingering, func() error { return t.store.seal(lingering, t.dispatch.ID, t.dispatch.Steps) }); err != nil {
				return nil, cmp.Or(ctx.Err(), err)
			}
			var end *ending
			if end, fault = t.collect(context.WithoutCancel(ctx)); end != nil {
				return end, nil
			}
		}
		if isOver(status) && retry == nil {
			return t.endingOf(status, fault), nil
		}
		if t.showWait(ctx, wait); t.refusal != nil || fault != nil || errors.Is(fetchErr, errGone) {
			cancel()
		}
	}
}

// endingOf is for a dispatch that is over with no word from a worker.
func (t *trip) endingOf(status bridge.Message, fault error) *ending {
	if fault != nil {
		status.Kind, status.Text = bridge.Failed, fault.Error()
	}
	if status.Kind == bridge.Failed {
		return &ending{Stop: &facade.Stop{Reason: facade.StopMachine, Message: t.Redact(status.Text)}}
	}
	return &ending{}
}

func (t *trip) waitOf(status bridge.Message) *facade.Wait {
	switch {
	case status.Kind == bridge.Unreachable:
		return &facade.Wait{Reason: facade.WaitNetwork, Message: status.Text}
	case status.Kind == bridge.Unserved, status.Kind == bridge.Busy && !t.opts.NoWait:
		return &facade.Wait{Reason: facade.WaitWorker, Message: status.Text}
	}
	return nil
}

// showWait records that the task waits for something else than before, or for nothing.
func (t *trip) showWait(ctx context.Context, wait *facade.Wait) {
	switch {
	case wait == nil && t.waiting != "":
		t.waiting = ""
		t.record(ctx, facade.Progress{WaitOver: true})
	case wait != nil && wait.Message != t.waiting:
		t.waiting = wait.Message
		t.record(ctx, facade.Progress{Wait: wait})
	}
}
