package facade

import "time"

// A Dispatch is what the journal knows of a task that an executor has sent to another machine. With it,
// the next launch finds work that went on while no process owned the run.
type Dispatch struct {
	// ID names the work on the other machine. Empty means that there is none.
	ID string `json:"id,omitempty"`
	// Steps counts the steps of that work that the journal has.
	Steps int `json:"steps,omitempty"`
	// State identifies the files of an isolated role's checkout after those steps.
	State string `json:"state,omitempty"`
	// Left is what the work may still spend. The run keeps that much of its budget from other tasks.
	Left Allowance `json:"left,omitzero"`
}

// An Allowance is the part of a run's budget that a task may use without asking.
type Allowance struct {
	// Tokens counts input and output. It is zero if the run has no limit on tokens.
	Tokens int64 `json:"tokens,omitempty"`
	// CostUSD is zero if the run has no limit on cost.
	CostUSD float64 `json:"costUsd,omitempty"`
	// Time is zero if the run has no limit on time.
	Time time.Duration `json:"time,omitempty"`
	// Subagents is how many subagents the task may start.
	Subagents int `json:"subagents,omitempty"`
}

// Covers reports whether a task that has used this much may send another request.
func (a Allowance) Covers(used Usage) bool {
	if a.Tokens != 0 && used.InputTokens+used.OutputTokens >= a.Tokens {
		return false
	}
	if a.CostUSD == 0 {
		return true
	}
	// Tokens with no price can be held only by a limit on tokens.
	return used.CostUSD < a.CostUSD && (!used.Unpriced || a.Tokens > 0)
}

// After returns what is left once a step is taken. In the result, zero means that nothing is left.
func (a Allowance) After(step Progress) Allowance {
	a.Tokens = max(0, a.Tokens-step.Usage.InputTokens-step.Usage.OutputTokens)
	a.CostUSD = max(0, a.CostUSD-step.Usage.CostUSD)
	if step.StartsSubagent {
		a.Subagents = max(0, a.Subagents-1)
	}
	return a
}

// Place says where a site's calls are carried out in a run that has workers. Empty means with the run's owner.
type Place string

// The places of a site, besides the owner.
const (
	// PlaceWorker is for a call that goes to a worker.
	PlaceWorker Place = "worker"
	// PlaceEither is for a call on a role whose persona only a run can tell.
	PlaceEither Place = "either"
)
