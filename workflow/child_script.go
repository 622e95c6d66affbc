package workflow

import (
	"errors"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/runtime"
)

// maxStepBytes bounds the calls of one step, and leaves room in a message for the rest of it.
const maxStepBytes = child.MaxMessageBytes - 64<<20

// aheadBytes bounds the outcomes that a script's process is sent before it needs them.
const aheadBytes = 1 << 20

// A startRequest is what a script's process is sent first.
type startRequest struct {
	// Program is the script.
	Program *facade.Program
	// Options have its arguments, and the id of its run.
	Options runtime.Options
}

// A settleRequest brings it an outcome. Several go in one message.
type settleRequest struct {
	// Node is the call that is settled.
	Node string
	// Outcome is what it gets.
	Outcome facade.Outcome
}

// sizeOf returns how many bytes an outcome's value takes.
func sizeOf(outcome *facade.Outcome) int {
	size := len(outcome.Value)
	for _, long := range outcome.LongTexts {
		size += len(long.Text)
	}
	return size
}

// sendOutcomes sends a message of requests. Their long texts follow it, since a message is copied several times.
func sendOutcomes(process *child.Process, requests []settleRequest) {
	var texts []string
	requests = slices.Clone(requests)
	for i := range requests {
		outcome := &requests[i].Outcome
		outcome.LongTexts = slices.Clone(outcome.LongTexts)
		for k, long := range outcome.LongTexts {
			texts = append(texts, long.Text)
			outcome.LongTexts[k].Text = ""
		}
	}
	process.Send(requests)
	for _, text := range texts {
		process.SendText(text)
	}
}

// receiveOutcomes is the other side of sendOutcomes.
func receiveOutcomes(parent *child.Parent) (requests []settleRequest) {
	parent.Receive(&requests)
	for _, request := range requests {
		for k := range request.Outcome.LongTexts {
			request.Outcome.LongTexts[k].Text = parent.ReceiveText()
		}
	}
	return requests
}

// A stepReply is its answer to each of those.
type stepReply struct {
	// Step is what the script did next.
	Step runtime.Step
	// Error says why it could not go on. Empty means that it could.
	Error string
}

// inChild is a script in a process of its own.
type inChild struct {
	// process runs the script.
	process *child.Process
	// start is its first message.
	start startRequest
	// runaway is set once the script has passed a limit.
	runaway *facade.Failure
	// expected holds the outcomes that are to be settled next.
	expected []settleRequest
	// sent counts those of them that the process has been sent.
	sent int
}

func startInChild(command []string, program *facade.Program, opts runtime.Options) (vm, error) {
	process, err := child.Start(command, child.ScriptRole)
	if err != nil {
		return nil, err
	}
	return &inChild{process: process, start: startRequest{program, opts}}, nil
}

func (c *inChild) Start() (runtime.Step, error) {
	c.process.Send(c.start)
	return c.step("")
}

func (c *inChild) Settle(node string, outcome facade.Outcome) (runtime.Step, error) {
	if len(c.expected) == 0 {
		c.expected = append(c.expected, settleRequest{node, outcome})
	} else if next := c.expected[0].Node; next != node {
		return runtime.Step{}, fmt.Errorf("internal fault: %s is settled where %s was expected", node, next)
	}
	c.sendAhead()
	c.expected[0] = settleRequest{} // Its outcome can be collected.
	c.expected = c.expected[1:]
	c.sent--
	return c.step(node)
}

func (c *inChild) Expect(events []journal.Event) {
	if len(c.expected) > 0 {
		return // The script has ended or stopped, and is given nothing more.
	}
	c.expected = nil
	for i := range events {
		if events[i].Kind == journal.NodeSettled {
			c.expected = append(c.expected, settleRequest{events[i].Node, *events[i].Outcome})
		}
	}
	c.sendAhead()
}

