package transpile

import (
	"sort"
	"strings"
)

// An edit replaces a span of the script's text.
type edit struct {
	Span
	text string
}

// An editedText is the text that esbuild reads, and the way back from it to the script's.
type editedText struct {
	text, original string
	edits          []edit
	// starts holds where each edit's text begins.
	starts []int
	// lineStarts follows JavaScript, which also ends lines at CR, U+2028 and U+2029.
	lineStarts []int
}

// applyEdits takes edits that are in order and do not overlap, the first of them at offset 0.
func applyEdits(original string, edits []edit) *editedText {
	e := &editedText{original: original, edits: edits, lineStarts: []int{0}}
	var b strings.Builder
	copied := 0
	for _, edit := range edits {
		b.WriteString(original[copied:edit.Start])
		e.starts = append(e.starts, b.Len())
		b.WriteString(edit.text)
		copied = edit.End
	}
	b.WriteString(original[copied:])
	e.text = b.String()

	for i, r := range e.text {
		if r == '\n' || r == '\u2028' || r == '\u2029' || r == '\r' && !strings.HasPrefix(e.text[i:], "\r\n") {
			e.lineStarts = append(e.lineStarts, i+len(string(r)))
		}
	}
	return e
}

// origin returns the offset in the original that an offset in the edited text comes from. All of
// an edit's text comes from the start of its span.
func (e *editedText) origin(offset int) int {
	i := sort.SearchInts(e.starts, offset+1) - 1
	past := offset - e.starts[i] - len(e.edits[i].text)
	if past < 0 {
		return e.edits[i].Start
	}
	return e.edits[i].End + past
}
