package view

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/journal"
)

// listedNodes bounds the failed and the repaired nodes that a Summary names.
const listedNodes = 50

// listedExits bounds the commands that it names for their exit codes. A script may well expect many of those.
const listedExits = 3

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
	// FailedChildCount counts the calls of workflow() that have thrown.
	FailedChildCount int `json:"failedChildCount,omitempty"`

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
		RunID:            run.ID,
		Name:             run.Name,
		Workspace:        run.Workspace,
		Status:           run.Status,
		StopReason:       run.StopReason,
		CreatedAt:        run.Created,
		UpdatedAt:        run.Updated,
		Model:            run.Launch.Model,
		Result:           run.Result,
		Error:            failureWithFlag(run.Failure),
		Nodes:            run.Nodes,
		Unhandled:        run.Unhandled,
		ReportCount:      run.Reports,
		Rejections:       run.Rejections,
		FailedChildCount: run.FailedChildren,
		Usage:            usageOf(run.Usage),
		GoalID:           run.Goal,
		ResumedFrom:      run.ResumedFrom,
		SupersededBy:     run.Successor,
		Undone:           run.Undone,
		Access:           run.Launch.Access,
		Branches:         run.Branches,
		Reused:           run.Reused,
		Reusable:         run.Reusable,
		Asks:             run.Asks,
		ActiveSeconds:    run.Active.Seconds(),
		Limits:           limitsOf(run.Launch.Budget),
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
