package workflow

import (
	"errors"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/script/validate"
)

// adaptToClaude completes an ask in Claude Code's dialect. Its schema is its call's second argument, and
// the run's model replaces a short name that is none of the user's aliases.
func adaptToClaude(n *node, ask *facade.Ask, runModel string, aliases []string) *facade.Failure {
	if n.role.refusal != nil {
		return n.role.refusal
	}
	if !dialect.IsHonoured(ask.Model, aliases) {
		ask.Model = runModel
	}
	if ask.Effort != "" && !slices.Contains(facade.Efforts(), strings.ToLower(ask.Effort)) {
		return facade.Unresolvedf(facade.DriverError,
			"there is no effort %.60q; write one of %s", ask.Effort, strings.Join(facade.Efforts(), ", "))
	}
	ask.Effort = strings.ToLower(ask.Effort)
	if len(n.call.Args) < 2 {
		return nil
	}
	ask.Schema = validate.AsStandard(n.call.Args[1])
	if _, err := validate.Compile(ask.Schema); err != nil {
		return facade.Unresolvedf(facade.ValidationFailed, "the schema cannot be used: %v", err)
	}
	return nil
}

// failIfRefused turns a provider's refusal of an invalid request into the ask's failure, which a
// script in that dialect sees as null. Every other fault of a provider still stops the run.
func failIfRefused(outcome facade.Outcome, err error) (facade.Outcome, error) {
	stop, ok := errors.AsType[*facade.Stop](err)
	if !ok || stop.Provider == nil || stop.Provider.Kind != "invalid_request" {
		return outcome, err
	}
	failure := facade.Failf(facade.DriverError, "%s", stop.Message)
	failure.ProviderStop = stop.Provider
	return facade.Outcome{Failure: failure, State: outcome.State}, nil
}
