package app

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// observer returns the function that takes a run's live events into report, and tells the listeners
// and the user's notify command of them.
func (a *App) observer(report *Report, notices *notifier, listeners Launch) func(journal.Event) {
	narrate := a.narrator(report, listeners)
	return func(event journal.Event) {
		if event.Kind == journal.QuestionRaised {
			notices.question(event.Run, report.Name, cmp.Or(event.Question.Text, event.Label),
				event.Question.Details != nil, listeners.Unheard)
		}
		narrate(event)
		if warning := report.State.CostWarning(); warning != "" {
			notices.cost(event.Run, report.Name, warning)
		}
		if event.Kind == journal.RunLaunched && listeners.Unheard != nil {
			if open := report.Waiting.Questions(); open != nil {
				notices.question(event.Run, report.Name, open[0].Message, open[0].Details != nil, listeners.Unheard)
			}
		}
	}
}

// narrator is observer without the notify command, so it serves events that are only read, too.
func (a *App) narrator(report *Report, to Launch) func(journal.Event) {
	tellsQuestions := !to.Brief || to.Asked == nil
	return func(event journal.Event) {
		if to.Event != nil {
			to.Event(event.Whole())
		}
		if !report.State.IsLocated() {
			// Without the program, the lines only lack their places.
			if header, program, err := a.journal.Header(event.Run); err == nil {
				report.Name = header.Name
				report.State.Locate(program)
			}
		}
		isNews := event.Kind == journal.RunStopping || event.Kind == journal.WorkspaceChanged ||
			event.Switch != nil || event.Kind == journal.QuestionRaised && tellsQuestions
		switch {
		case to.Progress == nil || to.Brief && !isNews:
			report.State.Apply(event)
		case event.Kind == journal.QuestionRaised && event.Question.Details != nil && to.Asked != nil:
			report.State.Apply(event)
			tell(to.Progress, "asking  "+view.Clean(event.Question.Text)+" Its prompt shows all of it.")
		default:
			tell(to.Progress, report.State.Progress(event)) // This applies the event too.
		}
		if warning := report.State.CostWarning(); warning != "" {
			tell(to.Progress, "warning "+warning)
		}

		switch event.Kind {
		case journal.RunCreated:
			report.Name = event.Header.Name
		case journal.QuestionRaised:
			tell(to.Asked, event.Run)
		case journal.RunLaunched:
			tell(to.Launched, event.Run)
			title := fmt.Sprintf("run     %s  %s", view.Named(report.Name, event.Run), event.Launch.Model)
			tell(to.Progress, strings.TrimSpace(view.Clean(title)))
			for _, caution := range event.Launch.Cautions {
				tell(to.Progress, "warning "+view.Clean(caution))
			}
			// These are still open from an earlier launch.
			open := report.Waiting.Questions()
			if tellsQuestions {
				for _, question := range open {
					tell(to.Progress, question.Prompt())
				}
			}
			if open != nil {
				tell(to.Asked, event.Run)
			}
		}
	}
}

// tell gives text to a listener, unless either is missing.
func tell(listener func(string), text string) {
	if listener != nil && text != "" {
		listener(text)
	}
}
