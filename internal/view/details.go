package view

import (
	"fmt"
	"strings"
	"unicode"
)

// detailGutter starts each line of a long detail, so that none can pass for another detail or for the engine's.
const detailGutter = "  | "

// DetailsText returns all of the question's details as clean lines, each with its line end.
func (q Question) DetailsText() string {
	var text strings.Builder
	for _, detail := range q.Details {
		name := strings.ReplaceAll(reveal(detail.Name), "\n", `\n`)
		value := reveal(detail.Text)
		if !strings.Contains(value, "\n") {
			fmt.Fprintf(&text, "%s: %s\n", name, value)
			continue
		}
		text.WriteString(name + ":\n")
		for line := range strings.Lines(value) {
			text.WriteString(detailGutter + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return text.String()
}

// reveal is Clean for what is to be approved. It also shows a carriage return before a line end, and the
// characters that take no room.
func reveal(text string) string {
	var shown strings.Builder
	for _, r := range text {
		switch {
		case r == '\r':
			shown.WriteString(`\x0d`)
		case !hasNoShape(r):
			shown.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&shown, `\u{%x}`, r)
		default:
			fmt.Fprintf(&shown, `\u%04x`, r)
		}
	}
	return Clean(shown.String())
}

// hasNoShape is true of the characters that the page shows as escapes in an approval, other than controls.
func hasNoShape(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
