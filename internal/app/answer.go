package app

import (
	"cmp"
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

const maxAnswerBytes = 256 << 10

// QuietAfterAnswer is how long a terminal waits after an answer before it shows another question. What is typed
// meanwhile was meant for the last one.
const QuietAfterAnswer = 750 * time.Millisecond

// Answer gives text to an open question or hole of a run, and returns which. An empty id means
// the only one that is open. A run that is stopped takes the answer when it is resumed.
func (a *App) Answer(ctx context.Context, prefix, id, text string, origin Origin) (view.Question, error) {
	if err := a.env.KeepKeysOut("the answer", text); err != nil {
		return view.Question{}, err
	}
	for {
		report, err := a.Show(prefix)
		if err != nil {
			return view.Question{}, err
		}
		question, err := a.pickQuestion(report, id)
		switch {
		case err != nil:
		case question.NeedsPerson() && origin.Untrusted:
			err = refusal.New(refusal.NeedsPerson,
				"only your user can approve this, in a terminal: glmflow answer %s ANSWER --question %s",
				report.RunID, question.ID)
		case question.IsHole():
			err = a.fill(ctx, report.Program, question, text, origin)
		default:
			if err = a.reply(question, text); err == nil {
				err = a.confirmUse(ctx, report, question.ID)
			}
		}
		if !errors.Is(err, journal.ErrTaken) {
			return question, err
		}
		id = question.ID // Another answer or fill came first: look again at whether this one is open.
	}
}

func (a *App) pickQuestion(report *Report, id string) (view.Question, error) {
	waiting := report.Waiting.Questions()
	at := slices.IndexFunc(waiting, func(q view.Question) bool { return q.ID == id || id == "" && len(waiting) == 1 })
	if at >= 0 {
		return waiting[at], nil
	}
	// With no id and nothing open, the answer was meant for the last question.
	meant := id
	if waiting == nil {
		meant = cmp.Or(id, report.State.LastAsked())
	}
	decided := ""
	if report.State.WasAsked(meant) {
		decision, err := a.decisionIn(report, meant)
		if err != nil {
			return view.Question{}, err
		}
		decided = notUsed(decision) + "; "
	}
	code, rest := whyNotOpen(report, id)
	return view.Question{}, refusal.New(code, "%s%s", decided, rest)
}

// whyNotOpen returns the code that refuses an answer to the question with that id, and says how the run stands.
func whyNotOpen(report *Report, id string) (refusal.Code, string) {
	waiting := report.Waiting.Questions()
	listing := "nothing is open"
	if waiting != nil {
		listing = "these are open, and glmflow show " + view.ShortID(report.RunID) + " has them whole:"
	}
	for _, q := range waiting[:min(len(waiting), 10)] {
		listing += fmt.Sprintf("\n  %s  %s", q.ID, view.Line(q.Message, 80))
	}
	switch {
	case report.SupersededBy != "":
		return refusal.RunNotInFlight,
			fmt.Sprintf("%s waits for nothing; its successor is %s", report.RunID, report.SupersededBy)
	case report.Status.IsFinal() && !report.State.WasAsked(id):
		return refusal.RunNotInFlight, fmt.Sprintf("%s has %s, and waits for nothing", report.RunID, report.Status)
	case id == "" && waiting == nil:
		return refusal.UnknownQuestion, report.RunID + " has 0 open questions"
	case id == "":
		return refusal.UnknownQuestion,
			fmt.Sprintf("%s has %d open questions; name one with --question: %s", report.RunID, len(waiting), listing)
	case view.IsHoleID(id):
		return refusal.HoleNotWaiting, fmt.Sprintf("%s is not waiting at %s; %s", report.RunID, id, listing)
	case report.State.WasAsked(id):
		return refusal.AlreadyResolved, listing
	}
	return refusal.UnknownQuestion, fmt.Sprintf("%s has no question %q; %s", report.RunID, id, listing)
}

func (a *App) reply(question view.Question, text string) error {
	if strings.TrimSpace(text) == "" || len(text) > maxAnswerBytes {
		return refusal.New(refusal.InvalidAnswer,
			"an answer must not be blank, and may take %d KiB", maxAnswerBytes>>10)
	}
	if question.Cut && plainAnswer(text) == "yes" {
		return refusal.New(refusal.InvalidAnswer, "%s", view.CutNotice)
	}
	if question.Choices != nil {
		text = strings.ToLower(strings.TrimSpace(text))
		switch text {
		case "y":
			text = "yes"
		case "n":
			text = "no"
		}
		if !slices.Contains(question.Choices, text) {
			return refusal.New(refusal.InvalidAnswer,
				"the answer must be one of %s; the question is still open", strings.Join(question.Choices, ", "))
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
	return nil, refusal.New(refusal.InvalidAnswer,
		"the answer must fit %s, written as JSON; the question is still open: %v", question.Type, first)
}

func (a *App) fill(ctx context.Context, program *facade.Program, hole view.Question, body string, origin Origin) error {
	filled, diagnostics, err := workflow.FillHole(ctx, program, hole.ID, body, workflow.CheckOptions{
		ResolveModel: a.env.Models.Plausible,
		Child:        a.env.Child,
		Load:         a.env.LoadWorkflow,
	})
	if err != nil {
		return err
	}
	if len(diagnostics) > 0 {
		return &ScriptError{Program: filled, Diagnostics: diagnostics}
	}
	return a.journal.Fill(hole.Run, program.Hash, filled, origin.Untrusted)
}
