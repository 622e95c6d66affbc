package temporal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
)

const (
	// Each dispatch is looked at every lookGap, or less often so that all together make one call in callGap.
	lookGap = 250 * time.Millisecond
	callGap = 20 * time.Millisecond
	// A dispatch that is still queued after unservedAfter is worth a look at the queue, and after busyAfter a word.
	unservedAfter = 2 * time.Second
	busyAfter     = 15 * time.Second
	// pollerLife is longer than a worker's long poll. The server lists one for minutes after its last.
	pollerLife = 2 * time.Minute
	// A workflow task that has failed so often is with workers that do not know the workflow.
	maxTaskAttempts = 3
	// overtime lets the run's own timer end a dispatch first, if there is an owner.
	overtime = 5 * time.Second
)

// An owner follows the dispatches of one launch.
type owner struct {
	client    client.Client
	namespace string
	setup     bridge.Setup
	out       *bridge.Sender
	followed  atomic.Int64

	mu       sync.Mutex
	served   bool
	servedAt time.Time
}

// A follower is one dispatch. orders holds what the server has yet to be told.
type follower struct {
	*owner
	id     string
	since  time.Time
	wake   chan struct{}
	mu     sync.Mutex
	orders []bridge.Message
	// cancelled says that the server has been told to.
	cancelled bool
}

func own(ctx context.Context, c client.Client, namespace string, setup bridge.Setup, messages <-chan bridge.Message, out *bridge.Sender) {
	o, followers := &owner{client: c, namespace: namespace, setup: setup, out: out}, map[string]*follower{}
	var all sync.WaitGroup
	defer all.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-messages:
			f := followers[m.ID]
			if f == nil {
				f = &follower{owner: o, id: m.ID, since: time.Now(), wake: make(chan struct{}, 1), orders: []bridge.Message{m}}
				followers[m.ID] = f
				all.Go(func() { f.follow(ctx) })
				continue
			}
			f.mu.Lock()
			f.orders = append(f.orders, m)
			f.mu.Unlock()
			f.poke()
		}
	}
}

func (f *follower) poke() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *follower) follow(ctx context.Context) {
	f.followed.Add(1)
	defer f.followed.Add(-1)
	var waiter sync.WaitGroup
	defer waiter.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	awaitEnd := sync.OnceFunc(func() {
		waiter.Go(func() {
			_ = f.client.GetWorkflow(ctx, f.id, "").Get(ctx, nil) // The next look tells how it ended.
			f.poke()
		})
	})
	for told, toldText := bridge.Kind(""), ""; ; {
		status, text, err := f.look(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			awaitEnd()
		case isUnknown(err):
			status = bridge.Ended
		case isPassing(err):
			status, text = bridge.Unreachable, fmt.Sprintf("Temporal at %s does not answer", f.setup.Address)
		default:
			status, text = bridge.Failed, fmt.Sprintf("Temporal at %s refuses: %v\nCheck the TEMPORAL_ settings for the namespace and the key", f.setup.Address, err)
		}
		if status != told || text != toldText {
			told, toldText = status, text
			f.out.Send(bridge.Message{Kind: status, ID: f.id, Text: text})
		}
		if status == bridge.Ended || status == bridge.Failed {
			return
		}
		gap := max(lookGap, time.Duration(f.followed.Load())*callGap)
		if status != bridge.Running { // It has no turns to show.
			gap *= 3
		}
		select {
		case <-ctx.Done():
		case <-f.wake:
		case <-time.After(gap):
		}
	}
}

// look carries out the orders, and returns the status.
func (f *follower) look(ctx context.Context) (bridge.Kind, string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	if err := f.obey(ctx); err != nil {
		return "", "", err
	}
	description, err := f.client.DescribeWorkflow(ctx, f.id, "")
	if err != nil {
		return "", "", err
	}
	described := description.RawResponse
	switch described.GetWorkflowExecutionInfo().GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
	case enums.WORKFLOW_EXECUTION_STATUS_FAILED:
		return f.failure(ctx)
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		if !f.cancelled {
			return bridge.Failed, f.endedByHand(), nil
		}
		fallthrough
	default:
		return bridge.Ended, "", nil
	}
	for _, pending := range described.GetPendingActivities() {
		if state := pending.GetState(); state == enums.PENDING_ACTIVITY_STATE_STARTED || state == enums.PENDING_ACTIVITY_STATE_CANCEL_REQUESTED {
			var beat string
			_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &beat) // There may be none yet.
			f.since = time.Now()
			return bridge.Running, beat, nil
		}
	}
	return f.lookAtQueue(ctx, described)
}

