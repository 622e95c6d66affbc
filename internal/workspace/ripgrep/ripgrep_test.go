package ripgrep_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/workspace/ripgrep"
)

var lines = []string{
	"größe", "名字", "٣4", "a b", "foo", "中foo文", "a foo.", "\u3000", "e\u0301", "ÄÖ", "σς", "😀", "[x]", "a-b_c", "", "、", "<a>",
}

func found(t *testing.T, source string) string {
	t.Helper()
	pattern, err := ripgrep.Compile(source)
	if err != nil {
		return "error: " + err.Error()
	}
	var matches []string
	for _, line := range lines {
		if pattern.Match([]byte(line)) {
			matches = append(matches, line)
		}
	}
	return strings.Join(matches, "|")
}

// asRipgrep holds what ripgrep 15 finds among the lines.
var asRipgrep = map[string]string{
	`^\w+$`:                         "größe|名字|٣4|foo|中foo文|e\u0301|ÄÖ|σς",
	`^\W+$`:                         "\u3000|😀|、",
	`^[^\W\d]{2}$`:                  "名字|e\u0301|ÄÖ|σς",
	`^\d+$`:                         "٣4",
	`^[\s]$`:                        "\u3000",
	`^\S\s\S$`:                      "a b",
	`\bfoo\b`:                       "foo|a foo.",
	`\Bfoo\B`:                       "中foo文",
	`\b名字\b`:                        "名字",
	`\b{start}f|字\b{end}`:           "名字|foo|a foo.",
	`(?-u)\bfoo\b`:                  "foo|中foo文|a foo.",
	`(?-u)^\w+$`:                    "foo",
	`^(?-u:\W)+\w$`:                 "名字|٣4|ÄÖ|σς",
	`^((?-u)\w)\w$`:                 "e\u0301",
	`\p{Han}`:                       "名字|中foo文",
	`^\p{Script=Han}+$`:             "名字",
	`^\p{ sc : hani }+$`:            "名字",
	`^\p{scx=Han}$`:                 "、",
	`^[\p{Han}a-z]{5}$`:             "中foo文",
	`^\p{Uppercase Letter}`:         "ÄÖ",
	`^\p{Extended_Pictographic}$`:   "😀",
	`(?i)äö|ΣΣ`:                     "ÄÖ|σς",
	`(?i)^\p{Lu}{2}$`:               "ÄÖ|σς",
	`(?i)^[^ä\P{Lu}]{2}$`:           "σς",
	`^[\w&&[^\p{Han}\d]]{2}$`:       "e\u0301|ÄÖ|σς",
	`^[\pL--\p{Latin}]+$`:           "名字|σς",
	`^[a-f~~a-eo]+$`:                "foo",
	`[]]`:                           "[x]",
	`^[[:alpha:]]+$`:                "foo",
	`\u540d\u{5b57}`:                "名字",
	"(?x) f o o # a comment\n \\. ": "a foo.",
}

func TestPatterns(t *testing.T) {
	for source, want := range asRipgrep {
		if got := found(t, source); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestGoSyntaxKeepsItsMeaning(t *testing.T) {
	for source, want := range map[string]string{
		`\Q[x]\E`:    "[x]",
		`\[[^[\]]\]`: "[x]",
		`[[]`:        "[x]",
		`\<a\>`:      "<a>",
		`a[\d-x]b`:   "a-b_c",
		`a[+--]b`:    "a-b_c",
		`^\p{^L}$`:   "\u3000|😀|、",
	} {
		if got := found(t, source); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestFaults(t *testing.T) {
	for source, want := range map[string]string{
		`\w(`:                         "missing closing ) in `\\w(`",
		`(?=\w)`:                      "unsupported Perl syntax in `(?=\\w)`",
		`a)`:                          "closes nothing",
		`[a`:                          "never closed",
		`[a-`:                         "never closed",
		`[z-a]`:                       "cannot hold z-a",
		`\p{Klingon}`:                 "is no class",
		`\p`:                          "is no class",
		`\`:                           "trailing backslash",
		strings.Repeat("[", 1000):     "never closed",
		strings.Repeat(`\w`, 100_000): "more than 32 MiB",
	} {
		if got := found(t, source); !strings.Contains(got, want) {
			t.Errorf("%.20s: got %.200s", source, got)
		}
	}
}

// A matcher that backtracks, or starts again at each position, would take hours.
func TestTimeIsLinear(t *testing.T) {
	pattern, err := ripgrep.Compile(`(\w+\B)+é\bx`)
	if err != nil {
		t.Fatal(err)
	}
	if pattern.Match([]byte(strings.Repeat("名", 500_000) + "éx")) {
		t.Error("there is no boundary between é and x")
	}
}

var rg = flag.String("rg", "", "a real ripgrep, to compare the table and random patterns with")

func TestAgainstRipgrep(t *testing.T) {
	if *rg == "" {
		t.Skip("name a ripgrep with -rg")
	}
	var sources []string
	for source := range asRipgrep {
		sources = append(sources, source)
	}
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices string) string {
		fields := strings.Fields(choices)
		return fields[random.IntN(len(fields))]
	}
	const members = `\w \W \d \D \s \S \p{Han} \P{Han} \pL \p{Lu} \P{Ll} \p{Greek} \p{Alphabetic} \p{P} a o ä Σ 名`
	for range 3000 {
		source := pick("(?i) (?u) (?u) ^")
		for range 1 + random.IntN(4) {
			class := pick("[ [^") + pick(members) + pick("a-f && -- ~~ [^b] [:upper:]") + pick(members) + "]"
			atom := pick(members + " . (?-u:\\w) (?-u:\\d) (f|\\b) " + strings.Repeat(class+" ", 8))
			source += atom + pick(`+ * ? {2} {1} {1} \b \B \b{start} \b{end-half} (?-u:\b) $`)
		}
		sources = append(sources, source)
	}
	for _, source := range sources {
		command := exec.Command(*rg, "--no-config", "--", source)
		command.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
		out, err := command.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
			out = fmt.Append(nil, err)
		}
		want := strings.ReplaceAll(string(bytes.TrimSuffix(out, []byte("\n"))), "\n", "|")
		if got := found(t, source); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
