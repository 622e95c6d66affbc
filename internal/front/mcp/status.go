package mcp

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const (
	// statusBytes is what a status may take without its result, its error and its first question
	// and hole. It is small because each reply is sent twice, as text and as structured content.
	statusBytes = 1800
	// listed is how many entries a list in a reply usually keeps.
	listed = 5
	// lineChars is the length at which one entry is cut.
	lineChars = 160
)

// A status is the reply about a run. What matters most comes first, and what is zero is left out.
type status struct {
	// OK is always true, even for a run that failed. A call that failed gets a refusalReply.
	OK bool `json:"ok"`
	// RunID is the whole id.
	RunID string `json:"runId"`
	// Status is the run's state now.
	Status journal.Status `json:"status"`
	// StopReason is empty unless the run is stopped.
	StopReason facade.StopReason `json:"stopReason,omitempty"`
	// Response says what to do next.
	Response string `json:"response,omitempty"`
	// Duplicate says that the same start was running already, and that this is that run.
	Duplicate bool `json:"duplicate,omitempty"`
	// ResumedFrom is the run that this one retries or amends.
	ResumedFrom string `json:"resumedFrom,omitempty"`
	// SupersededBy is the run that has taken over from this one.
	SupersededBy string `json:"supersededBy,omitempty"`
	// Retuned is set if the call has changed the run's concurrency in place.
	Retuned *retuned `json:"retuned,omitempty"`

	// Error is why the run failed or stopped.
	Error *facade.Failure `json:"error,omitempty"`
	// Failures has a line for each of the first calls and workflows that failed, and for errors that the script
	// never saw.
	Failures []string `json:"failures,omitempty"`
	// Exited has a line for each of the last commands whose exit code is not 0.
	Exited []string `json:"exited,omitempty"`
	// Repaired has a line for each of the first asks whose answer was accepted only after rejections.
	Repaired []string `json:"repaired,omitempty"`
	// Warnings are what the user should know, though it stopped nothing.
	Warnings []string `json:"warnings,omitempty"`
	// Waiting holds what the run waits for that needs no answer: a quota or the network.
	Waiting []facade.Wait `json:"waiting,omitempty"`
	// PendingQuestions holds the oldest questions that have no answer.
	PendingQuestions []question `json:"pendingQuestions,omitempty"`
	// Holes holds the oldest places where the script waits for code to be written.
	Holes []question `json:"holes,omitempty"`
	// Result is what the script returned.
	Result json.RawMessage `json:"result,omitempty"`
	// ResultCut is set if Result is only the start of its text, and says how to read on.
	ResultCut string `json:"resultCut,omitempty"`
	// Artifacts lists the outputs that the script has published, the primary one first.
	Artifacts []artifact `json:"artifacts,omitempty"`

	// Commands lists all programs that the script may run. It is set when the script is new.
	Commands []string `json:"commands,omitempty"`
	// Confined says that commands run in the sandbox, and how the user can free them.
	Confined string `json:"confined,omitempty"`
	// Branches are the git branches that hold work which was not merged.
	Branches []facade.Branch `json:"branches,omitempty"`
	// Roles names the script's agents. It is set when the script is new.
	Roles []string `json:"roles,omitempty"`

	// Phase is the one that a running script has last entered.
	Phase string `json:"phase,omitempty"`
	// Nodes counts the script's calls, by how far they have got.
	Nodes nodeCounts `json:"nodes"`
	// Usage is what the run has spent on models.
	Usage view.Usage `json:"usage,omitzero"`
	// Limits is the run's budget. It is set after a launch, and when a limit has stopped the run.
	Limits view.Limits `json:"limits,omitzero"`
	// Asks counts those that have started, against the Limits.
	Asks int `json:"asks,omitempty"`
	// ActiveSeconds is the time that counts against them.
	ActiveSeconds float64 `json:"activeSeconds,omitempty"`
	// Rejections counts the results that models submitted and that missed their schema.
	Rejections int `json:"rejections,omitempty"`
	// Reports counts the items that the script has passed to report().
	Reports int `json:"reports,omitempty"`
	// Active has a line for each of the first calls that are running.
	Active []string `json:"active,omitempty"`
	// HeldUp has one for each of the first asks that back off, or wait for a quota or the network.
	HeldUp []string `json:"heldUp,omitempty"`
	// LogTail holds the last lines that the script has logged.
	LogTail []string `json:"logTail,omitempty"`
	// More is set if a list was shortened, and says where to read all of it.
	More string `json:"more,omitempty"`
}

