package journal

import (
	"encoding/json"

	"github.com/glmflow/glmflow/facade"
)

// Status is the state of a run.
type Status string

// The states of a run. A stopped run can be resumed, and any run can have a successor.
const (
	// Running means that a live process owns the run.
	Running Status = "running"
	// Completed means that the script has returned.
	Completed Status = "completed"
	// Errored means that the script has failed.
	Errored Status = "errored"
	// Stopped means that the run was stopped or killed before the script ended.
	Stopped Status = "stopped"
)

// IsFinal reports whether a run with this status will never do more.
func (s Status) IsFinal() bool { return s == Completed || s == Errored }

// An Ending says how a launch ended.
type Ending struct {
	// Status is the state that the run was left in.
	Status Status `json:"status"`
	// StopReason says who or what stopped the run. It is empty unless Status is Stopped.
	StopReason facade.StopReason `json:"stopReason,omitempty"`
	// Result is the JSON of what the script returned. It is nil if the script returned nothing.
	Result json.RawMessage `json:"result,omitempty"`
	// Failure is the error that ended or stopped the run. Nil means none.
	Failure *facade.Failure `json:"failure,omitempty"`
	// Unhandled holds the errors that the script never saw: those of branches that nothing awaited, and those
	// that were turned into null.
	Unhandled []facade.Failure `json:"unhandled,omitempty"`
	// Reusable says that the launch has paid for an ask whose earlier answer still held, as it lacked Reuse.
	Reusable bool `json:"reusable,omitempty"`
	// Released says that the checkouts of the run's isolated roles have been cleaned up, or kept for a resume.
	Released bool `json:"released,omitempty"`
	// Branches are the git branches that hold those roles' work which was not merged.
	Branches []facade.Branch `json:"branches,omitempty"`
	// Controls lists the repository's hooks and git settings that changed during the launch. They can run
	// commands later, so people should look at them.
	Controls []string `json:"controls,omitempty"`
}
