package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// Show reports on the run whose id starts with prefix.
func (a *App) Show(prefix string) (*Report, error) {
	j, run, err := a.find(prefix)
	if err != nil {
		return nil, err
	}
	return a.report(j, run)
}

// Reports passes each item that a run has reported to visit, in order.
func (a *App) Reports(prefix string, visit func(item json.RawMessage)) error {
	j, run, err := a.find(prefix)
	if err != nil {
		return err
	}
	return eachEvent(j, run.ID, 0, func(event journal.Event) {
		if event.Kind == journal.Reported {
			visit(event.Item)
		}
	})
}

// A Listing says which runs to list.
type Listing struct {
	// All includes the runs of other workspaces.
	All bool
	// Limit is the most to list.
	Limit int
	// Statuses that is empty means any.
	Statuses []journal.Status
	// Text holds words that must each be in the name, the id, the workspace or the day of the start, in any case.
	Text string
	// From and Before bound the time of the start. Zero means no bound.
	From, Before time.Time
}

func (l Listing) wants(run journal.Run) bool {
	known := strings.ToLower(strings.Join(
		[]string{run.Name, run.ID, run.Workspace, run.Created.Local().Format(time.DateOnly)}, "\n"))
	isMissing := func(word string) bool { return !strings.Contains(known, word) }
	return (len(l.Statuses) == 0 || slices.Contains(l.Statuses, run.Status)) &&
		!slices.ContainsFunc(strings.Fields(strings.ToLower(l.Text)), isMissing) &&
		!run.Created.Before(l.From) && (l.Before.IsZero() || run.Created.Before(l.Before))
}

// Runs lists runs, newest first, and says whether there are more than the limit.
func (a *App) Runs(listing Listing) (runs []view.Summary, more bool, err error) {
	return a.list(listing, func(j *journal.Journal, run journal.Run) (view.Summary, error) {
		listed := &Report{Summary: view.Summarize(run)}
		// Only a run that may be waiting is worth reading whole.
		if mayWait(run) {
			var whole Report
			if err := whole.update(j, run); err != nil {
				return view.Summary{}, err
			}
			listed.Waiting = whole.Waiting
		}
		return a.withArtifacts(j, run, listed).Summary, nil
	})
}

// list is Runs, with the summaries made by summarize.
func (a *App) list(
	listing Listing, summarize func(*journal.Journal, journal.Run) (view.Summary, error),
) (runs []view.Summary, more bool, err error) {
	j, err := a.openJournal()
	if err != nil {
		return nil, false, err
	}
	workspace := a.Workspace()
	if listing.All {
		workspace = ""
	}
	runs = []view.Summary{}
	for run, err := range j.Runs(workspace) {
		if err != nil {
			return nil, false, err
		}
		if !listing.wants(run) {
			continue
		}
		if len(runs) == listing.Limit {
			return runs, true, nil
		}
		if summary, err := summarize(j, run); err == nil {
			runs = append(runs, summary)
		} else if !j.IsRemoved(run.ID) {
			return nil, false, err
		}
	}
	return runs, false, nil
}

// Locate returns the summary of the run whose id starts with prefix.
func (a *App) Locate(prefix string) (journal.Run, error) {
	_, run, err := a.find(prefix)
	return run, err
}

// find returns the run whose id starts with prefix, and the journal that it is in.
func (a *App) find(prefix string) (*journal.Journal, journal.Run, error) {
	j, err := a.openJournal()
	if err != nil {
		return nil, journal.Run{}, err
	}
	id, err := j.Find(prefix)
	if errors.Is(err, journal.ErrNotFound) {
		err = fmt.Errorf("%w; list them with: glmflow runs --all", err)
	}
	if err != nil {
		return nil, journal.Run{}, err
	}
	run, err := j.Run(id)
	return j, run, err
}