// nodeCounts counts the awaited calls of a run.
type nodeCounts struct {
	// Nodes counts those that have their outcome.
	journal.Nodes
	// Reused counts those of them that took it from an earlier run.
	Reused int `json:"reused,omitempty"`
	// NonzeroExits counts the commands among them whose exit code is not 0. Those have not failed.
	NonzeroExits int `json:"nonzeroExits,omitempty"`
	// Running counts those at work. Like the next two, it is zero unless the run is running.
	Running int `json:"running,omitempty"`
	// Waiting counts those that have started, and wait for something such as an answer or the end of a backoff.
	Waiting int `json:"waiting,omitempty"`
	// Queued counts those that have yet to start.
	Queued int `json:"queued,omitempty"`
}

// An artifact names one output of a run.
type artifact struct {
	// ID is what ReadWorkflowOutput takes.
	ID string `json:"id"`
	// Kind is such as "file" or "markdown". It is empty if the status had no room for it.
	Kind string `json:"kind,omitempty"`
	// Primary marks the run's main output.
	Primary bool `json:"primary,omitempty"`
	// Path is that of a copy on the disk. It too is dropped if there is no room.
	Path string `json:"path,omitempty"`
}

// statusOf makes the reply about a run. maxChars limits its result, and smaller shares of it limit
// the error and the questions.
func statusOf(report *app.Report, maxChars int) *status {
	s := &status{
		OK:           true,
		RunID:        report.RunID,
		Status:       report.Status,
		StopReason:   report.StopReason,
		Response:     nextStep(report),
		ResumedFrom:  report.ResumedFrom,
		SupersededBy: report.SupersededBy,
		Warnings:     report.Warnings,
		Waiting:      report.Waiting.Delays(),
		Branches:     report.Branches[:min(len(report.Branches), 2*listed)],
		Nodes:        nodeCounts{Nodes: report.Nodes, Reused: report.Reused, NonzeroExits: report.NonzeroExits},
		Reports:      report.ReportCount,

		Asks:          report.Asks,
		ActiveSeconds: report.ActiveSeconds,
		Rejections:    report.Rejections,
	}
	if report.StopReason == facade.StopLimit {
		s.Limits = report.Limits
	}
	if report.Usage.InputTokens+report.Usage.OutputTokens > 0 {
		s.Usage = report.Usage
	}
	s.addFailures(report)
	s.addBlemishes(report)
	for _, a := range report.Artifacts {
		at := len(s.Artifacts)
		if a.Primary {
			at = 0
		}
		s.Artifacts = slices.Insert(s.Artifacts, at, artifact{ID: a.ID, Kind: a.Kind, Primary: a.Primary, Path: a.Path})
	}
	for _, line := range report.State.Logs[max(0, len(report.State.Logs)-listed):] {
		s.LogTail = append(s.LogTail, view.Line(line, lineChars))
	}
	if report.Status == journal.Running {
		s.addProgress(report.State)
	}
	s.shrink()

	// These come on top of statusBytes.
	s.addQuestions(report.Waiting.Questions(), maxChars)
	s.addEnding(report, maxChars)
	return s
}

func (s *status) addFailures(report *app.Report) {
	for _, child := range report.FailedChildren {
		s.Failures = append(s.Failures, view.Line(child.Text(), lineChars))
	}
	for _, node := range report.Failures {
		line := fmt.Sprintf("%s %s: %v", node.ID, view.Line(node.Title(), lineChars/4), node.Failure)
		s.Failures = append(s.Failures, view.Line(line, lineChars))
	}
	for _, failure := range report.Unhandled {
		fate := "never awaited"
		if failure.Swallowed {
			fate = "gave null"
		}
		line := fmt.Sprintf("line %d, %s: %s", failure.Line, fate, failure.Message)
		s.Failures = append(s.Failures, view.Line(line, lineChars))
	}
	if len(s.Failures) > listed {
		s.Failures, s.More = s.Failures[:listed], moreNote
	}
}

