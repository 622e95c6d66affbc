package runtime

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/go-sourcemap/sourcemap"

	"github.com/glmflow/glmflow/facade"
)

const (
	maxCallDepth = 10_000
	// maxStepCalls ends a loop that calls the facade for ever and never waits.
	maxStepCalls = 1_000_000
	// codeName is the file name of frames that the source map does not cover.
	codeName = "<generated>"
)

// ErrInterrupted is what Start and Settle return after Interrupt.
var ErrInterrupted = errors.New("the script was interrupted")

// Options are what a script can see of its run.
type Options struct {
	RunID string
	// ResumedFrom is the run that this one succeeds. Empty means none.
	ResumedFrom string
	// Args is a JSON object. Nil means an empty one.
	Args json.RawMessage
	// MaxTokens is budget.total in Claude Code's dialect. Zero means null.
	MaxTokens int64
}

// A Step is what a script did before it blocked or ended.
type Step struct {
	// Calls are in the order that the script made them.
	Calls []facade.Call
	// FailedChildren are the calls of workflow() that have thrown in this step, in the order that they were made.
	FailedChildren []facade.FailedChild
	// Done says that the script has ended: with Failure, or else with Result, which is nil if
	// it returned nothing.
	Done    bool
	Result  json.RawMessage
	Failure *facade.Failure
	// Unhandled holds, once Done, the errors of branches that nothing awaited, and then those that were swallowed.
	Unhandled []facade.Failure
}

// A Script is a running program. Only Interrupt and Locate may be called from another goroutine.
type Script struct {
	vm      *goja.Runtime
	program *facade.Program
	code    *goja.Program
	sites   map[string]*facade.Site
	codec   codec
	opts    Options
	// children holds the code of each that has been run.
	children map[string]goja.Callable
	// childCalls holds the calls of workflow() that were pending at the end of the last step, or were made since.
	childCalls []*childCall
	// errorClasses holds the built-in constructors from before the script could replace them.
	errorClasses map[string]goja.Value

	// door calls work inside the VM.
	door goja.Callable
	work func()

	main     *goja.Promise
	done     bool
	calls    []facade.Call
	pending  map[string]pendingCall
	ordinals map[string]int
	// site is what SiteHook noted for the facade call that comes next.
	site  string
	phase string
	// These sum the tokens of the outcomes so far.
	inputTokens, outputTokens int64

	// parked holds the channels on which receivers wait.
	parked   map[*channel]struct{}
	channels int
	// unhandled numbers the rejected promises that have no handler yet.
	unhandled  map[*goja.Promise]int
	rejections int
	// swallowed holds the first errors that parallel and pipeline turned into null.
	swallowed []facade.Failure
	// ofNode marks the error of a call that failed.
	ofNode *goja.Symbol
	// unresolved marks that of a failure which is Unresolved.
	unresolved *goja.Symbol

	timers timers
	texts  argumentTexts

	// interrupted gets the error with which an interrupt ended the script.
	interrupted chan error
}

type pendingCall struct {
	site            *facade.Site
	resolve, reject func(any) error
	// body is a hole's or a workflow's, and gives the value instead of the outcome.
	body goja.Callable
}

// New prepares a program to run.
func New(program *facade.Program, opts Options) (*Script, error) {
	code, err := compile(program)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", program.Name, err)
	}
	s := &Script{
		vm: goja.New(), program: program, code: code, opts: opts, children: map[string]goja.Callable{},
		sites: map[string]*facade.Site{}, pending: map[string]pendingCall{}, ordinals: map[string]int{},
		parked: map[*channel]struct{}{}, unhandled: map[*goja.Promise]int{}, interrupted: make(chan error, 1),
		ofNode: goja.NewSymbol("node"), unresolved: goja.NewSymbol("unresolved"),
	}
	for i := range program.Plan.Sites {
		s.sites[program.Plan.Sites[i].ID] = &program.Plan.Sites[i]
	}
	// Otherwise a sourceMappingURL comment in eval would make goja read a file.
	s.vm.SetParserOptions(parser.WithDisableSourceMaps)
	s.vm.SetMaxCallStackSize(maxCallDepth)
	s.vm.SetPromiseRejectionTracker(s.trackRejection)
	s.codec = newCodec(s.vm)
	s.door = s.callable(s.function(func(goja.FunctionCall) goja.Value {
		s.work()
		return goja.Undefined()
	}))
	s.errorClasses = map[string]goja.Value{"Error": s.vm.Get("Error"), "RangeError": s.vm.Get("RangeError")}
	if thrown := s.vm.Try(func() {
		s.install(scope{
			program: program, args: opts.Args, define: func(name string, value any) { must(s.vm.Set(name, value)) },
			main: func(promise goja.Value) { s.main, _ = promise.Export().(*goja.Promise) },
		})
		s.installDeterminism()
		s.installIntl()
	}); thrown != nil {
		return nil, fmt.Errorf("set up %s: %w", program.Name, thrown)
	}
	return s, nil
}

