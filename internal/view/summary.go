package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/journal"
)

// listedNodes bounds the failed and the repaired nodes that a Summary names.
const listedNodes = 50

// listedExits bounds the commands that it names for their exit codes. A script may well expect many of those.
const listedExits = 3

const listedTime = "2006-01-02 15:04"

// A Summary is a run as the commands print it with --json.
type Summary struct {
	RunID     string `json:"runId"`
	Name      string `json:"name"`
	Workspace string `json:"workspace"`
	// GoalID is set if the run belongs to a round of a goal.
	GoalID     string            `json:"goalId,omitempty"`
	Status     journal.Status    `json:"status"`
	StopReason facade.StopReason `json:"stopReason,omitempty"`
	CreatedAt  time.Time         `json:"createdAt"`
	UpdatedAt  time.Time         `json:"updatedAt"`
	// ResumedFrom is the run that this one retries or amends, and SupersededBy the one that took over.
	ResumedFrom  string `json:"resumedFrom,omitempty"`
	SupersededBy string `json:"supersededBy,omitempty"`
	// Undone says that glmflow undo has taken its changes back.
	Undone bool `json:"undone,omitempty"`
	// Waiting holds what the run waits for. A stopped run's questions can be answered before it resumes.
	Waiting Waits           `json:"waiting,omitempty"`
	Model   string          `json:"model,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *facade.Failure `json:"error,omitempty"`
	Nodes   journal.Nodes   `json:"nodes"`
	Usage   Usage           `json:"usage"`
	// Access is the most that its agents get, and Branches hold the work of isolated roles that was not merged.
	Access   facade.Access   `json:"access,omitempty"`
	Branches []facade.Branch `json:"branches,omitempty"`
	// Reused counts the replayed nodes that come from an earlier run.
	Reused int `json:"reused,omitempty"`
	// Reusable says that the run has paid for an answer which --reuse would have taken from an earlier run.
	Reusable bool `json:"reusable,omitempty"`
	// Asks and ActiveSeconds are what counts against the Limits, besides the Usage.
	Asks          int        `json:"asks,omitempty"`
	ActiveSeconds float64    `json:"activeSeconds,omitempty"`
	Limits        Limits     `json:"limits,omitzero"`
	Artifacts     []Artifact `json:"artifacts,omitempty"`
	// Unhandled holds the errors of branches that nothing awaited, and those that were swallowed.
	Unhandled   []facade.Failure `json:"unhandled,omitempty"`
	ReportCount int              `json:"reportCount,omitempty"`
	// Rejections counts the results that models submitted and that missed their schema.
	Rejections int `json:"rejections,omitempty"`

	// The rest comes from AddDetail. Repaired nodes succeeded after results that were rejected.
	Reports  []json.RawMessage `json:"reports,omitempty"`
	Failures []*Node           `json:"failures,omitempty"`
	Repaired []*Node           `json:"repaired,omitempty"`
	// FailedChildren are the workflows that the script ran and that threw, whether or not it caught that.
	FailedChildren []FailedChild `json:"failedChildren,omitempty"`
	// NonzeroExits counts the commands whose exit code is not 0, and Exited holds the last of them.
	NonzeroExits int     `json:"nonzeroExits,omitempty"`
	Exited       []*Node `json:"exited,omitempty"`
	// Saved is what the replayed and reused nodes would have cost again. Nil means nothing.
	Saved *Usage `json:"saved,omitempty"`
	// Queued counts the asks and commands that have yet to start.
	Queued int `json:"queued,omitempty"`
	// Fallbacks are the models that served asks in place of others.
	Fallbacks []Fallback `json:"fallbacks,omitempty"`
	// Remembered names the notes that the run has stored in the project's memory.
	Remembered []string `json:"remembered,omitempty"`
	// Warnings say where confinement does not hold, where finished work may be out of date or is a
	// fallback's, and whether the usage is an estimate.
	Warnings []string `json:"warnings,omitempty"`
}

// An Artifact is the latest version of an output, and a file that holds it.
type Artifact struct {
	ID          string `json:"id"`
	Kind        string `json:"kind"`
	Version     int    `json:"version"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Primary     bool   `json:"primary,omitempty"`
	ContentType string `json:"contentType"`
	// Path is empty if the file could not be written.
	Path string `json:"path,omitempty"`
}

// Summarize describes a run. It leaves the artifacts' paths to the caller.
func Summarize(run journal.Run) Summary {
	s := Summary{
		RunID:         run.ID,
		Name:          run.Name,
		Workspace:     run.Workspace,
		Status:        run.Status,
		StopReason:    run.StopReason,
		CreatedAt:     run.Created,
		UpdatedAt:     run.Updated,
		Model:         run.Launch.Model,
		Result:        run.Result,
		Error:         failureWithFlag(run.Failure),
		Nodes:         run.Nodes,
		Unhandled:     run.Unhandled,
		ReportCount:   run.Reports,
		Rejections:    run.Rejections,
		Usage:         usageOf(run.Usage),
		GoalID:        run.Goal,
		ResumedFrom:   run.ResumedFrom,
		SupersededBy:  run.Successor,
		Undone:        run.Undone,
		Access:        run.Launch.Access,
		Branches:      run.Branches,
		Reused:        run.Reused,
		Reusable:      run.Reusable,
		Asks:          run.Asks,
		ActiveSeconds: run.Active.Seconds(),
		Limits:        limitsOf(run.Launch.Budget),
	}
	for _, a := range run.Artifacts {
		s.Artifacts = append(s.Artifacts,
			Artifact{a.ID, a.Kind, a.Version, a.Title, a.Description, a.Primary, a.ContentType, ""})
	}
	return s
}

