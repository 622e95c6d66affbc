package app

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const (
	// pageEvents is how many events one Update covers, so that a long run shows as soon as a short one.
	pageEvents = 2000
	allEvents  = math.MaxInt64
	// keptFolds bounds the runs whose fold a Monitor remembers.
	keptFolds   = 32
	resultBytes = 1 << 20
)

// A Monitor serves readers who come back to the same runs, and reads each event only once. It is
// safe for concurrent use.
type Monitor struct {
	// app has the journal.
	app *App

	// mu guards folds.
	mu sync.Mutex
	// folds holds the one that was used last at its end.
	folds []*fold
}

// A fold is a run as far as it has been read.
type fold struct {
	// id is the run's.
	id string

	// mu guards the rest.
	mu sync.Mutex
	// run is its summary at the last look.
	run journal.Run
	// report is what the events so far add up to.
	report Report
	// timeline has them node by node.
	timeline view.Timeline
	// presets holds the run's charts and tables with their reports, by id.
	presets map[string]*view.Preset
}

// Monitor returns a new one.
func (a *App) Monitor() *Monitor { return &Monitor{app: a} }

// An Update is how a run stands, with the nodes that a range of its events changed.
type Update struct {
	// Summary is how the run stands, without its large parts.
	Summary view.Summary `json:"summary"`
	// Result is the Summary's, as text of a bounded size. It comes only with the run's last event.
	Result *string `json:"result,omitempty"`
	// Next is the first event after the range. The reader has them all when it is Events.
	Next int64 `json:"next"`
	// Events is how many the run has.
	Events int64 `json:"events"`

	// Rows are the nodes that the range changed.
	Rows []view.Row `json:"rows"`
	// Entries are its logs, phases and other lines.
	Entries []view.Entry `json:"entries"`
	// Launches are the times in which a process had the run.
	Launches []view.Interval `json:"launches"`
	// FailedChildren are the workflows that have thrown, once for each site and name.
	FailedChildren []view.FailedChild `json:"failedChildren"`
	// Calls counts, by site, the calls that are not awaited.
	Calls map[string]int `json:"calls"`
	// Fed counts the reports, by the artifact that they feed.
	Fed map[string]int `json:"fed"`
	// Phase is the one that the script entered last.
	Phase string `json:"phase"`
	// Program is the hash of the run's, which changes when a hole is filled.
	Program string `json:"program"`
}

// Update returns what has happened from the event since on, or the first page of that.
func (m *Monitor) Update(prefix string, since int64) (u Update, err error) {
	err = m.withReport(prefix, since+pageEvents, func(f *fold) error {
		if since < 0 || since > f.report.State.Events {
			return refusal.New(refusal.Refused, "%s has no event %d", f.id, since)
		}
		t := &f.timeline
		u = Update{
			Summary: f.report.Summary,
			Next:    min(since+pageEvents, f.report.State.Events),
			Events:  f.run.Events,
			Calls:   maps.Clone(t.Calls),
			Fed:     maps.Clone(t.Fed),
			Phase:   f.report.State.Phase,
			Program: f.report.Program.Hash,
		}
		u.FailedChildren = append([]view.FailedChild{}, u.Summary.FailedChildren...)
		if u.Summary.Result != nil && since < u.Next && u.Next == u.Events {
			u.Result = new(textfile.Clip(view.ValueText(u.Summary.Result), resultBytes))
		}
		// The other fields tell of these.
		u.Summary.Result = nil
		u.Summary.Reports = nil
		u.Summary.Failures = nil
		u.Summary.Repaired = nil
		u.Summary.Exited = nil
		u.Summary.FailedChildren = nil
		u.Rows, u.Entries = t.Between(since, u.Next)
		sign := f.run.LastSign
		if f.report.State.Events < u.Events {
			u.Summary.Waiting = nil // A later event may answer it.
			sign = nil              // It may be of a later launch.
		}
		u.Launches = t.LaunchesTo(sign)
		return nil
	})
	return u, err
}

// Program returns what a run runs.
func (m *Monitor) Program(prefix string) (program *facade.Program, err error) {
	err = m.withReport(prefix, 1, func(f *fold) error {
		program = f.report.Program
		return nil
	})
	return program, err
}

