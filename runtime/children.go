package runtime

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/saved"
)

// childMark ends the file name of a child's frames.
const childMark = ".child"

// maxChildDepth ends workflows that compute each other's names for ever. The check finds any other cycle.
const maxChildDepth = 100

// A scope is the globals of the script, or of one call of a workflow that it runs.
type scope struct {
	program *facade.Program
	define  func(name string, value any)
	args    json.RawMessage
	// sitePrefix starts the ids of its sites, and rolePrefix the names of its roles.
	sitePrefix, rolePrefix string
	// depth counts the workflows that lead to it.
	depth int
	// main gets the promise of its result.
	main func(goja.Value)
}

func (s *Script) install(in scope) {
	s.texts.add(s, in)
	if s.installHooks(in); in.program.Plan.Dialect == facade.DialectClaude {
		s.installClaude(in)
	} else {
		s.installFacade(in)
	}
	in.define("workflow", func(call goja.FunctionCall) goja.Value {
		site := s.takeSite(facade.OpWorkflow)
		made := &childCall{site: site, name: site.Child}
		s.childCalls = append(s.childCalls, made)
		result := s.future(func(goja.Value, ...goja.Value) (goja.Value, error) {
			if site.Computed {
				return s.reachChild(in, made, call.Argument(0), call.Argument(1)), nil
			}
			return s.runChild(in, site, site.Child, s.codec.encode(call.Argument(1))), nil
		})
		made.promise, _ = result.Export().(*goja.Promise)
		return result
	})
}

// A childCall is one call of workflow().
type childCall struct {
	// site is where it was made.
	site *facade.Site
	// name is the workflow's. It is empty until a computed one is known.
	name string
	// promise is what the call has returned. Nil means that it has not.
	promise *goja.Promise
}

// takeFailedChildren forgets the calls of workflow() that have ended, and returns those that threw. It only looks at
// their promises, since a handler on one would change the order of microtasks, and which errors count as unhandled.
func (s *Script) takeFailedChildren() (failed []facade.FailedChild, err error) {
	var rejected []*childCall
	s.childCalls = slices.DeleteFunc(s.childCalls, func(call *childCall) bool {
		if call.promise != nil && call.promise.State() == goja.PromiseStateRejected {
			rejected = append(rejected, call)
		}
		return call.promise == nil || call.promise.State() != goja.PromiseStatePending
	})
	if rejected == nil {
		return nil, nil
	}
	err = s.enter(func() {
		for _, call := range rejected {
			failure := facade.Failf(facade.DriverError, "it threw an error")
			// Reading the error may run the script's getters, which a stored run of the first edition has not done.
			if s.program.BuiltIns > 0 {
				failure = s.uncaught(call.promise.Result())
			}
			failed = append(failed, facade.FailedChild{Site: call.site.ID, Child: call.name, Error: *failure})
		}
	})
	return failed, err
}

// reachChild asks for the workflow with a name that the script has computed, and runs it once the program has it.
func (s *Script) reachChild(parent scope, call *childCall, named, args goja.Value) goja.Value {
	site := call.site
	if object, isObject := named.(*goja.Object); isObject {
		named = cmp.Or(object.Get("scriptPath"), object.Get("name"), goja.Undefined())
	}
	if !goja.IsString(named) || named.String() == "" {
		panic(s.workflowError(facade.Unresolvedf(facade.DriverError,
			"workflow needs a name or { scriptPath }, and was given %.60q", named.String()), site))
	}
	call.name = named.String()
	if parent.depth >= maxChildDepth {
		panic(s.workflowError(facade.Unresolvedf(facade.DriverError,
			"workflows are nested more than %d deep; look for one that runs itself without end", maxChildDepth), site))
	}
	given := s.codec.encode(args) // The script may change them while it waits.
	node := s.emitAt(site, "", s.codec.encodeArgs([]goja.Value{named}))
	return s.await(node, site, func(goja.Value, ...goja.Value) (goja.Value, error) {
		return s.runChild(parent, site, named.String(), given), nil
	})
}

// runChild runs a child's code as the body of a function, whose parameters hide the globals.
func (s *Script) runChild(parent scope, site *facade.Site, name string, given json.RawMessage) (result goja.Value) {
	child := s.program.Children[name]
	if child == nil {
		panic(s.workflowError(s.unresolvedf(facade.DriverError,
			"the workflow %q cannot be run: %s", name, s.program.Unusable[name]), site))
	}
	header, _, err := saved.Parse(child.Source)
	if err == nil && !header.Claude {
		given, err = header.Bind(saved.Given{JSON: string(given)})
	}
	if err != nil {
		panic(s.workflowError(s.unresolvedf(facade.DriverError, "%s: %v", name, err), site))
	}
	var names []string
	var values []goja.Value
	in := scope{program: child, args: given, sitePrefix: facade.ChildPrefix(name), rolePrefix: name + "/", depth: parent.depth + 1}
	if s.ordinals[in.sitePrefix]++; s.ordinals[in.sitePrefix] > 1 {
		in.rolePrefix = fmt.Sprintf("%s %d/", name, s.ordinals[in.sitePrefix])
	}
	in.define = func(global string, value any) {
		names, values = append(names, global), append(values, s.vm.ToValue(value))
	}
	in.main = func(promise goja.Value) { result = promise }
	s.install(in)
	if s.children[name] == nil {
		s.children[name] = s.compileChild(child, names)
	}
	s.invoke(s.children[name], values...)
	return result
}

func (s *Script) compileChild(child *facade.Program, parameters []string) goja.Callable {
	var mapping struct {
		Version  int      `json:"version"`
		Sources  []string `json:"sources"`
		Names    []string `json:"names"`
		Mappings string   `json:"mappings"`
	}
	_ = json.Unmarshal([]byte(child.SourceMap), &mapping) // Without a map, errors have no place.
	mapping.Sources, mapping.Mappings = []string{child.Name + childMark}, ";"+mapping.Mappings
	shifted, _ := json.Marshal(mapping) // It is plain data.
	code, err := compile(&facade.Program{
		Code:      "(function (" + strings.Join(parameters, ",") + ") {\n" + child.Code + "\n})",
		SourceMap: string(shifted),
	})
	if err != nil {
		panic(s.newError("Error", "load %s: %v", child.Name, err))
	}
	function, err := s.vm.RunProgram(code)
	must(err)
	return s.callable(function)
}