// AddDetail adds what only the run's events can tell.
func (s *Summary) AddDetail(state *State) {
	s.Reports, s.Fallbacks = state.Reports, slices.Clone(state.fallbacks)
	s.Remembered, s.FailedChildren = slices.Clone(state.remembered), slices.Clone(state.failedChildren)
	s.Warnings = slices.Concat(state.cautions(), state.warnings(), state.modelWarnings())
	ordered.AddOnce(&s.Warnings, state.told...)
	if !s.Status.IsFinal() {
		s.Queued = state.queued
	}
	if saved := usageOf(state.saved); saved.tokens() > 0 {
		s.Saved = &saved
	}
	for _, n := range state.Nodes {
		if n.Failure != nil && len(s.Failures) < listedNodes {
			s.Failures = append(s.Failures, n)
		} else if n.Status == NodeCompleted && n.Rejections > 0 && len(s.Repaired) < listedNodes {
			s.Repaired = append(s.Repaired, n)
		} else if n.ExitedNonzero() {
			s.NonzeroExits++
			s.Exited = append(s.Exited[max(0, len(s.Exited)-listedExits+1):], n)
		}
	}
}

// cautions say where confinement has not held, and what else concerns the run and none of its nodes.
func (s *State) cautions() (cautions []string) {
	for _, caution := range s.launch.Cautions {
		cautions = append(cautions, Clean(caution))
	}
	if s.controls != nil {
		cautions = append(cautions,
			"the repository's hooks or git settings changed during the run, and can run programs as you; "+
				"read them before you next use git: "+
				Line(strings.Join(slices.Compact(slices.Sorted(slices.Values(s.controls))), ", "), 2*lineWidth))
	}
	if s.distillingWarning != "" {
		cautions = append(cautions, s.distillingWarning)
	}
	return cautions
}

// Text tells how the run stands, without its result. program is the one that it runs.
func (s *Summary) Text(program *facade.Program) string { return s.standingText(program) + s.nextStep() }

// ChatText tells how the run of a chat has ended, without what the chat has shown as it happened.
func (s *State) ChatText(summary Summary, program *facade.Program) string {
	summary.Failures, summary.Waiting, summary.Saved = nil, nil, nil
	summary.Nodes.Failed = 0
	summary.Warnings = s.cautions()
	return strings.TrimSuffix(summary.standingText(program), "\n")
}

func (s *Summary) standingText(program *facade.Program) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s: %s executed", Named(s.Name, s.RunID), s.state(), count(s.Nodes.Executed, "node"))
	if s.Reused > 0 {
		fmt.Fprintf(&b, ", %d reused", s.Reused)
	}
	if s.Nodes.Replayed > s.Reused {
		fmt.Fprintf(&b, ", %d replayed", s.Nodes.Replayed-s.Reused)
	}
	if s.Queued > 0 {
		fmt.Fprintf(&b, ", %d queued", s.Queued)
	}
	if s.Nodes.Failed > 0 {
		fmt.Fprintf(&b, ", %d failed", s.Nodes.Failed)
	}
	if s.NonzeroExits > 0 {
		fmt.Fprintf(&b, ", %d exited non-zero", s.NonzeroExits)
	}
	b.WriteString(s.Usage.text() + "\n" + s.Usage.cachingLine())
	if s.Saved != nil {
		fmt.Fprintf(&b, "saved by not repeating work: %s\n", strings.TrimPrefix(s.Saved.text(), "; "))
	}
	for _, n := range s.Failures {
		fmt.Fprintf(&b, "failed: %s%s\n", n.Heading(), n.details())
	}
	if more := s.Nodes.Failed - len(s.Failures); more > 0 {
		fmt.Fprintf(&b, "failed: %d more, listed by: glmflow show %s\n", more, ShortID(s.RunID))
	}
	for _, child := range s.FailedChildren[:min(len(s.FailedChildren), listedNodes)] {
		fmt.Fprintf(&b, "failed: %s\n", child.line())
	}
	for _, n := range s.Exited {
		fmt.Fprintf(&b, "exited: %s%s\n", n.Heading(), n.details())
	}
	for _, n := range s.Repaired {
		fmt.Fprintf(&b, "repaired: %s%s\n", n.Heading(), n.details())
	}
	b.WriteString(unhandledText(program, s.Unhandled))
	if s.ReportCount > 0 {
		fmt.Fprintf(&b, "reports: %d, printed by: glmflow show %s --reports\n", s.ReportCount, ShortID(s.RunID))
	}
	for _, a := range s.Artifacts {
		fmt.Fprintf(&b, "artifact %s: %s\n", a.ID, Clean(a.Path))
	}
	if s.Remembered != nil {
		fmt.Fprintf(&b, "remembered: %s, listed by: glmflow memory list\n", Line(strings.Join(s.Remembered, ", "), lineWidth))
	}
	for _, branch := range s.Branches {
		if branch.Problem != "" {
			fmt.Fprintf(&b, "warning: not all the work of %s is on a branch: %s\n",
				Line(branch.Role, labelWidth), indent(branch.Problem, "  "))
		} else {
			fmt.Fprintf(&b, "not merged: %s of %s, on the branch %s\n",
				count(branch.Files, "file"), Line(branch.Role, labelWidth), Clean(branch.Name))
		}
		if branch.Note != "" {
			fmt.Fprintf(&b, "  %s\n", Clean(branch.Note))
		}
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", warning)
	}
	if s.Reusable {
		b.WriteString("note: an earlier run of this workflow has answers that still hold; with --reuse they cost nothing\n")
	}
	b.WriteString(s.Waiting.text())
	switch {
	case s.Status == journal.Errored:
		b.WriteString(failureText(program, "error", s.Error))
	case s.Status == journal.Stopped && s.Error != nil:
		fmt.Fprintf(&b, "cause: %s\n", indent(s.Error.Message, "  "))
	}
	return b.String()
}

