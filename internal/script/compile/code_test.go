package compile_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/go-sourcemap/sourcemap"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/compile"
)

// recorder is a facade that notes each call with its site and arguments.
const recorder = `
var calls = [], site, result;
Symbol.asyncIterator ??= Symbol("asyncIterator");
function ` + facade.SiteHook + `(id, ...args) { site = id; return args; }
function ` + facade.MainHook + `(main) { result = main(); }
const noting = (value) => (...args) => { calls.push(site + " " + JSON.stringify(args)); site = undefined; return value; };
var args = {}, model = (id) => id, log = noting(), report = noting(), agent = noting({ ask: noting("text") });
var files = { read: noting("") }, git = { status: noting({}) }, world = { run: noting({}) };
`

// execute runs a program against the recorder, and returns its result and its calls.
func execute(t *testing.T, program *facade.Program) (result any, calls []string) {
	t.Helper()
	if strings.ContainsFunc(program.Code, func(r rune) bool { return r >= utf8.RuneSelf }) || strings.Contains(program.Code, "sourceMappingURL") {
		t.Errorf("the code is not plain ASCII:\n%s", program.Code)
	}
	vm := goja.New()
	for _, code := range []string{recorder, program.Code} {
		if _, err := vm.RunString(code); err != nil {
			t.Fatalf("%v in\n%s", err, code)
		}
	}
	promise := vm.Get("result").Export().(*goja.Promise)
	if promise.State() != goja.PromiseStateFulfilled {
		t.Fatalf("the script did not finish: %v", promise.Result())
	}
	if err := vm.ExportTo(vm.Get("calls"), &calls); err != nil {
		t.Fatal(err)
	}
	return promise.Result().Export(), calls
}

// Each script in testdata/valid passes the check, runs in goja, and returns true.
func TestValidScriptsRun(t *testing.T) {
	forEachScript(t, "valid", func(t *testing.T, source string) {
		result, calls := execute(t, mustCompile(t, source))
		if result != true {
			t.Errorf("the script returned %v", result)
		}
		for _, call := range calls {
			if strings.HasPrefix(call, "undefined") {
				t.Errorf("a call has no site: %s", call)
			}
		}
	})
}

func TestCallsCarryTheirSites(t *testing.T) {
	_, got := execute(t, mustCompile(t, `
		const rest: [string] = ["a.txt"];
		await agent("a").ask<number>(await files.read(...rest) + "!", /* last */);
		git.status();
		git.status( // nothing
		);
		log("no site");
		report(/é/.source);
		//# sourceMappingURL=other.map`))
	want := []string{
		`actor#1 ["a"]`, `world-read#1 ["a.txt"]`, `ask#1 ["!"]`, `world-read#2 []`, `world-read#3 []`,
		`undefined ["no site"]`, `report#1 ["é"]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// goja reads the map itself, and its stack traces count mapped columns from 0.
func TestGojaBlamesTheRightPlace(t *testing.T) {
	for source, want := range map[string]string{
		"const o: any = {};\nlog('é'); const v = o.a.b\n":       "script.ts:2:24",
		"const t = `{\n\n`;\nconst v = JSON.parse(\n  t,\n);":   "script.ts:4:15",
		"git.status(); function f() {\n  throw Error()\n}\nf()": "script.ts:2:8",
	} {
		program := mustCompile(t, source)
		vm := goja.New()
		vm.SetParserOptions(parser.WithSourceMapLoader(func(string) ([]byte, error) { return []byte(program.SourceMap), nil }))
		for _, code := range []string{recorder, program.Code + "//# sourceMappingURL=map"} {
			if _, err := vm.RunString(code); err != nil {
				t.Fatal(err)
			}
		}
		stack := vm.Get("result").Export().(*goja.Promise).Result().ToObject(vm).Get("stack").String()
		if got := regexp.MustCompile(`script\.ts:\d+:\d+`).FindString(stack); got != want {
			t.Errorf("%q fails at %s, want %s", source, got, want)
		}
	}
}

func TestSourceMapLeadsToLineAndColumn(t *testing.T) {
	const source = "/* zcode-workflow\ndescription: é\n*/\n" +
		"const first = 1; interface Gone { a: string }\n" +
		"agent(\"😀\").ask<Gone>(await files.read(\"é\") + first.toFixed()); /é/.exec(String.name);\n" +
		"log(\"\u2028\"); git.status(); Math.abs(\n" +
		"  Number.EPSILON);"
	program, diagnostics, err := compile.Compile(t.Context(), source, compile.Options{Name: "a.ts", HeaderLines: 3})
	if err != nil || len(diagnostics) > 0 {
		t.Fatal(diagnostics, err)
	}
	if !json.Valid([]byte(program.SourceMap)) {
		t.Fatal(program.SourceMap)
	}
	consumer, err := sourcemap.Parse("", []byte(program.SourceMap))
	if err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string][2]int{
		"first": {4, 7}, "agent": {5, 1}, "files": {5, 29}, "toFixed": {5, 53}, "String": {5, 74},
		"git": {6, 11}, "Math": {6, 25}, "EPSILON": {7, 10},
	} {
		before := program.Code[:strings.Index(program.Code, word)]
		file, _, line, column, _ := consumer.Source(strings.Count(before, "\n")+1, len(before)-strings.LastIndexByte(before, '\n')-1)
		if got := [2]int{line, column + 1}; got != want || file != "a.ts" {
			t.Errorf("%s maps to %s:%v, want %v", word, file, got, want)
		}
	}
}
