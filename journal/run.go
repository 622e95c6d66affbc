package journal

import (
	"time"

	"github.com/glmflow/glmflow/facade"
)

// A Run is the summary of a run's events.
type Run struct {
	// ID is the run's whole id, which starts with IDPrefix.
	ID string `json:"id"`
	// Name is its label for people.
	Name string `json:"name"`
	// Workflow is the Header's.
	Workflow string `json:"workflow,omitempty"`
	// Workspace is the absolute path of the folder that it works in.
	Workspace string `json:"workspace"`
	// Checkout is the folder that it works in instead, if it is a goal's. Empty means the Workspace itself.
	Checkout string `json:"checkout,omitempty"`
	// Goal is the id of the goal that it works for. Empty means none.
	Goal string `json:"goal,omitempty"`
	// ResumedFrom is the run that this one retries or amends. Empty means that it is no successor.
	ResumedFrom string `json:"resumedFrom,omitempty"`
	// Follows is the run just before this one in the chain of a run and its successors. It differs from
	// ResumedFrom if that run had a successor already.
	Follows string `json:"follows,omitempty"`
	// Successor is the run that has taken over from this one. Empty means that none has.
	Successor string `json:"-"`
	// Created is the time of its first event.
	Created time.Time `json:"created"`
	// Updated is the time of its latest event.
	Updated time.Time `json:"updated"`
	// Undone says that its changes to the workspace were taken back, or some of them.
	Undone bool `json:"-"`
	// Events is how many events the run has.
	Events int64 `json:"events"`
	// Launch holds the settings of the latest start or resume.
	Launch Launch `json:"launch"`
	// Launches counts the start and the resumes.
	Launches int `json:"launches"`
	// Ending says how the latest launch ended. It has the status Running while a process owns the run. A run
	// whose owner died has stopped as interrupted.
	Ending `json:"-"`
	// Nodes counts the script's calls that have ended.
	Nodes Nodes `json:"nodes"`
	// Usage is what the run has spent on models, over all launches.
	Usage facade.Usage `json:"usage"`
	// Asks counts the asks that were started, and their subagents.
	Asks int `json:"asks,omitempty"`
	// Active is how long the run has been running, over all launches. Journal.Run counts it up to now for a run
	// that is running, and up to its last sign of life for one that was killed.
	Active time.Duration `json:"active,omitempty"`
	// LastSign is the latest sign of life of a launch that has not ended, or was killed. Nil means that its events
	// tell as much.
	LastSign *Sign `json:"-"`
	// Reused counts the calls that took their outcome from an earlier run.
	Reused int `json:"reused,omitempty"`
	// Waits counts the events that began a wait for a quota or the network.
	Waits int `json:"waits,omitempty"`
	// Artifacts holds the latest version of each output, in the order of their first versions.
	Artifacts []Artifact `json:"artifacts,omitempty"`
	// Questions counts the questions that were ever raised, answered or not.
	Questions int `json:"questions,omitempty"`
	// Reports counts the items that the script has passed to report().
	Reports int `json:"reports,omitempty"`
	// Rejections counts the results that models submitted and that missed their schema.
	Rejections int `json:"rejections,omitempty"`
	// FailedChildren counts the calls of workflow() that have thrown, whether or not the script caught that.
	FailedChildren int `json:"failedChildren,omitempty"`
}

// Nodes counts the calls of a script that it awaited and that have their outcome.
type Nodes struct {
	// Executed got their outcome in the latest launch.
	Executed int `json:"executed"`
	// Replayed got it in a launch before that, or took it from an earlier run.
	Replayed int `json:"replayed"`
	// Failed are those of both kinds that failed, whether or not the script caught the error.
	Failed int `json:"failed"`
}
