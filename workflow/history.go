package workflow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A history is what follows from the events of a run's predecessors, oldest first, and then from
// the run's own. It knows the state of the workspace, what work was done, and what has changed since.
type history struct {
	// journal has the blobs and the large outcomes that events refer to.
	journal *journal.Journal
	// digestOf returns the digest that a fact has now. It is nil if the executor cannot tell.
	digestOf func(facade.Fact) string
	// filesOf returns the paths that a fact about instructions is read from, or that have made a note stale.
	filesOf func(facade.Fact) []string
	// clock counts the events so far. Every "when" in a history is a reading of it.
	clock int
	// run is the number of the run whose events are being read. The oldest is 1.
	run int
	// own is the number of the loop's own run, which comes last.
	own int
	// predecessors holds the ids of the others.
	predecessors []string

	// tree holds the digests of the workspace's files, by path. It is nil before the first survey.
	tree map[string]string
	// touched lists the files that work has read or written, which are surveyed even if git ignores them.
	// It is only appended to, so a survey may read a copy of the slice on another goroutine.
	touched []string
	// isTouched holds the same paths as a set.
	isTouched map[string]bool
	// scripts holds the paths of the runs' own scripts.
	scripts map[string]bool

	// The rest is empty for a run with no predecessor.

	// works holds all the earlier work.
	works []*work
	// byNode holds it under each node that has had it.
	byNode map[nodeID]*work
	// changes holds all changes to files, in order.
	changes []*change
	// byPath holds them by file.
	byPath map[string][]*change
	// foreign holds those from outside any run.
	foreign []*change
	// adopted holds those that the loop's run has made its own, by reusing the work that made them
	// or by writing the same again.
	adopted []*change
	// lastAdopted is when the latest of those was made.
	lastAdopted int
	// made holds how earlier work last left each fact that it made.
	made map[factID]madeFact
	// roleOrigins holds the origin of each earlier role, under the node that opened it.
	roleOrigins map[nodeID]origin
	// parents holds the parent of each earlier fork, in the same way.
	parents map[nodeID]nodeID
	// rewind is the one that the loop's run begins with, or nil.
	rewind *journal.Rewind
	// cut is the ask that it has cut, or nil.
	cut *work
	// steered holds what each earlier ask was told from outside its script.
	steered map[nodeID]*steered
	// steerings holds the ids of all of that, each under its run.
	steerings map[nodeID]bool

	// startedWork says that the loop's run has started an ask, a command or a merge.
	startedWork bool
	// ranCommand says that it has started a command of the script's, or that an agent has used a shell.
	ranCommand bool
	// wroteNotes says that its agents have stored a note.
	wroteNotes bool
	// branched is the earliest time at which the newest branch that it has made or reused can have been made.
	branched int
	// calling holds the asks that are in a tool call.
	calling map[*work]bool
	// killed holds those that were in one when a launch was killed, until the next survey.
	killed map[*work]bool

	// readyAt holds, for the run being read, when each node was queued, and under a role's node when
	// its last call settled.
	readyAt map[string]int
	// suspects holds the work of that run whose outcome may be to blame if its script now fails.
	suspects []*work
	// isUndone says that that run's changes were taken back.
	isUndone bool
	// launched is when its latest launch began.
	launched int
	// launchModel is the model of that launch.
	launchModel string
}

