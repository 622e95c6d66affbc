package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/clock"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
)

// A message brings the loop a request from another process, or from a task a question, progress
// to record, a wish for a permit, or else its end.
type message struct {
	request *journal.Request
	// overdue is a request for approval whose time is up.
	overdue *question

	node *node

	question *facade.Question
	answer   chan<- json.RawMessage

	// reply is set for progress, for a permit and for an allowance.
	wish     *wish
	progress *facade.Progress
	reply    chan<- error

	outcome facade.Outcome
	err     error
}

// dispatch picks the nodes to start, and adds their start to the batch.
func (l *loop) dispatch(ctx context.Context) []*node {
	var nodes []*node
	switch {
	case l.stop != nil, l.gate != nil && l.ending == nil:
	case l.ending != nil, l.matcher.isHeld():
		// An artifact is published even if the script did not wait for it, and ahead of the work
		// that is still to be reused.
		nodes = l.queues.publishes.take(nil)
	default:
		nodes = l.queues.take()
	}
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.call.Op == facade.OpRun }) {
		l.surveyBefore(ctx)
	}
	return slices.DeleteFunc(nodes, func(n *node) bool { return !l.begin(n) })
}

// begin adds a node's start to the batch, if it has one, and reports whether it may start.
func (l *loop) begin(n *node) bool {
	l.prepare(n)
	op := n.call.Op
	if releaser, ok := l.opts.Executor.(Releaser); ok && isCostly(op) && l.controls == nil {
		l.controls = releaser.Controls(l.work, l.header.Workspace)
	}
	if n.asking = n.needsApproval(l.launch.Confirms()); n.asking || !isCostly(op) && op != facade.OpSleep {
		return true
	}
	if op == facade.OpAsk && n.starts == 0 && !l.admitAsk() {
		return false
	}
	if length, failure := sleepOf(n.call); op == facade.OpSleep && failure == nil && n.starts == 0 {
		n.until = time.Now().Add(length).UTC()
	}
	event := n.event(journal.NodeStarted)
	if event.Retries, event.Until = n.starts, n.until; n.starts == 0 && n.match != nil {
		if event.Match = n.match; n.match.Verdict == journal.Continued {
			event.Head = n.head
		}
	}
	n.starts++
	l.append(event)
	l.batch.Durable = l.batch.Durable || op == facade.OpRun || op == facade.OpMerge
	return true
}

// A quickExecutor says which tasks end at once, and use none of their callbacks.
type quickExecutor interface{ IsQuick(facade.Op) bool }