// addBlemishes tells of the nodes that have completed, but not cleanly.
func (s *status) addBlemishes(report *app.Report) {
	for _, node := range report.Exited {
		s.Exited = append(s.Exited, fmt.Sprintf("%s %s: %s", node.ID, view.Line(node.Title(), lineChars/2), node.Word()))
	}
	for _, node := range report.Repaired[:min(len(report.Repaired), listed)] {
		s.Repaired = append(s.Repaired,
			fmt.Sprintf("%s %s: accepted at attempt %d", node.ID, view.Line(node.Title(), lineChars/4), node.Rejections+1))
	}
	if len(report.Repaired) > listed {
		s.More = moreNote
	}
}

func (s *status) addProgress(state *view.State) {
	s.Phase = view.Line(state.Phase, lineChars)
	for _, n := range state.Nodes {
		switch {
		case n.Status == view.NodeQueued:
			s.Nodes.Queued++
		case n.Status == view.NodeWaiting:
			s.Nodes.Waiting++
		case n.HeldUp() != "":
			s.Nodes.Waiting++
			if len(s.HeldUp) < listed {
				s.HeldUp = append(s.HeldUp, view.Line(n.ID+" waits: "+n.HeldUp(), lineChars))
			}
		case n.Status == view.NodeRunning:
			s.Nodes.Running++
			if len(s.Active) < listed {
				s.Active = append(s.Active, activeLine(n))
			}
		}
	}
}

// activeLine tells of a node that is running.
func activeLine(n *view.Node) string {
	line := view.Line(n.ID+" "+n.Title(), lineChars/2)
	if todo := n.TodoText(); todo != "" {
		line += " [" + todo + "]"
	}
	return line
}

const moreNote = `Lists are shortened. ReadWorkflowOutput has them whole: ` +
	`the parts "nodes", "logs", "questions" and "summary".`

// shrink drops the least needed details until the status fits.
func (s *status) shrink() {
	for len(plainjson.Text(s)) > statusBytes {
		switch {
		case len(s.LogTail) > 0:
			s.LogTail = s.LogTail[1:]
		case len(s.Active) > 0:
			s.Active = s.Active[:len(s.Active)-1]
		case len(s.HeldUp) > 1:
			s.HeldUp = s.HeldUp[:len(s.HeldUp)-1]
		case len(s.Exited) > 1:
			s.Exited = s.Exited[1:]
		case len(s.Repaired) > 1:
			s.Repaired = s.Repaired[:len(s.Repaired)-1]
		case len(s.Artifacts) > 0 && s.Artifacts[0].Kind != "":
			for i, a := range s.Artifacts {
				s.Artifacts[i] = artifact{ID: a.ID, Primary: a.Primary}
			}
		case len(s.Artifacts) > listed:
			s.Artifacts = s.Artifacts[:len(s.Artifacts)-1]
		case len(s.Failures) > 1:
			s.Failures = s.Failures[:len(s.Failures)-1]
		default:
			return
		}
		s.More = moreNote
	}
}

// addEnding adds the run's error and its result, if it has them.
func (s *status) addEnding(report *app.Report, maxChars int) {
	if failure := report.Error; failure != nil {
		s.Error = &facade.Failure{
			Code:    failure.Code,
			Message: cutWithDirections(failure.Message, maxChars/4+1, `read the part "summary"`),
			Line:    failure.Line,
			Column:  failure.Column,
		}
	}
	result, total := fitValue(report.Result, maxChars)
	s.Result = result
	if total > 0 {
		s.ResultCut = fmt.Sprintf("This is the start of the result's text: %d of %d characters. "+
			"Read on with ReadWorkflowOutput and offset %d.", maxChars, total, maxChars)
	}
}

// addPlan says what the script may use. The commands are never shortened, since the user may have to approve them.
func (s *status) addPlan(plan facade.Plan) {
	const mostRoles = 20
	s.Commands = plan.Commands
	s.Roles = plan.Roles
	if len(plan.Roles) > mostRoles {
		s.Roles = append(slices.Clone(plan.Roles[:mostRoles]), fmt.Sprintf("(%d more)", len(plan.Roles)-mostRoles))
	}
}
