package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A notebook is the project's notes as one run has them. They are read once, and stored with the run, so that
// every launch sends agents the same. A nil one is that of a run without notes.
type notebook struct {
	// keeper stores new notes.
	keeper NoteKeeper
	// workspace is the folder that the run works in.
	workspace string
	// run is its id.
	run string
	// atStart holds the notes as they were when it began.
	atStart *facade.Memory
	// finished holds the asks that the run has itself brought to a result, in order.
	finished []finishedAsk
}

// A finishedAsk says where the conversation of an ask is.
type finishedAsk struct {
	// since is the last turn before it.
	since string
	// head is its own last turn.
	head string
	// model is the one that it was sent to.
	model string
}

// mayUseNotes reports whether the settings let this launch read and write notes.
func (l *loop) mayUseNotes() bool {
	keeper := l.executor.noteKeeper
	return keeper != nil && keeper.MemorySettings().Enabled && !l.header.NoProject && !l.opts.Rehearsal
}

func (l *loop) openNotebook(atStart *facade.Memory) {
	l.notebook = &notebook{
		keeper: l.executor.noteKeeper, workspace: l.header.Folder(), run: l.log.runID, atStart: atStart,
	}
}

// readNotes gives a new run the project's notes. If they cannot be read, it works without them, and says so.
func (l *loop) readNotes(ctx context.Context) {
	if !l.mayUseNotes() {
		return
	}
	notes, err := l.executor.noteKeeper.Notes(context.WithoutCancel(ctx), l.header.Folder())
	if err != nil {
		l.launch.Cautions = slices.Concat(l.launch.Cautions, []string{"the run has no memory: " + err.Error()})
		return
	}
	l.launch.Cautions = slices.Concat(l.launch.Cautions, notes.Problems)
	data, _ := json.Marshal(notes) // It is plain data.
	l.header.Memory = l.log.batch.AddBlob(data)
	l.openNotebook(notes)
}

// recallNotes gives a run that is resumed the notes that it began with.
func (l *loop) recallNotes() error {
	if l.header.Memory == "" || !l.mayUseNotes() {
		return nil
	}
	var notes facade.Memory
	data, err := l.opts.Journal.Blob(l.header.Memory)
	if err == nil {
		err = json.Unmarshal(data, &notes)
	}
	if err != nil {
		return fmt.Errorf("read the notes that %s began with: %w; to go on without them, turn [memory] off", l.log.runID, err)
	}
	l.openNotebook(&notes)
	return nil
}

// notes returns those that agents get, or nil.
func (b *notebook) notes() *facade.Memory {
	if b == nil {
		return nil
	}
	return b.atStart
}

// find returns the note that had a name when the run began, or nil.
func (b *notebook) find(name string) *facade.Note {
	if b == nil {
		return nil
	}
	return b.atStart.Find(name)
}

// store keeps the notes that a step has written, and says in the step's event what became of them. A note that
// cannot be kept stops nothing.
func (b *notebook) store(ctx context.Context, notes []facade.Note, event *journal.Event) {
	if b == nil {
		return
	}
	for _, note := range notes {
		if err := b.keeper.Remember(context.WithoutCancel(ctx), b.workspace, b.run, note); err != nil {
			addWarning(event, fmt.Sprintf("the note %.100q was not kept: %v", note.Name, err))
		} else {
			event.Notes = append(event.Notes, note.Name)
		}
	}
}

func addWarning(event *journal.Event, warning string) {
	event.Warning = strings.TrimPrefix(event.Warning+"; "+warning, "; ")
}

// noteSettled takes in a node that has its outcome, before its role moves on.
func (b *notebook) noteSettled(n *node, outcome *facade.Outcome) {
	if b != nil && n.call.Op == facade.OpAsk && n.starts > 0 && outcome.Failure == nil {
		b.finished = append(b.finished, finishedAsk{since: n.role.head, head: n.head, model: n.role.persona.Model})
	}
}
