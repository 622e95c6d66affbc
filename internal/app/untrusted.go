package app

import (
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/executor/host"
)

// An Origin says whether a script came from the user, or from a model over MCP.
type Origin struct {
	// Untrusted says that it came from a model.
	Untrusted bool
	// Unconfined are the commands of an untrusted script that the user is to be asked to free.
	Unconfined []string
}

// OriginOfModel is the Origin of every script, argument and answer that a model sends. They are never
// trusted: their commands run confined, and they cannot give an approval. unconfined names the
// commands that the model asks the user to free from confinement, and may be nil.
func OriginOfModel(unconfined []string) Origin {
	return Origin{Untrusted: true, Unconfined: unconfined}
}

// GoalOfModel marks a goal as one that a model has set, whose checks and workflow are not trusted.
func GoalOfModel(spec goal.Spec) goal.Spec {
	spec.Untrusted = true
	return spec
}

// Confined returns those of a run's commands that are confined unless they are approved.
func (a *App) Confined(report *Report) []string {
	settings := a.env.Settings
	if host.Unconfined(settings) != nil || !report.untrusted || report.Access == facade.AccessFull {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(report.Program.Plan.Commands), settings.IsAllowed)
}
