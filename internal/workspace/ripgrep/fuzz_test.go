package ripgrep

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzPattern(f *testing.F) {
	f.Add(`(?i)\b{start}größe\w*\b`, "Größen")
	f.Add(`(?x) [\pL--\p{Han}&&[^a-f]]{2,} # c`, "名字 xy")
	f.Fuzz(func(t *testing.T, source, line string) {
		if p, err := Compile(source); err == nil {
			p.Match([]byte(line))
		}
		if !utf8.ValidString(line) || strings.ContainsAny(line, "\n\x00") {
			return
		}
		if p, err := Compile(regexp.QuoteMeta(line)); err != nil || !p.Match([]byte(line)) {
			t.Errorf("%q does not find itself: %v", line, err)
		}
	})
}
