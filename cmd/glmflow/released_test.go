//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/executor/testcase"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace/undo"
)

// What has been released stays. Each test here describes one part of the interface as a list of
// facts, and demands every fact in that part's file under testdata/released. New facts are fine.

var pinRelease = flag.Bool("pin-release", false, "write testdata/released from this build; run it on the commit that is released")

func demandReleased(t *testing.T, part string, facts []string) {
	t.Helper()
	path := "testdata/released/" + part + ".txt"
	slices.Sort(facts)
	facts = slices.Compact(facts)
	if *pinRelease {
		if err := os.WriteFile(path, []byte(strings.Join(facts, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for released := range strings.Lines(readFile(t, path)) {
		if _, holds := slices.BinarySearch(facts, strings.TrimSuffix(released, "\n")); !holds {
			t.Errorf("this was released, and is gone or has changed: %s", released)
		}
	}
}

func TestReleasedGoAPI(t *testing.T) {
	const module = "github.com/glmflow/glmflow/"
	public := []string{module + "facade", module + "goal", module + "journal", module + "local", module + "runtime", module + "workflow"}
	out, err := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var facts []string
	for _, path := range public {
		pkg, err := packages.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if declared := pkg.Scope().Lookup(name); declared.Exported() {
				facts = append(facts, factsOfDeclaration(pkg.Name()+"."+name, declared)...)
			}
		}
	}
	demandReleased(t, "go", facts)
}

// typeText leaves out the names of parameters, which callers do not depend on.
func typeText(t types.Type) string {
	signature, isFunction := t.(*types.Signature)
	if !isFunction {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) string {
		var texts []string
		for variable := range tuple.Variables() {
			texts = append(texts, typeText(variable.Type()))
		}
		return strings.Join(texts, ", ")
	}
	parameters := list(signature.Params())
	if signature.Variadic() {
		parameters += "..."
	}
	return "func(" + parameters + ") (" + list(signature.Results()) + ")"
}

func factsOfDeclaration(name string, declared types.Object) []string {
	if constant, isConstant := declared.(*types.Const); isConstant {
		// These two rise with a new format, and with more room.
		if name == "journal.Format" || strings.Contains(name, ".Max") {
			return []string{name + " const " + typeText(declared.Type())}
		}
		return []string{name + " const " + typeText(declared.Type()) + " = " + constant.Val().ExactString()}
	}
	if _, isType := declared.(*types.TypeName); !isType {
		return []string{name + " " + typeText(declared.Type())}
	}
	var facts []string
	switch shape := declared.Type().Underlying().(type) {
	case *types.Interface:
		// A new method would break the types that implement it, so all are one fact.
		var methods []string
		for method := range shape.Methods() {
			methods = append(methods, method.Name()+" "+typeText(method.Type()))
		}
		return []string{name + " interface " + strings.Join(methods, "; ")}
	case *types.Struct:
		facts = append(facts, name+" struct")
		for i := range shape.NumFields() {
			if field := shape.Field(i); field.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(shape.Tag(i)).Get("json"), ",")
				facts = append(facts, fmt.Sprintf("%s.%s %s json:%q", name, field.Name(), typeText(field.Type()), key))
			}
		}
	default:
		facts = append(facts, name+" "+typeText(shape))
	}
	if types.Comparable(declared.Type()) {
		facts = append(facts, name+" is comparable")
	}
	for prefix, receiver := range map[string]types.Type{"": declared.Type(), "*": types.NewPointer(declared.Type())} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				facts = append(facts, fmt.Sprintf("%s.%s of %s%[1]s %[4]s", name, method.Obj().Name(), prefix, typeText(method.Type())))
			}
		}
	}
	return facts
}

