package workflow

import (
	"container/heap"
	"math"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// maxReads bounds the open files and git processes of a fan-out of reads.
const maxReads = 64

// queues decide which nodes run next. Replay and reuse settle nodes that never left their queue,
// so a queue may hold entries that are out of date, and skips them.
type queues struct {
	// askSlots is how many more calls on roles may run now. It is below zero after the concurrency was lowered.
	askSlots int
	// ready holds the roles whose next call waits for such a slot.
	ready heapOf[*role]
	// waking holds the parked asks that have their answers. They get their slots before any new ask.
	waking []sleeper

	// commands holds the script's own, which are on no role.
	commands lane
	// reads holds the calls of files and git, and those that wait for a person.
	reads lane
	// sleeps has no limit.
	sleeps lane
	// publishes has one slot, so that the versions of artifacts follow the order of the calls.
	publishes lane
	// values has one too, so that memory.get and memory.set take effect in the order of the calls.
	values lane
}

// A sleeper is a parked ask, with the function that lets it go on.
type sleeper struct {
	node *node
	goOn func()
}

// A lane runs nodes first come, first served.
type lane struct {
	// slots is how many more may run now.
	slots int
	// waiting holds those that have yet to.
	waiting []*node
}

func newQueues(launch journal.Launch) *queues {
	return &queues{
		askSlots:  launch.Concurrency,
		ready:     heapOf[*role]{less: goesFirst},
		commands:  lane{slots: launch.MaxCommands},
		reads:     lane{slots: maxReads},
		sleeps:    lane{slots: math.MaxInt},
		publishes: lane{slots: 1},
		values:    lane{slots: 1},
	}
}

// goesFirst gives a free slot to the role that was opened first, after those that wait for none.
func goesFirst(a, b *role) bool {
	if a.goesAtOnce() != b.goesAtOnce() {
		return a.goesAtOnce()
	}
	return a.number < b.number
}

// goesAtOnce reports whether the role's next call is running elsewhere already, or only has to be ended.
func (r *role) goesAtOnce() bool {
	return len(r.pending) > 0 && (r.pending[0].isAway() || r.pending[0].skipped)
}

// reorder is needed once it has changed which roles go at once.
func (q *queues) reorder() { heap.Init(&q.ready) }

// laneOf returns that of a node which is on no role.
func (q *queues) laneOf(n *node) *lane {
	switch {
	case n.call.Op == facade.OpRun:
		return &q.commands
	case n.call.Op == facade.OpSleep:
		return &q.sleeps
	case n.isPublish():
		return &q.publishes
	case n.call.Op.UsesMemory():
		return &q.values
	default:
		return &q.reads
	}
}

// add puts a node at the end of its lane, or behind the other calls on its role.
func (q *queues) add(n *node) {
	if n.role == nil {
		lane := q.laneOf(n)
		lane.waiting = append(lane.waiting, n)
		return
	}
	n.role.pending = append(n.role.pending, n)
	if n.isNext() {
		q.offer(n.role)
	}
}

// offer lets a role wait for a slot, if it has a call to make.
func (q *queues) offer(r *role) {
	if len(r.pending) > 0 && !r.queued && !r.held {
		r.queued = true
		q.ready.add(r)
	}
}

// release frees the slot of a node that ran.
func (q *queues) release(n *node) {
	switch {
	case n.parked: // It has none, and needs none any more.
		q.waking = slices.DeleteFunc(q.waking, func(s sleeper) bool { return s.node == n })
	case n.role != nil:
		q.askSlots++
	default:
		q.laneOf(n).slots++
	}
}

// park frees the slot of a node that has to wait for an answer.
func (q *queues) park(n *node) {
	q.release(n)
	n.parked = true
}

// wake calls goOn once a parked node may run again. Only a call on a role needs a slot for that.
func (q *queues) wake(n *node, goOn func()) {
	if n.role == nil {
		goOn()
		return
	}
	q.waking = append(q.waking, sleeper{n, goOn})
}

// settled marks a node as done, and lets its role go on to its next call.
func (q *queues) settled(n *node) {
	n.settled = true
	if r := n.role; r != nil {
		r.head = n.head
		r.pending[0] = nil // The node can be collected.
		r.pending = r.pending[1:]
		q.offer(r)
		return
	}
	// A long replay would otherwise keep all its nodes.
	if lane := q.laneOf(n); len(lane.waiting) > 0 && lane.waiting[0] == n {
		lane.pop()
	}
}

// take returns the nodes that may start now, and takes their slots.
func (q *queues) take() []*node {
	nodes := q.sleeps.take(nil)
	nodes = q.reads.take(nodes)
	nodes = q.commands.take(nodes)
	nodes = q.publishes.take(nodes)
	nodes = q.values.take(nodes)
	for q.askSlots > 0 && len(q.waking) > 0 {
		q.askSlots--
		q.waking[0].node.parked = false
		q.waking[0].goOn()
		q.waking = q.waking[1:]
	}
	for q.ready.Len() > 0 && (q.askSlots > 0 || q.ready.first().goesAtOnce()) {
		r := q.ready.takeFirst()
		r.queued = false
		if len(r.pending) > 0 {
			q.askSlots--
			nodes = append(nodes, r.pending[0])
		}
	}
	return nodes
}

// take appends to nodes those of the lane that may start now, and takes their slots.
func (l *lane) take(nodes []*node) []*node {
	for l.slots > 0 && len(l.waiting) > 0 {
		n := l.pop()
		if !n.settled {
			l.slots--
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (l *lane) pop() *node {
	n := l.waiting[0]
	l.waiting[0] = nil // The node can be collected.
	l.waiting = l.waiting[1:]
	return n
}
