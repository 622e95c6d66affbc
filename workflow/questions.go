package workflow

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
)

// questions holds all that a run has asked: agents' questions, the script's to a person, and the
// holes that want a body. A task that waits for an answer gives up its slot meanwhile.
type questions struct {
	// byID holds them, answered or not.
	byID map[questionID]*question
	// shown holds, by node, the one that it has raised last. Readers of the journal show only that one.
	shown map[string]*question
	// waiting holds the one that each parked node waits for.
	waiting map[*node]*question
	// log gets the events of asking and answering.
	log *recorder
	// queues take back the slot of a task that waits, and give it one again.
	queues *queues
	// status is halted when the run cannot wait for an answer.
	status *status
	// noWait says that it can never wait.
	noWait bool
	// approvalTimeout is how long it waits for an approval.
	approvalTimeout time.Duration
	// overdue is called, on another goroutine, when that time is up. It leads to giveUpOn.
	overdue func(*question)
}

// A questionID is the node that asks, and the key that tells its questions apart.
type questionID struct{ node, key string }

// A question is one of them. After a resume, its answer may be there before the task asks again.
type question struct {
	questionID
	// cut says that the journal has only the start of it.
	cut bool
	// closed says that the journal has its QuestionAnswered.
	closed bool
	// answer is nil until there is one.
	answer json.RawMessage
	// waiter is the node that waits for the answer, or nil.
	waiter *node
	// reply takes the answer to that node's task.
	reply chan<- json.RawMessage
	// deadline runs while an approval is waited for.
	deadline *time.Timer
}

func newQuestions(launch journal.Launch, log *recorder, q *queues, s *status, overdue func(*question)) *questions {
	return &questions{
		byID:            map[questionID]*question{},
		shown:           map[string]*question{},
		waiting:         map[*node]*question{},
		log:             log,
		queues:          q,
		status:          s,
		noWait:          launch.NoWait,
		approvalTimeout: cmp.Or(launch.ApprovalTimeout, journal.DefaultApprovalTimeout),
		overdue:         overdue,
	}
}

// get returns a node's question with that key, and makes it if it is new.
func (qs *questions) get(node, key string) *question {
	id := questionID{node, key}
	if qs.byID[id] == nil {
		qs.byID[id] = &question{questionID: id}
	}
	return qs.byID[id]
}

// replay takes in a QuestionRaised or a QuestionAnswered from the journal.
func (qs *questions) replay(event *journal.Event) {
	q := qs.get(event.Node, event.Question.Key)
	q.closed = event.Kind == journal.QuestionAnswered
	if !q.closed {
		q.cut = event.Question.IsCut()
		qs.shown[q.node] = q
	}
}

// raise journals a task's question, and parks the task until reply gets the answer.
func (qs *questions) raise(n *node, asked facade.Question, reply chan<- json.RawMessage) {
	if asked.Choices != nil && asked.CheckSize() != nil {
		reply <- json.RawMessage(`"no"`) // Nobody may approve what they cannot be shown.
		return
	}
	q := qs.find(n.call.Node, asked)
	if qs.mustShow(q) {
		asked.BareKey = ""
		asked.Text = textfile.Clip(asked.Text, facade.MaxQuestionBytes)
		asked.Context = textfile.Clip(asked.Context, facade.MaxQuestionBytes)
		event := n.event(journal.QuestionRaised)
		event.Place = n.order
		event.Question = &asked
		qs.log.append(event)
		qs.shown[q.node] = q
		q.cut = false
	}
	q.waiter = n
	qs.waiting[n] = q
	q.reply = reply
	qs.queues.park(n)
	switch {
	case q.answer != nil:
		qs.deliver(q)
	case qs.noWait:
		qs.status.halt(limitReached("",
			"%s needs an answer, and the run was told not to wait; answer it, and resume", n.call.Node))
	case asked.Choices != nil:
		q.deadline = time.AfterFunc(qs.approvalTimeout, func() { qs.overdue(q) })
	}
}

// find returns the question that a node asks. That is the one without details if the run has an answer to it, unless
// that is a yes to what was not shown whole.
func (qs *questions) find(node string, asked facade.Question) *question {
	bare := qs.byID[questionID{node, asked.BareKey}]
	if asked.BareKey != "" && bare != nil && bare.answer != nil && (!bare.cut || string(bare.answer) != `"yes"`) {
		return bare
	}
	return qs.get(node, asked.Key)
}

// mustShow reports whether a question that is asked needs a QuestionRaised. It may have had one, and have been cut or
// replaced by another since.
func (qs *questions) mustShow(q *question) bool {
	return !q.closed && (qs.shown[q.node] != q || q.cut && q.answer == nil)
}

// answer takes in the answer that a request brings, and passes it on if a task is waiting for it.
func (qs *questions) answer(request journal.Request) {
	q := qs.get(request.Node, request.Key)
	q.answer = request.Answer
	if q.waiter != nil {
		qs.deliver(q)
	}
}

// deliverWhere lets the waiting nodes go on for which isDone reports true, in the order of their ids.
func (qs *questions) deliverWhere(isDone func(*node) bool) {
	var done []*question
	for _, q := range qs.byID {
		if q.waiter != nil && isDone(q.waiter) {
			done = append(done, q)
		}
	}
	slices.SortFunc(done, func(a, b *question) int { return strings.Compare(a.node, b.node) })
	for _, q := range done {
		qs.deliver(q)
	}
}

// deliver journals that a question is answered, and gives its task the answer once that has a slot.
func (qs *questions) deliver(q *question) {
	if !q.closed {
		event := journal.Event{Kind: journal.QuestionAnswered, Node: q.node, Question: &facade.Question{Key: q.key}}
		qs.log.append(event)
	}
	qs.queues.wake(q.waiter, func() { q.reply <- q.answer })
	q.closed = true
	qs.release(q)
}

// withdraw forgets that a node waits, since its task has ended. Its question stays open for another try.
func (qs *questions) withdraw(n *node) {
	if q := qs.waiting[n]; q != nil {
		qs.release(q)
	}
}

// release parts a question from the node that waits for it.
func (qs *questions) release(q *question) {
	if q.deadline != nil {
		q.deadline.Stop()
	}
	delete(qs.waiting, q.waiter)
	q.waiter = nil
}

// giveUpOn stops the run if a request for approval is still open at its deadline.
func (qs *questions) giveUpOn(q *question) {
	if q.waiter != nil {
		qs.status.halt(limitReached("",
			"nobody answered a request for approval within %s; answer it, and resume", qs.approvalTimeout))
	}
}

func (qs *questions) stopDeadlines() {
	for _, q := range qs.byID {
		if q.deadline != nil {
			q.deadline.Stop()
		}
	}
}

// tellOverdue is the loop's questions.overdue.
func (l *loop) tellOverdue(q *question) {
	select {
	case l.inbox <- approvalOverdue{q}:
	case <-l.work.Done():
	}
}
