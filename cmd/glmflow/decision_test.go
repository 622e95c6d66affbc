//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

func TestALateAnswerIsToldWhatWasDecided(t *testing.T) {
	u := newUser(t, modeltest.Script(t, shell("touch f")).URL, "")
	u.write("s.ts", `await human.ask("Go?"); await hole<number>("n"); try { await agent().ask("go") } catch {} await human.ask("End?")`)
	id := u.glmflow(0, "run", "s.ts", "--confirm", "--detach").RunID
	next := func(from string) view.Question {
		isAsked := func(s view.Summary) bool {
			return s.Waiting.Questions() != nil && s.Waiting.Questions()[0].From == from
		}
		return u.until(id, isAsked).Waiting.Questions()[0]
	}
	late := func(q view.Question, answer string) string {
		q.Run = id
		return u.sh("if " + q.Command(answer) + "; then exit 1; fi")
	}
	question := next("script")
	u.glmflow(0, "answer", id, "yes")
	contains(t, late(question, "no"), `this was already answered "yes"; your answer was not used`)

	question = next("hole")
	u.glmflow(0, "answer", id, "return 1")
	contains(t, late(question, "'return 2'"), "this hole was already filled; your answer was not used")

	question = next("agent")
	contains(t, u.sh("glmflow show "+id), "Allow shell touch f?\n        command: touch f\n")
	u.sh("glmflow skip " + id + " " + question.Node)
	contains(t, late(question, "yes"), "this is no longer asked, because its ask was skipped; your answer was not used")
	next("script")
	u.glmflow(0, "stop", id)
}

func TestAnApprovalOverMCPSaysWhereTheRestIs(t *testing.T) {
	u := newUser(t, modeltest.Script(t, shell(strings.Repeat("true\n", 5000)+"rm -f keep")).URL, "")
	u.write("s.ts", `await agent().ask("go")`)
	id := u.glmflow(3, "run", "s.ts", "--confirm", "--no-wait").RunID
	c := u.connect(nil)
	status := c.call("GetWorkflowRun", object{"run_id": id})
	contains(t, status.text("pendingQuestions.0.details"), "[cut: ", `read the part "questions"`)
	c.call("ReadWorkflowOutput", object{"run_id": id, "part": "questions", "offset": 44000}).has("text", "~| rm -f keep")
	answer := object{"question_id": status.text("pendingQuestions.0.questionId"), "answer": "yes"}
	c.call("ResolveWorkflowQuestion", answer).has("code", "needs_person")
	u.glmflow(0, "answer", id, "no")
	c.call("ResolveWorkflowQuestion", answer).has("response", `~already answered "no"`)
}
