package mcp

import (
	"cmp"
	"context"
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
	defaultWaitSeconds = 20
	// statusBytes is what a status may take without its result, its error and its first question
	// and hole. It is sent twice.
	statusBytes = 1800
	listed      = 5
	lineChars   = 160
)

// A status is the reply about a run. What matters most comes first.
type status struct {
	OK         bool              `json:"ok"`
	RunID      string            `json:"runId"`
	Status     journal.Status    `json:"status"`
	StopReason facade.StopReason `json:"stopReason,omitempty"`
	// Response says what to do next.
	Response     string   `json:"response,omitempty"`
	Duplicate    bool     `json:"duplicate,omitempty"`
	ResumedFrom  string   `json:"resumedFrom,omitempty"`
	SupersededBy string   `json:"supersededBy,omitempty"`
	Retuned      *retuned `json:"retuned,omitempty"`

	Error            *facade.Failure `json:"error,omitempty"`
	Failures         []string        `json:"failures,omitempty"`
	Warnings         []string        `json:"warnings,omitempty"`
	Waiting          []facade.Wait   `json:"waiting,omitempty"`
	PendingQuestions []question      `json:"pendingQuestions,omitempty"`
	Holes            []question      `json:"holes,omitempty"`
	Result           json.RawMessage `json:"result,omitempty"`
	// ResultCut says that Result is only the start of its text.
	ResultCut string     `json:"resultCut,omitempty"`
	Artifacts []artifact `json:"artifacts,omitempty"`

	Commands []string        `json:"commands,omitempty"`
	Confined string          `json:"confined,omitempty"`
	Branches []facade.Branch `json:"branches,omitempty"`
	Roles    []string        `json:"roles,omitempty"`

	Phase   string      `json:"phase,omitempty"`
	Nodes   nodeCounts  `json:"nodes"`
	Usage   view.Usage  `json:"usage,omitzero"`
	Limits  view.Limits `json:"limits,omitzero"`
	Reports int         `json:"reports,omitempty"`
	Active  []string    `json:"active,omitempty"`
	LogTail []string    `json:"logTail,omitempty"`
	// More says that a list was shortened.
	More string `json:"more,omitempty"`
}

type nodeCounts struct {
	journal.Nodes
	Reused  int `json:"reused,omitempty"`
	Running int `json:"running,omitempty"`
	Waiting int `json:"waiting,omitempty"`
	Queued  int `json:"queued,omitempty"`
}

type question struct {
	QuestionID string          `json:"questionId,omitempty"`
	HoleID     string          `json:"holeId,omitempty"`
	From       string          `json:"from,omitempty"`
	Name       string          `json:"name,omitempty"`
	Line       int             `json:"line,omitempty"`
	Question   string          `json:"question,omitempty"`
	Prompt     string          `json:"prompt,omitempty"`
	Context    string          `json:"context,omitempty"`
	Type       string          `json:"type,omitempty"`
	Schema     json.RawMessage `json:"schema,omitempty"`
}

type artifact struct {
	ID      string `json:"id"`
	Kind    string `json:"kind,omitempty"`
	Primary bool   `json:"primary,omitempty"`
	Path    string `json:"path,omitempty"`
}

func (c *call) maxChars() int { return cmp.Or(int(c.in.MaxChars), defaultMaxChars) }

