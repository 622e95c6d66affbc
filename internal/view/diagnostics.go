package view

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/width"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/ordered"
)

// Diagnostics writes each fault of the file name with its place, its line and its hint.
func Diagnostics(name string, diagnostics []facade.Diagnostic) string {
	const firstRule, lastRule = 9001, 9199
	var b strings.Builder
	for _, d := range diagnostics {
		prefix := "TS"
		if d.Code >= firstRule && d.Code <= lastRule {
			prefix = ""
		}
		fmt.Fprintf(&b, "%s:%d:%d: error %s%d: %s\n", Clean(name), d.Line, d.Column, prefix, d.Code,
			indent(d.Message, "  "))
		b.WriteString(excerpt(d.Source, d.Line, d.Column-max(d.SourceColumn, 1), d.Length))
		fmt.Fprintf(&b, "hint: %s\n\n", indent(d.Hint, "  "))
	}
	return b.String()
}

// failureText writes a failure at its place in the program, if it has one.
func failureText(program *facade.Program, lead string, failure *facade.Failure) string {
	text := fmt.Sprintf("%s %s: %s\n", lead, failure.Code, indent(failure.Message, "  "))
	if failure.Line == 0 || program == nil {
		return text
	}
	text = fmt.Sprintf("%s:%d:%d: %s", Clean(program.Name), failure.Line, failure.Column, text)
	if lines := strings.Split(program.Source, "\n"); failure.Line <= len(lines) {
		text += excerpt(lines[failure.Line-1], failure.Line, failure.Column-1, 1)
	}
	return text
}

// excerpt shows a source line, and marks length UTF-16 units of it from offset.
func excerpt(source string, line, offset, length int) string {
	const context = 100
	units := utf16.Encode([]rune(source))
	start := min(max(offset, 0), len(units))
	end := min(start+length, start+context, len(units))
	part := func(from, to int) string {
		return strings.ReplaceAll(Clean(string(utf16.Decode(units[from:to]))), "\t", "    ")
	}
	before, marked, after := part(max(0, start-context), start), part(start, end), part(end,
		min(end+context, len(units)))
	return fmt.Sprintf("%5d | %s\n      | %s%s\n", line, before+marked+after, strings.Repeat(" ", cells(before)),
		strings.Repeat("^", max(1, cells(marked))))
}

// cells is the width of text in a terminal.
func cells(text string) (n int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// unhandledText tells of errors that did not end the script, each kind and place once.
func unhandledText(program *facade.Program, failures []facade.Failure) string {
	var texts []string
	for i, failure := range failures {
		lead := "warning: nothing awaited a branch that failed with"
		if failure.Swallowed {
			lead = "warning: parallel or pipeline gave null for"
		}
		ordered.AddOnce(&texts, failureText(program, lead, &failures[i]))
	}
	return strings.Join(texts, "")
}
