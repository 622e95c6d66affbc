package runtime

import (
	"math"
	"testing"
)

func FuzzDate(f *testing.F) {
	for _, text := range []string{"2026-01-31T12:00:00.5+08:00", "Sat Jan 31 12:00:00 2026 -0500", "1/31/26 3:04 pm (x) EST", "-000001-01"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const latest = 8.64e15
		if ms := parseDate(text); !math.IsNaN(ms) && (ms != math.Trunc(ms) || math.Abs(ms) > latest) {
			t.Errorf("%q gives %v, which no Date holds", text, ms)
		}
	})
}
