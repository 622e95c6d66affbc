package workflow

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// dispatch picks the nodes to start, and adds their start to the batch.
func (l *loop) dispatch() []*node {
	var nodes []*node
	switch {
	case l.status.stop != nil:
	case l.status.ending != nil:
		// An artifact is published, and a value kept, even if the script did not wait for it.
		nodes = l.queues.values.take(l.queues.publishes.take(nil))
	case l.permissions.gate != nil, l.matcher.isUndecided():
		// Nothing starts until a person has answered, and until it is known what can be reused.
	case l.matcher.waitsForArtifact():
		nodes = l.queues.publishes.take(nil)
	default:
		nodes = l.queues.take()
		if len(nodes)+len(l.active) == 0 && l.timers.releaseNext(l.queues) {
			nodes = l.queues.take()
		}
		nodes = l.tracker.clearToStart(nodes)
	}
	return slices.DeleteFunc(nodes, func(n *node) bool { return !l.recordStart(n) })
}

// recordStart adds a node's start to the batch, if its kind has one, and reports whether it may start.
func (l *loop) recordStart(n *node) bool {
	n.fixInput(l.script.siteOf(n))
	if l.beginRecheck(n) {
		return true // It is free, and only an answer that holds is journaled.
	}
	if n.isCostly() {
		l.tracker.noteControls(l.work, l.executor.releaser)
	}
	n.asking = n.needsApproval(l.launch.Confirms())
	op := n.call.Op
	if n.asking || !n.isCostly() && op != facade.OpSleep {
		return true // It is free to do again, so only its outcome is journaled.
	}
	isFirstTry := n.starts == 0
	if isFirstTry && n.skipped {
		return true // It costs nothing.
	}
	if isFirstTry && op == facade.OpAsk && !l.budget.admitAsk() {
		return false
	}
	if isFirstTry && op == facade.OpSleep {
		if length, failure := sleepOf(n.call); failure == nil {
			n.until = time.Now().Add(length).UTC()
		}
	}
	event := n.event(journal.NodeStarted)
	event.Retries = n.starts
	event.Until = n.until
	event.Footprint = l.footprintAtStart(n)
	if isFirstTry && n.match != nil {
		event.Match = n.match
		if n.match.Verdict == journal.Continued {
			event.Head = n.head
			event.State = n.dispatch.State
		}
	}
	n.starts++
	l.log.append(event)
	if op == facade.OpRun || op == facade.OpMerge || op == facade.OpBranch {
		l.log.makeDurable()
	}
	return true
}

// quickShare is how many quick tasks share a goroutine, since growing a new stack is much of such a task's work.
const quickShare = 16

// start runs the nodes' tasks, each of which ends with a taskEnded in the inbox.
func (l *loop) start(nodes ...*node) {
	var quick []func() message
	for _, n := range nodes {
		run := l.activate(n)
		if l.executor.quick != nil && l.executor.quick.IsQuick(n.call.Op) {
			quick = append(quick, run)
		} else {
			go func() { l.inbox <- run() }()
		}
	}
	if len(quick) == 1 && len(l.active) == 1 {
		// Waking another thread takes longer than such a task.
		ended := quick[0]()
		select {
		case l.inbox <- ended:
		default:
			go func() { l.inbox <- ended }()
		}
		return
	}
	for share := range slices.Chunk(quick, quickShare) {
		go func() {
			for _, run := range share {
				l.inbox <- run()
			}
		}()
	}
}

// activate counts a node as running, and returns the function that carries out its task.
func (l *loop) activate(n *node) func() message {
	ctx := l.work
	if n.outlastsScript() {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, n.cancel = context.WithCancelCause(ctx)
	if n.skipped { // The executor still has to end what an earlier try has left.
		n.cancel(skippedFailure())
	}
	n.countTime(time.Now(), true)
	stopWatch := n.watchTime()
	n.handed = len(n.messages)
	if n.isAway() {
		n.handed = n.heard // That work may have been sent before the others came.
	}
	n.calledOff = false
	n.parked = false
	n.recall = make(chan struct{}, 1)
	n.idle = n.call.Op == facade.OpSleep
	n.ended = false
	if n.isAway() && (l.budget.termsChanged || n.hasNews()) {
		n.callBack()
	}
	l.active[n] = struct{}{}

	job := l.jobOf(n, l.newTask(n))
	return func() message {
		outcome, err := job(ctx)
		stopWatch()
		return taskEnded{node: n, outcome: outcome, err: err, cutOff: facade.EndedEarly(ctx)}
	}
}

// newTask returns a node's task, with the callbacks by which it reaches the loop from its own goroutine.
func (l *loop) newTask(n *node) facade.Task {
	requestSpend := func(request spendRequested) spendReply {
		reply := make(chan spendReply, 1)
		request.node = n
		request.reply = reply
		l.inbox <- request
		return <-reply
	}
	return facade.Task{
		Run:        l.log.runID,
		Call:       n.call,
		Workspace:  l.header.Folder(),
		Keeper:     l.keeper(),
		Confirm:    l.launch.Confirms(),
		TextsApart: l.opts.TextsApart,
		Dispatch:   n.dispatch,
		Recall:     n.recall,
		Record: func(_ context.Context, progress facade.Progress) error {
			reply := make(chan error, 1)
			l.inbox <- progressMade{node: n, progress: progress, reply: reply}
			return <-reply
		},
		Permit: func(context.Context) error { return requestSpend(spendRequested{}).refusal },
		Allow: func(_ context.Context, subagent bool) (facade.Allowance, error) {
			reply := requestSpend(spendRequested{wantsAllowance: true, wantsSubagent: subagent})
			return reply.granted, reply.refusal
		},
		Inquire: func(ctx context.Context, question facade.Question) (json.RawMessage, error) {
			answer := make(chan json.RawMessage, 1)
			l.inbox <- questionAsked{node: n, question: question, answer: answer}
			select {
			case value := <-answer:
				return value, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
	}
}
