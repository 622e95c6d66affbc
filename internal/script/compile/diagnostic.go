package compile

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/transpile/position"
	"github.com/glmflow/glmflow/internal/script/typecheck"
)

const codeTooMany = 9102

// A line of more than maxSource bytes is shown from sourceBefore bytes before the fault.
const (
	maxSource    = 240
	sourceBefore = 60
)

// describe sorts faults by place, and gives each its line and column.
func describe(faults []typecheck.Fault, text string, index *position.Index) []facade.Diagnostic {
	slices.SortStableFunc(faults, func(a, b typecheck.Fault) int { return cmp.Compare(a.Start, b.Start) })
	faults = slices.Compact(faults)
	if len(faults) > typecheck.MaxFaults {
		faults = append(faults[:typecheck.MaxFaults], typecheck.Fault{
			Span:    faults[typecheck.MaxFaults].Span,
			Code:    codeTooMany,
			Message: fmt.Sprintf("only %d of %d faults are shown; the rest start here", typecheck.MaxFaults, len(faults)),
			Hint:    "fix the ones above and check again",
		})
	}

	var diagnostics []facade.Diagnostic
	for _, fault := range faults {
		d := facade.Diagnostic{Code: fault.Code, Message: fault.Message, Hint: fault.Hint}
		at := runeStart(text, fault.Start)
		d.Line, d.Column = index.Locate(at)
		start, end := index.Line(d.Line)
		d.Length = max(index.Width(at, runeStart(text, min(fault.End, end))), 1)
		if end-start > maxSource {
			if at-start > sourceBefore {
				start = runeStart(text, at-sourceBefore)
				_, d.SourceColumn = index.Locate(start)
			}
			end = runeStart(text, min(end, start+maxSource))
		}
		d.Source = text[start:end]
		diagnostics = append(diagnostics, d)
	}
	return diagnostics
}

// runeStart moves an offset back to the start of its character.
func runeStart(text string, offset int) int {
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