func compile(program *facade.Program) (*goja.Program, error) {
	tree, err := goja.Parse(codeName, program.Code, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	// A script with no statements has a map with no mappings, which the parser refuses.
	if mapping, err := sourcemap.Parse("", []byte(program.SourceMap)); err == nil {
		tree.File.SetSourceMap(mapping)
	}
	return goja.CompileAST(tree, true)
}

// Start runs the script until it first blocks. Call it once.
func (s *Script) Start() (Step, error) {
	_, err := s.vm.RunProgram(s.code)
	if err == nil && s.main == nil {
		return Step{}, fmt.Errorf("the code of %s did not call %s", s.program.Name, facade.MainHook)
	}
	return s.step(err)
}

// Settle gives an awaited call its outcome, and runs the script until it blocks again.
func (s *Script) Settle(node string, outcome facade.Outcome) (Step, error) {
	call, ok := s.pending[node]
	if !ok || s.done {
		return Step{}, fmt.Errorf("the script is not waiting for %s", node)
	}
	delete(s.pending, node)
	s.inputTokens, s.outputTokens = s.inputTokens+outcome.InputTokens, s.outputTokens+outcome.OutputTokens
	if s.timers.steps++; s.timers.byNode[node] != nil {
		return s.fireTimers(node)
	}
	return s.step(s.enter(func() {
		switch {
		case outcome.Failure != nil && givesNull(call.site, outcome.Failure):
			must(call.resolve(goja.Null()))
		case outcome.Failure != nil:
			thrown := s.workflowError(outcome.Failure, call.site)
			must(thrown.DefineDataPropertySymbol(s.ofNode, s.vm.ToValue(node), goja.FLAG_FALSE, goja.FLAG_FALSE,
				goja.FLAG_FALSE))
			must(call.reject(thrown))
		case call.body != nil:
			must(call.resolve(s.future(call.body)))
		default:
			must(call.resolve(s.codec.decodeOutcome(outcome)))
		}
	}))
}

// Interrupt ends the running or the next Start or Settle. The script cannot go on after it.
func (s *Script) Interrupt() { s.vm.Interrupt(ErrInterrupted) }

// enter calls into the VM from outside, and drains the microtasks that this queues.
func (s *Script) enter(work func()) error {
	s.work = work
	_, err := s.door(goja.Undefined())
	s.work = nil
	return err
}

// step collects what the script did, given the error with which the VM returned.
func (s *Script) step(err error) (Step, error) {
	var step Step
	var failedChildren []facade.FailedChild
	if err == nil {
		failedChildren, err = s.takeFailedChildren()
	}
	if err == nil && (s.main.State() != goja.PromiseStatePending || len(s.pending) == s.timers.idle()) {
		// Reading the result or the error may run the script's getters, so it happens in the VM.
		err = s.enter(func() { step = s.ending() })
	}
	if errors.Is(err, ErrInterrupted) {
		s.done = true
		select {
		case s.interrupted <- err:
		default:
		}
		return Step{}, ErrInterrupted
	}
	if err != nil {
		step = Step{Done: true, Failure: s.abortFailure(err)}
	}
	step.FailedChildren = failedChildren
	step.Calls, s.calls, s.done = s.calls, nil, step.Done
	return step, nil
}

// ending describes a script that has returned, has thrown, or can never go on.
func (s *Script) ending() Step {
	step := Step{Done: true}
	delete(s.unhandled, s.main)
	switch s.main.State() {
	case goja.PromiseStateRejected:
		step.Failure = s.uncaught(s.main.Result())
	case goja.PromiseStatePending:
		step.Failure = s.deadlock()
	case goja.PromiseStateFulfilled:
		if thrown := s.vm.Try(func() { step.Result = s.codec.encode(s.main.Result()) }); thrown != nil {
			step.Failure = s.uncaught(thrown.Value())
			step.Failure.Message = "the script's result cannot be stored as JSON: " + step.Failure.Message
		} else if step.Failure = s.takeUnresolved(); step.Failure != nil {
			step.Result = nil
		}
	}
	step.Unhandled = s.unhandledFailures()
	if s.main.State() == goja.PromiseStatePending && len(step.Unhandled) > 0 {
		cause := step.Unhandled[0]
		step.Failure.Message += "; the likely cause is a branch that failed earlier: " + cause.Message
		step.Failure.Line, step.Failure.Column = cause.Line, cause.Column
	}
	step.Unhandled = append(step.Unhandled, s.swallowed...)
	return step
}

func (s *Script) deadlock() *facade.Failure {
	if len(s.parked) == 0 {
		return facade.Failf(facade.ScriptStalled,
			"the script waits for a promise that nothing can settle, as no call is outstanding")
	}
	return facade.Failf(facade.ChannelDeadlock,
		"the script waits on %s, and nothing is left to send or close; close each channel in a finally block",
		strings.Join(s.parkedChannels(), ", "))
}

func (s *Script) function(f func(goja.FunctionCall) goja.Value) goja.Value { return s.vm.ToValue(f) }

// must throws err into the script. goja carries exceptions through Go code as panics.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
