package workflow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// maxTimeout is the longest timeoutMs, as for a sleep.
const maxTimeout = 365 * 24 * time.Hour

// urgentTimeout is the longest timeoutMs at which a wait of a few seconds may well fail an ask.
const urgentTimeout = time.Minute

// askOptions are the second argument of an ask. A limit that is zero is none.
type askOptions struct {
	// timeout bounds the time from the ask's start, over all its tries.
	timeout time.Duration
	// maxTurns bounds its model's replies.
	maxTurns int
	// maxCost bounds what it spends, in dollars.
	maxCost float64
	// access narrows its role's. Empty changes nothing.
	access facade.Access
	// refusal says why the argument cannot be used. The ask then fails.
	refusal *facade.Failure
}

// optionsOf reads those of an ask. In Claude Code's dialect it has none: the second argument is its schema.
func optionsOf(call facade.Call, site *facade.Site) askOptions {
	if call.Op != facade.OpAsk || len(call.Args) < 2 || site.Dialect == facade.DialectClaude {
		return askOptions{}
	}
	// JSON makes null of NaN and Infinity, so a member that is null is not one that was left out.
	var members map[string]json.RawMessage
	var given struct {
		TimeoutMs, MaxTurns, MaxCost *float64
		Access                       facade.Access
	}
	decoder := json.NewDecoder(bytes.NewReader(call.Args[1]))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&given) != nil || call.Arg(1, &members) != nil {
		return refusedOptions("the options of an ask are the numbers timeoutMs, maxTurns and maxCost, and access")
	}
	limits := map[string]float64{}
	for _, limit := range []struct {
		name  string
		value *float64
	}{{"timeoutMs", given.TimeoutMs}, {"maxTurns", given.MaxTurns}, {"maxCost", given.MaxCost}} {
		if members[limit.name] == nil && limit.value == nil {
			continue
		}
		if limit.value == nil || *limit.value <= 0 {
			return refusedOptions("%s must be a finite number above zero; leave it out for no limit", limit.name)
		}
		limits[limit.name] = *limit.value
	}
	switch turns := limits["maxTurns"]; {
	case turns != math.Trunc(turns):
		return refusedOptions("maxTurns must be a whole number")
	case given.Access != "" && given.Access != facade.AccessReadOnly:
		return refusedOptions(`the access of one ask can only be "read-only"`)
	}
	return askOptions{
		timeout:  time.Duration(math.Ceil(min(limits["timeoutMs"]*float64(time.Millisecond), float64(maxTimeout)))),
		maxTurns: int(min(limits["maxTurns"], math.MaxInt32)),
		maxCost:  limits["maxCost"],
		access:   given.Access,
	}
}

func refusedOptions(format string, args ...any) askOptions {
	return askOptions{refusal: facade.Failf(facade.DriverError, format, args...)}
}

// keyedArgs returns the arguments that are part of the node's key. An ask's limits are not, so that an edit
// to them outdates no finished work.
func (n *node) keyedArgs() []json.RawMessage {
	if n.options == (askOptions{}) || n.options.refusal != nil {
		return n.call.Args
	}
	args := n.call.Args[:1:1]
	if n.options.access != "" {
		args = append(args, json.RawMessage(n.options.access))
	}
	return args
}

// watchTime has a running ask ended when its time is up, and returns what stops the watch.
func (n *node) watchTime() (stop func()) {
	if n.options.timeout == 0 || n.recheck != nil {
		return func() {}
	}
	cancel := n.cancel
	late := facade.Failf(facade.AskLimitExceeded,
		"the agent did not finish within its timeoutMs of %s, and was ended; raise that, or ask for less",
		n.options.timeout)
	left := n.options.timeout - n.took
	if left <= 0 {
		cancel(late)
	}
	timer := time.AfterFunc(left, func() { cancel(late) })
	return func() { timer.Stop() }
}

// countTime adds the time up to at since it was last counted, unless a try begins then.
func (n *node) countTime(at time.Time, isStart bool) {
	if !isStart {
		n.took += max(0, at.Sub(cmp.Or(n.timed, at)))
	}
	n.timed = at
}

// replayTime counts the time of the tries that a recorded event begins or ends. active is the run's time by then.
func (l *loop) replayTime(event *journal.Event, active time.Duration) {
	if event.Kind == journal.RunLaunched {
		l.endTries(active)
	} else if n := l.calls.open[event.Node]; n != nil && event.Kind == journal.NodeStarted {
		n.countTime(l.log.began.Add(active), false) // A message ends one try, and begins the next.
	}
}

// endTries counts the time of the tries that were going on when a launch ended, at that active time.
func (l *loop) endTries(active time.Duration) {
	for _, n := range l.calls.open {
		n.countTime(l.log.began.Add(active), false)
		n.timed = time.Time{}
	}
}

// overCost says why an ask may send no more requests under its maxCost, or returns nil.
func (n *node) overCost() *facade.Failure {
	switch limit := n.options.maxCost; {
	case limit == 0:
	case n.usage.CostUSD >= limit:
		return facade.Failf(facade.AskLimitExceeded,
			"the agent has cost $%.4f of its maxCost of $%g, and was ended; raise that, or ask for less",
			n.usage.CostUSD, limit)
	case n.usage.Unpriced:
		return facade.Failf(facade.AskLimitExceeded,
			"the agent was ended, because its model has no price and so its maxCost cannot hold; "+
				"give the model a price in the settings, or use maxTurns")
	}
	return nil
}

// costLeft returns the lesser of an allowance's dollars and what the ask may still spend. Zero means no limit.
func (n *node) costLeft(granted float64) float64 {
	if n.options.maxCost == 0 {
		return granted
	}
	left := n.options.maxCost - n.usage.CostUSD
	return min(left, cmp.Or(granted, left))
}

// maxTurns returns the lesser of the ask's own limit on replies and its role's. Zero means none.
func (n *node) maxTurns() int {
	own, ofRole := n.options.maxTurns, n.role.persona.MaxTurns
	return min(cmp.Or(own, ofRole), cmp.Or(ofRole, own))
}
