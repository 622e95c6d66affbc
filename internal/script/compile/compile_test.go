package compile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/compile"
)

func check(t testing.TB, source string) (*facade.Program, []facade.Diagnostic) {
	t.Helper()
	program, diagnostics, err := compile.Compile(t.Context(), source, compile.Options{
		Name: "script.ts",
		ResolveModel: func(name string) error {
			if name == "no-such" {
				return errors.New("no provider has it")
			}
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return program, diagnostics
}

func mustCompile(t testing.TB, source string) *facade.Program {
	t.Helper()
	program, diagnostics := check(t, source)
	if len(diagnostics) > 0 {
		t.Fatalf("unexpected diagnostics: %+v", diagnostics)
	}
	return program
}

func readScript(t testing.TB, path string) string {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(source), "\r\n", "\n")
}

func forEachScript(t *testing.T, folder string, test func(t *testing.T, source string)) {
	paths, err := filepath.Glob(filepath.Join("testdata", folder, "*.ts"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts in %s: %v", folder, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, readScript(t, path)) })
	}
}

// marked returns the text that a diagnostic underlines.
func marked(d facade.Diagnostic) string {
	units := utf16.Encode([]rune(d.Source))
	start := min(d.Column-max(d.SourceColumn, 1), len(units))
	return string(utf16.Decode(units[start:min(start+d.Length, len(units))]))
}

// A script in testdata/faults marks each line that has a fault with a comment like
//
//	// want 9003 "the text that is underlined" "a part of the message or the hint"
//
// and must have no other. A line of "// ---" separates scripts within one file.
func TestFaults(t *testing.T) {
	want := regexp.MustCompile(`want (\d+) ("(?:[^"\\]|\\.)*") ("(?:[^"\\]|\\.)*")`)
	forEachScript(t, "faults", func(t *testing.T, file string) {
		above := ""
		for chunk := range strings.SplitSeq(file, "// ---\n") {
			source := above + chunk
			above += strings.Repeat("\n", strings.Count(chunk, "\n")+1)
			program, got := check(t, source)
			if program.Code != "" || program.Hash == "" || program.Plan.Sites == nil {
				t.Errorf("a faulty script gave the program %+v", program)
			}
			if !slices.IsSortedFunc(got, func(a, b facade.Diagnostic) int { return (a.Line-b.Line)*1000 + a.Column - b.Column }) {
				t.Errorf("diagnostics are out of order: %+v", got)
			}
			for i, line := range strings.Split(source, "\n") {
				for _, m := range want.FindAllStringSubmatch(line, -1) {
					code, _ := strconv.Atoi(m[1])
					at, _ := strconv.Unquote(m[2])
					says, _ := strconv.Unquote(m[3])
					found := slices.IndexFunc(got, func(d facade.Diagnostic) bool {
						text, _, _ := strings.Cut(marked(d), " // want")
						return d.Line == i+1 && d.Code == code && text == at && d.Hint != "" && strings.Contains(d.Message+"\n"+d.Hint, says)
					})
					if found < 0 {
						t.Errorf("line %d: missing: %s", i+1, m[0])
						continue
					}
					got = slices.Delete(got, found, found+1)
				}
			}
			for _, d := range got {
				t.Errorf("line %d: unexpected: %d %q: %s\nhint: %s", d.Line, d.Code, marked(d), d.Message, d.Hint)
			}
		}
	})
}

func TestHeaderAndShebangAreBlank(t *testing.T) {
	const body = "const n: number = \"é\";\n"
	for _, test := range []struct {
		header      string
		headerLines int
	}{
		{"/* zcode-workflow\ndescription: read \"**/*.ts\" in 中文\n*/\n", 3},
		{"#!/usr/bin/env -S glmflow run\n", 0},
	} {
		program, got, err := compile.Compile(t.Context(), test.header+body, compile.Options{HeaderLines: test.headerLines})
		if err != nil {
			t.Fatal(err)
		}
		if len(got) != 1 || got[0].Line != strings.Count(test.header, "\n")+1 || got[0].Column != 7 || got[0].Source+"\n" != body {
			t.Errorf("after %q: got %+v", test.header, got)
		}
		if program.Source != test.header+body {
			t.Errorf("Source lost its header: %q", program.Source)
		}
	}
	if _, got, err := compile.Compile(t.Context(), "/* zcode-workflow\n*/", compile.Options{HeaderLines: 2}); err != nil || len(got) > 0 {
		t.Errorf("a header with no body gave %+v, %v", got, err)
	}
}

func TestHashIsOfTheWholeSource(t *testing.T) {
	if got := mustCompile(t, "").Hash; got != "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" {
		t.Errorf("Hash = %s", got)
	}
}

func TestLongLineIsCutAroundTheFault(t *testing.T) {
	padding := `log("` + strings.Repeat("😀é", 500) + `");`
	_, got := check(t, padding+"missing;"+padding)
	if len(got) != 1 || got[0].Column != 1509 || marked(got[0]) != "missing" || len(got[0].Source) > 240 {
		t.Errorf("got %+v", got)
	}
}

func TestDiagnosticsAreCapped(t *testing.T) {
	_, got := check(t, strings.Repeat("missing;\nphase(\"\");\n", 80))
	if len(got) != 101 || got[100].Code != 9102 || got[100].Line != 101 || !strings.Contains(got[100].Message, "100 of 160") {
		t.Fatalf("got %d diagnostics, the last %+v", len(got), got[len(got)-1])
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, unit := range []string{"(", "[", "{", "`${", "!", "a=>", "a=", "a?a:", "a:", "f<a,", "new ", "if(a)", "a+", "a.", "a&&", "if(a);else "} {
		t.Run(unit, func(t *testing.T) {
			_, got := check(t, strings.Repeat(unit, 100_000/len(unit))+"a")
			if len(got) != 1 || got[0].Code != 9101 {
				t.Errorf("got %d diagnostics, the first %+v", len(got), got[0])
			}
		})
	}
}

func TestLongFlatScriptsAreNotNested(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles many scripts, or large ones")
	}
	for name, source := range map[string]string{
		"no semicolons":  "let n = 0\n" + strings.Repeat("n = n < 1 ? -n : n\n", 1500),
		"a long array":   "return [" + strings.Repeat("-1, ", 5000) + "];",
		"a long sum":     "return " + strings.Repeat(`"a" + `, 1500) + `"";`,
		"quoted bracket": strings.Repeat("log(`(${\"[\"}{`.replace(/[(]/, '(')); // (\n", 500),
		"deep but legal": "return " + strings.Repeat("[", 190) + strings.Repeat("]", 190),
	} {
		t.Run(name, func(t *testing.T) { mustCompile(t, source) })
	}
}

func TestConcurrentCompilesAgree(t *testing.T) {
	source := readScript(t, "testdata/review.ts")
	programs := make([]*facade.Program, 8)
	var compiles sync.WaitGroup
	for i := range programs {
		compiles.Go(func() {
			var err error
			if programs[i], _, err = compile.Compile(t.Context(), source, compile.Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	compiles.Wait()
	for _, program := range programs {
		if !reflect.DeepEqual(program, programs[0]) || program.Code == "" {
			t.Fatal("two compiles of one script differ, or failed")
		}
	}
}

func TestCancellationAndPanicsAreErrors(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := compile.Compile(ctx, "return 1", compile.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled compile gave %v", err)
	}
	_, _, err := compile.Compile(t.Context(), `model("m")`, compile.Options{ResolveModel: func(string) error { panic("broken") }})
	if err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("a panic gave %v", err)
	}
}

// The analyzer also walks code that parses and makes no sense.
func TestNonsenseGetsDiagnostics(t *testing.T) {
	for _, source := range []string{
		"agent.ask<>()", "hole()", "hole<1>()", "report()", "artifact.file()", "model()", "phase()", "agent(...1)",
		"const { ...rest, [x]: y, 1n: z } = files", "const [, , ...[q]] = git", "for (const [a, { b }] in 1) ;", "for (var of of) ;",
		"({ a = 1, get b() {}, ...c, #d: 1 } = world)", "[...a, b = 1, , [c]] = 1", "super.x; this.#y; new.target",
		"class A { static { super.x } [k] = agent; constructor(private p = files); @log m(): void; [s: string]: 1 }",
		"function f(this: Agent, { ask }, ...[r]); f(1)", "namespace N { export const a = agent() } N.a.ask(1)",
		"import a, * as b from 'c'; import { log as l } from 'd'; import e = require('f'); export { agent }; export = log",
		"enum E { A = log } agent().ask<E>('')", "with (files) read('a')", "l: { break log }", "log`x`; new agent; files?.['read']",
		"agent().ask<typeof globalThis>('')", "type T = T; interface I extends I {} agent().ask<T | I>('')",
		"const p: AgentPersona = p; agent('a', p)", "try {} catch ({ ask }) {} x = { x }", "declare global { var g: 1 } declare module 'm' {}",
		"import.defer('a'); let v: 1 = 2, w: string[] = [3]; const { n }: { n: 1 } = { m: 2 }; return <const>v.z",
	} {
		_, got, err := compile.Compile(t.Context(), source, compile.Options{})
		if err != nil || len(got) == 0 || slices.ContainsFunc(got, func(d facade.Diagnostic) bool { return d.Hint == "" }) {
			t.Errorf("%s: got %+v, %v", source, got, err)
		}
	}
}

// Every prefix of a script is what an interrupted model or editor may hand in.
func TestTruncatedScriptsGetDiagnosticsInsideTheFile(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles many scripts, or large ones")
	}
	source := readScript(t, "testdata/review.ts")
	for end := 0; end < len(source); end += 37 {
		prefix := strings.ToValidUTF8(source[:end], "")
		_, got := check(t, prefix)
		lines := strings.Split(prefix, "\n")
		for _, d := range got {
			if d.Line > len(lines) || !strings.Contains(lines[d.Line-1], d.Source) || d.Hint == "" {
				t.Fatalf("cut at %d: %+v", end, d)
			}
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	source := readScript(b, "testdata/review.ts")
	b.ReportAllocs()
	for b.Loop() {
		mustCompile(b, source)
	}
}

// BenchmarkSites shows how the time grows with the number of sites, when all feed each other.
func BenchmarkSites(b *testing.B) {
	for _, sites := range []int{500, 2000, 8000} {
		source := "const role = agent(), notes: string[] = [];\n" + strings.Repeat("role.ask(notes.join()).then((note) => notes.push(note));\n", sites)
		b.Run(fmt.Sprint(sites), func(b *testing.B) {
			for b.Loop() {
				mustCompile(b, source)
			}
		})
	}
}
