package view

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
)

// LimitsText tells in one line how much the run has used of each of its limits.
func (s *Summary) LimitsText() string {
	return "used: " + s.Limits.usedText(s.Asks, s.Usage, s.ActiveSeconds) + "\n"
}

// usedText names the asks and the time that are used, and whatever else has a limit.
func (l Limits) usedText(asks int, usage Usage, activeSeconds float64) string {
	seconds := func(n float64) string { return duration(time.Duration(n * float64(time.Second))) }
	parts := []string{count(asks, "ask")}
	if l.MaxAsks > 0 {
		parts[0] = fmt.Sprintf("%d of %s", asks, count(l.MaxAsks, "ask"))
	}
	if l.MaxTokens > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d tokens", usage.tokens(), l.MaxTokens))
	}
	if l.MaxCostUSD > 0 && usage.CostUSD != nil {
		parts = append(parts, fmt.Sprintf("$%.4f of $%g", *usage.CostUSD, l.MaxCostUSD))
	}
	active := seconds(activeSeconds)
	if l.TimeoutSeconds > 0 {
		active += " of " + seconds(l.TimeoutSeconds)
	}
	return strings.Join(append(parts, active), ", ")
}

// namesOf returns the flag and the input over MCP that raise a limit. They are empty if it is no part of a budget.
func namesOf(limit facade.Limit) (flag, input string) {
	switch limit {
	case facade.LimitAsks:
		return "--max-asks", "max_asks"
	case facade.LimitTokens:
		return "--max-tokens", "max_tokens"
	case facade.LimitCost:
		return "--max-cost", "max_cost"
	case facade.LimitTime:
		return "--timeout", "timeout_seconds"
	}
	return "", ""
}

// HowToRaise returns the message of a stop at a limit, with what raises that. A *facade.Stop that names no limit is
// a goal's, at its last round.
func HowToRaise(err error) string {
	stop, isStop := errors.AsType[*facade.Stop](err)
	if !isStop {
		return err.Error()
	}
	flag, input := namesOf(stop.Limit)
	return fmt.Sprintf("%s (%s, or %s over MCP)", stop.Message, cmp.Or(flag, "--max-rounds"), cmp.Or(input, "max_rounds"))
}

// withFlag adds to the reason for a stop the flag that raises its limit, if it has one.
func withFlag(reason string, limit facade.Limit) string {
	if flag, _ := namesOf(limit); flag != "" {
		return reason + " (" + flag + ")"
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
