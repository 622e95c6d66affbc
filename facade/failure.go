package facade

import (
	"fmt"
	"time"
)

// Code says what kind of failure happened. Scripts read it as the error's code property.
type Code string

// Failures that a script can catch.
const (
	ValidationFailed             Code = "ValidationFailed"
	ResultNotSubmitted           Code = "ResultNotSubmitted"
	ContextLimit                 Code = "ContextLimit"
	DriverError                  Code = "DriverError"
	WorldReadCapExceeded         Code = "WorldReadCapExceeded"
	ArtifactSourceMissing        Code = "ArtifactSourceMissing"
	ArtifactPathOutsideWorkspace Code = "ArtifactPathOutsideWorkspace"
	ArtifactTooLarge             Code = "ArtifactTooLarge"
	ArtifactVersionCapExceeded   Code = "ArtifactVersionCapExceeded"
	ChannelClosed                Code = "ChannelClosed"
	// RoleNotFound is for an agentType of Claude Code's dialect that no file defines.
	RoleNotFound Code = "RoleNotFound"
	// Skipped is for an ask that someone has ended from outside the script.
	Skipped Code = "Skipped"
	// AskLimitExceeded is for an ask that was ended at its timeoutMs, maxTurns or maxCost.
	AskLimitExceeded Code = "AskLimitExceeded"
)

// Failures that a script can catch from a file or Markdown artifact, and that end the run
// when they come from a preset.
const (
	ArtifactKindMismatch    Code = "ArtifactKindMismatch"
	ArtifactCapExceeded     Code = "ArtifactCapExceeded"
	ArtifactPrimaryConflict Code = "ArtifactPrimaryConflict"
)

// Failures that end the run as errored. So does an uncaught error, as a DriverError.
const (
	ArtifactSpecInvalid Code = "ArtifactSpecInvalid"
	ArtifactRedeclared  Code = "ArtifactRedeclared"
	ArtifactUndeclared  Code = "ArtifactUndeclared"
	ReportCapExceeded   Code = "ReportCapExceeded"
	InputHashMismatch   Code = "InputHashMismatch"
	DuplicateActorName  Code = "DuplicateActorName"
	MissingAskSpec      Code = "MissingAskSpec"
	ChannelDeadlock     Code = "ChannelDeadlock"
	ScriptStalled       Code = "ScriptStalled"
	// ScriptRunaway is for a script that passed its limit of memory, or of time between two waits.
	ScriptRunaway Code = "ScriptRunaway"
)

// Codes that a stopped run reports. The script never sees them.
const (
	ProviderStop Code = "ProviderStop"
	Interrupted  Code = "Interrupted"
)

// A Failure is a fault that belongs to the script: it is journaled, and thrown into the script
// or ends the run. Faults of the machinery are a Stop instead.
type Failure struct {
	// Code is the kind of failure.
	Code Code `json:"code"`
	// Message names the cause and the next step.
	Message string `json:"message"`
	// Violations say how the last submitted result missed its schema.
	Violations []Violation `json:"violations,omitempty"`
	// FinalText is what the agent said instead of submitting a result.
	FinalText string `json:"finalText,omitempty"`
	// Mismatch is set when a replay did not repeat the run.
	Mismatch *Mismatch `json:"mismatch,omitempty"`
	// ProviderStop is the refusal by which a provider stopped the run.
	ProviderStop *ProviderFault `json:"providerStop,omitempty"`
	// Limit is the one to raise, for a run that has stopped at its budget.
	Limit Limit `json:"limit,omitempty"`
	// Swallowed says that parallel or pipeline caught the failure, and gave the script null instead.
	Swallowed bool `json:"swallowed,omitempty"`
	// Unresolved says that the call names what is not there: a role, a workflow, an effort or a usable schema.
	// No agent has failed, so parallel and pipeline throw it on.
	Unresolved bool `json:"unresolved,omitempty"`
	// Line is the place in the script's file, from 1. Zero means unknown.
	Line int `json:"line,omitempty"`
	// Column counts from 1 in that line.
	Column int `json:"column,omitempty"`
}

// Failf makes a Failure with a formatted message.
func Failf(code Code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// A FailedChild is a call of workflow() that has thrown.
type FailedChild struct {
	// Site is the id of that call's place in the plan.
	Site string `json:"site"`
	// Child is the name of the workflow. It is empty if the script computed something that is no name.
	Child string `json:"child"`
	// Error is what was thrown.
	Error Failure `json:"error"`
}

// Unresolvedf makes a Failure that is Unresolved.
func Unresolvedf(code Code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...), Unresolved: true}
}

func (f *Failure) Error() string { return string(f.Code) + ": " + f.Message }

// A Violation is one way in which a value misses its schema.
type Violation struct {
	// Path is like "$.rows[2].id".
	Path string `json:"path"`
	// Expected describes what the schema wants there.
	Expected string `json:"expected"`
	// Got describes what the value has there.
	Got string `json:"got"`
}

func (v Violation) String() string {
	return fmt.Sprintf("%s: expected %s, got %s", v.Path, v.Expected, v.Got)
}

// A Mismatch holds the journaled key of a node and the key that a replay gave it.
type Mismatch struct {
	// Expected is the key in the journal.
	Expected string `json:"expected"`
	// Got is the replay's key. Empty means that the replay made no such call.
	Got string `json:"got"`
}

// StopReason says why a run stopped.
type StopReason string

// The reasons for which a run stops resumably.
const (
	StopInterrupted StopReason = "interrupted"
	StopUser        StopReason = "user"
	StopModel       StopReason = "model"
	StopProvider    StopReason = "provider"
	StopLimit       StopReason = "limit"
	StopMachine     StopReason = "machine"
	// StopSuperseded is for a run that a successor took over from.
	StopSuperseded StopReason = "superseded"
)

// A Limit names one of the limits of a budget. A front can name its own way to raise it, such as a flag.
type Limit string

// The limits that can stop a run.
const (
	LimitAsks   Limit = "asks"
	LimitTokens Limit = "tokens"
	LimitCost   Limit = "cost"
	LimitTime   Limit = "time"
)

// A Stop is a fault of the machinery, or a wish to pause. It stops the run resumably and
// leaves its unfinished nodes unfinished. The script never sees it.
type Stop struct {
	// Reason says who or what stopped the run.
	Reason StopReason
	// Message names the cause and the next step.
	Message string
	// Provider is set when Reason is StopProvider.
	Provider *ProviderFault
	// Limit is the one to raise, if the run's budget is the cause.
	Limit Limit
}

func (s *Stop) Error() string { return s.Message }

// A ProviderFault is a model provider's refusal that no retry would cure.
type ProviderFault struct {
	// Kind is quota, auth, not_configured, model_unavailable, invalid_request or other.
	Kind string `json:"kind"`
	// ProviderID is the provider's name in the settings.
	ProviderID string `json:"providerId,omitempty"`
	// ModelID is the model that was asked.
	ModelID string `json:"modelId,omitempty"`
	// ProviderCode is the provider's own code for the refusal.
	ProviderCode string `json:"providerCode,omitempty"`
	// RawMessage is the provider's own wording.
	RawMessage string `json:"rawMessage,omitempty"`
	// ResetAt is when a spent quota returns. Zero means unknown.
	ResetAt time.Time `json:"resetAt,omitzero"`
}
