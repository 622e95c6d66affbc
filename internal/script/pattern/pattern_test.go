package pattern_test

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/script/pattern"
)

// The runtime's tests compare the matches of many more patterns with Node's.
func TestMatches(t *testing.T) {
	for _, c := range []struct{ literal, fits, misses string }{
		{`/^[\ud800-\udbff][\udc00-\udfff]$/`, "😀", "ab"},
		{`/^[^\0-\x7f]{2}$/`, "😀", "é"},
		{`/^[\u0080-\uffff-]+$/`, "é😀\uffff-", "a"},
		{`/^[\w-\udfff]+$/`, "a-", "é"},
		{`/^[\p{L}--[a-z]--é]$/v`, "中", "é"},
		{`/^[[a-f]&&[^\d]&&[c-z]]$/v`, "c", "b"},
		{`/^[^[^a]\&]$/v`, "a", "&"},
		{`/^\P{Ll}$/iv`, "1", "A"},
		{`/(?<=[\w--a])x/v`, "bx", "ax"},
	} {
		source, flags := pattern.SplitLiteral(c.literal)
		compiled, err := pattern.Compile(source, flags, 0)
		if err != nil {
			t.Fatalf("%s: %v", c.literal, err)
		}
		for text, want := range map[string]bool{c.fits: true, c.misses: false} {
			if got, err := compiled.Matches(text); got != want || err != nil {
				t.Errorf("%s on %q: %v, %v", c.literal, text, got, err)
			}
		}
	}
}

func TestFaults(t *testing.T) {
	for literal, want := range map[string]string{
		`/(/`:                                 "missing closing )",
		`/[😀-😎]/`:                             "reverse order",
		`/a/uv`:                               "exclude each other",
		`/a/gg`:                               "given twice",
		`/[a--b&&c]/v`:                        "mixes operators",
		`/[(]/v`:                              "needs a backslash",
		`/[a/v`:                               "never closed",
		"/" + strings.Repeat("[", 200) + "/v": "nested more than",
	} {
		source, flags := pattern.SplitLiteral(literal)
		if _, err := pattern.Compile(source, flags, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: %v", literal, err)
		}
	}
}
