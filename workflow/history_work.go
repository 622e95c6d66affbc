package workflow

import (
	"cmp"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// keptOutcomeBytes bounds the outcomes that a history holds. Larger ones are read when they are reused.
const keptOutcomeBytes = 4 << 10

// A nodeID is a run's id, and that of a node in it.
type nodeID struct{ run, node string }

// A work is a node of an earlier run that was started. When a successor reuses it or goes on from
// it, it becomes that run's.
type work struct {
	// nodeID is its node in the last run that had it.
	nodeID
	// op is what its call asked for.
	op facade.Op
	// key is the hash of its input.
	key string
	// label describes it to people.
	label string
	// role is the node that opened its role. It is empty for a call on none.
	role string
	// command is the hash of a command's program and arguments.
	command string
	// once is the program of a command that was to run once.
	once string
	// owner is the number of the last run that had it.
	owner int
	// position is the node's in that run.
	position int

	// ready is when, in that run, its input was known.
	ready int
	// settled is when it ended there, or made its last step.
	settled int
	// settledIn holds settled as it was in each run that has had it, by the run's number.
	settledIn map[int]int
	// since is when its owner took it up. A change from outside counts against it if it came later.
	since int
	// done is when its task really ended, in whichever run.
	done int
	// begun is when its task first started. Zero means that its start is not journaled.
	begun int
	// started is when its task last started.
	started int
	// launched is when the launch began in which it first started.
	launched int
	// launchModel is the model of that launch.
	launchModel string
	// origin is that of its role. It is zero for a call on none.
	origin origin
	// copied is the start after which it first worked on a copy of the workspace, on another machine. Zero means never.
	copied int

	// seq is the number of the event that holds its outcome. Zero means that it did not finish.
	seq int64
	// outcome is that outcome, if it is small.
	outcome *facade.Outcome
	// head is an ask's last turn.
	head string
	// usage is what it has cost.
	usage facade.Usage
	// state identifies the files of an isolated role's checkout afterwards.
	state string
	// warning is what people were told of the branch that it made.
	warning string

	// fault says why it has to run again, whatever the workspace holds. Empty means that it need not.
	fault string
	// doubt stays once a successor has reused it although it may have seen a change.
	doubt journal.Doubt
	// taken says that a node of a successor has used it up.
	taken bool
	// reused says that the loop's run has taken its outcome.
	reused bool
	// isRetried says that it has failed before, and gone on from its last good turn.
	isRetried bool
	// isRewound says that a rewind is its fault.
	isRewound bool
	// isPinned says that the rewind of the loop's own run keeps it, whatever has changed.
	isPinned bool
	// inUndone says that it ran in a run whose changes were taken back.
	inUndone bool

	// files holds, by path, when it first read or wrote each file.
	files map[string]int
	// facts holds what else it depended on.
	facts []facade.Fact
	// pattern is the glob of a read that depends on all that it matches.
	pattern string
	// namesOnly says that it depends only on which files those are.
	namesOnly bool
	// shell says that it ran something that may have used any file.
	shell bool
	// searched says that it looked through files that are not among its files.
	searched bool
	// wrote says that it changed something, or may have.
	wrote bool
	// changes holds those that it may have made.
	changes []*change
	// redone holds the earlier changes that it made over again.
	redone []*change
}

func (w *work) isFinished() bool { return w.seq != 0 }

// touch notes that the work has used a file, unless it has before.
func (w *work) touch(path string, clock int) {
	if w.files == nil {
		w.files = map[string]int{}
	}
	w.files[path] = cmp.Or(w.files[path], clock)
}

// workOf returns the work that an event of an earlier run is about.
func (h *history) workOf(event *journal.Event) *work {
	id := nodeID{event.Run, event.Node}
	if w := h.byNode[id]; w != nil {
		return w
	}
	var w *work
	if event.Match != nil {
		w = h.byNode[nodeID{event.Match.Run, event.Match.Node}]
	}
	if w != nil && event.Match.Verdict == journal.Ran { // The node replaces that work.
		w.taken = true
		w = nil
	}
	if w == nil {
		w = &work{op: event.Op, label: event.Label, settledIn: map[int]int{}}
		w.launched = h.launched
		w.launchModel = h.launchModel
		if event.Answer != nil && event.Match != nil { // It comes from a run outside the line.
			w.usage = event.Match.Usage
		}
		h.works = append(h.works, w)
	} else { // The node takes that work over.
		if event.Match.Verdict == journal.Continued && w.fault == failedReason {
			w.seq, w.outcome, w.isRetried = 0, nil, true
		}
		w.fault = ""
		w.doubt = event.Match.Doubt
	}
	w.nodeID = id
	w.key = event.Key
	w.role = event.Role
	w.command = event.Command
	w.once = event.Once
	w.owner = h.run
	w.position = event.Place
	w.since = h.clock
	w.ready = cmp.Or(max(h.readyAt[event.Node], h.readyAt[event.Role]), h.clock)
	h.byNode[id] = w
	h.applyOrigin(w, event)
	return w
}

// applyToWork takes in a start, a step or an outcome of a node in an earlier run.
func (h *history) applyToWork(event *journal.Event) {
	w := h.workOf(event)
	w.usage = w.usage.Add(event.Usage)
	w.head = cmp.Or(event.Head, w.head)
	if w.op == facade.OpBranch {
		w.warning = cmp.Or(event.Warning, w.warning)
	}
	w.settled = h.clock
	w.settledIn[h.run] = h.clock
	if !w.isFinished() {
		w.done = h.clock
	}
	if event.Kind == journal.NodeStarted {
		w.begun = cmp.Or(w.begun, h.clock)
		w.started = h.clock
		if w.op == facade.OpRun { // A command starts afresh each time, and sees the files as they are then.
			w.since = h.clock
		}
	} else if event.Dispatch != nil && w.copied == 0 {
		w.copied = w.started
	}
	if event.Footprint != nil {
		w.addFootprint(event.Footprint, cmp.Or(w.copied, h.clock))
		h.addFacts(w, event.Footprint.Facts)
	}
	wasReused := event.Match != nil && event.Match.Verdict == journal.Reused
	if h.isUndone && (event.State != "" || !wasReused) {
		w.inUndone = true
	}
	if event.Calling {
		h.calling[w] = true
	} else {
		delete(h.calling, w)
	}
	if event.Kind == journal.NodeSettled {
		h.applyOutcome(w, event)
	}
}

// addFootprint notes what a step touched. seenAt is when the files were as the step found them.
func (w *work) addFootprint(footprint *facade.Footprint, seenAt int) {
	for _, path := range footprint.Paths() {
		w.touch(path, seenAt)
	}
	w.pattern = footprint.Pattern
	w.namesOnly = footprint.NamesOnly
	w.shell = w.shell || footprint.Shell
	w.searched = w.searched || footprint.Searched
	w.wrote = w.wrote || len(footprint.Wrote) > 0
	if footprint.Ignored {
		w.fault = "it looks in a folder that git ignores"
	}
}

func (h *history) applyOutcome(w *work, event *journal.Event) {
	w.seq = event.Seq
	w.state = event.State
	w.outcome = nil
	if len(event.Outcome.Value) <= keptOutcomeBytes && event.LongTexts == nil {
		w.outcome = event.Outcome
	}
	if event.Outcome.Failure != nil {
		w.fault = failedReason
	}
	if event.Role != "" {
		h.readyAt[event.Role] = h.clock
	}

	// A script that throws because a command exited badly, a person said no or time ran out, would
	// only throw again if it were handed the same.
	switch w.op {
	case facade.OpAsk: // The script has gone on. Only a sleep that raced with this ask is still suspect.
		h.suspects = slices.DeleteFunc(h.suspects, func(other *work) bool {
			return other.op != facade.OpSleep || other.settled < w.ready
		})
	case facade.OpSleep:
		h.suspects = append(h.suspects, w)
	case facade.OpHuman:
		h.suspects = []*work{w}
	case facade.OpRun:
		h.suspects = slices.DeleteFunc(h.suspects, func(other *work) bool { return other.op == facade.OpHuman })
		if code := event.Outcome.ExitCode(); code != nil && *code != 0 {
			h.suspects = append(h.suspects, w)
		}
	}
}

// outcomeOf returns the outcome of a work that has one.
func (h *history) outcomeOf(w *work) (*facade.Outcome, error) {
	if w.outcome != nil {
		return w.outcome, nil
	}
	event, err := h.journal.Outline(w.run, w.seq)
	if err == nil {
		err = h.journal.LoadTexts(&event)
	}
	return event.Outcome, err
}
