package app

import (
	"errors"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// CodeOf returns the kind of an error that a use case has returned.
func CodeOf(err error) refusal.Code {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused.Code
	}
	if _, ok := errors.AsType[*ScriptError](err); ok {
		return refusal.CompileFailed
	}
	if failure, ok := errors.AsType[*facade.Failure](err); ok {
		return refusal.Code(failure.Code)
	}
	switch {
	case errors.Is(err, journal.ErrNotFound):
		return refusal.RunNotFound
	case errors.Is(err, journal.ErrNoGoal):
		return refusal.GoalNotFound
	case errors.Is(err, journal.ErrOwned):
		return refusal.AlreadyRunning
	case errors.Is(err, workflow.ErrEnded):
		return refusal.NotResumable
	case errors.Is(err, workflow.ErrSuperseded):
		return refusal.Superseded
	case errors.Is(err, workflow.ErrUnstableFill):
		return refusal.FillIDsUnstable
	}
	return refusal.Refused
}
