package view

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Columns lines up rows of cells, each cleaned and on one line. It counts a terminal's cells, of which a
// Chinese character takes two.
func Columns(rows [][]string) string {
	const cellWidth, gap = 200, 2
	widths := map[int]int{}
	for _, row := range rows {
		for i := range len(row) - 1 {
			widths[i] = max(widths[i], uniseg.StringWidth(Line(row[i], cellWidth)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			cell = Line(cell, cellWidth)
			if text.WriteString(cell); i < len(row)-1 {
				text.WriteString(strings.Repeat(" ", widths[i]+gap-uniseg.StringWidth(cell)))
			}
		}
		text.WriteString("\n")
	}
	return text.String()
}
