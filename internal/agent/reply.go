package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/answer"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/textfile"
)

// maxRetries is how many replies in a row that are neither an answer nor a call get another chance.
const maxRetries = 3

// unparsedCall is the flaw of a reply whose tool call never got past the server.
const unparsedCall answer.Flaw = "had a tool call that could not be parsed"

// takeReply deals with a whole reply that calls no tool. It is the answer to an untyped ask,
// unless it only looks like one.
func (l *loop) takeReply(ctx context.Context, s state) (*facade.Outcome, error) {
	text, flaw := l.answerIn(s)
	switch {
	case flaw != "" && s.retries < maxRetries:
		if err := l.notify(ctx, fmt.Sprintf("the model's reply %s, so it is asked again", flaw)); err != nil {
			return nil, err
		}
		return nil, l.say(ctx, l.retryPrompt(flaw), facade.MarkRetry)
	case flaw != "":
		return failed(l.noAnswer(s, flaw))
	case l.result == nil:
		text = l.clean(text)
		return l.conclude(ctx, s, []byte(plainjson.Text(text)), text)
	case s.nudges < maxNudges:
		return nil, l.say(ctx, nudgePrompt, facade.MarkNudge)
	}
	return failed(notSubmitted(l.clean(text), l.lastViolations(s)))
}

func (l *loop) answerIn(s state) (string, answer.Flaw) {
	if llm.EndingOf(s.last).Botched != "" {
		return "", unparsedCall
	}
	text := s.lastText
	// The model has seen this stand for an empty reply of its own, and may copy it.
	if strings.TrimSpace(text) == llm.EmptyText {
		text = ""
	}
	tools := []string{submitName}
	for _, t := range l.tools {
		tools = append(tools, t.Name)
	}
	return answer.Of(text, s.last.Reasoning, tools)
}

// howToFinish says how the model gives its answer, as a command to put in a sentence.
func (l *loop) howToFinish() string {
	if l.result != nil {
		return "call " + submitName
	}
	return "write your whole answer as text"
}

func (l *loop) retryPrompt(flaw answer.Flaw) string {
	finish := l.howToFinish()
	switch flaw {
	case answer.Empty, answer.OnlyReasoning:
		return fmt.Sprintf(emptyPrompt, flaw, finish)
	case answer.StrayReasoning:
		return fmt.Sprintf(strayReasoningPrompt, flaw, finish)
	}
	return fmt.Sprintf(strayCallPrompt, flaw, finish)
}

// noAnswer is the failure of an ask whose retries are used up.
func (l *loop) noAnswer(s state, flaw answer.Flaw) *facade.Failure {
	failure := facade.Failf(facade.DriverError,
		"the model gave no answer in %d replies in a row; the last %s", s.retries+1, flaw)
	switch flaw {
	case answer.Empty, answer.OnlyReasoning, answer.StrayReasoning:
		failure.Message += ". Try another effort, or another model"
	case unparsedCall:
		failure.Message += ": " + textfile.Clip(llm.EndingOf(s.last).Botched, 500)
	default:
		failure.Message += ". Its server may not parse this model's tool calls: " +
			"check the server's chat template or tool parser, or use another model"
	}
	if l.result != nil {
		failure.Code = facade.ResultNotSubmitted
		failure.Violations = l.lastViolations(s)
	}
	failure.FinalText = l.clean(s.finalText)
	return failure
}
