package mcp

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/view"
)

// sliceChars returns at most limit characters of text from the character at offset, and how many
// there are in all.
func sliceChars(text string, offset, limit int) (part string, total int) {
	start, end := len(text), len(text)
	for at := range text {
		switch total {
		case offset:
			start = at
		case offset + limit:
			end = at
		}
		total++
	}
	return text[start:end], total
}

// cutWithDirections shortens text to limit characters, and then says how long it was and how to get
// the rest. Unlike textfile.Clip it counts characters, as max_chars and the offsets of reads do.
func cutWithDirections(text string, limit int, directions string) string {
	if part, total := sliceChars(text, 0, limit); total > limit {
		return fmt.Sprintf("%s… [cut: %d characters; %s]", part, total, directions)
	}
	return text
}

// fitValue returns a value whole, and a total of zero, if it takes at most limit characters.
// Otherwise it returns the start of the value's text as a string, and the length of all that text.
func fitValue(value json.RawMessage, limit int) (fitted json.RawMessage, total int) {
	if utf8.RuneCount(value) <= limit {
		return value, 0
	}
	part, total := sliceChars(view.ValueText(value), 0, limit)
	if total <= limit {
		return value, 0
	}
	return []byte(plainjson.Text(part)), total
}
