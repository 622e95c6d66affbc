package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const (
	maxBodyBytes = 2 << 20
	maxListed    = 5000
)

// An api answers the page's requests.
type api struct {
	// app serves the requests that change something, and those about goals.
	app *app.App
	// monitor serves those about runs. It keeps what it has read, so that a poll reads only new events.
	monitor *app.Monitor
}

func newAPI(a *app.App) *api { return &api{a, a.Monitor()} }

func (s *api) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) (any, error){
		"GET /api/runs": s.listRuns,
		"GET /api/runs/{run}": func(r *http.Request) (any, error) {
			return s.monitor.Update(r.PathValue("run"), int64(number(r, "since")))
		},
		"GET /api/runs/{run}/script": func(r *http.Request) (any, error) { return s.script(r.PathValue("run")) },
		"GET /api/runs/{run}/changes": func(r *http.Request) (any, error) {
			return s.changes(r.Context(), r.PathValue("run"))
		},
		"GET /api/runs/{run}/node": func(r *http.Request) (any, error) {
			return s.node(r.PathValue("run"), r.FormValue("id"), number(r, "from"), pageMessages)
		},
		"GET /api/runs/{run}/artifact": func(r *http.Request) (any, error) {
			return s.artifact(r.PathValue("run"), r.FormValue("id"))
		},
		"GET /api/goals":        func(r *http.Request) (any, error) { return s.app.Goals(r.FormValue("all") != "") },
		"GET /api/goals/{goal}": func(r *http.Request) (any, error) { return s.app.Goal(r.PathValue("goal")) },

		"POST /api/runs/{run}/answer": s.answer,
		"POST /api/runs/{run}/stop": func(r *http.Request) (any, error) {
			_, err := s.app.Stop(r.Context(), r.PathValue("run"), facade.StopUser)
			return struct{}{}, err
		},
		"POST /api/runs/{run}/resume": func(r *http.Request) (any, error) {
			return resume(r, func(how resumption, launch journal.Launch) (app.Started, error) {
				return s.app.DetachResume(app.Resumption{Run: r.PathValue("run"), RetryFailed: how.RetryFailed}, launch)
			})
		},
		"POST /api/goals/{goal}/pause": func(r *http.Request) (any, error) {
			return s.app.PauseGoal(r.Context(), r.PathValue("goal"))
		},
		"POST /api/goals/{goal}/resume": func(r *http.Request) (any, error) {
			return resume(r, func(how resumption, launch journal.Launch) (app.Started, error) {
				pursuit := app.Pursuit{Resume: r.PathValue("goal"), Rounds: how.MaxRounds, Note: how.Note}
				return s.app.DetachGoal(pursuit, launch)
			})
		},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
			value, err := answer(r)
			reply(w, value, err)
		})
	}
	mux.HandleFunc("GET /api/runs/{run}/download", func(w http.ResponseWriter, r *http.Request) {
		content, err := s.download(r.PathValue("run"), r.FormValue("id"))
		if err != nil {
			reply(w, nil, err)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = w.Write(content)
	})
	return mux
}

// A problem is the reply to a request that failed.
type problem struct {
	// Code is the kind of refusal, for programs.
	Code refusal.Code `json:"code"`
	// Message names the cause, for people.
	Message string `json:"message"`
}

func problemOf(err error) problem {
	p := problem{app.CodeOf(err), err.Error()}
	if faults, ok := errors.AsType[*app.ScriptError](err); ok {
		p.Message = view.Diagnostics(faults.Program.Name, faults.Diagnostics)
	}
	return p
}

func reply(w http.ResponseWriter, value any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		p := problemOf(err)
		status := http.StatusBadRequest
		if strings.HasSuffix(string(p.Code), "_not_found") {
			status = http.StatusNotFound
		}
		w.WriteHeader(status)
		value = map[string]problem{"error": p}
	}
	_ = json.NewEncoder(w).Encode(value) // It fails only if the reader has gone.
}

// number returns a parameter of the query, or zero.
func number(r *http.Request, name string) int {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 32)
	return int(max(n, 0))
}

func decode(r *http.Request, body any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(body); err != nil {
		return fmt.Errorf("the body must be a JSON object of at most %d MiB: %w", maxBodyBytes>>20, err)
	}
	return nil
}

func (s *api) listRuns(r *http.Request) (any, error) {
	listing := app.Listing{
		All:   r.FormValue("all") != "",
		Limit: min(cmp.Or(number(r, "limit"), 50), maxListed),
		Text:  r.FormValue("text"),
	}
	if status := r.FormValue("status"); status != "" {
		listing.Statuses = []journal.Status{journal.Status(status)}
	}
	runs, more, err := s.monitor.Runs(listing)
	return map[string]any{"runs": runs, "more": more && listing.Limit < maxListed, "workspace": s.app.Workspace()}, err
}

// answer counts as the user's own, since only they can read the token.
func (s *api) answer(r *http.Request) (any, error) {
	var body struct{ Question, Text string }
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	return s.app.Answer(r.Context(), r.PathValue("run"), body.Question, body.Text, app.Origin{})
}

// A resumption says how to go on with a run or a goal. A limit that is zero stays as it was.
type resumption struct {
	// GoalLimits are the new limits. MaxRounds counts only for a goal.
	view.GoalLimits
	// RetryFailed runs the failed nodes of a run again.
	RetryFailed bool
	// Note is left for the next round of a goal, unless it is empty.
	Note string
}

func resume(r *http.Request, start func(resumption, journal.Launch) (app.Started, error)) (any, error) {
	const maxSeconds = 10 * 366 * 24 * 3600
	var how resumption
	if err := decode(r, &how); err != nil {
		return nil, err
	}
	isNegative := min(how.MaxRounds, how.MaxAsks) < 0 || how.MaxTokens < 0 ||
		min(how.MaxCostUSD, how.TimeoutSeconds) < 0
	if isNegative || how.TimeoutSeconds > maxSeconds {
		return nil, errors.New("a limit must be above zero, and a time at most ten years")
	}
	started, err := start(how, journal.Launch{Budget: how.Budget()})
	return map[string]string{"id": started.ID}, err
}