// sendAhead sends the next outcomes, once the process has answered all that it was sent.
func (c *inChild) sendAhead() {
	if c.sent > 0 || len(c.expected) == 0 {
		return
	}
	for size := 0; c.sent < len(c.expected) && size < aheadBytes; c.sent++ {
		size += sizeOf(&c.expected[c.sent].Outcome)
	}
	sendOutcomes(c.process, c.expected[:c.sent])
}

func (c *inChild) Interrupt() { c.process.Kill() }

func (c *inChild) Close() { c.process.Close() }

// step takes the next reply.
func (c *inChild) step(settled string) (runtime.Step, error) {
	if c.runaway != nil {
		return runtime.Step{}, c.runaway
	}
	var reply stepReply
	err := c.process.Receive(&reply)
	if err == nil {
		return reply.Step, textError(reply.Error)
	}
	if overrun, ok := errors.AsType[*child.Overrun](err); ok {
		c.runaway = runaway(overrun, c.start.Program.Site(settled))
		return runtime.Step{Done: true, Failure: c.runaway}, nil
	}
	if errors.Is(err, child.ErrKilled) {
		return runtime.Step{}, runtime.ErrInterrupted
	}
	return runtime.Step{}, fmt.Errorf("run %s: %w", c.start.Program.Name, err)
}

// runaway describes a script that passed a limit. after is the site of the last outcome that it got, if any.
func runaway(overrun *child.Overrun, after *facade.Site) *facade.Failure {
	where := ""
	switch {
	case overrun.Line > 0:
		// Code such as an empty loop has no place of its own, and goes by the last that had one.
		where = fmt.Sprintf(", at or just after line %d", overrun.Line)
	case after != nil:
		where = fmt.Sprintf(", after the call at line %d returned", after.Line)
	}
	failure := &facade.Failure{Code: facade.ScriptRunaway, Line: overrun.Line, Column: overrun.Column}
	switch overrun.Resource {
	case child.Time:
		failure.Message = fmt.Sprintf("the script computed for more than %s without waiting for a call%s; "+
			"look for a loop that never ends or a regular expression that backtracks, "+
			"move heavy work into a command, or raise %s", overrun.Limits.Time, where, child.TimeVariable)
	case child.Stack:
		failure.Message = fmt.Sprintf("the script went too deep for its stack of %d MiB%s; "+
			"look for a value that holds itself, or is nested many thousands of levels deep",
			overrun.Limits.MiB/4, where)
	default:
		failure.Message = fmt.Sprintf("the script needed more than %d MiB of memory%s; "+
			"look for a value that grows without end, keep large data in files, or raise %s",
			overrun.Limits.MiB, where, child.MemoryVariable)
	}
	return failure
}

// serveScript is the other side of inChild. It ends with the process.
func serveScript(parent *child.Parent) {
	var start startRequest
	parent.Receive(&start)
	var script *runtime.Script
	var step runtime.Step
	var err error
	parent.Work(func() { script, err = runtime.New(start.Program, start.Options) }, nil)
	if err != nil {
		parent.Send(stepReply{Error: err.Error()})
		return
	}
	locate := script.Locate
	parent.Work(func() { step, err = script.Start() }, locate)
	// Each reply is sent at once, so that a death leaves no doubt about the step that caused it.
	parent.Send(stepReply{bounded(step), errorText(err)})
	for {
		for _, request := range receiveOutcomes(parent) {
			parent.Work(func() { step, err = script.Settle(request.Node, request.Outcome) }, locate)
			parent.Send(stepReply{bounded(step), errorText(err)})
		}
	}
}

// bounded returns step, or a failure in place of one that is too large to hand over.
func bounded(step runtime.Step) runtime.Step {
	size := 0
	for _, call := range step.Calls {
		size += len(call.Node) + len(call.Site) + len(call.Op) + len(call.Role) + len(call.Phase)
		for _, arg := range call.Args {
			size += len(arg)
		}
	}
	if size <= maxStepBytes {
		return step
	}
	return runtime.Step{Done: true, Failure: facade.Failf(facade.ScriptRunaway,
		"the script made calls with more than %d MiB of arguments without waiting for any; make them in batches, "+
			"or pass paths instead of text", maxStepBytes>>20)}
}
