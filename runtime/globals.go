package runtime

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
)

type nativeFunc = func(goja.FunctionCall) goja.Value

// roleInterface is what facade.d.ts calls the type of a role.
const roleInterface = "Agent"

// installHooks defines what the generated code calls.
func (s *Script) installHooks(in scope) {
	define := in.define
	define(facade.MainHook, func(call goja.FunctionCall) goja.Value {
		in.main(s.future(s.callable(call.Argument(0))))
		return goja.Undefined()
	})
	define(facade.SiteHook, func(call goja.FunctionCall) goja.Value {
		s.site = in.sitePrefix + call.Argument(0).String()
		rest := make([]any, 0, len(call.Arguments))
		for i := 1; i < len(call.Arguments); i++ {
			rest = append(rest, call.Arguments[i])
		}
		return s.vm.NewArray(rest...)
	})
}

// installFacade defines the globals of facade.d.ts.
func (s *Script) installFacade(in scope) {
	define := in.define
	if in.args == nil {
		in.args = json.RawMessage("{}")
	}
	freeze := s.callable(s.vm.Get("Object").ToObject(s.vm).Get("freeze"))
	define("args", s.invoke(freeze, s.codec.decode(in.args)))
	define("run", s.invoke(freeze, s.codec.value(struct {
		ID          string `json:"id"`
		ResumedFrom string `json:"resumedFrom,omitempty"`
	}{s.opts.RunID, s.opts.ResumedFrom})))

	define("model", func(call goja.FunctionCall) goja.Value { return call.Argument(0) })
	define("future", func(call goja.FunctionCall) goja.Value { return s.future(s.callable(call.Argument(0))) })
	define("channel", s.newChannel)

	// These do more than pass their arguments on.
	special := map[facade.Op]nativeFunc{
		facade.OpAgent:  s.agentIn(in),
		facade.OpLog:    s.log,
		facade.OpPhase:  s.enterPhase,
		facade.OpReport: s.report,
		facade.OpHole:   s.hole,
	}
	objects := map[string]*goja.Object{}
	for _, operation := range facade.Operations() {
		if operation.Effect == facade.Directs {
			continue // It is defined with the workflows that the script runs.
		}
		function := special[operation.Op]
		if function == nil {
			function = s.operation(operation.Op, "")
		}
		for _, name := range operation.Names {
			owner, method, isMethod := strings.Cut(name, ".")
			switch {
			case !isMethod:
				define(name, function)
			case owner != roleInterface:
				if objects[owner] == nil {
					objects[owner] = s.vm.NewObject()
					define(owner, objects[owner])
				}
				must(objects[owner].Set(method, function))
			}
		}
	}
}

// agentIn returns the function agent for a scope. The roles of a nested workflow get its prefix.
func (s *Script) agentIn(in scope) nativeFunc {
	type method struct {
		name string
		op   facade.Op
	}
	var methods []method
	for _, operation := range facade.Operations() {
		for _, name := range operation.Names {
			if name, ofRole := strings.CutPrefix(name, roleInterface+"."); ofRole {
				methods = append(methods, method{name, operation.Op})
			}
		}
	}
	// opener returns agent itself, or the fork of a role.
	var opener func(op facade.Op, parent string) nativeFunc
	opener = func(op facade.Op, parent string) nativeFunc {
		return func(call goja.FunctionCall) goja.Value {
			args := call.Arguments
			if name := call.Argument(0); in.rolePrefix != "" && goja.IsString(name) && name.ToBoolean() {
				args = append([]goja.Value{s.vm.ToValue(in.rolePrefix + name.String())}, args[1:]...)
			}
			role := s.emitAt(s.takeSite(op), parent, s.codec.encodeArgs(args))
			object := s.vm.NewObject()
			for _, m := range methods {
				if m.op.OpensRole() {
					must(object.Set(m.name, opener(m.op, role)))
				} else {
					must(object.Set(m.name, s.operation(m.op, role)))
				}
			}
			return object
		}
	}
	return opener(facade.OpAgent, "")
}

// operation returns the facade function that passes its arguments on as a call of op.
func (s *Script) operation(op facade.Op, role string) nativeFunc {
	return func(call goja.FunctionCall) goja.Value {
		site := s.takeSite(op)
		node := s.emitAt(site, role, s.codec.encodeArgs(call.Arguments))
		if !op.IsAwaited() {
			return goja.Undefined()
		}
		return s.await(node, site, nil)
	}
}

