package mcp

import (
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// nextStep tells a model what to do about a run. It returns "" for one that has completed cleanly.
func nextStep(report *app.Report) string {
	isApproval := view.Question.NeedsPerson
	switch {
	case report.SupersededBy != "":
		return "A successor has taken over; follow supersededBy."
	case report.StopReason == facade.StopLimit && report.Waiting == nil:
		return "It has reached a limit, and its finished work is kept. If your user agrees, ResumeWorkflowRun takes " +
			"a higher one, up to the ceiling in their settings."
	case report.Status == journal.Stopped:
		return "It is stopped, and its finished work is kept. ResumeWorkflowRun goes on with it."
	case report.Status == journal.Errored:
		return "The script failed. Fix it with AmendWorkflow, which reuses the finished work. If the cause has " +
			"passed, ResumeWorkflowRun runs what failed again."
	case report.Status == journal.Completed && report.Nodes.Failed > 0:
		return "It completed, but some nodes failed: weigh them before you trust the result. ResumeWorkflowRun " +
			"with retry_failed runs them again."
	case report.Status == journal.Completed && len(report.FailedChildren) > 0:
		return "It completed, but a workflow that it ran failed: weigh that before you trust the result."
	case report.Status == journal.Completed && len(report.Repaired) > 0:
		return "It completed, but some answers were accepted only after others were rejected. A model may bend " +
			"an answer to fit its type, so weigh those in repaired before you trust the result."
	case report.Status == journal.Completed:
		return ""
	case slices.ContainsFunc(report.Waiting.Questions(), isApproval):
		return "It needs an approval, which only your user can give, in a terminal: glmflow show " +
			view.ShortID(report.RunID)
	case report.Waiting.Questions() != nil:
		return "It needs an answer: use ResolveWorkflowQuestion, or FillWorkflowHole for a hole. A question from " +
			`"script" is for your user to decide; to wait for other work meanwhile, use skip_open_questions.`
	}
	return "It is still running. Wait with GetWorkflowRun; do not start it again."
}

// nextStepForGoal tells a model what to do about a goal. It returns "" for one that is complete.
func nextStepForGoal(g view.Goal) string {
	switch {
	case g.Waiting.Questions() != nil:
		return "Its workflow needs an answer. Get the question with GetWorkflowRun for " + g.Waiting.Questions()[0].Run
	case g.Status == goal.Active:
		return "It is still active. Wait with GetGoal; do not start it again."
	case g.Status != goal.Complete:
		return "The objective is not proved met. Tell your user the reason. ResumeGoal goes on."
	case len(g.Deciders) > 0:
		return "Files changed that decide what the checks run. Tell your user that first."
	}
	return ""
}
