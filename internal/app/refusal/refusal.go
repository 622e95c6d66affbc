// Package refusal holds the errors by which a use case says no, each with a code that programs can
// branch on. The codes appear in the replies of the MCP server and the web view, so none may change.
package refusal

import "fmt"

// A Code is a kind of refusal. It has ZCode's name, where ZCode has one.
type Code string

// The codes, each with what it says.
const (
	// AboveCeiling: a model asked for a limit above what the settings let it have.
	AboveCeiling Code = "above_ceiling"
	// AlreadyResolved: the question has its answer.
	AlreadyResolved Code = "already_resolved"
	// AlreadyRunning: a process owns the run or the goal.
	AlreadyRunning Code = "already_running"
	// ArtifactNotFound: the run has no artifact of that id.
	ArtifactNotFound Code = "artifact_not_found"
	// CompileFailed: the check found faults in the script; the error is a *ScriptError.
	CompileFailed Code = "compile_failed"
	// FillIDsUnstable: a hole's body changes the script around the hole.
	FillIDsUnstable Code = "fill_ids_unstable"
	// GoalNotFound: no goal has that id.
	GoalNotFound Code = "goal_not_found"
	// HoleNotWaiting: the run is not waiting at that hole.
	HoleNotWaiting Code = "hole_not_waiting"
	// InvalidAnswer: the answer does not fit the question.
	InvalidAnswer Code = "invalid_answer"
	// InvalidInput: a value is malformed, or does not go with the others.
	InvalidInput Code = "invalid_input"
	// LimitReached: a resume would stop again at once, at a limit that it has not raised.
	LimitReached Code = "limit_reached"
	// ModelNotAvailable: a model that is needed is unknown, or not set up.
	ModelNotAvailable Code = "model_not_available"
	// NeedsPerson: a model asked for what only the user may approve.
	NeedsPerson Code = "needs_person"
	// NodeNotFound: the run has no such node.
	NodeNotFound Code = "node_not_found"
	// NotARepository: a role is isolated, and the workspace is in no git repository.
	NotARepository Code = "not_a_repository"
	// NotConfined: the settings ask for confinement that this machine cannot give.
	NotConfined Code = "not_confined"
	// NotResumable: there is nothing in the run to go on with.
	NotResumable Code = "not_resumable"
	// NotRewindable: the run cannot go back to that turn.
	NotRewindable Code = "not_rewindable"
	// NotUndoable: a goal would still go on from the run.
	NotUndoable Code = "not_undoable"
	// OutsideRoots: the folder is not among those that the MCP server may work in.
	OutsideRoots Code = "outside_roots"
	// PriceUnknown: a limit on cost is set, and a model has no price.
	PriceUnknown Code = "price_unknown"
	// Refused: no other code fits.
	Refused Code = "refused"
	// RoleNotFound: the script names a role that no usable file defines.
	RoleNotFound Code = "role_not_found"
	// RunNotFound: no run has that id.
	RunNotFound Code = "run_not_found"
	// RunNotInFlight: the run waits for nothing, and never will.
	RunNotInFlight Code = "run_not_in_flight"
	// ScriptUnchanged: an amendment would change nothing.
	ScriptUnchanged Code = "script_unchanged"
	// StillRunning: the run was asked to stop or to change its concurrency, and has not done so yet.
	StillRunning Code = "still_running"
	// Superseded: a successor has taken over from the run.
	Superseded Code = "superseded"
	// UnknownPhase: the script has no such phase or site to run again.
	UnknownPhase Code = "unknown_phase"
	// UnknownQuestion: the run has no such open question.
	UnknownQuestion Code = "unknown_question"
	// WorkflowNotFound: no saved workflow has that name.
	WorkflowNotFound Code = "workflow_not_found"
	// RetuneUnchanged: the run has that concurrency already.
	RetuneUnchanged Code = "workflow_retune_unchanged"
)

// An Error is a refusal.
type Error struct {
	// Code is for programs.
	Code Code
	// Message is for people. It names the cause and the next step.
	Message string
}

func (e *Error) Error() string { return e.Message }

// New returns an *Error with a formatted message.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
