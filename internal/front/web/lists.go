package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const (
	usuallyListed = 50
	maxListed     = 5000
)

// A runList is a page of the list of runs.
type runList struct {
	// Runs has those that need an answer first, however old, and then the newest.
	Runs []view.Summary `json:"runs"`
	// More says that a higher limit would give more.
	More bool `json:"more"`
	// Workspace is the server's.
	Workspace string `json:"workspace"`
}

func (s *api) listRuns(r *http.Request) (runList, error) {
	listing, err := listingOf(r)
	if err != nil {
		return runList{}, err
	}
	asking, err := s.inbox.NeedsAnswer(listing)
	if err != nil {
		return runList{}, err
	}
	newest, more, err := s.monitor.Runs(listing)
	newest = slices.DeleteFunc(newest, func(run view.Summary) bool {
		return slices.ContainsFunc(asking, func(other view.Summary) bool { return other.RunID == run.RunID })
	})
	runs := append(append([]view.Summary{}, asking...), newest...)
	return runList{runs, more && listing.Limit < maxListed, s.app.Workspace()}, err
}

func listingOf(r *http.Request) (app.Listing, error) {
	listing := app.Listing{
		All:   r.FormValue("all") != "",
		Limit: min(cmp.Or(number(r, "limit"), usuallyListed), maxListed),
		Text:  r.FormValue("text"),
	}
	if status := r.FormValue("status"); status != "" {
		listing.Statuses = []journal.Status{journal.Status(status)}
	}
	for name, bound := range map[string]*time.Time{"from": &listing.From, "before": &listing.Before} {
		if text := r.FormValue(name); text != "" && bound.UnmarshalText([]byte(text)) != nil {
			return listing, fmt.Errorf("%s must be a time such as 2026-01-31T00:00:00Z", name)
		}
	}
	return listing, nil
}

// listWaiting returns the runs that wait for anything: those that are running first, and among them the oldest.
func (s *api) listWaiting(*http.Request) ([]view.Summary, error) {
	waiting, err := s.inbox.Runs()
	running, stopped := []view.Summary{}, []view.Summary{}
	for _, run := range waiting {
		if run.Status == journal.Running {
			running = append(running, run.Summary)
		} else {
			stopped = append(stopped, run.Summary)
		}
	}
	return append(running, stopped...), err
}

// countQuestions counts those that hold up a running run or goal, in any workspace.
func (s *api) countQuestions(*http.Request) (questions int, err error) {
	asking, err := s.inbox.NeedsAnswer(app.Listing{All: true})
	for _, run := range asking {
		questions += len(run.Waiting.Questions())
	}
	return questions, err
}
