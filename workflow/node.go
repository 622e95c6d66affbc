package workflow

import (
	"context"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
)

const (
	maxLabelBytes = 200
	maxLogBytes   = 16 << 10
)

// A node is a call that the script waits for.
type node struct {
	// call is what the script asked for.
	call facade.Call
	// label describes the call to people, in one line.
	label string
	// position counts the run's awaited calls from 1. It is zero for an ask, a command or a merge,
	// whose order their NodeQueued events give.
	position int
	// order is what position would be, for any node. Its questions have that as their Place.
	order int
	// role is the one that the call was made on, or nil.
	role *role
	// forks holds the roles that start from this node's role as the node leaves it.
	forks []*role
	// options are those of an ask.
	options askOptions
	// key is the hash of the node's whole input. It is empty until fixInput has set it.
	key string
	// concluded says that its outcome is fixed, and on its way to the journal.
	concluded bool
	// settled says that the node has its outcome.
	settled bool

	// The next fields last from one try to the next, since a replay restores them.

	// starts counts the tries.
	starts int
	// head is the last turn that an ask has recorded, or else its role's last.
	head string
	// usage is what an ask has spent, over all its tries.
	usage facade.Usage
	// intent is what a merge has recorded that it is about to write.
	intent string
	// dispatch is what the executor has recorded of the node's work on another machine.
	dispatch facade.Dispatch
	// until is when a sleep ends.
	until time.Time
	// took is how long an ask's earlier tries ran.
	took time.Duration
	// timed is up to when that counts.
	timed time.Time
	// messages holds all that were sent to an ask.
	messages []facade.Message
	// heard counts those that are among its turns.
	heard int
	// skipped says that someone has asked for the ask to end.
	skipped bool

	// match says, in a successor, whether the node reuses earlier work, and why.
	match *journal.Match
	// earlier is the work that match names, or nil.
	earlier *work
	// answerKey is that under which an ask's answer is filed for later runs. Empty means that it is not.
	answerKey string
	// ordinal is an ask's place among the run's asks with the same key, from 1. Zero means that it has none yet.
	ordinal int
	// lookedAt is the Place of the last earlier answer that was found for it, or zero.
	lookedAt int64
	// recheck is set while the task does not ask a model, but tries an earlier run's answer.
	recheck *recheck
	// rechecked holds the last turns of the answers that did not hold.
	rechecked []string
	// answer is what is filed.
	answer *journal.Answer
	// switched says that a fallback has served the ask.
	switched bool
	// repeats says that an earlier run started the same command.
	repeats bool
	// asking says that the task does not run the command or merge, but asks a person whether to.
	asking bool
	// approved says that the person said yes.
	approved bool

	// The rest is about the task that is running.

	// cancel ends the task. With a *facade.Failure as the cause, that is the node's outcome.
	cancel context.CancelCauseFunc
	// handed counts the messages that the task was given.
	handed int
	// calledOff says that it was refused a request because of a later one.
	calledOff bool
	// recall tells a task on another machine to give back its allowance.
	recall chan struct{}
	// parked says that the task waits for an answer, and has given up its slot.
	parked bool
	// idle says that the task only waits, and would lose nothing by being cancelled.
	idle bool
	// ended says that the task has returned, though its outcome may still wait for a survey.
	ended bool
	// acting is the JSON text of its command's arguments, or of its latest tool calls. A file that
	// it names is taken to be the node's doing.
	acting string
	// tools holds its tool calls that have no result yet.
	tools openCalls
	// readOnly says that its access keeps its tools, or its command, from changing the workspace.
	readOnly bool
	// merging holds the files that a merge has said it will write. It writes no others.
	merging map[string]bool
	// actsFreely says that it may change files at any time, as an installed coding agent does.
	actsFreely bool
}

// isCostly reports whether doing the call twice costs money or changes the world.
func (n *node) isCostly() bool { return n.call.Op.Effect() == facade.Acts }

// isPublish reports whether the call adds a version of an artifact.
func (n *node) isPublish() bool { return n.call.Op.Effect() == facade.Publishes }

// outlastsScript reports whether the call is carried out even if the script ends without waiting for it.
func (n *node) outlastsScript() bool { return n.isPublish() || n.call.Op.Effect() == facade.Keeps }

// isIsolated reports whether the call is on a role that has a checkout of its own.
func (n *node) isIsolated() bool { return n.role != nil && n.role.persona.Isolation != "" }

// isAway reports whether the node has work on another machine.
func (n *node) isAway() bool { return n.dispatch.ID != "" }

// canWrite reports whether anything that the running task does could change the workspace's files. An installed
// coding agent counts as a writer, whatever its role's access.
func (n *node) canWrite() bool {
	return n.bringsWork() || !n.isIsolated() && (!n.readOnly || n.actsFreely)
}

// bringsWork reports whether the call brings a role's work into the workspace or its repository.
func (n *node) bringsWork() bool { return n.call.Op == facade.OpMerge || n.call.Op == facade.OpBranch }

// runsCommand reports whether the running task is a command in the workspace itself.
func (n *node) runsCommand() bool { return n.call.Op == facade.OpRun && !n.asking && !n.isIsolated() }

// mayWrite reports whether the running task may be changing the workspace's files just now.
func (n *node) mayWrite() bool {
	return n.canWrite() && (n.bringsWork() || n.runsCommand() || n.tools.mayWrite() || n.actsFreely)
}

// callBack asks a task on another machine to give back its allowance, unless it has been asked already.
func (n *node) callBack() {
	select {
	case n.recall <- struct{}{}:
	default:
	}
}

// event returns an event of the given kind about the node.
func (n *node) event(kind journal.Kind) journal.Event {
	event := journal.Event{
		Kind:  kind,
		Node:  n.call.Node,
		Op:    n.call.Op,
		Role:  n.call.Role,
		Phase: n.call.Phase,
		Label: n.label,
		Place: n.position,
		Key:   n.key,
	}
	if n.role != nil && n.role.isFork && n.key != "" {
		event.Since = n.role.head
	}
	event.Command, event.Once = n.commandIdentity()
	return event
}

// digest returns the Digest of the node's NodeQueued.
func (n *node) digest() string {
	const length = 16
	if n.call.Op != facade.OpAsk || textArg(n.call, 0) == n.label {
		return ""
	}
	return keyOf(n.call.Op, n.call.Args[0])[:length]
}

func labelOf(call facade.Call) string {
	words := []string{textArg(call, 0)}
	switch call.Op {
	case facade.OpRun:
		var args []string
		_ = call.Arg(1, &args) // The executor refuses malformed arguments.
		words = append(words, args...)
	case facade.OpSleep:
		length, _ := sleepOf(call)
		return length.String()
	case facade.OpGrep, facade.OpGitDiff:
		words = append(words, textArg(call, 1))
	}
	return oneLine(strings.Join(words, " "))
}

// textArg returns an argument if it is a string, and else "".
func textArg(call facade.Call, index int) string {
	if index >= len(call.Args) {
		return ""
	}
	text, _ := plainjson.Unquote(call.Args[index])
	return text
}

// oneLine makes a label of text. It cuts a long text first, so as not to split all of it into words.
func oneLine(text string) string {
	words := strings.Fields(textfile.Clip(text, 4*maxLabelBytes))
	return textfile.Clip(strings.Join(words, " "), maxLabelBytes)
}
