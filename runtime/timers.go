package runtime

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
)

// timers are those of setTimeout, in Claude Code's dialect. Each is a call of sleep, so it is journaled.
type timers struct {
	// byNode holds those whose sleep has not ended.
	byNode map[string]*timer
	// byID holds those that have yet to fire.
	byID map[int64]*timer
	// made counts all that there have been, and steps the outcomes that the script has had.
	made, steps int64
}

type timer struct {
	id int64
	// step is the one in which it was set.
	step int64
	// delay is in milliseconds.
	delay float64
	fire  func()
}

// idle counts the sleeps that nothing waits for any more.
func (t *timers) idle() int { return len(t.byNode) - len(t.byID) }

// installTimers defines setTimeout and clearTimeout, if the check has found that the script uses them.
func (s *Script) installTimers(in scope, globals *goja.Object) {
	site := s.sites[in.sitePrefix+"sleep#1"]
	if site == nil {
		return
	}
	t := &s.timers
	if t.byNode == nil {
		t.byNode, t.byID = map[string]*timer{}, map[int64]*timer{}
	}
	must(globals.Set("setTimeout", func(call goja.FunctionCall) goja.Value {
		callback := s.callable(call.Argument(0))
		arguments := slices.Clone(call.Arguments[min(2, len(call.Arguments)):])
		delay := math.Trunc(call.Argument(1).ToFloat())
		if !(delay >= 1 && delay <= math.MaxInt32) { // As in Node.
			delay = 1
		}
		t.made++
		set := &timer{id: t.made, step: t.steps, delay: delay, fire: func() { s.invoke(callback, arguments...) }}
		node := s.emitAt(site, "", s.codec.encodeArgs([]goja.Value{s.vm.ToValue(delay)}))
		s.pending[node] = pendingCall{site: site}
		t.byNode[node], t.byID[set.id] = set, set
		return s.vm.ToValue(set.id)
	}))
	must(globals.Set("clearTimeout", func(id goja.Value) {
		if id != nil {
			delete(t.byID, id.ToInteger())
		}
	}))
}

// fireTimers takes the end of a timer's sleep. Sleeps that end at nearly the same time may settle in any order, so
// those that must have been due before it fire first, in the order in which Node fires them.
func (s *Script) fireTimers(node string) (Step, error) {
	t := &s.timers
	ended := t.byNode[node]
	delete(t.byNode, node)
	inOrder := func(a, b *timer) int { return cmp.Or(cmp.Compare(a.delay, b.delay), cmp.Compare(a.id, b.id)) }
	var due []*timer
	if t.byID[ended.id] != nil {
		for _, other := range t.byID {
			if other.step <= ended.step && inOrder(other, ended) <= 0 {
				due = append(due, other)
			}
		}
	}
	slices.SortFunc(due, inOrder)
	for _, next := range due {
		if t.byID[next.id] == nil || s.main.State() != goja.PromiseStatePending {
			continue // An earlier one has cleared it, or has ended the script.
		}
		delete(t.byID, next.id)
		err := s.enter(next.fire)
		if thrown, ok := errors.AsType[*goja.Exception](err); ok {
			// Nothing can catch it, so it ends the run, as it would end Node.
			var failure *facade.Failure
			if err = s.enter(func() { failure = s.uncaught(thrown.Value()) }); err == nil {
				err = failure
			}
		}
		if err != nil {
			return s.step(err)
		}
	}
	return s.step(nil)
}
