package runtime

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
)

// A channel lives only in the VM. Replay rebuilds it, so it is not journaled.
type channel struct {
	script *Script
	number int
	name   string
	closed bool
	// At most one of items and receivers is not empty.
	items     []goja.Value
	receivers []func(any) error
}

func (s *Script) newChannel(call goja.FunctionCall) goja.Value {
	s.channels++
	c := &channel{script: s, number: s.channels, name: fmt.Sprintf("channel %d", s.channels)}
	if name := call.Argument(0); goja.IsString(name) {
		c.name = fmt.Sprintf("channel %q", name)
	}
	object := s.vm.NewObject()
	must(object.Set("send", c.send))
	must(object.Set("close", c.close))
	must(object.SetSymbol(goja.SymAsyncIterator, func(goja.FunctionCall) goja.Value {
		iterator := s.vm.NewObject()
		must(iterator.Set("next", c.receive))
		return iterator
	}))
	return object
}

func (c *channel) send(call goja.FunctionCall) goja.Value {
	switch {
	case c.closed:
		panic(c.script.workflowError(facade.Failf(facade.ChannelClosed, "cannot send on %s, which is closed", c.name),
			nil))
	case len(c.receivers) > 0:
		c.wake(call.Argument(0), false)
	default:
		c.items = append(c.items, call.Argument(0))
	}
	return goja.Undefined()
}

func (c *channel) close(goja.FunctionCall) goja.Value {
	c.closed = true
	for len(c.receivers) > 0 {
		c.wake(goja.Undefined(), true)
	}
	return goja.Undefined()
}

func (c *channel) receive(goja.FunctionCall) goja.Value {
	promise, resolve, _ := c.script.vm.NewPromise()
	c.receivers = append(c.receivers, resolve)
	switch {
	case len(c.items) > 0:
		item := c.items[0]
		c.items[0], c.items = nil, c.items[1:]
		c.wake(item, false)
	case c.closed:
		c.wake(goja.Undefined(), true)
	default:
		c.script.parked[c] = struct{}{}
	}
	return c.script.vm.ToValue(promise)
}

// wake hands an item, or the end, to the receiver that has waited longest.
func (c *channel) wake(item goja.Value, done bool) {
	resolve := c.receivers[0]
	if c.receivers = c.receivers[1:]; len(c.receivers) == 0 {
		delete(c.script.parked, c)
	}
	result := c.script.vm.NewObject()
	must(result.Set("value", item))
	must(result.Set("done", done))
	must(resolve(result))
}

// parkedChannels describes the first few channels on which receivers wait.
func (s *Script) parkedChannels() []string {
	const most = 10
	var names []string
	for _, c := range slices.SortedFunc(maps.Keys(s.parked), func(a, b *channel) int { return a.number - b.number }) {
		if len(names) == most {
			return append(names, fmt.Sprintf("%d more", len(s.parked)-most))
		}
		names = append(names, fmt.Sprintf("%s (%d waiting)", c.name, len(c.receivers)))
	}
	return names
}
