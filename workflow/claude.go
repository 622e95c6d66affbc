package workflow

import (
	"errors"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/script/validate"
)

func (l *loop) isClaude(n *node) bool {
	return n.call.Op == facade.OpAsk && l.sites[n.call.Site].Dialect == facade.DialectClaude
}

// adaptToClaude gives an ask of that dialect the schema from its call, and the run's model in place of one that is not set up.
func (l *loop) adaptToClaude(n *node, ask *facade.Ask) *facade.Failure {
	if n.role.refusal != nil {
		return n.role.refusal
	}
	if !dialect.IsHonoured(ask.Model, l.header.Aliases) {
		ask.Model = l.launch.Model
	}
	if len(n.call.Args) < 2 {
		return nil
	}
	ask.Schema = n.call.Args[1]
	if _, err := validate.Compile(ask.Schema); err != nil {
		return facade.Failf(facade.ValidationFailed, "the schema cannot be used: %v", err)
	}
	return nil
}

// failIfRefused makes it the ask's failure, and so null in that dialect, when a provider refuses its request as such.
// Every other fault of a provider still stops the run.
func failIfRefused(outcome facade.Outcome, err error) (facade.Outcome, error) {
	if stop, ok := errors.AsType[*facade.Stop](err); ok && stop.Provider != nil && stop.Provider.Kind == "invalid_request" {
		return facade.Outcome{Failure: facade.Failf(facade.DriverError, "%s", stop.Message), State: outcome.State}, nil
	}
	return outcome, err
}
