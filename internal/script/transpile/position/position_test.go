package position_test

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/glmflow/glmflow/internal/script/transpile/position"
)

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func TestEveryOffsetAgreesWithCountingFromTheStart(t *testing.T) {
	for _, text := range []string{"", "plain\n", "é😀x\n\n评审 = 1;\n😀"} {
		index := position.NewIndex(text)
		for offset := range text + "." {
			before := text[:offset]
			wantLine := strings.Count(before, "\n") + 1
			wantColumn := units(before[strings.LastIndex(before, "\n")+1:]) + 1
			if line, column := index.Locate(offset); line != wantLine || column != wantColumn {
				t.Errorf("%q at %d: got %d:%d, want %d:%d", text, offset, line, column, wantLine, wantColumn)
			}
			rest := units(text[offset:])
			if got := index.Width(offset, len(text)); got != rest {
				t.Errorf("%q from %d is %d wide, want %d", text, offset, got, rest)
			}
			if got := index.Advance(offset, rest); got != len(text) {
				t.Errorf("%q: %d units after %d is %d", text, rest, offset, got)
			}
		}
		for i, want := range strings.Split(text, "\n") {
			if start, end := index.Line(i + 1); text[start:end] != want {
				t.Errorf("line %d of %q is %q", i+1, text, text[start:end])
			}
		}
	}
}
