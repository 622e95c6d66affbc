package pattern

import (
	"testing"
	"time"
)

func FuzzPattern(f *testing.F) {
	f.Add(`(?<year>\d{4})-(?<=-)\k<year>`, "u", "2026-2026")
	f.Add(`[\p{L}--[a-z]]+\u{1F600}`, "vi", "Ä😀")
	f.Add(`[^\ud83d\ude00]|\ud83d`, "s", "😀")
	f.Fuzz(func(t *testing.T, source, flags, text string) {
		IsBeyondGoja(source, flags)
		p, err := Compile(source, flags, 100*time.Millisecond)
		if err != nil {
			return
		}
		_, _ = p.Matches(text) // It may run out of time.
		// A pattern that may be left out matches any text.
		if optional, err := Compile("|"+source, flags, time.Second); err == nil {
			if matches, err := optional.Matches(text); err == nil && !matches {
				t.Errorf("/|%s/%s does not match %q", source, flags, text)
			}
		}
	})
}
