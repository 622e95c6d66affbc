//go:build unix

package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

func TestALateAnswerIsToldWhatWasDecided(t *testing.T) {
	u := newUser(t, modeltest.Script(t, shell("touch f")).URL, "")
	t.Cleanup(u.stopAll)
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

func TestAQuestionThatWasStoredCutTakesNoYes(t *testing.T) {
	u := newUser(t, "", "")
	// This is how earlier versions stored a longer one.
	u.write("s.ts", `return await human.ask<boolean>("x".repeat(16 << 10) + "…")`)
	asked := u.glmflow(3, "run", "s.ts", "--no-wait")
	for _, yes := range []string{"yes", "Y", "true"} {
		contains(t, u.sh("if glmflow answer "+asked.RunID+" "+yes+"; then exit 1; fi"), view.CutNotice)
	}
	u.glmflow(0, "answer", asked.RunID, "no")
}

func TestAnAskThatIsToBeSkippedTakesNoMessage(t *testing.T) {
	u := newUser(t, modeltest.Script(t, shell("touch f")).URL, "")
	u.write("s.ts", `await agent("a").ask("go")`)
	id := u.glmflow(3, "run", "s.ts", "--confirm", "--no-wait").RunID
	u.sh("glmflow skip " + id + " a")
	contains(t, u.sh("if glmflow steer "+id+" a hello; then exit 1; fi"), "not delivered, because ask#1@1 is to be skipped")
}

func TestAGoalSaysWhatItsJudgeWaitsFor(t *testing.T) {
	reset := time.Now().Add(time.Hour).In(time.FixedZone("", 8*3600)).Format(time.DateTime)
	server := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		if strings.HasPrefix(request.Prompt(), "Judge") {
			return modeltest.Error(429, "1308", "Usage limit reached. Your limit will reset at "+reset)
		}
		return modeltest.Reply{Text: "done"}
	})
	u := newUser(t, server.URL, "")
	t.Cleanup(u.stopAll)
	id := u.goal(0, "start", "be good", "--detach").GoalID
	eventually(t, "the goal says that it waits", func() bool { return u.goal(0, "show", id).Waiting != nil })
	contains(t, u.sh("glmflow goal show "+id), "waiting for the quota")
	u.goal(0, "pause", id)
}
