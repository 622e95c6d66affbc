// Package view folds a run's events into what people and programs are shown, and writes that,
// diagnostics and plans as plain text. Text from scripts, models and commands passes through
// Clean on its way to a terminal.
package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/journal"
)

// Clean shows control characters, other than tabs and line ends, as escapes, so that text
// cannot move the cursor, recolour the screen or reorder what is read.
func Clean(text string) string {
	var clean strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t':
			clean.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&clean, `\x%02x`, r)
		case reorders(r):
			fmt.Fprintf(&clean, `\u%04x`, r)
		default:
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

// Line cleans text and fits it on one line of at most limit characters.
func Line(text string, limit int) string {
	const bytesPerCharacter = 8 // With room for white space that is folded.
	cut := len(text) > bytesPerCharacter*limit
	if cut {
		text = strings.ToValidUTF8(text[:bytesPerCharacter*limit], "")
	}
	runes := []rune(Clean(strings.Join(strings.Fields(text), " ")))
	if cut || len(runes) > limit {
		return string(runes[:min(len(runes), limit-1)]) + "…"
	}
	return string(runes)
}

// indent cleans text and indents its later lines, so that they cannot pass for the engine's.
func indent(text, prefix string) string {
	return strings.ReplaceAll(Clean(strings.TrimRight(text, "\r\n")), "\n", "\n"+prefix)
}

// ValueText returns a string as it is, another value as indented JSON, and no value as no text.
func ValueText(value json.RawMessage) string {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, value, "", "  ") // It fails only for no value.
	return readableJSON(indented.String())
}

// jsonEscape matches one escape in a JSON string. A surrogate pair counts as one.
var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.`)

// readableJSON writes as themselves the visible characters that valid JSON has as \u escapes. The value stays the same.
func readableJSON(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	return jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		character, _ := plainjson.Unquote([]byte(`"` + escape + `"`))
		r, _ := utf8.DecodeRuneInString(character)
		if escape[1] != 'u' || !unicode.IsGraphic(r) || r == '"' || r == '\\' || r == utf8.RuneError {
			return escape
		}
		return character
	})
}

// ShortID returns the start of a run's or a goal's id, which commands accept in its place.
func ShortID(id string) string {
	const length = 8
	short := strings.TrimPrefix(strings.TrimPrefix(id, journal.IDPrefix), journal.GoalPrefix)
	return short[:min(len(short), length)]
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// CleanJSON writes as escapes what Clean would, and JSON lets pass. The value stays the same.
func CleanJSON(text string) string {
	var clean strings.Builder
	for _, r := range text {
		if r >= 0x7f && unicode.IsControl(r) || reorders(r) {
			fmt.Fprintf(&clean, `\u%04x`, r)
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

func reorders(r rune) bool { return r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069' }
