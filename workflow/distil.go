package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
)

// The pass that distils notes is no node. It runs once the script has completed, and all that is journaled of it
// is in the run's last event. So it cannot change how the run ends, and a replay never meets it.

const (
	// distilTime is how long the end of a run may wait for the pass.
	distilTime = 90 * time.Second
	// maxDistilled bounds the notes of one pass.
	maxDistilled = 3
	// maxRecordBytes bounds what the pass is told of the run.
	maxRecordBytes = 24 << 10
	// maxSaidBytes bounds each prompt and reply in that, and maxToolBytes each tool call and result.
	maxSaidBytes = 2000
	maxToolBytes = 300
)

const distilPrompt = "<record>\n%s\n</record>\n\n" +
	"Is there anything in this record that agents in later runs on this project should know, and could not see at " +
	"a glance: how to build or test, a trap, a decision, or what the user prefers? If so, call remember for each, " +
	"at most %d times and all in this one reply. Leave out what the index has already, unless it is marked stale, " +
	"and leave out the progress and the results of this run. Most runs leave nothing: then answer only \"Nothing.\""

// recordFence matches what would end the record before its end.
var recordFence = regexp.MustCompile(`(?i)<(\s*/\s*record)`)

// A distilling is one pass. The run's loop has ended, and the executor makes one call of it at a time.
type distilling struct {
	// notebook takes its notes.
	notebook *notebook
	// budget is the run's.
	budget *budget
	// sources holds the digests of the files that the roles in the record had read.
	sources map[string]string
	// event is the run's last, and collects what the pass has spent and written.
	event *journal.Event
}

// distil has a model look through a completed run for something to remember, unless its agents have seen to that
// themselves, or its budget has no room.
func (l *loop) distil(ctx context.Context, settled *journal.Event) {
	b := l.notebook
	if b == nil || b.finished == nil || l.log.history.wroteNotes || ctx.Err() != nil {
		return
	}
	settings := b.keeper.MemorySettings()
	if !settings.Distil || l.budget.asks >= l.budget.limits.Asks || Overspent(l.budget.limits, l.budget.usage) != nil {
		return
	}
	pass := &distilling{notebook: b, budget: l.budget, sources: map[string]string{}, event: settled}
	record, err := pass.readRecord(l.opts.Journal)
	if err == nil {
		err = pass.ask(ctx, l.executor, &facade.Ask{
			Model:        cmp.Or(settings.Model, l.launch.Model, b.finished[len(b.finished)-1].model),
			Fallback:     []string{facade.NoFallback},
			Instructions: fmt.Sprintf(distilPrompt, record, maxDistilled),
			MaxTurns:     1,
			Memory:       b.atStart,
			Distils:      true,
		})
	}
	if err != nil && ctx.Err() == nil {
		addWarning(settled, "the pass that distils notes failed, which changes nothing else: "+oneLine(err.Error()))
	}
}

// readRecord returns the end of the run's conversations, in short. It notes the files that their roles had read,
// also in the asks that it leaves out.
func (d *distilling) readRecord(j *journal.Journal) (string, error) {
	var lines []string  // The last comes first.
	var starts []string // These are the turns after which the shown part of a conversation starts.
	size := 0
	for _, ask := range slices.Backward(d.notebook.finished) {
		if size >= maxRecordBytes {
			break
		}
		turns, err := j.Turns(ask.since, ask.head)
		if err != nil {
			return "", err
		}
		d.addEarlierSources(turns)
		starts = append(slices.DeleteFunc(starts, func(start string) bool { return start == ask.head }), ask.since)
		for i, turn := range slices.Backward(turns) {
			// The first turn says what the ask was for, and is never left out.
			if line := lineOfRecord(turn); line != "" && (size < maxRecordBytes || i == 0) {
				lines = append(lines, line)
				size += len(line)
			}
		}
	}
	for _, start := range starts {
		turns, err := j.Turns("", start)
		if err != nil {
			return "", err
		}
		d.addEarlierSources(turns)
	}
	slices.Reverse(lines)
	return recordFence.ReplaceAllString(strings.Join(lines, "\n"), "&lt;$1"), nil
}

// addEarlierSources takes in those of turns that came before all that it has been given.
func (d *distilling) addEarlierSources(turns []facade.Turn) {
	for _, turn := range slices.Backward(turns) {
		for path, digest := range turn.Sources {
			if _, hasLater := d.sources[path]; !hasLater {
				d.sources[path] = digest
			}
		}
	}
}

func lineOfRecord(turn facade.Turn) string {
	if turn.Subagent != "" || turn.Speaker == facade.SpeakerEngine {
		return ""
	}
	limit := maxSaidBytes
	if turn.Speaker == facade.SpeakerTool {
		limit = maxToolBytes
	}
	line := "[" + string(turn.Speaker) + "] " + textfile.Clip(turn.Text, limit)
	for _, call := range turn.ToolCalls {
		if call.Name == facade.SubmitTool {
			line += " " + textfile.Clip(call.Arguments, maxSaidBytes)
		} else {
			line += " " + call.Name + " " + textfile.Clip(call.Arguments, maxToolBytes)
		}
	}
	// Only a turn starts at the margin, so that a file or an output cannot pass for what the user said.
	return textfile.Clip(strings.NewReplacer("\n", "\n  ", "\r", "").Replace(line), 2*maxSaidBytes)
}

func (d *distilling) ask(ctx context.Context, executor abilities, ask *facade.Ask) error {
	ctx, cancel := context.WithTimeoutCause(ctx, distilTime, fmt.Errorf("it took more than %s", distilTime))
	defer cancel()
	outcome, err := executor.execute(ctx, facade.Task{
		Run:       d.notebook.run,
		Call:      facade.Call{Node: "distil", Op: facade.OpAsk},
		Workspace: d.notebook.workspace,
		Access:    facade.AccessReadOnly,
		Ask:       ask,
		Permit:    d.permit,
		Record:    d.record,
	})
	switch {
	case err != nil:
		return cmp.Or(context.Cause(ctx), err)
	case outcome.Failure != nil && outcome.Failure.Code != facade.AskLimitExceeded: // It gets only the one reply.
		return errors.New(outcome.Failure.Message)
	}
	return nil
}

func (d *distilling) permit(context.Context) error {
	if err := Overspent(d.budget.limits, d.budget.usage.Add(d.event.Usage)); err != nil {
		return err
	}
	d.event.Subagent = true
	return nil
}

func (d *distilling) record(ctx context.Context, step facade.Progress) error {
	d.event.Usage = d.event.Usage.Add(step.Usage)
	// Nobody is to wait for a retry or a quota because of notes.
	if step.Wait != nil {
		return errors.New(step.Wait.Message)
	}
	if hasAsked := d.event.Subagent; hasAsked && step.Notice != "" {
		return errors.New(step.Notice)
	}
	for _, note := range step.Notes {
		// The pass has seen only the index, so it may not replace a note that still holds.
		known := d.notebook.atStart.Find(note.Name)
		if len(d.event.Notes) < maxDistilled && (known == nil || known.Stale != "") {
			note.Sources = d.sources
			d.notebook.store(ctx, []facade.Note{note}, d.event)
			d.event.Footprint = cmp.Or(d.event.Footprint, &facade.Footprint{})
			d.event.Footprint.Facts = append(d.event.Footprint.Facts,
				facade.Fact{Kind: facade.FactNote, Name: note.Name, Digest: note.Digest(), Made: true})
		}
	}
	return nil
}