func (s *Script) log(call goja.FunctionCall) goja.Value {
	text := s.vm.ToValue(call.Argument(0).String())
	s.emit(facade.Call{Op: facade.OpLog, Args: []json.RawMessage{s.codec.encode(text)}, Phase: s.phase})
	return goja.Undefined()
}

func (s *Script) enterPhase(call goja.FunctionCall) goja.Value {
	s.phase = strings.TrimSpace(call.Argument(0).String())
	s.emit(facade.Call{Op: facade.OpPhase, Phase: s.phase})
	return goja.Undefined()
}

func (s *Script) report(call goja.FunctionCall) goja.Value {
	site := s.takeSite(facade.OpReport)
	item := s.codec.encode(call.Argument(0))
	if item == nil {
		panic(s.workflowError(facade.Failf(facade.DriverError,
			"report needs a value with a JSON form, not undefined, a function or a symbol"), site))
	}
	s.emitAt(site, "", append([]json.RawMessage{item}, s.codec.encodeArgs([]goja.Value{call.Argument(1)})...))
	return goja.Undefined()
}

// hole makes the same call, of a name and a prompt, whether or not it has a body. The body runs
// only once the call is settled, so a script that was filled later replays in the same order.
func (s *Script) hole(call goja.FunctionCall) goja.Value {
	site := s.takeSite(facade.OpHole)
	prompt := call.Argument(1)
	body, _ := goja.AssertFunction(call.Argument(len(call.Arguments) - 1))
	if !goja.IsString(prompt) {
		prompt = goja.Null()
	}
	s.phase = strings.TrimSpace(call.Argument(0).String())
	node := s.emitAt(site, "", s.codec.encodeArgs([]goja.Value{s.vm.ToValue(s.phase), prompt}))
	return s.await(node, site, body)
}

// future runs body now, and turns what it returns or throws into a promise.
func (s *Script) future(body goja.Callable) goja.Value {
	var result goja.Value
	thrown := s.vm.Try(func() { result = s.invoke(body) })
	if object, ok := result.(*goja.Object); ok && object.ClassName() == "Promise" {
		return result
	}
	promise, resolve, reject := s.vm.NewPromise()
	if thrown != nil {
		must(reject(thrown.Value()))
	} else {
		must(resolve(result))
	}
	return s.vm.ToValue(promise)
}

// takeSite returns the site of the facade call in progress. A call without one went round the
// check, through eval or the like, and would be missing from the plan that people approved.
func (s *Script) takeSite(op facade.Op) *facade.Site {
	site := s.sites[s.site]
	s.site = ""
	if site == nil || site.Op != op {
		panic(s.workflowError(s.unresolvedf(facade.MissingAskSpec,
			"the facade's %s was called from a place that the check did not see; call it directly", op), nil))
	}
	return site
}

// emitAt makes the site's next call, and returns its node.
func (s *Script) emitAt(site *facade.Site, role string, args []json.RawMessage) string {
	if site.Op == facade.OpAsk && len(args) > 0 {
		s.texts.checkAsk(s, site, args[0])
	}
	s.ordinals[site.ID]++
	call := facade.Call{
		Node:  site.ID + "@" + strconv.Itoa(s.ordinals[site.ID]),
		Site:  site.ID,
		Op:    site.Op,
		Args:  args,
		Role:  role,
		Phase: site.Phase,
	}
	if call.Phase == "" {
		call.Phase = s.phase
	}
	s.emit(call)
	return call.Node
}

func (s *Script) emit(call facade.Call) {
	if len(s.calls) == maxStepCalls {
		s.calls = nil
		s.vm.Interrupt(facade.Failf(facade.DriverError,
			"the script made %d calls without waiting for any; look for a loop that never ends", maxStepCalls))
		return
	}
	s.calls = append(s.calls, call)
}

func (s *Script) await(node string, site *facade.Site, body goja.Callable) goja.Value {
	promise, resolve, reject := s.vm.NewPromise()
	s.pending[node] = pendingCall{site, resolve, reject, body}
	return s.vm.ToValue(promise)
}

func (s *Script) callable(value goja.Value) goja.Callable {
	function, ok := goja.AssertFunction(value)
	if !ok {
		panic(s.vm.NewTypeError("%s is not a function", value))
	}
	return function
}

func (s *Script) invoke(function goja.Callable, args ...goja.Value) goja.Value {
	result, err := function(goja.Undefined(), args...)
	must(err)
	return result
}
