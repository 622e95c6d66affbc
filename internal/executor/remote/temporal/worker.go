package temporal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
)

const (
	// outageTime is how long an attempt goes on while the server does not answer, and no stop can reach it.
	outageTime = 2 * time.Minute
	// partingTime is how long attempts have to store their work when the worker is told to end.
	partingTime = time.Minute
	healthGap   = 15 * time.Second
)

// A server hands activities to glmflow.
type server struct {
	client   client.Client
	identity string
	out      *bridge.Sender
	// gone is closed once glmflow is.
	gone     <-chan struct{}
	attempts atomic.Int64
	// inboxes holds a chan bridge.Message for each attempt.
	inboxes sync.Map
}

func work(ctx context.Context, c client.Client, setup bridge.Setup, messages <-chan bridge.Message, out *bridge.Sender) error {
	s, ended := &server{client: c, identity: setup.Identity, out: out, gone: ctx.Done()}, make(chan error, 2)
	// With a cache, the workflows of a dead worker would first be offered to it again.
	worker.SetStickyWorkflowCacheSize(0)
	w := worker.New(c, setup.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: setup.Slots, DisableEagerActivities: true,
		WorkerStopTimeout: partingTime, DeadlockDetectionTimeout: callTime, OnFatalError: func(err error) { ended <- err },
	})
	w.RegisterWorkflowWithOptions(dispatch, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(s.serve, activity.RegisterOptions{Name: activityName})
	if err := w.Start(); err != nil {
		return fmt.Errorf("serve the queue %s at %s: %w", setup.Queue, setup.Address, err)
	}
	var background sync.WaitGroup
	defer background.Wait()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	background.Go(func() { s.watchHealth(watching, setup.Address) })
	stop := sync.OnceFunc(w.Stop)
	for out.Send(bridge.Message{Kind: bridge.Ready}); ; {
		select {
		case err := <-ended:
			return err
		case <-ctx.Done():
			stop()
			return nil
		case m := <-messages:
			if m.Kind == bridge.Quit {
				background.Go(func() {
					stop()
					ended <- nil
				})
			} else if inbox, ok := s.inboxes.Load(m.ID); ok {
				inbox, _ := inbox.(chan bridge.Message)
				// An attempt may be waiting for the server. Beats can be dropped, and the others are few.
				if m.Kind != bridge.Beat || len(inbox) < cap(inbox)/2 {
					inbox <- m
				}
			}
		}
	}
}

// serve is the activity. Only glmflow's beats become heartbeats, so a worker that hangs counts as dead.
func (s *server) serve(ctx context.Context, ticket json.RawMessage) error {
	id, inbox := strconv.FormatInt(s.attempts.Add(1), 10), make(chan bridge.Message, 64)
	s.inboxes.Store(id, inbox)
	defer s.inboxes.Delete(id)
	s.out.Send(bridge.Message{Kind: bridge.Serve, ID: id, Ticket: ticket})
	var beating sync.WaitGroup
	defer beating.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	beats := make(chan string, 1)
	beating.Go(func() {
		s.passOn(ctx, beats)
		s.out.Send(bridge.Message{Kind: bridge.Cancel, ID: id})
		// It is alive while it stores its work.
		for ctx.Err() == nil {
			s.passOn(ctx, beats)
		}
	})
	for {
		select {
		case <-s.gone:
			return fmt.Errorf("the worker %s died", s.identity)
		case m := <-inbox:
			switch {
			case m.Kind == bridge.Beat:
				select {
				case <-beats:
				default:
				}
				beats <- m.Text
			case m.Kind == bridge.Check:
				s.out.Send(bridge.Message{Kind: s.verdict(ctx), ID: id})
			case m.Kind == bridge.Refuse:
				return sdk.NewNonRetryableApplicationError(m.Text, "", nil)
			case m.Text == "":
				return nil
			default:
				return errors.New(m.Text)
			}
		}
	}
}

// passOn sends heartbeats until the attempt is not wanted any more. They carry news to the owner and a cancellation back, so the
// activity's own will not do: the SDK holds those back for most of the silence, or else cancels if one takes a second.
func (s *server) passOn(ctx context.Context, beats <-chan string) {
	for heard := time.Now(); time.Since(heard) < outageTime; {
		select {
		case <-ctx.Done():
			return
		case beat := <-beats:
			call, cancel := context.WithTimeout(ctx, callTime)
			err := s.client.RecordActivityHeartbeat(call, activity.GetInfo(ctx).TaskToken, beat)
			if cancel(); err == nil {
				heard = time.Now()
			} else if sdk.IsCanceledError(err) || !isPassing(err) {
				return
			}
		}
	}
}

// verdict lets an attempt proceed if the server does not answer, since its allowance holds anyway.
func (s *server) verdict(ctx context.Context) bridge.Kind {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	execution := activity.GetInfo(ctx).WorkflowExecution
	described, err := s.client.DescribeWorkflow(ctx, execution.ID, execution.RunID)
	if err == nil && described.RawResponse.GetWorkflowExecutionInfo().GetMemo().GetFields()[recallName] != nil {
		return bridge.Recall
	}
	return bridge.Proceed
}

// watchHealth tells of an outage, through which the SDK keeps trying in silence.
func (s *server) watchHealth(ctx context.Context, address string) {
	for reached := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(healthGap):
		}
		call, cancel := context.WithTimeout(ctx, callTime)
		_, err := s.client.CheckHealth(call, nil)
		cancel()
		if now := err == nil || !isPassing(err); now != reached && ctx.Err() == nil {
			text := "Temporal answers again"
			if reached = now; !now {
				text = fmt.Sprintf("Temporal at %s does not answer, and is tried again: %v", address, err)
			}
			s.out.Send(bridge.Message{Kind: bridge.Note, Text: text})
		}
	}
}
