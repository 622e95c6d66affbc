package app

import (
	"encoding/json"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A Report is all that can be told of one run.
type Report struct {
	view.Summary
	// Program is what it runs, with its holes as they are filled by now.
	Program *facade.Program
	// State is what follows from its events.
	State *view.State

	// header is the run's.
	header *journal.Header
	// requests is how many the run had when Program was read. A fill is one.
	requests int
	// untrusted says that a model wrote the script, or has filled one of its holes.
	untrusted bool
}

// Args returns the JSON of the run's arguments.
func (r *Report) Args() json.RawMessage { return r.header.Args }

// update brings the report up to date, reading only the events that it has not seen.
func (r *Report) update(j *journal.Journal, run journal.Run) error {
	if r.State == nil {
		r.State = &view.State{}
	}
	for event, err := range j.Outlines(run.ID, r.State.Events) {
		if err != nil {
			return err
		}
		r.State.Apply(event)
	}
	return r.describe(j, run)
}

// describe sets all but the State, from that and the run's requests.
func (r *Report) describe(j *journal.Journal, run journal.Run) error {
	requests, err := j.Requests(run.ID, 0)
	if err != nil {
		return err
	}
	if r.Program == nil || len(requests) != r.requests {
		header, program, err := j.Header(run.ID)
		if err != nil {
			return err
		}
		r.header = header
		r.Program = program
		r.requests = len(requests)
		r.untrusted = prepare.IsUntrusted(header, requests)
	}
	r.Summary = view.Summarize(run)
	r.State.Locate(r.Program)
	r.State.CountTo(run.Active)
	r.AddDetail(r.State)
	if mayWait(run) {
		r.Waiting = r.State.Waiting(run.Status, r.Program, requests)
	}
	if run.StopReason == facade.StopInterrupted && run.Launch.Workers != (journal.Workers{}) {
		away, err := workflow.Away(j, run.ID)
		if len(away) > 0 {
			r.Warnings = append(r.Warnings,
				"workers may still be at its work, within its budget; a resume collects that, and glmflow stop ends it")
		}
		return err
	}
	return nil
}

// mayWait reports whether a run could be waiting for an answer, a quota or the network.
func mayWait(run journal.Run) bool {
	return run.Questions+run.Waits > 0 && !run.Status.IsFinal() && run.Successor == ""
}

func (a *App) report(j *journal.Journal, run journal.Run) (*Report, error) {
	report := &Report{}
	if err := report.update(j, run); err != nil {
		return nil, err
	}
	return a.withArtifacts(j, run, report), nil
}

// withArtifacts gives the report's artifacts their files.
func (a *App) withArtifacts(j *journal.Journal, run journal.Run, report *Report) *Report {
	paths := a.exportArtifacts(j, run)
	for i := range report.Artifacts {
		report.Artifacts[i].Path = paths[report.Artifacts[i].ID]
	}
	return report
}

func eachEvent(j *journal.Journal, id string, from int64, visit func(journal.Event)) error {
	for event, err := range j.Events(id, from) {
		if err != nil {
			return err
		}
		visit(event)
	}
	return nil
}
