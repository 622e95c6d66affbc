package workflow_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// openQuestions returns a stopped run's, as people are shown them.
func openQuestions(j *journal.Journal, id string) []view.Question {
	var state view.State
	for _, event := range events(j, id) {
		state.Apply(event)
	}
	_, program, _ := j.Header(id)
	return state.Waiting(journal.Stopped, program, must(j.Requests(id, 0))).Questions()
}

// asking returns the options of a run that stops when its ask has put a question.
func asking(j *journal.Journal, question facade.Question) workflow.Options {
	inquire := func(ctx context.Context, task facade.Task) (facade.Outcome, error) {
		answer, err := task.Inquire(ctx, question)
		return facade.Outcome{Value: answer}, err
	}
	return workflow.Options{Journal: j, Executor: executorFunc(inquire), Launch: journal.Launch{NoWait: true}}
}

func TestAYesToAnApprovalThatWasStoredCutDoesNotCount(t *testing.T) {
	for text, want := range map[string]journal.Status{
		"Allow shell?": journal.Completed, strings.Repeat("x", 16<<10) + "…": journal.Stopped,
	} {
		j := openJournal(t)
		question := facade.Question{Key: "k", Text: text, Choices: []string{"yes", "no"}}
		id := must(workflow.Run(t.Context(), input(t, `return agent().ask("go")`), asking(j, question))).ID
		if isCut := openQuestions(j, id)[0].Cut; isCut != (want == journal.Stopped) {
			t.Errorf("Cut is %v for %.20s", isCut, text)
		}
		_ = j.Answer(id, "ask#1@1", "k", []byte(`"yes"`))
		got := must(workflow.Resume(t.Context(), id, asking(j, question.Showing(facade.Detail{Name: "command", Text: "rm"}))))
		if got.Status != want || want == journal.Stopped && openQuestions(j, id)[0].Details == nil {
			t.Errorf("it has %s after %.20s", got.Status, text)
		}
	}
}

func TestTheQuestionThatIsShownIsTheOneThatIsWaitedFor(t *testing.T) {
	j := openJournal(t)
	first, second := facade.Question{Key: "a", Text: "A?"}, facade.Question{Key: "b", Text: "B?"}
	id := must(workflow.Run(t.Context(), input(t, `return agent().ask("go")`), asking(j, first))).ID
	for _, question := range []facade.Question{second, first} {
		must(workflow.Resume(t.Context(), id, asking(j, question)))
		if open := openQuestions(j, id); len(open) != 1 || open[0].Message != question.Text {
			t.Errorf("it waits for %s, and shows %+v", question.Text, open)
		}
	}
}

func TestOpenQuestionsAreWholeAndInTheScriptsOrder(t *testing.T) {
	j, raised := openJournal(t), 0
	others := make(chan struct{})
	opts := workflow.Options{Journal: j, Observe: func(event journal.Event) {
		if event.Kind != journal.QuestionRaised {
			return
		}
		if raised++; raised == 2 {
			close(others)
		} else if raised == 3 {
			_ = j.RequestStop(event.Run, 1, facade.StopUser)
		}
	}}
	opts.Executor = executorFunc(func(ctx context.Context, task facade.Task) (facade.Outcome, error) {
		if task.Ask.Instructions == "?1" {
			<-others
		}
		return escalating(ctx, task)
	})
	const source = `await Promise.all([agent().ask("?1"), human.ask("x".repeat(20000) + "?2"), agent().ask("?3")])`
	var got []string
	for _, q := range openQuestions(j, must(workflow.Run(t.Context(), input(t, source), opts)).ID) {
		got = append(got, strings.TrimLeft(q.Message, "x"))
	}
	if !slices.Equal(got, []string{"?1", "?2", "?3"}) {
		t.Errorf("got %q", got)
	}
}

func TestACommandThatIsToRunOnceIsShownWhole(t *testing.T) {
	j := openJournal(t)
	stop := func(context.Context, facade.Task) (facade.Outcome, error) {
		return facade.Outcome{}, &facade.Stop{Reason: facade.StopMachine}
	}
	id := run(t, j, `await world.run("sh", ["-c", "x".repeat(300) + "; rm f"], {once: true, env: {A: "b"}})`, stop).ID
	must(workflow.Resume(t.Context(), id, asking(j, facade.Question{})))
	if text := openQuestions(j, id)[0].DetailsText(); !strings.HasSuffix(text, "x; rm f'\nenv.A: b\n") {
		t.Errorf("got %q", text)
	}
}