func TestReleasedCommandsAndFlags(t *testing.T) {
	u := newUser(t, "", "")
	var facts []string
	for commands := []string{"glmflow"}; len(commands) > 0; commands = commands[1:] {
		command, help := commands[0], u.sh(commands[0]+" --help")
		facts = append(facts, command)
		_, listed, _ := strings.Cut(help, " COMMAND\n")
		listed, _, _ = strings.Cut(listed, "Flags:")
		for _, sub := range regexp.MustCompile(`(?m)^  ([a-z]+)  *[A-Z]`).FindAllStringSubmatch(listed, -1) {
			commands = append(commands, command+" "+sub[1])
		}
		for _, found := range regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`).FindAllStringSubmatch(help, -1) {
			fact := command + " " + found[2]
			if found[1] != "" {
				facts = append(facts, fact+" is also "+found[1])
			}
			if found[3] != "" {
				fact += " VALUE"
			}
			facts = append(facts, fact)
		}
	}
	demandReleased(t, "commands", facts)
}

func TestReleasedToolInputs(t *testing.T) {
	var facts []string
	for _, listed := range newUser(t, "", "").connect(nil).request("tools/list", object{}).at("tools").([]any) {
		tool := listed.(object)
		facts = append(facts, factsOfSchema(tool["name"].(string), tool["inputSchema"].(object))...)
	}
	demandReleased(t, "mcp", facts)
}

func factsOfSchema(path string, schema object) []string {
	facts := []string{fmt.Sprint(path, " ", schema["type"])}
	// A new required input would break a caller, so all are one fact.
	required, _ := schema["required"].([]any)
	slices.SortFunc(required, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
	if schema["type"] == "object" {
		facts = append(facts, fmt.Sprint(path, " requires ", required))
	}
	choices, _ := schema["enum"].([]any)
	for _, choice := range choices {
		facts = append(facts, fmt.Sprint(path, " may be ", choice))
	}
	for _, bound := range []string{"minimum", "maximum"} {
		if schema[bound] != nil {
			facts = append(facts, fmt.Sprint(path, " has the ", bound, " ", schema[bound]))
		}
	}
	if items, isArray := schema["items"].(object); isArray {
		facts = append(facts, factsOfSchema(path+"[]", items)...)
	}
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		facts = append(facts, factsOfSchema(path+"."+name, property.(object))...)
	}
	return facts
}

// TestReleasedJSONKeys takes the keys from the types, and so has those that few runs fill.
// TestReleasedOutput takes them from what is printed.
func TestReleasedJSONKeys(t *testing.T) {
	var facts []string
	for name, value := range map[string]any{
		"run": view.Summary{}, "node": view.Node{}, "spend": view.Spend{}, "conversation": view.Conversation{}, "goal": view.Goal{},
		"rehearsal": view.Rehearsal{}, "new": view.Authored{}, "finding": view.Finding{}, "models": setup.Catalog{}, "prune": app.Pruned{},
		"workflow": app.Workflow{}, "update": app.Update{}, "undo": undo.Report{}, "init": setup.Report{}, "case": testcase.Case{},
	} {
		facts = append(facts, keysOfType(name, reflect.TypeOf(value), nil)...)
	}
	demandReleased(t, "json", facts)
}

// keysOfType lists the keys in a type's JSON. around holds the types that it is inside of.
func keysOfType(path string, t reflect.Type, around []reflect.Type) []string {
	if slices.Contains(around, t) {
		return nil
	}
	around = append(around, t)
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return keysOfType(path, t.Elem(), around)
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
		return []string{path + " " + t.Name()}
	case kind == reflect.Slice || kind == reflect.Map:
		return keysOfType(path+"[]", t.Elem(), around)
	case kind >= reflect.Int && kind <= reflect.Float64:
		return []string{path + " number"}
	case kind != reflect.Struct:
		return []string{path + " " + kind.String()}
	}
	var keys []string
	for field := range t.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && key == "":
			keys = append(keys, keysOfType(path, field.Type, around)...)
		case field.IsExported() && key == "":
			keys = append(keys, keysOfType(path+"."+field.Name, field.Type, around)...)
		case field.IsExported() && key != "-":
			keys = append(keys, keysOfType(path+"."+key, field.Type, around)...)
		}
	}
	return keys
}

func keysOfValue(path string, value any) []string {
	var keys []string
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			keys = append(keys, keysOfValue(path+"[]", item)...)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			// A step that takes no measurable time lacks these.
			if !strings.HasSuffix(key, "Seconds") && !strings.HasSuffix(key, "Ms") && key != "active" {
				keys = append(keys, keysOfValue(path+"."+key, value[key])...)
			}
		}
	default:
		keys = append(keys, fmt.Sprintf("%s %T", path, value))
	}
	return keys
}

func TestReleasedOutput(t *testing.T) {
	u := newUser(t, newLiteral(t).URL, `echo a > a.txt; git add .; git commit -qm start; mkdir -p .glmflow/workflows; echo 'return nothing' > bad.ts
		echo 'phase("One"); await agent("a").ask("write b.txt b"); report({n: 1}); await artifact.markdown("m", "# M"); return 1' > .glmflow/workflows/s.ts
		echo 'return await human.ask("Go on?")' > asks.ts`)
	var facts []string
	note := func(name, text string) {
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Errorf("%s gives %q", name, text)
		}
		facts = append(facts, keysOfValue(name+" gives ", value)...)
	}
	ids := strings.NewReplacer(
		"RUN", u.glmflow(0, "run", "s").RunID, "ASKS", u.glmflow(3, "run", "asks.ts", "--no-wait").RunID,
		"GOAL", u.goal(3, "start", "read a.txt", "--check", "test -f never", "--max-rounds", "1").GoalID)

	site := u.serveUI()
	for _, route := range []string{"/api/runs", "/api/runs/RUN", "/api/runs/RUN/script", "/api/runs/RUN/node?id=ask%231@1", "/api/runs/RUN/artifact?id=m", "/api/goals", "/api/goals/GOAL"} {
		body, _ := site.call(200, ids.Replace(route), "")
		note(route, body)
	}
	client := u.connect(nil)
	for _, call := range []string{
		`ListWorkflowRuns {}`, `GetWorkflowRun {"run_id": "RUN"}`, `GetWorkflowRun {"run_id": "missing"}`, `ListSavedWorkflows {}`, `ListModels {}`,
		`CreateWorkflow {"script": "return nothing"}`, `EvalWorkflowSnippet {"code": "log('a'); return 1"}`, `GetGoal {"goal_id": "GOAL"}`,
	} {
		tool, input, _ := strings.Cut(ids.Replace(call), " ")
		var arguments object
		_ = json.Unmarshal([]byte(input), &arguments)
		facts = append(facts, keysOfValue(call+" gives ", client.call(tool, arguments).value)...)
	}
	for _, command := range []string{
		"version", "check s", "check bad.ts", "run bad.ts", "run s --dry-run", "runs", "show RUN", "show RUN ask#1@1", "show RUN --reports", "show RUN --diff",
		"show RUN --html -o page.html", "show ASKS", "answer ASKS yes", "resume ASKS", "amend RUN s", "workflows", "models", "doctor --offline", "trust", "allow go",
		"init claude", "goal list", "goal show GOAL", "test --export RUN", "test", "undo RUN", "prune",
	} {
		out, _ := u.command("glmflow", strings.Fields(ids.Replace(command)+" --json")...).Output()
		note(command, string(out))
	}
	demandReleased(t, "output", facts)
}
