package compile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/compile"
)

const claudeMeta = `export const meta = { name: "t", description: "t" };` + "\n"

// underlined joins the texts that diagnostics point at.
func underlined(t *testing.T, diagnostics []facade.Diagnostic) string {
	t.Helper()
	var texts []string
	for _, d := range diagnostics {
		if d.Hint == "" {
			t.Errorf("no hint: %+v", d)
		}
		texts = append(texts, marked(d))
	}
	return strings.Join(texts, " | ")
}

func TestTheClockDrawsAWarningInBothDialects(t *testing.T) {
	for source, want := range map[string]string{
		"log(`${Date.now()}`); new Date(); Date(); new Date; Math.random();": "Date.now() | new Date() | Date() | new Date | Math.random()",
		`globalThis.Date.now(); Math["random"](); (Date).now();`:             `globalThis.Date.now() | Math["random"]() | (Date).now()`,
		`Array.from({ length: 2 }, Math.random); () => new Date();`:          "Math.random | new Date()",
		`{ const Date = { now: () => 1 }; Date.now(); } Date.now();`:         "Date.now()",

		`new Date(0); Date.parse("2024"); Date.UTC(2024, 1); typeof Date.now; Math.round(1);`: "",
		"'Date.now()'; `new Date()`; /Math.random()/; // Date.now()":                          "",
		`class Date { static now() { return 1; } } Date.now(); new Date();`:                   "",
		`((Math = { random: () => 1 }) => Math.random())();`:                                  "",
		`function f() { Date(); function Date() {} } const o = { Date() {} }; o.Date();`:      "",
		`Math.random = () => 0.5; Math.random();`:                                             "",
	} {
		for _, header := range []string{"", claudeMeta} {
			if got := underlined(t, mustCompile(t, header+source).Warnings); got != want {
				t.Errorf("%s%s\ngot  %s\nwant %s", header, source, got, want)
			}
		}
	}
}

func TestWhatJavaScriptCannotRun(t *testing.T) {
	for source, want := range map[string]struct{ refused, warned string }{
		`const f = () => /(/;`:                                  {refused: "/(/"},
		`if (args) /\p{Han}/u;`:                                 {refused: `/\p{Han}/u`},
		`/\p{RGI_Emoji}/v;`:                                     {refused: `/\p{RGI_Emoji}/v`},
		`try { /\p{RGI_Emoji}/v } catch {}`:                     {warned: `/\p{RGI_Emoji}/v`},
		`if (args) import.meta.url;`:                            {refused: "import.meta"},
		`({ async *f() { super.f() } })`:                        {refused: "super"},
		`if (/(a)/.test(args)) log(RegExp.$1);`:                 {refused: "RegExp.$1"},
		`const fs = require("fs"); log("" + process.env.HOME);`: {refused: "require | process"},
		`return [...new Intl.Segmenter().segment("a")];`:        {refused: "Intl.Segmenter"},
		`const host = (s) => new URL(s).host;`:                  {warned: "URL"},
		`args?.f(process); args || fetch("");`:                  {warned: "process | fetch"},
		`if (!args) return; Buffer.from("");`:                   {warned: "Buffer"},

		`/a/d; /[\w--a]/v; new RegExp("a", "dv"); structuredClone(await Array.fromAsync([]));`: {},
		`const env = typeof process === "undefined" ? {} : process.env;`:                       {},
		`if (typeof Intl.Segmenter === "function") new Intl.Segmenter();`:                      {},
		`const URL = "x", { process } = args; log(URL + process + args.fetch + Intl.Locale);`:  {},
		`globalThis.btoa ??= String; btoa(globalThis.process?.pid);`:                           {},
		`log(URL); if (args) { var URL; } try {} catch (module) { module.x; }`:                 {},
	} {
		program, diagnostics := check(t, claudeMeta+source)
		if refused, warned := underlined(t, diagnostics), underlined(t, program.Warnings); refused != want.refused || warned != want.warned {
			t.Errorf("%s\nrefuses %q, and warns of %q", source, refused, warned)
		}
	}
}

func TestOldPersonaKeysHaveTheirOwnHints(t *testing.T) {
	opts := compile.Options{ResolveModel: func(string) error { return errors.New("no provider has it") }}
	for source, want := range map[string]string{
		`agent("a", { system: "s", tools: "readonly" })`:                   `write access: "read-only"`,
		`agent("a", { tools: "none" })`:                                    "write tools: []",
		`agent("a", { tools: "default" })`:                                 "has every tool",
		`const p = { tools: "readonly" } as const; agent("a", p)`:          `write access: "read-only"`,
		`const p = { tools: "readonly" }; agent("a", p)`:                   "earlier ZCode",
		`const p: AgentPersona = { tools: "readonly" }`:                    `write access: "read-only"`,
		`agent("a", { model: "main" })`:                                    "the run's model",
		`agent("a", { model: "lite" })`:                                    "make lite an alias",
		`agent("a", { model: "other" })`:                                   "no provider has it",
		`const own: { tools: string[] } = { tools: "readonly" }; log("");`: "expected type",
	} {
		_, diagnostics, err := compile.Compile(t.Context(), source, opts)
		if err != nil || len(diagnostics) != 1 || !strings.Contains(diagnostics[0].Hint, want) {
			t.Errorf("%s\ngot %+v, %v", source, diagnostics, err)
		}
	}
}
