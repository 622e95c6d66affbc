package memory

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzNote(f *testing.F) {
	f.Add("---\nname: a\ndescription: b: c\nmetadata:\n  type: project\n---\n\ntext", "Run make: it works")
	f.Add("- [a](a.md) — first\r\n---\n", "---")
	f.Fuzz(func(t *testing.T, text, description string) {
		_, _, _ = parse(text)
		indexOf(text, nil)
		if description = oneLine(description); !utf8.ValidString(description) {
			return
		}
		file, err := format(frontMatter{Name: "a", Description: description}, text)
		if err != nil {
			t.Fatal(err)
		}
		if front, body, err := parse(file); err != nil || front.Description != description || body != strings.TrimSpace(text) {
			t.Errorf("%q is read back as %+v, %q, %v", file, front, body, err)
		}
	})
}