// start runs a node, whose last message the loop waits for. alone says that no other starts with it.
func (l *loop) start(n *node, alone bool) {
	tell := func(progress *facade.Progress) error {
		reply := make(chan error, 1)
		l.messages <- message{node: n, progress: progress, reply: reply}
		return <-reply
	}
	task := facade.Task{
		Run: l.id, Call: n.call, Workspace: l.header.Workspace,
		Record: func(_ context.Context, progress facade.Progress) error { return tell(&progress) },
		Permit: func(context.Context) error { return tell(nil) },
	}
	if n.recall = make(chan struct{}, 1); n.isAway() && l.otherTerms {
		n.callBack()
	}
	task.Dispatch, task.Recall = n.dispatch, n.recall
	task.Allow = func(_ context.Context, subagent bool) (facade.Allowance, error) {
		wish, reply := &wish{subagent: subagent}, make(chan error, 1)
		l.messages <- message{node: n, wish: wish, reply: reply}
		err := <-reply
		return wish.granted, err
	}
	task.Inquire = func(ctx context.Context, question facade.Question) (json.RawMessage, error) {
		answer := make(chan json.RawMessage, 1)
		l.messages <- message{node: n, question: &question, answer: answer}
		select {
		case value := <-answer:
			return value, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	ctx := l.work
	if isPublish(n.call.Op) {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, n.cancel = context.WithCancel(ctx)
	l.active[n], n.idle = struct{}{}, n.call.Op == facade.OpSleep
	carryOut := l.taskOf(n, task)
	work := func() message {
		outcome, err := carryOut(ctx)
		return message{node: n, outcome: outcome, err: err}
	}
	// Waking another thread takes longer than such a task.
	if executor, ok := l.opts.Executor.(quickExecutor); ok && alone && len(l.active) == 1 && executor.IsQuick(n.call.Op) {
		done := work()
		select {
		case l.messages <- done:
			return
		default:
			work = func() message { return done }
		}
	}
	go func() { l.messages <- work() }()
}

// taskOf returns what the goroutine of a node does. That must not touch the loop.
func (l *loop) taskOf(n *node, task facade.Task) func(context.Context) (facade.Outcome, error) {
	inquire := func(question facade.Question) func(context.Context) (facade.Outcome, error) {
		return func(ctx context.Context) (facade.Outcome, error) {
			answer, err := task.Inquire(ctx, question)
			if task.Call.Op == facade.OpHole {
				answer = nil
			}
			return facade.Outcome{Value: answer}, err
		}
	}
	opts := l.opts
	var refusal *facade.Failure
	task.Access, refusal = l.accessOf(n)
	if task.Confirm = l.launch.Confirms(); n.isIsolated() {
		task.Checkout = &facade.Checkout{Role: n.call.Role, Name: n.role.name, State: cmp.Or(n.dispatch.State, n.role.state), Intent: n.intent}
	} else if n.call.Op == facade.OpDiff || n.call.Op == facade.OpMerge {
		refusal = facade.Failf(facade.DriverError, `%s is for a role with a checkout of its own; give its persona isolation: "worktree"`, n.call.Op)
	}
	execute := func(ctx context.Context) (facade.Outcome, error) { return opts.Executor.Execute(ctx, task) }
	switch op := n.call.Op; {
	case n == l.gate:
		return inquire(gateQuestion(l.launch.Commands))
	case n.asking:
		return inquire(approvalOf(n))
	case refusal != nil:
		return func(context.Context) (facade.Outcome, error) { return facade.Outcome{Failure: refusal}, nil }
	case opts.Rehearsal && (op == facade.OpHole && !l.isFilled(n) || op == facade.OpHuman):
		return execute
	case op == facade.OpHole:
		return inquire(facade.Question{Text: textArg(n.call, 1)})
	case op == facade.OpHuman:
		return inquire(facade.Question{Text: textArg(n.call, 0)})
	case op == facade.OpMarkdown:
		return func(context.Context) (facade.Outcome, error) { return facade.Outcome{}, nil }
	case op == facade.OpSleep:
		_, failure := sleepOf(n.call)
		if opts.Rehearsal && failure == nil {
			return execute
		}
		until := n.until
		return func(ctx context.Context) (facade.Outcome, error) {
			return facade.Outcome{Failure: failure}, clock.Until(ctx, until)
		}
	case op == facade.OpAsk:
		r := n.role
		since, head := r.head, n.head
		task.Ask = &facade.Ask{
			Role: r.name, System: r.persona.System, Model: cmp.Or(r.persona.Model, l.launch.Model), Fallback: l.launch.Fallback,
			Effort: r.persona.Effort, Tools: r.persona.Tools, Denied: r.persona.Denied, WebSearches: r.persona.Budget.WebSearch,
			Instructions: textArg(n.call, 0), Schema: l.sites[n.call.Site].Schema,
		}
		if l.isClaude(n) {
			if failure := l.adaptToClaude(n, task.Ask); failure != nil {
				return func(context.Context) (facade.Outcome, error) { return facade.Outcome{Failure: failure}, nil }
			}
			return func(ctx context.Context) (facade.Outcome, error) {
				return failIfRefused(ask(ctx, opts, task, since, head))
			}
		}
		return func(ctx context.Context) (facade.Outcome, error) { return ask(ctx, opts, task, since, head) }
	case op == facade.OpRun && len(n.call.Args) > 1:
		n.acting = string(n.call.Args[1])
	}
	return execute
}

// ask carries out an ask whose history ends at the turn since, and whose own turns end at head.
func ask(ctx context.Context, opts Options, task facade.Task, since, head string) (outcome facade.Outcome, err error) {
	if strings.TrimSpace(task.Ask.Instructions) == "" {
		return facade.Outcome{Failure: facade.Failf(facade.DriverError, "ask needs instructions: a string that is not blank")}, nil
	}
	if task.Ask.History, err = opts.Journal.Turns("", since); err != nil {
		return outcome, err
	}
	if task.Ask.Turns, err = opts.Journal.Turns(since, head); err != nil {
		return outcome, err
	}
	return opts.Executor.Execute(ctx, task)
}

// recordProgress adds progress to the batch. An error is for the task, and stops the run.
func (l *loop) recordProgress(ctx context.Context, n *node, progress facade.Progress) error {
	if progress.StartsSubagent && progress.Dispatch != nil {
		l.spent.asks++
	} else if progress.StartsSubagent && !l.admitAsk() {
		return l.stop
	}
	if progress.Dispatch != nil {
		l.batch.Durable = l.batch.Durable || progress.Dispatch.ID != n.dispatch.ID
		l.hold(n, *progress.Dispatch)
	}
	l.surveyBeforeTools(ctx, progress)
	event := journal.Event{
		Kind: journal.NodeProgressed, Subagent: progress.StartsSubagent, Node: n.call.Node, Usage: progress.Usage, Text: textfile.Clip(progress.Notice, maxLogBytes),
		Footprint: l.note(ctx, n, progress.Footprint), WaitOver: progress.WaitOver, Dispatch: progress.Dispatch, Switch: progress.Switch,
	}
	l.spent.usage, n.idle = l.spent.usage.Add(progress.Usage), progress.Notice != "" && !n.isAway() || progress.Wait != nil
	n.acts, n.usage = n.acts || progress.Acts, n.usage.Add(progress.Usage)
	if progress.Intent != "" {
		event.Intent, n.intent, l.batch.Durable = progress.Intent, progress.Intent, true
	}
	refusal := l.refuseWait(progress.Wait)
	if refusal == nil {
		event.Wait = progress.Wait
	}
	if len(progress.Turns) > 0 {
		head, err := l.batch.AddTurns(n.head, progress.Turns)
		if err != nil {
			return fmt.Errorf("record a turn of %s: %w", n.call.Node, err)
		}
		n.head, event.Head = head, head
	}
	var tools []string
	for _, turn := range progress.Turns {
		switch {
		case turn.Compaction != nil:
			event.Compacted = map[bool]string{true: "cleared", false: "summarised"}[turn.Text == ""]
		case turn.Subagent != "":
		case turn.Speaker == facade.SpeakerModel:
			n.openCalls, n.acting = len(turn.ToolCalls), ""
		case turn.Speaker == facade.SpeakerTool:
			n.openCalls = max(0, n.openCalls-1)
		}
		for _, call := range turn.ToolCalls {
			tools, n.acting = append(tools, call.Name+" "+textfile.Clip(call.Arguments, maxLabelBytes/2)), n.acting+call.Arguments
		}
		if turn.Mark == facade.MarkRejected {
			event.Rejections++
		}
		// Only a user's turn is free to make again.
		l.batch.Durable = l.batch.Durable || turn.Speaker != facade.SpeakerUser
	}
	event.Label, event.Calling = oneLine(strings.Join(tools, ", ")), n.mayWrite()
	l.append(event)
	return refusal
}
