package web

import (
	"context"
	"errors"
	"net/http"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/journal"
)

// The requests in this file count as the user's own, since only they can read the token.

// An answering is the answer to one question.
type answering struct {
	// Question is its id. Empty means the only one that is open.
	Question string `json:"question"`
	// Text is the answer, as it would be typed in a terminal.
	Text string `json:"text"`
}

func (s *api) answer(r *http.Request, body answering) (view.Question, error) {
	return s.app.Answer(r.Context(), runOf(r), body.Question, body.Text, app.Origin{})
}

func (s *api) stop(r *http.Request, _ nothing) (nothing, error) {
	_, err := s.app.Stop(r.Context(), runOf(r), facade.StopUser)
	return nothing{}, err
}

func (s *api) pauseGoal(r *http.Request, _ nothing) (view.Goal, error) {
	return s.app.PauseGoal(r.Context(), r.PathValue("goal"))
}

// A resumption says how to go on with a run or a goal. A limit that is zero stays as it was.
type resumption struct {
	// GoalLimits are the new limits. MaxRounds counts only for a goal.
	view.GoalLimits
	// RetryFailed runs the failed nodes of a run again.
	RetryFailed bool `json:"retryFailed,omitempty"`
	// Note is left for the next round of a goal, unless it is empty.
	Note string `json:"note,omitempty"`
}

// started names the run or the goal that goes on. A run may go on as a successor.
type started struct {
	// ID is its whole id.
	ID string `json:"id"`
}

func (how resumption) launch() (journal.Launch, error) {
	const maxSeconds = 10 * 366 * 24 * 3600
	isNegative := min(how.MaxRounds, how.MaxAsks) < 0 || how.MaxTokens < 0 ||
		min(how.MaxCostUSD, how.TimeoutSeconds) < 0
	if isNegative || how.TimeoutSeconds > maxSeconds {
		return journal.Launch{}, errors.New("a limit must be above zero, and a time at most ten years")
	}
	return journal.Launch{Budget: how.Budget()}, nil
}

func (s *api) resumeRun(r *http.Request, how resumption) (started, error) {
	launch, err := how.launch()
	if err != nil {
		return started{}, err
	}
	run, err := s.app.DetachResume(app.Resumption{Run: runOf(r), RetryFailed: how.RetryFailed}, launch)
	return started{run.ID}, err
}

func (s *api) resumeGoal(r *http.Request, how resumption) (started, error) {
	launch, err := how.launch()
	if err != nil {
		return started{}, err
	}
	goal, err := s.app.DetachGoal(app.Pursuit{Resume: r.PathValue("goal"), Rounds: how.MaxRounds, Note: how.Note}, launch)
	return started{goal.ID}, err
}

// A steering is a message to an ask, or the wish to skip it.
type steering struct {
	// Node is the ask's id.
	Node string `json:"node"`
	// Text is the message. A skip has none.
	Text string `json:"text,omitempty"`
}

// A receipt says what has become of a steering.
type receipt struct {
	// Text is for people.
	Text string `json:"text"`
}

func (s *api) steer(r *http.Request, body steering) (receipt, error) {
	delivery, err := s.app.Steer(r.Context(), runOf(r), body.Node, body.Text, app.Origin{})
	return receipt{delivery.Text()}, err
}

func (s *api) skip(r *http.Request, body steering) (receipt, error) {
	delivery, err := s.app.Skip(r.Context(), runOf(r), body.Node)
	return receipt{delivery.Text()}, err
}

// A rewinding says how far to go back into one ask.
type rewinding struct {
	// Node is the ask's id.
	Node string `json:"node"`
	// Turn is how many of the model's turns it keeps.
	Turn int `json:"turn"`
	// Say is what its agent is told then. Nil means nothing.
	Say *string `json:"say,omitempty"`
}

func (body rewinding) of(run string) app.Resumption {
	return app.Resumption{Run: run, Rewind: &app.Rewinding{Target: body.Node, Turn: body.Turn, Say: body.Say}}
}

func (s *api) previewRewind(r *http.Request, body rewinding) (app.RewindReport, error) {
	report, err := s.app.PreviewRewind(r.Context(), body.of(runOf(r)))
	if err != nil {
		return app.RewindReport{}, err
	}
	return *report, nil
}

func (s *api) rewind(r *http.Request, body rewinding) (started, error) {
	successor, err := s.app.DetachResume(body.of(runOf(r)), journal.Launch{})
	return started{successor.ID}, err
}

// An undoing asks to take a run's changes back.
type undoing struct {
	// Redo asks to bring them back instead.
	Redo bool `json:"redo,omitempty"`
}

func (s *api) undo(r *http.Request, body undoing) (undo.Report, error) {
	change := s.app.Undo
	if body.Redo {
		change = s.app.Redo
	}
	// A tab that is closed must not leave the files half put back.
	report, err := change(context.WithoutCancel(r.Context()), runOf(r))
	if err != nil {
		return undo.Report{}, err
	}
	return *report, nil
}
