package view

import "github.com/glmflow/glmflow/facade"

// withFlag adds to the reason for a stop the flag that raises its limit, if it has one.
func withFlag(reason string, limit facade.Limit) string {
	switch limit {
	case facade.LimitAsks:
		return reason + " (--max-asks)"
	case facade.LimitTokens:
		return reason + " (--max-tokens)"
	case facade.LimitCost:
		return reason + " (--max-cost)"
	case facade.LimitTime:
		return reason + " (--timeout)"
	}
	return reason
}

// failureWithFlag does the same to a copy of a run's failure, which may be nil.
func failureWithFlag(failure *facade.Failure) *facade.Failure {
	if failure == nil {
		return nil
	}
	shown := *failure
	shown.Message = withFlag(failure.Message, failure.Limit)
	return &shown
}
