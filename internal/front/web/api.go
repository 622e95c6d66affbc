package web

import (
	"net/http"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

// An api answers the page's requests.
type api struct {
	// app serves the requests that change something, and those about goals.
	app *app.App
	// monitor serves those about runs. It keeps what it has read, so that a poll reads only new events.
	monitor *app.Monitor
	// inbox knows which runs wait.
	inbox *app.Inbox
}

func newAPI(a *app.App) *api { return &api{a, a.Monitor(), a.Inbox()} }

func runOf(r *http.Request) string { return r.PathValue("run") }

func (s *api) routes() []route {
	return []route{
		get("runs", s.listRuns),
		get("waiting", s.listWaiting),
		get("waiting/count", s.countQuestions),
		get("runs/{run}", func(r *http.Request) (app.Update, error) {
			return s.monitor.Update(runOf(r), int64(number(r, "since")))
		}),
		get("runs/{run}/script", func(r *http.Request) (script, error) { return s.script(runOf(r)) }),
		get("runs/{run}/changes", func(r *http.Request) (changes, error) { return s.changes(r.Context(), runOf(r)) }),
		get("runs/{run}/branch", func(r *http.Request) ([]changedFile, error) {
			return s.branch(r.Context(), runOf(r), r.FormValue("name"))
		}),
		get("runs/{run}/node", func(r *http.Request) (node, error) {
			return s.node(runOf(r), r.FormValue("id"), number(r, "from"), pageMessages)
		}),
		get("runs/{run}/draft", func(r *http.Request) (string, error) {
			return s.monitor.Draft(runOf(r), r.FormValue("id"))
		}),
		get("runs/{run}/role", func(r *http.Request) (view.Role, error) {
			return s.monitor.Role(runOf(r), r.FormValue("id"))
		}),
		get("runs/{run}/artifact", func(r *http.Request) (preview, error) {
			return s.artifact(runOf(r), r.FormValue("id"))
		}),
		get("runs/{run}/decision", func(r *http.Request) (view.Decision, error) {
			return s.app.Decision(runOf(r), r.FormValue("question"))
		}),
		get("goals", func(r *http.Request) ([]view.Goal, error) { return s.app.Goals(r.FormValue("all") != "") }),
		get("goals/{goal}", func(r *http.Request) (view.Goal, error) { return s.app.Goal(r.PathValue("goal")) }),

		post("runs/{run}/answer", s.answer),
		post("runs/{run}/stop", s.stop),
		post("runs/{run}/resume", s.resumeRun),
		post("runs/{run}/steer", s.steer),
		post("runs/{run}/skip", s.skip),
		post("runs/{run}/rewind/preview", s.previewRewind),
		post("runs/{run}/rewind", s.rewind),
		post("runs/{run}/undo", s.undo),
		post("goals/{goal}/pause", s.pauseGoal),
		post("goals/{goal}/resume", s.resumeGoal),
	}
}

func (s *api) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.Handle(route.method+" /api/"+route.path, route)
	}
	mux.HandleFunc("GET /api/runs/{run}/download", func(w http.ResponseWriter, r *http.Request) {
		content, err := s.download(runOf(r), r.FormValue("id"))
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
