package runtime

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/saved"
)

// childMark ends the file name of a child's frames.
const childMark = ".child"

// A scope is the globals of the script, or of one call of a workflow that it runs.
type scope struct {
	program *facade.Program
	define  func(name string, value any)
	args    json.RawMessage
	// sitePrefix starts the ids of its sites, and rolePrefix the names of its roles.
	sitePrefix, rolePrefix string
	// main gets the promise of its result.
	main func(goja.Value)
}

func (s *Script) install(in scope) {
	if s.installHooks(in); in.program.Plan.Dialect == facade.DialectClaude {
		s.installClaude(in)
	} else {
		s.installFacade(in)
	}
	in.define("workflow", func(call goja.FunctionCall) goja.Value {
		site := s.takeSite(facade.OpWorkflow)
		return s.future(func(goja.Value, ...goja.Value) (goja.Value, error) {
			return s.runChild(site, call.Argument(1)), nil
		})
	})
}

// runChild runs a child's code as the body of a function, whose parameters hide the globals.
func (s *Script) runChild(site *facade.Site, args goja.Value) (result goja.Value) {
	child := s.program.Children[site.Child]
	if child == nil {
		panic(s.workflowError(facade.Failf(facade.DriverError,
			"the workflow %q cannot be run: %s", site.Child, s.program.Unusable[site.Child]), site))
	}
	header, _, err := saved.Parse(child.Source)
	given := s.codec.encode(args)
	if err == nil && !header.Claude {
		given, err = header.Bind(saved.Given{JSON: string(given)})
	}
	if err != nil {
		panic(s.workflowError(facade.Failf(facade.DriverError, "%s: %v", site.Child, err), site))
	}
	var names []string
	var values []goja.Value
	in := scope{program: child, args: given, sitePrefix: facade.ChildPrefix(site.Child), rolePrefix: site.Child + "/"}
	if s.ordinals[in.sitePrefix]++; s.ordinals[in.sitePrefix] > 1 {
		in.rolePrefix = fmt.Sprintf("%s %d/", site.Child, s.ordinals[in.sitePrefix])
	}
	in.define = func(name string, value any) {
		names, values = append(names, name), append(values, s.vm.ToValue(value))
	}
	in.main = func(promise goja.Value) { result = promise }
	s.install(in)
	if s.children[site.Child] == nil {
		s.children[site.Child] = s.compileChild(child, names)
	}
	s.invoke(s.children[site.Child], values...)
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