// lookAtQueue is for a dispatch that no worker is at.
func (f *follower) lookAtQueue(ctx context.Context, described *workflowservice.DescribeWorkflowExecutionResponse) (bridge.Kind, string, error) {
	queue, foreign := f.setup.Queue, described.GetPendingWorkflowTask().GetAttempt() >= maxTaskAttempts
	if f.cancelled || foreign { // Only a worker could act on a cancellation.
		if err := f.client.TerminateWorkflow(ctx, f.id, "", "the run has stopped"); err != nil || f.cancelled {
			return bridge.Ended, "", err
		}
		return bridge.Failed, fmt.Sprintf("the workers of the queue %s do not know glmflow's workflow; give glmflow a queue of its own", queue), nil
	}
	lastFailure := ""
	for _, pending := range described.GetPendingActivities() {
		if lastFailure = pending.GetLastFailure().GetMessage(); pending.GetLastFailure().GetTimeoutFailureInfo() != nil {
			lastFailure = fmt.Sprint("its worker gave no sign of life for ", silence)
		}
	}
	switch waited := time.Since(f.since); {
	case waited > unservedAfter && !f.isServed(ctx):
		return bridge.Unserved, fmt.Sprintf("nobody serves the queue %s in the namespace %s; start one with: glmflow worker --temporal %s --queue %[1]s", queue, f.namespace, f.setup.Address), nil
	case waited > busyAfter:
		return bridge.Busy, fmt.Sprintf("the workers of the queue %s have no free slot, or have just gone", queue), nil
	}
	return bridge.Queued, lastFailure, nil
}

func (f *follower) obey(ctx context.Context) error {
	for {
		f.mu.Lock()
		orders := f.orders
		f.mu.Unlock()
		if len(orders) == 0 {
			return nil
		}
		var err error
		switch order := orders[0]; order.Kind {
		case bridge.Start:
			err = f.start(ctx, order)
		case bridge.Recall:
			err = f.client.SignalWorkflow(ctx, f.id, "", recallName, nil)
		case bridge.Cancel:
			f.cancelled, err = true, f.client.CancelWorkflow(ctx, f.id, "")
		}
		if err != nil && (!isUnknown(err) || orders[0].Kind == bridge.Start) { // One that has just ended is unknown too.
			return err
		}
		f.mu.Lock()
		f.orders = f.orders[1:]
		f.mu.Unlock()
	}
}

// start may be repeated, as an id is never used again.
func (f *follower) start(ctx context.Context, order bridge.Message) error {
	options := client.StartWorkflowOptions{
		ID: f.id, TaskQueue: f.setup.Queue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
	if order.Time > 0 {
		options.WorkflowExecutionTimeout = order.Time + overtime
	}
	_, err := f.client.ExecuteWorkflow(ctx, options, workflowName, order.Ticket)
	if isUnknown(err) {
		return serviceerror.NewInvalidArgument(err.Error())
	}
	return err
}

func (f *follower) endedByHand() string {
	return "someone has ended the workflow " + f.id + " in Temporal"
}

func (f *follower) failure(ctx context.Context) (bridge.Kind, string, error) {
	err := f.client.GetWorkflow(ctx, f.id, "").Get(ctx, nil)
	failed, ok := errors.AsType[*sdk.ActivityError](err)
	switch cause, explained := errors.AsType[*sdk.ApplicationError](err); {
	case f.cancelled:
		return bridge.Ended, "", nil
	case ok && failed.RetryState() == enums.RETRY_STATE_CANCEL_REQUESTED:
		return bridge.Failed, f.endedByHand(), nil
	case explained && cause.NonRetryable():
		return bridge.Failed, cause.Message(), nil
	case explained:
		return bridge.Failed, fmt.Sprintf("%d attempts on workers failed; the last: %s", maxAttempts, cause.Message()), nil
	case ok:
		return bridge.Failed, fmt.Sprintf("%d attempts on workers failed; the last: %v", maxAttempts, failed.Unwrap()), nil
	}
	return bridge.Failed, fmt.Sprint("the workflow ", f.id, " failed: ", err), nil
}

// isServed asks for those who poll for workflows, since a worker with no free slot does not poll for activities.
func (o *owner) isServed(ctx context.Context) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.servedAt) > unservedAfter {
		queue, err := o.client.DescribeTaskQueue(ctx, o.setup.Queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
		o.servedAt, o.served = time.Now(), err != nil || slices.ContainsFunc(queue.GetPollers(), func(poller *taskqueue.PollerInfo) bool {
			return time.Since(poller.GetLastAccessTime().AsTime()) < pollerLife
		})
	}
	return o.served
}