func (s *Summary) nextStep() string {
	switch {
	case s.SupersededBy != "":
		return fmt.Sprintf("Its successor is %s.\n", ShortID(s.SupersededBy))
	case s.Undone && s.GoalID == "":
		return fmt.Sprintf("It was undone. To do the work that wrote anything again: %s\n", s.ResumeCommand())
	case s.Status == journal.Stopped:
		return fmt.Sprintf("Finished work is kept. To go on: %s\n", s.ResumeCommand())
	case s.GoalID != "" || s.Nodes.Executed+s.Nodes.Replayed == 0:
	case s.Status == journal.Errored:
		return fmt.Sprintf(
			"Finished work is kept. To try again: %s\nTo repeat finished work too, add: --rerun PHASE, "+
				"or a node's id\nAfter an edit: glmflow amend %s FILE\n", s.ResumeCommand(), ShortID(s.RunID))
	case s.Status == journal.Completed && s.Nodes.Failed > 0:
		return fmt.Sprintf("To run the failed nodes again: %s --retry-failed\n", s.ResumeCommand())
	}
	return ""
}

// ResumeCommand returns the command that goes on with the run.
func (s *Summary) ResumeCommand() string {
	if s.GoalID != "" {
		return "glmflow goal resume " + ShortID(s.GoalID)
	}
	return "glmflow resume " + ShortID(s.RunID)
}

func (s *Summary) state() string {
	if s.Status == journal.Running && len(s.Waiting) > 0 {
		if s.Waiting[0].Question == nil {
			return fmt.Sprintf("running (waits for the %s)", s.Waiting[0].Delay.Reason)
		}
		return "running (needs an answer)"
	}
	if s.StopReason != "" {
		return fmt.Sprintf("%s (%s)", s.Status, s.StopReason)
	}
	return string(s.Status)
}

// Steps lists a run's nodes under their phases, and its latest logs.
func (s *State) Steps(status journal.Status) string {
	var b strings.Builder
	phase := ""
	for _, n := range s.Nodes {
		if n.Phase != phase && n.Phase != "" {
			phase = n.Phase
			fmt.Fprintf(&b, "== %s\n", Line(phase, lineWidth))
		}
		state := n.Word()
		if status != journal.Running && n.Status != NodeCompleted && n.Status != NodeFailed {
			state = "unfinished"
		}
		if n.isReused() {
			state = "reused"
		}
		fmt.Fprintf(&b, "%-10s %s%s\n", state, n.Heading(), n.details())
		if why := n.HeldUp(); why != "" && status == journal.Running {
			fmt.Fprintf(&b, "           %s\n", Line(why, 2*lineWidth))
		}
		if n.Match != nil {
			fmt.Fprintf(&b, "           %s\n", n.why())
		}
	}
	for _, child := range s.failedChildren {
		fmt.Fprintf(&b, "%-10s %s\n", NodeFailed, child.line())
	}
	for _, text := range s.Logs {
		fmt.Fprintf(&b, "log        %s\n", indent(text, "           "))
	}
	return b.String()
}

// Table lists runs, a line each.
func Table(runs []Summary) string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RUN\tSTATUS\tSTARTED\tNODES\tTOKENS\tNAME")
	for i := range runs {
		s := &runs[i]
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\n", ShortID(s.RunID), s.state(),
			s.CreatedAt.Local().Format(listedTime),
			s.Nodes.Executed+s.Nodes.Replayed, s.Usage.InputTokens+s.Usage.OutputTokens, Line(ShortIDs(s.Name), lineWidth))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return b.String()
}
