package app

import "github.com/glmflow/glmflow/goal"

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
