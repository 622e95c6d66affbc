package runtime

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
)

//go:embed claude.js
var claudeGlobals string

// installClaude defines the globals of Claude Code's dialect, over the same calls as the facade's.
func (s *Script) installClaude(in scope) {
	args := goja.Undefined()
	if in.args != nil && string(in.args) != "null" {
		args = s.codec.decode(in.args)
	}
	globals, labels := s.vm.NewObject(), map[string]int{}
	must(globals.Set("args", args))
	must(globals.Set("log", s.log))
	must(globals.Set("phase", s.enterPhase))
	must(globals.Set("agent", func(call goja.FunctionCall) goja.Value { return s.claudeAgent(in, call, labels) }))
	must(globals.Set("budget", s.claudeBudget()))
	s.installTimers(in, globals)
	s.runInstaller(claudeGlobals, globals, s.vm.ToValue(s.swallow), s.vm.ToValue(s.isUnresolved))
	for _, name := range globals.Keys() {
		in.define(name, globals.Get(name))
	}
}

// claudeBudget follows the run's limit, which counts input too, so that a loop over remaining() ends before
// that stops it.
func (s *Script) claudeBudget() *goja.Object {
	budget, total := s.vm.NewObject(), goja.Null()
	remaining := func() float64 { return math.Inf(1) }
	if limit := s.opts.MaxTokens; limit > 0 {
		total, remaining = s.vm.ToValue(limit), func() float64 {
			return float64(max(0, limit-s.inputTokens-s.outputTokens))
		}
	}
	must(budget.Set("total", total))
	must(budget.Set("spent", func() int64 { return s.outputTokens }))
	must(budget.Set("remaining", remaining))
	return budget
}

// swallow notes an error that becomes null, unless it is an ask's, which is in the journal as a failed node.
func (s *Script) swallow(thrown goja.Value) {
	if object, ok := thrown.(*goja.Object); ok && object.GetSymbol(s.ofNode) != nil ||
		len(s.swallowed) == maxUnhandled {
		return
	}
	failure := s.uncaught(thrown)
	failure.Swallowed = true
	s.swallowed = append(s.swallowed, *failure)
}

// isUnresolved reports whether an error is that of a failure which is Unresolved.
func (s *Script) isUnresolved(thrown goja.Value) bool {
	object, ok := thrown.(*goja.Object)
	return ok && object.GetSymbol(s.unresolved) != nil
}

// takeUnresolved takes the first such failure out of those that nothing has awaited, or returns nil. A script in
// Claude Code's dialect does not end well with one, as it would not in Node.
func (s *Script) takeUnresolved() *facade.Failure {
	var first *goja.Promise
	for promise, order := range s.unhandled {
		if s.isUnresolved(promise.Result()) && (first == nil || order < s.unhandled[first]) {
			first = promise
		}
	}
	if first == nil || !s.program.HasClaude() {
		return nil
	}
	delete(s.unhandled, first)
	return s.uncaught(first.Result())
}

// claudeAgent opens a role, and asks it once. labels counts the uses of each name.
func (s *Script) claudeAgent(in scope, call goja.FunctionCall, labels map[string]int) goja.Value {
	site := s.sites[s.site]
	if s.site = ""; site == nil || site.Op != facade.OpAsk || site.Dialect == "" {
		for _, own := range in.program.Plan.Sites {
			if own.Op == facade.OpAsk && own.Spare && own.Line == 0 { // A child's has the line that leads to it.
				site = s.sites[in.sitePrefix+own.ID]
			}
		}
	}
	if !goja.IsString(call.Argument(0)) {
		panic(s.vm.NewTypeError("agent needs its prompt as a string"))
	}
	options := s.vm.NewObject()
	if given, ok := call.Argument(1).(*goja.Object); ok {
		options = given
	}
	text := func(name string) string {
		if value := options.Get(name); value != nil && value.ToBoolean() {
			return strings.TrimSpace(value.String())
		}
		return ""
	}
	persona := struct {
		facade.Persona
		Role string `json:"role,omitempty"`
	}{Persona: facade.Persona{Model: text("model"), Effort: text("effort"), Isolation: text("isolation")}}
	// The loop knows the built-in types, and whether a file replaces one. The first edition left them out of the call.
	persona.Role = cmp.Or(text("agentType"), dialect.UsualAgentType)
	if access, isBuiltIn := dialect.BuiltInAgentType(persona.Role); isBuiltIn && s.program.BuiltIns == 0 {
		persona.Role, persona.Access = "", access
	}
	label := text("label")
	name := label
	for name != "" && labels[name] > 0 {
		labels[label]++
		name = fmt.Sprintf("%s (%d)", label, labels[label])
	}
	if labels[name] = 1; name != "" {
		name = in.rolePrefix + name
	}
	arguments := []json.RawMessage{s.codec.encode(call.Argument(0))}
	// The loop refuses a schema that is no object. The first edition dropped it.
	schema := options.Get("schema")
	if _, isObject := schema.(*goja.Object); isObject || s.program.BuiltIns > 0 && text("schema") != "" {
		arguments = append(arguments, s.codec.encode(schema))
	}
	if phase := text("phase"); phase != "" {
		defer func(current string) { s.phase = current }(s.phase)
		s.phase = phase
	}
	role := s.emitAt(s.sites[site.Roles[0]], "",
		s.codec.encodeArgs([]goja.Value{s.vm.ToValue(name), s.codec.value(persona)}))
	return s.await(s.emitAt(site, role, arguments), site, nil)
}

// givesNull reports whether an ask that failed gives null, as all do in that dialect but for one with no
// valid result, and one that is unresolved.
func givesNull(site *facade.Site, failure *facade.Failure) bool {
	return site.Dialect == facade.DialectClaude && !failure.Unresolved && failure.Code != facade.ValidationFailed &&
		failure.Code != facade.ResultNotSubmitted && failure.Code != facade.RoleNotFound
}
