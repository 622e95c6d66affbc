// Package position converts between byte offsets and the lines and UTF-16 columns that
// diagnostics and source maps use. A look-up takes logarithmic time, however long the line is.
package position

import (
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An Index finds places in one text, whose lines end with LF.
type Index struct {
	text       string
	lineStarts []int
	// offsets and units hold, in bytes and in UTF-16 units, the start of the text and the end of
	// each character beyond ASCII. Between these the two counts grow alike.
	offsets, units []int
}

// NewIndex indexes text.
func NewIndex(text string) *Index {
	x := &Index{text: text, lineStarts: []int{0}, offsets: []int{0}, units: []int{0}}
	units := 0
	for i, r := range text {
		units += utf16.RuneLen(r)
		if r == '\n' {
			x.lineStarts = append(x.lineStarts, i+1)
		} else if r >= utf8.RuneSelf {
			_, size := utf8.DecodeRuneInString(text[i:])
			x.offsets, x.units = append(x.offsets, i+size), append(x.units, units)
		}
	}
	return x
}

// convert turns n, counted as in from, into the count of to.
func convert(n int, from, to []int) int {
	i := sort.SearchInts(from, n+1) - 1
	return to[i] + n - from[i]
}

// Width returns how many UTF-16 units lie between two offsets.
func (x *Index) Width(start, end int) int {
	return convert(end, x.offsets, x.units) - convert(start, x.offsets, x.units)
}

// Advance returns the offset that is a number of UTF-16 units after another.
func (x *Index) Advance(offset, units int) int {
	return convert(convert(offset, x.offsets, x.units)+units, x.units, x.offsets)
}

// Locate returns the line and the column of an offset, both from 1.
func (x *Index) Locate(offset int) (line, column int) {
	line = sort.SearchInts(x.lineStarts, offset+1)
	return line, x.Width(x.lineStarts[line-1], offset) + 1
}

// Line returns the offsets at which a line, counted from 1, starts and ends, without its LF.
func (x *Index) Line(line int) (start, end int) {
	start = x.lineStarts[line-1]
	text, _, _ := strings.Cut(x.text[start:], "\n")
	return start, start + len(text)
}
