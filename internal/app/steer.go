package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/validate"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

const (
	stopPatience   = 15 * time.Second
	maxAnswerBytes = 256 << 10
)

// Stop stops a run, whichever process owns it, and waits until it has. An interrupted run is
// marked as stopped on purpose. A run that has ended or stopped is only reported.
func (a *App) Stop(ctx context.Context, prefix string, reason facade.StopReason) (*Report, error) {
	j, run, err := a.find(prefix)
	for asked, start := 0, time.Now(); err == nil; run, err = j.Run(run.ID) {
		switch {
		case run.StopReason == facade.StopInterrupted:
			err = markStopped(j, run.ID, reason)
		case run.Status != journal.Running:
			a.callOff(ctx, j, run, !run.Status.IsFinal() && run.Successor == "")
			a.sweep(ctx, j)
			if run, err = j.Run(run.ID); err != nil {
				return nil, err
			}
			return a.report(j, run)
		case run.Launches != asked: // A resume counts only once it has replayed.
			asked, err = run.Launches, j.RequestStop(run.ID, run.Launches, reason)
		case time.Since(start) > stopPatience:
			err = refusal.New(refusal.StillRunning, "%s was asked to stop, and is still running after %s; it is safe to kill its process", run.ID, stopPatience)
		default:
			err = pause(ctx, minPoll)
		}
		if err != nil && !errors.Is(err, journal.ErrTaken) && !errors.Is(err, journal.ErrOwned) {
			break
		}
	}
	return nil, err
}

func markStopped(j *journal.Journal, id string, reason facade.StopReason) error {
	writer, err := j.Own(id)
	if err != nil {
		return err
	}
	defer func() { _ = writer.Close() }()
	if writer.Run().StopReason != facade.StopInterrupted {
		return nil
	}
	ending := &journal.Ending{Status: journal.Stopped, StopReason: reason}
	return writer.Commit(&journal.Batch{Durable: true, Events: []journal.Event{{Kind: journal.RunSettled, Ending: ending}}})
}

// Retune changes how many asks a running run has at once.
func (a *App) Retune(run journal.Run, concurrency int) error {
	if concurrency == run.Launch.Concurrency {
		return refusal.New(refusal.RetuneUnchanged, "%s runs %d asks at once already", run.ID, concurrency)
	}
	j, err := a.openJournal()
	if err != nil {
		return err
	}
	return j.Retune(run.ID, run.Launches, concurrency)
}

// Answer gives text to an open question or hole of a run, and returns which. An empty id means
// the only one that is open. A run that is stopped takes the answer when it is resumed.
func (a *App) Answer(ctx context.Context, prefix, id, text string, origin Origin) (view.Question, error) {
	if err := a.keepKeysOut("the answer", text); err != nil {
		return view.Question{}, err
	}
	for {
		report, err := a.Show(prefix)
		if err != nil {
			return view.Question{}, err
		}
		question, err := pickQuestion(report, id)
		switch {
		case err != nil:
		case question.Choices != nil && origin.Untrusted:
			err = refusal.New(refusal.NeedsPerson, "only your user can approve this, in a terminal: glmflow answer %s ANSWER --question %s", report.RunID, question.ID)
		case question.IsHole():
			err = a.fill(ctx, report.Program, question, text, origin)
		default:
			err = a.reply(question, text)
		}
		// Another answer or fill came first: look again at what is open now.
		if id = question.ID; !errors.Is(err, journal.ErrTaken) {
			return question, err
		}
	}
}

func pickQuestion(report *Report, id string) (view.Question, error) {
	waiting := report.Waiting.Questions()
	at := slices.IndexFunc(waiting, func(q view.Question) bool { return q.ID == id || id == "" && len(waiting) == 1 })
	var open []string
	for _, q := range waiting[:min(len(waiting), 10)] {
		open = append(open, fmt.Sprintf("\n  %s  %s", q.ID, view.Line(q.Message, 80)))
	}
	listing := "nothing is open"
	if len(open) > 0 {
		listing = "these are open:" + strings.Join(open, "")
	}
	switch {
	case at >= 0:
		return waiting[at], nil
	case report.SupersededBy != "":
		return view.Question{}, refusal.New(refusal.RunNotInFlight, "%s waits for nothing; its successor is %s", report.RunID, report.SupersededBy)
	case report.Status.IsFinal() && !report.State.WasAsked(id):
		return view.Question{}, refusal.New(refusal.RunNotInFlight, "%s has %s, and waits for nothing", report.RunID, report.Status)
	case id == "":
		return view.Question{}, refusal.New(refusal.UnknownQuestion, "%s has %d open questions; name one with --question: %s", report.RunID, len(waiting), listing)
	case view.IsHoleID(id):
		return view.Question{}, refusal.New(refusal.HoleNotWaiting, "%s is not waiting at %s; %s", report.RunID, id, listing)
	case report.State.WasAsked(id):
		return view.Question{}, refusal.New(refusal.AlreadyResolved, "%s has its answer already; %s", id, listing)
	}
	return view.Question{}, refusal.New(refusal.UnknownQuestion, "%s has no question %q; %s", report.RunID, id, listing)
}

func (a *App) reply(question view.Question, text string) error {
	if strings.TrimSpace(text) == "" || len(text) > maxAnswerBytes {
		return refusal.New(refusal.InvalidAnswer, "an answer must not be blank, and may take %d KiB", maxAnswerBytes>>10)
	}
	if question.Choices != nil {
		if text = strings.ToLower(strings.TrimSpace(text)); text == "y" || text == "n" {
			text = map[string]string{"y": "yes", "n": "no"}[text]
		}
		if !slices.Contains(question.Choices, text) {
			return refusal.New(refusal.InvalidAnswer, "the answer must be one of %s; the question is still open", strings.Join(question.Choices, ", "))
		}
	}
	answer, err := json.Marshal(text)
	if err == nil && question.Schema != nil {
		answer, err = typedAnswer(question, strings.TrimSpace(text))
	}
	if err != nil {
		return err
	}
	return a.journal.Answer(question.Run, question.Node, question.Key, answer)
}

// typedAnswer takes the first reading of text that fits: as JSON, as a string, or as yes or no.
func typedAnswer(question view.Question, text string) (json.RawMessage, error) {
	schema, err := validate.Compile(question.Schema)
	if err != nil {
		return nil, fmt.Errorf("the type of the answer cannot be checked: %w", err)
	}
	quoted, _ := json.Marshal(text) // A string always has a JSON form.
	truth := map[string]string{"y": "true", "yes": "true", "n": "false", "no": "false"}[strings.ToLower(text)]
	var first []facade.Violation
	for _, reading := range []string{text, string(quoted), truth} {
		if !json.Valid([]byte(reading)) {
			continue
		}
		violations := schema.Check([]byte(reading))
		if violations == nil {
			return json.RawMessage(reading), nil
		} else if first == nil {
			first = violations
		}
	}
	return nil, refusal.New(refusal.InvalidAnswer, "the answer must fit %s, written as JSON; the question is still open: %v", question.Type, first)
}

func (a *App) fill(ctx context.Context, program *facade.Program, hole view.Question, body string, origin Origin) error {
	filled, diagnostics, err := workflow.FillHole(ctx, program, hole.ID, body, workflow.CheckOptions{ResolveModel: a.models.Plausible, Child: ownChild(), Load: a.loadChild})
	if err != nil {
		return err
	}
	if len(diagnostics) > 0 {
		return &ScriptError{filled, diagnostics}
	}
	return a.journal.Fill(hole.Run, program.Hash, filled, origin.Untrusted)
}
