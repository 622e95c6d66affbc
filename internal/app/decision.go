package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// takeUpPatience is how long Answer waits to see that a running run has used an answer.
const takeUpPatience = time.Second

// Decision says what has become of a question or a hole of a run.
func (a *App) Decision(prefix, questionID string) (view.Decision, error) {
	report, err := a.Show(prefix)
	if err != nil {
		return view.Decision{}, err
	}
	return a.decisionIn(report, questionID)
}

// DecisionSince is Decision for a caller that looks again and again. It brings an earlier report of the run up to
// date, and so reads only the events that are new.
func (a *App) DecisionSince(report *Report, questionID string) (view.Decision, error) {
	run, err := a.journal.Run(report.RunID)
	if err == nil {
		err = report.update(a.journal, run)
	}
	if err != nil {
		return view.Decision{}, err
	}
	return a.decisionIn(report, questionID)
}

func (a *App) decisionIn(report *Report, id string) (view.Decision, error) {
	if !report.State.WasAsked(id) {
		return view.Decision{}, refusal.New(refusal.UnknownQuestion, "%s has no question %q", report.RunID, id)
	}
	requests, err := a.journal.Requests(report.RunID, 0)
	if err != nil {
		return view.Decision{}, err
	}
	return report.State.Decision(id, report.Summary, report.Program, requests), nil
}

// notUsed tells whoever answers too late what was decided.
func notUsed(decision view.Decision) string {
	return fmt.Sprintf("%s; your answer was not used", decision.Clause())
}

// confirmUse refuses an answer that has just been stored, if its question has ended before the run could read it.
func (a *App) confirmUse(ctx context.Context, report *Report, id string) error {
	ctx, cancel := context.WithTimeout(ctx, takeUpPatience)
	defer cancel()
	for {
		switch decision, err := a.DecisionSince(report, id); {
		case err != nil:
			return err
		case decision.Lapsed:
			return refusal.New(refusal.AlreadyResolved, "%s", notUsed(decision))
		case !decision.Pending || report.Status != journal.Running || ctx.Err() != nil:
			return nil
		}
		_ = pause(ctx, minPoll) // There is one more look after ctx ends.
	}
}

// CheckNotRepeated refuses an answer that names no question and is the same as the run's last, since it may be that
// one sent twice. Otherwise it returns the id of the one open question, or "" if there is not just one.
func (a *App) CheckNotRepeated(prefix, text string) (id string, err error) {
	report, err := a.Show(prefix)
	if err != nil || len(report.Waiting.Questions()) != 1 {
		return "", err
	}
	open := report.Waiting.Questions()[0]
	requests, err := a.journal.Requests(report.RunID, 0)
	for _, request := range slices.Backward(requests) {
		if request.Answer == nil {
			continue
		}
		if plainAnswer(view.ValueText(request.Answer)) != plainAnswer(text) {
			break
		}
		return "", refusal.New(refusal.UnknownQuestion,
			"your answer was not used, because the last question got the same; to give it to this one, name it:\n%s",
			open.Prompt())
	}
	return open.ID, err
}

// plainAnswer gives the ways to say yes or no one spelling each.
func plainAnswer(text string) string {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "y", "true":
		return "yes"
	case "n", "false":
		return "no"
	}
	return text
}