// patience returns a context that ends after the wait that the call asks for, or else after usual seconds.
func (c *call) patience(ctx context.Context, usual float64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, seconds(*cmp.Or(c.in.WaitSeconds, &usual)))
	forget := context.AfterFunc(c.server.waiting, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

// wait waits for a run, and describes it.
func (c *call) wait(ctx context.Context, a *app.App, id string, usual float64) (*status, *app.Report, error) {
	limited, cancel := c.patience(ctx, usual)
	defer cancel()
	report, err := a.Wait(limited, id, c.in.SkipOpenQuestions, func(report *app.Report) { c.notifier.say(ctx, progressOf(report)) })
	if err != nil {
		return nil, nil, err
	}
	return describe(report, c.maxChars()), report, nil
}

func describe(report *app.Report, maxChars int) *status {
	s := &status{
		OK: true, RunID: report.RunID, Status: report.Status, StopReason: report.StopReason, Response: nextStep(report),
		Nodes: nodeCounts{Nodes: report.Nodes, Reused: report.Reused}, Reports: report.ReportCount,
		ResumedFrom: report.ResumedFrom, SupersededBy: report.SupersededBy, Warnings: report.Warnings, Branches: report.Branches[:min(len(report.Branches), 2*listed)], Waiting: report.Waiting.Delays(),
	}
	if report.StopReason == facade.StopLimit {
		s.Limits = report.Limits
	}
	if report.Usage.InputTokens+report.Usage.OutputTokens > 0 {
		s.Usage = report.Usage
	}
	for _, n := range report.Failures {
		s.Failures = append(s.Failures, view.Line(fmt.Sprintf("%s %s: %v", n.ID, view.Line(n.Title(), lineChars/4), n.Failure), lineChars))
	}
	for _, failure := range report.Unhandled {
		fate := map[bool]string{false: "never awaited", true: "gave null"}[failure.Swallowed]
		s.Failures = append(s.Failures, view.Line(fmt.Sprintf("line %d, %s: %s", failure.Line, fate, failure.Message), lineChars))
	}
	for _, a := range report.Artifacts {
		at := len(s.Artifacts)
		if a.Primary {
			at = 0
		}
		s.Artifacts = slices.Insert(s.Artifacts, at, artifact{a.ID, a.Kind, a.Primary, a.Path})
	}
	for _, line := range report.State.Logs[max(0, len(report.State.Logs)-listed):] {
		s.LogTail = append(s.LogTail, view.Line(line, lineChars))
	}
	if report.Status == journal.Running {
		s.addProgress(report.State)
	}
	s.shrink(report.Nodes.Failed > listed)
	s.addQuestions(report.Waiting.Questions(), maxChars)

	if failure := report.Error; failure != nil {
		s.Error = &facade.Failure{
			Code: failure.Code, Message: cut(failure.Message, maxChars/4+1, `read the part "summary"`), Line: failure.Line, Column: failure.Column,
		}
	}
	var total int
	if s.Result, total = fit(report.Result, maxChars); total > 0 {
		s.ResultCut = fmt.Sprintf("This is the start of the result's text: %d of %d characters. Read on with ReadWorkflowOutput and offset %d.",
			maxChars, total, maxChars)
	}
	return s
}

func (s *status) addProgress(state *view.State) {
	s.Phase = view.Line(state.Phase, lineChars)
	for _, n := range state.Nodes {
		switch n.Status {
		case view.NodeQueued:
			s.Nodes.Queued++
		case view.NodeWaiting:
			s.Nodes.Waiting++
		case view.NodeRunning:
			if s.Nodes.Running++; len(s.Active) < listed {
				s.Active = append(s.Active, view.Line(n.ID+" "+n.Title(), lineChars/2))
			}
		}
	}
}

const moreNote = `Lists are shortened. ReadWorkflowOutput has them whole: the parts "nodes", "logs", "questions" and "summary".`

// shrink drops the least needed details until the status fits.
func (s *status) shrink(shortened bool) {
	s.Failures = s.Failures[:min(len(s.Failures), listed)]
	for ; ; shortened = true {
		if shortened {
			s.More = moreNote
		}
		switch {
		case len(plainjson.Text(s)) <= statusBytes:
			return
		case len(s.LogTail) > 0:
			s.LogTail = s.LogTail[1:]
		case len(s.Active) > 0:
			s.Active = s.Active[:len(s.Active)-1]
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
	}
}

// addQuestions adds the oldest question and hole, and as many more as fit.
func (s *status) addQuestions(waiting []view.Question, maxChars int) {
	for _, open := range waiting {
		text := func(text string) string { return cut(text, maxChars/8+1, `read the part "questions"`) }
		q := question{Name: view.Line(open.Name, lineChars), Line: open.Line, Context: text(open.Context), Type: text(open.Type)}
		list := &s.PendingQuestions
		if open.IsHole() {
			list, q.HoleID, q.Prompt = &s.Holes, open.ID, text(open.Message)
		} else {
			q.QuestionID, q.From, q.Question = open.ID, open.From, text(open.Message)
		}
		if len(open.Schema) <= maxChars/8 {
			q.Schema = open.Schema
		} else {
			q.Type += ` (the part "questions" has its schema)`
		}
		if len(*list) == 0 || s.More == "" && len(plainjson.Text(s))+len(plainjson.Text(q)) <= statusBytes {
			*list = append(*list, q)
		} else {
			s.More = moreNote
		}
	}
}

func nextStep(report *app.Report) string {
	switch {
	case report.SupersededBy != "":
		return "A successor has taken over; follow supersededBy."
	case report.StopReason == facade.StopLimit && report.Waiting == nil:
		return "It has reached a limit, and its finished work is kept. If your user agrees, ResumeWorkflowRun takes a higher one, up to the ceiling in their settings."
	case report.Status == journal.Stopped:
		return "It is stopped, and its finished work is kept. ResumeWorkflowRun goes on with it."
	case report.Status == journal.Errored:
		return "The script failed. Fix it with AmendWorkflow, which reuses the finished work. If the cause has passed, ResumeWorkflowRun runs what failed again."
	case report.Status == journal.Completed && report.Nodes.Failed > 0:
		return "It completed, but some nodes failed: weigh them before you trust the result. ResumeWorkflowRun with retry_failed runs them again."
	case report.Status == journal.Completed:
		return ""
	case slices.ContainsFunc(report.Waiting.Questions(), func(q view.Question) bool { return q.Choices != nil }):
		return "It needs an approval, which only your user can give, in a terminal: glmflow show " + view.ShortID(report.RunID)
	case report.Waiting.Questions() != nil:
		return `It needs an answer: use ResolveWorkflowQuestion, or FillWorkflowHole for a hole. A question from "script" is for your user to decide; ` +
			"to wait for other work meanwhile, use skip_open_questions."
	}
	return "It is still running. Wait with GetWorkflowRun; do not start it again."
}