// Conversation returns all that a node of a run has done.
func (m *Monitor) Conversation(prefix, node string) (c view.Conversation, err error) {
	var row view.Row
	var id string
	err = m.with(prefix, allEvents, func(f *fold) error {
		var found bool
		row, found = f.timeline.Row(node)
		if !found {
			return refusal.New(refusal.NodeNotFound,
				"%s has no node %q; glmflow show %s lists them, with ids such as ask#1@2",
				f.id, node, view.ShortID(f.id))
		}
		id = f.id
		f.report.State.CountTo(f.run.Active)
		row.Node = *f.report.State.Node(node)
		return nil
	})
	if err != nil {
		return c, err
	}
	turns, err := m.app.journal.Turns(row.Since, row.Head)
	c = view.Conversation{Node: row.Node, Messages: view.Messages(turns)}
	if err != nil || row.Settled == 0 {
		return c, err
	}
	settled, err := m.app.journal.Event(id, row.Settled)
	if err == nil {
		c.Value = settled.Outcome.Value
	}
	return c, err
}

// Role returns the role that a node of a run has opened.
func (m *Monitor) Role(prefix, roleNode string) (role view.Role, err error) {
	err = m.with(prefix, allEvents, func(f *fold) error {
		var hash string
		var found bool
		if role, hash, found = f.report.State.Role(roleNode); !found {
			return refusal.New(refusal.NodeNotFound, "%s has no role that %q has opened", f.id, roleNode)
		}
		persona, err := m.app.journal.Persona(hash)
		role.AddPersona(persona, f.run.Launch.Access)
		return err
	})
	return role, err
}

// Artifact calls use with the latest version of one of a run's artifacts: its content, or else the
// preset, which use must not keep.
func (m *Monitor) Artifact(
	prefix, id string, use func(artifact journal.Artifact, content []byte, preset *view.Preset),
) error {
	return m.with(prefix, allEvents, func(f *fold) error {
		artifact, err := findArtifact(f.run, id)
		var content []byte
		if err == nil && !artifact.IsPreset() {
			content, err = m.app.journal.Blob(artifact.Blob)
		}
		if err == nil {
			use(artifact, content, f.presets[id])
		}
		return err
	})
}

// Runs is App.Runs, without the artifacts' files.
func (m *Monitor) Runs(listing Listing) (runs []view.Summary, more bool, err error) {
	return m.app.list(listing, func(_ *journal.Journal, run journal.Run) (summary view.Summary, err error) {
		summary = view.Summarize(run)
		if mayWait(run) && run.Status == journal.Running {
			err = m.withReport(run.ID, allEvents, func(f *fold) error {
				summary.Waiting = f.report.Waiting
				return nil
			})
		}
		summary.Result = nil
		return summary, err
	})
}

// with calls use with a run's fold, once that holds the events before until.
func (m *Monitor) with(prefix string, until int64, use func(*fold) error) error {
	j, run, err := m.app.find(prefix)
	if err != nil {
		return err
	}
	f := m.foldOf(run.ID)
	f.mu.Lock()
	defer f.mu.Unlock()
	// Another reader may have got further meanwhile.
	if run.Events < f.report.State.Events {
		if run, err = j.Run(run.ID); err != nil {
			return err
		}
	}
	f.run = run
	if err := f.read(j, min(until, run.Events)); err != nil {
		return err
	}
	return use(f)
}

// withReport is with, and brings the rest of the fold's report up to date too.
func (m *Monitor) withReport(prefix string, until int64, use func(*fold) error) error {
	return m.with(prefix, until, func(f *fold) error {
		if err := f.report.describe(m.app.journal, f.run); err != nil {
			return err
		}
		return use(f)
	})
}

// foldOf returns a run's, which is empty if the Monitor has none. It may forget another for that.
func (m *Monitor) foldOf(id string) *fold {
	m.mu.Lock()
	defer m.mu.Unlock()
	f := &fold{id: id, report: Report{State: &view.State{}}, presets: map[string]*view.Preset{}}
	if at := slices.IndexFunc(m.folds, func(f *fold) bool { return f.id == id }); at >= 0 {
		f = m.folds[at]
		m.folds = slices.Delete(m.folds, at, at+1)
	} else if len(m.folds) == keptFolds {
		m.folds = slices.Delete(m.folds, 0, 1)
	}
	m.folds = append(m.folds, f)
	return f
}

// read takes in the events before until that it does not have yet.
func (f *fold) read(j *journal.Journal, until int64) error {
	state := f.report.State
	if state.Events >= until {
		return nil
	}
	for event, err := range j.Outlines(f.id, state.Events) {
		if err != nil {
			return err
		}
		if a := event.Artifact; a != nil && a.IsPreset() && f.presets[a.ID] == nil {
			spec, err := j.Blob(a.Blob)
			if err != nil {
				return err
			}
			f.presets[a.ID] = view.NewPreset(a.Kind, spec)
		}
		if preset := f.presets[event.Label]; preset != nil && event.Kind == journal.Reported {
			preset.Add(event.Item)
		}
		node := state.Apply(event)
		f.timeline.Apply(event, node)
		if state.Events == until {
			break
		}
	}
	return nil
}