// loadHistory reads the run last and all its predecessors. An empty id gives a history with none. rewind is that
// of the run which follows them, or nil. observe, if set, is called after each event.
func loadHistory(
	j *journal.Journal, last string, rewind *journal.Rewind, observe func(*history, journal.Event),
) (*history, error) {
	var line []journal.Run
	voided := voids{}
	voided.add(rewind)
	for id := last; id != ""; {
		run, err := j.Run(id)
		var created journal.Event
		if err == nil {
			created, err = j.Outline(id, 0)
		}
		if err != nil {
			return nil, fmt.Errorf("read the earlier work: %w", err)
		}
		voided.add(created.Header.Rewind)
		line = append(line, run)
		id = run.Follows
	}
	h := &history{
		journal:     j,
		own:         len(line) + 1,
		isTouched:   map[string]bool{},
		scripts:     map[string]bool{},
		byNode:      map[nodeID]*work{},
		byPath:      map[string][]*change{},
		calling:     map[*work]bool{},
		killed:      map[*work]bool{},
		made:        map[factID]madeFact{},
		roleOrigins: map[nodeID]origin{},
		parents:     map[nodeID]nodeID{},
		steered:     map[nodeID]*steered{},
		steerings:   map[nodeID]bool{},
	}
	for _, run := range slices.Backward(line) {
		h.predecessors = append(h.predecessors, run.ID)
		h.isUndone = run.Undone
		for event, err := range j.Outlines(run.ID, 0) {
			if err != nil {
				return nil, err
			}
			event, counts := voided.apply(event)
			if !counts {
				continue
			}
			if err := h.read(&event); err != nil {
				return nil, err
			}
			if observe != nil {
				observe(h, event)
			}
		}
		if err := h.readSteerings(run.ID); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// read takes in an event from the journal, with the first survey if the event names its blob.
func (h *history) read(event *journal.Event) error {
	h.apply(event)
	if event.Change == nil || event.Change.Tree == "" {
		return nil
	}
	tree, err := h.journal.Tree(event.Change.Tree)
	h.tree = tree
	return err
}

// apply takes in the next event.
func (h *history) apply(event *journal.Event) {
	h.clock++
	if footprint := event.Footprint; footprint != nil {
		for _, path := range footprint.Paths() {
			if !h.isTouched[path] {
				h.isTouched[path] = true
				h.touched = append(h.touched, path)
			}
		}
	}
	h.applyKill(event)
	switch kind := event.Kind; {
	case kind == journal.RunCreated:
		h.run++
		h.readyAt = map[string]int{}
		h.suspects = nil
		h.scripts[event.Header.ScriptPath] = true
		if event.Header.Rewind != nil {
			h.applyRewind(event.Header.Rewind, event.Header.Follows)
		}
	case kind == journal.WorkspaceChanged:
		h.applyChange(event)
	case h.run == h.own:
		h.applyOwn(event)
	case kind == journal.RunLaunched:
		h.launched = h.clock
		h.launchModel = event.Launch.Model
	case kind == journal.RoleOpened && event.Role != "":
		h.parents[nodeID{event.Run, event.Node}] = nodeID{event.Run, event.Role}
	case kind == journal.NodeQueued:
		h.readyAt[event.Node] = h.clock
		h.applySteering(event)
	case kind == journal.NodeStarted, kind == journal.NodeProgressed, kind == journal.NodeSettled:
		h.applyToWork(event)
		h.applySteering(event)
	case kind == journal.NodeSteered:
		h.applySteering(event)
	case kind == journal.RunSettled && event.Footprint != nil:
		h.addDistilled(event)
	case kind == journal.RunSettled && event.Ending.Status == journal.Errored:
		for _, w := range h.suspects {
			w.fault = cmp.Or(w.fault, "the script failed after it")
		}
	}
}

// applyOwn takes in an event of the loop's own run, whose nodes are not work to reuse.
func (h *history) applyOwn(event *journal.Event) {
	if event.Kind == journal.NodeStarted {
		h.startedWork = h.startedWork || event.Op.Effect() == facade.Acts
		h.ranCommand = h.ranCommand || event.Op == facade.OpRun && event.Role == ""
		if event.Op == facade.OpBranch {
			h.branched = h.clock
		}
	}
	if event.Footprint != nil && event.Footprint.Shell {
		h.ranCommand = true
	}
	h.wroteNotes = h.wroteNotes || event.Notes != nil

	if event.Match == nil {
		return
	}
	w := h.byNode[nodeID{event.Match.Run, event.Match.Node}]
	if w == nil {
		return
	}
	w.taken = true
	if event.Match.Verdict != journal.Reused {
		return
	}
	w.reused = true
	if w.op == facade.OpBranch {
		h.branched = max(h.branched, w.launched)
	}
	for _, c := range w.changes {
		h.adopt(c)
	}
	for _, c := range w.redone {
		c.redone = true
		h.adopt(c)
	}
}
