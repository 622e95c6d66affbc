package transpile_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/transpile"
)

// spanOf returns where part first stands in text.
func spanOf(text, part string) transpile.Span {
	start := strings.Index(text, part)
	return transpile.Span{Start: start, End: start + len(part)}
}

// evaluate transpiles a script and runs it. It returns the result as JSON, or the stack of what was
// thrown. A site's hook passes the site's id as one more argument.
func evaluate(t *testing.T, in transpile.Input) string {
	t.Helper()
	in.Name = "s.ts"
	out, err := transpile.Transpile(in)
	if err != nil || out.Errors != nil {
		t.Fatal(err, out.Errors)
	}
	if strings.ContainsFunc(out.Code, func(r rune) bool { return r >= utf8.RuneSelf }) {
		t.Errorf("the code is not ASCII: %s", out.Code)
	}
	vm := goja.New()
	_, err = vm.RunString(fmt.Sprintf(`var result;
		function %s(...args) { return args; }
		function %s(main) { main().then((value) => result = JSON.stringify(value), (error) => result = error.stack); }`,
		facade.SiteHook, facade.MainHook))
	if err != nil {
		t.Fatal(err)
	}
	sourceMap := "data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(out.SourceMap))
	if _, err := vm.RunString(out.Code + "\n//# sourceMappingURL=" + sourceMap); err != nil {
		t.Fatal(err)
	}
	return vm.Get("result").String()
}

func TestWhatGojaLacksIsLoweredWithTheSameMeaning(t *testing.T) {
	for text, want := range map[string]string{
		`enum E { A = 2 } const n: number = await E.A; return n // no line end`: `2`,
		`const o: any = undefined; return [o?.f(...[1]) ?? "none"];`:            `["none"]`,
		"return [String.raw`é\\n`, '😀'];":                                       `["é\\n","😀"]`,

		`const log = [];
		async function* items() { try { yield 1; } finally { await 0; log.push("closed"); } }
		for await (const item of items()) break;
		return log;`: `["closed"]`,

		`let caught = 0;
		for (const fails of [true, false]) {
			try { for await (const item of [1]) if (fails) throw 1; } catch { caught++; }
		}
		return caught;`: `1`,
	} {
		if got := evaluate(t, transpile.Input{Text: text}); got != want {
			t.Errorf("%s\ngot %s, want %s", text, got, want)
		}
	}
}

func TestEachSiteGetsItsID(t *testing.T) {
	const text = `const f = (...args: unknown[]) => args; return f("a", f());`
	inner := strings.Index(text, "))")
	arguments := map[string]transpile.Span{"ask#1": spanOf(text, `"a", f()`), "ask#2": {Start: inner, End: inner}}
	if got := evaluate(t, transpile.Input{Text: text, Arguments: arguments}); got != `["ask#1","a",["ask#2"]]` {
		t.Errorf("got %s", got)
	}
}

func TestAPatternBeyondASCIIKeepsItsSource(t *testing.T) {
	const text = `const RegExp = 0, p = /é+/i; return [p.source, p.test("É")];`
	got := evaluate(t, transpile.Input{Text: text, Patterns: []transpile.Span{spanOf(text, "/é+/i")}})
	if got != `["é+",true]` {
		t.Errorf("got %s", got)
	}
}

func TestPlacesAreThoseOfTheScript(t *testing.T) {
	const text = "interface Gone {\n}\nconst f = (a: string) => a; f('é'); throw new Error();"
	withSite := func(text, arguments string) transpile.Input {
		return transpile.Input{Text: text, Arguments: map[string]transpile.Span{"ask#1": spanOf(text, arguments)}}
	}
	stack := evaluate(t, withSite(text, "'é'"))
	if !strings.Contains(stack, "s.ts:3:42") {
		t.Errorf("the stack is %s", stack)
	}

	const twice = "f(1); let name;\nlet name;"
	out, err := transpile.Transpile(withSite(twice, "1"))
	if err != nil || len(out.Errors) != 1 || twice[out.Errors[0].Start:] != "name;" || out.Code != "" {
		t.Errorf("got %+v, %v", out, err)
	}
}
