package workflow

import (
	"cmp"
	"context"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// inboxSize is how many messages may wait for the loop before their senders have to.
const inboxSize = 1024

// A loop is one launch of a run. One goroutine owns it and all of its parts. Tasks, surveys and
// other processes reach it through messages.
//
// A call goes through these steps, each in the file of that name:
//
//	admit     the script's call becomes a node, and waits in a queue
//	dispatch  the node gets a slot, its start is committed, and its task runs
//	progress  the task's turns are committed, one by one
//	settle    the task's outcome is committed, and then given to the script
type loop struct {
	// opts are the caller's.
	opts Options
	// executor is what opts.Executor can do.
	executor abilities
	// launch is opts.Launch with nothing left open.
	launch journal.Launch
	// header is what stays the same through all of the run's launches.
	header *journal.Header

	// status says whether the launch is over, and why.
	status *status
	// log collects events, and commits them.
	log *recorder
	// script is the running program. Filling a hole replaces it.
	script *script
	// calls holds the script's roles, and the calls that it waits for.
	calls *calls
	// queues decide which nodes start next.
	queues *queues
	// timers holds back those of a rehearsal.
	timers rehearsedTimers
	// artifacts holds the run's outputs to their rules.
	artifacts artifacts
	// budget counts what the run spends, and says who may spend more.
	budget *budget
	// questions holds what tasks have asked of people.
	questions *questions
	// permissions say which commands may run, and with what access.
	permissions *permissions
	// tracker records the changes to the workspace.
	tracker *tracker
	// matcher finds earlier work to reuse. It is nil unless the run is a successor.
	matcher *matcher
	// standing finds the answers of the workflow's other runs.
	standing standing
	// notebook holds the project's notes. It is nil unless the run has memory.
	notebook *notebook
	// values holds what the script has given to memory.set.
	values ownValues

	// inbox brings the loop its messages.
	inbox chan message
	// active holds the nodes whose tasks have started, and whose end the loop has yet to take in.
	active map[*node]struct{}
	// work is the context of those tasks.
	work context.Context
	// drain ends the tasks that were left to finish after a stop. It is nil until then.
	drain *time.Timer
}

func newLoop(writer *journal.Writer, header *journal.Header, opts Options) (*loop, error) {
	run := writer.Run()
	launch := opts.Launch.Or(run.Launch).Or(defaultLaunch())
	launch.Concurrency = max(1, launch.Concurrency)
	launch.MaxCommands = max(1, launch.MaxCommands)
	history, err := loadHistory(opts.Journal, header.Follows, header.Rewind, nil)
	if err != nil {
		return nil, err
	}
	l := &loop{
		opts:        opts,
		executor:    abilitiesOf(opts),
		launch:      launch,
		header:      header,
		status:      &status{},
		log:         newRecorder(writer, history, opts.Observe),
		calls:       newCalls(header),
		queues:      newQueues(launch),
		permissions: newPermissions(launch, header),
		values:      ownValues{},
		inbox:       make(chan message, inboxSize),
		active:      map[*node]struct{}{},
	}
	if l.standing, err = newStanding(opts); err != nil {
		return nil, err
	}
	l.budget = newBudget(run, launch, l.status)
	l.questions = newQuestions(launch, l.log, l.queues, l.status, l.tellOverdue)
	l.tracker = newTracker(header.Folder(), l.log, l.status, l.active)
	history.digestOf = l.witnessFunc()
	history.filesOf = l.filesOfFact
	if header.Follows != "" {
		l.matcher = newMatcher(history, header.Rerun, l.modelOf)
	}
	return l, nil
}

// run works until the run ends or stops, and no task is left.
func (l *loop) run(ctx context.Context) journal.Run {
	var abort context.CancelFunc
	l.work, abort = context.WithCancel(ctx)
	defer abort()
	if l.status.ending == nil {
		l.noteBranch(ctx)
		l.tracker.begin(ctx, l.executor.surveyor, l.script.program)
	}
	l.askForApproval()
	for {
		l.heed(ctx)
		l.reuse()
		ready := l.dispatch()
		if err := l.log.commit(); err != nil {
			l.status.halt(err)
			ready = nil
		}
		l.start(ready...)
		l.budget.answerRequests(l.work, l.launch.Concurrency)
		if l.status.isOver() {
			l.windDown(abort)
		}
		l.tracker.startSurvey(ctx, l.inbox)
		if len(l.active) == 0 && !l.tracker.isSurveying() {
			return l.finish(ctx)
		}
		l.receive(ctx)
	}
}

// heed stops the run if the launch's context has ended.
func (l *loop) heed(ctx context.Context) {
	if ctx.Err() != nil {
		l.status.halt(context.Cause(ctx))
	}
}

// An intake is what the messages of one receive leave to be done once they have all been handled.
type intake struct {
	// outcomes are to be committed and settled, in this order.
	outcomes []taskEnded
	// recorded holds the progress whose tasks wait to hear that it is committed.
	recorded []progressMade
}

// receive waits for a message, and handles it together with all others that are there, so that
// they share a commit.
func (l *loop) receive(ctx context.Context) {
	var in intake
	for more := true; more; more = len(l.inbox) > 0 {
		m := <-l.inbox
		l.heed(ctx)
		if ended, ok := m.(taskEnded); ok {
			m = l.noticeEnd(ended)
		}
		if !l.tracker.holdBack(m) {
			l.handle(ctx, m, &in)
		}
	}
	err := l.settleAll(in.outcomes)
	l.status.halt(err)
	for _, m := range in.recorded {
		if err != nil {
			m.reply <- err
		} else {
			m.reply <- m.refusal
		}
	}
}

func (l *loop) handle(ctx context.Context, m message, in *intake) {
	switch m := m.(type) {
	case requestArrived:
		l.status.halt(l.obey(ctx, m.request))
	case approvalOverdue:
		l.questions.giveUpOn(m.question)
	case questionAsked:
		if l.script.isFilled(m.node) {
			m.answer <- nil
		} else {
			l.questions.raise(m.node, m.question, m.answer)
		}
	case spendRequested:
		l.budget.request(m)
		l.budget.answerRequests(l.work, l.launch.Concurrency)
	case progressMade:
		m.refusal = l.recordProgress(ctx, m.node, m.progress)
		l.status.halt(m.refusal)
		in.recorded = append(in.recorded, m)
	case taskEnded:
		if outcome := l.conclude(ctx, m); outcome != nil {
			m.outcome = *outcome
			in.outcomes = append(in.outcomes, m)
		}
	case surveyEnded:
		l.tracker.endSurvey(m, func(held message) { l.handle(ctx, held, in) })
	}
}

// noticeEnd does what cannot wait when a task ends, even if its outcome has to wait for a survey.
func (l *loop) noticeEnd(m taskEnded) taskEnded {
	n := m.node
	n.cancel(nil)
	n.ended = true
	n.countTime(time.Now(), false)
	m.failEarly()
	// Once the script has ended, other tasks fail because they were aborted.
	if (l.status.ending == nil || n.outlastsScript()) && !n.calledOff {
		l.status.halt(m.err)
	}
	return m
}

// conclude frees what a task held. It returns the node's outcome, or nil if the task gave none.
func (l *loop) conclude(ctx context.Context, m taskEnded) *facade.Outcome {
	m.failEarly() // A skip may have come while it waited for a survey.
	n, outcome := m.node, &m.outcome
	delete(l.active, n)
	l.budget.release(n)
	l.queues.release(n)
	l.questions.withdraw(n)
	if n.recheck != nil && !l.endRecheck(n, &m) {
		return nil
	}
	if n.hasNews() && !outcome.Failure.EndsEarly() && (m.err == nil || n.calledOff) {
		l.startAgain(n)
		return nil
	}
	if m.err != nil {
		return nil
	}
	if n == l.permissions.gate {
		l.permissions.closeGate(outcome.Value)
		return nil
	}
	if n.asking {
		decided := l.decide(n, outcome.Value)
		if decided == nil {
			return nil
		}
		*outcome = *decided
	}
	if n.call.Op == facade.OpWorkflow {
		var err error
		if l.status.isOver() {
			return nil
		}
		if outcome.Failure, err = l.reach(ctx, n); err != nil {
			l.status.halt(err)
			return nil
		}
	}
	if l.script.isClaude(n) {
		outcome.InputTokens += n.usage.InputTokens
		outcome.OutputTokens += n.usage.OutputTokens
	}
	if n.call.Op == facade.OpAsk {
		if err := l.closeConversation(n, outcome); err != nil {
			l.status.halt(err)
			return nil
		}
		outcome.State = cmp.Or(outcome.State, n.dispatch.State)
	}
	n.concluded = true
	outcome.Footprint = l.tracker.note(ctx, n, outcome.Footprint)
	return outcome
}
