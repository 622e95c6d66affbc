package typecheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
)

const syntaxHint = "fix the first syntax error and check again: look just before it for a missing bracket, comma or quote, " +
	"or for a backtick inside a template that needs a backslash"

// syntaxFaults returns the parser's errors, with those that involve the wrapper moved to the
// part of the script that caused them.
func (s *Script) syntaxFaults() []Fault {
	end := len(wrapperStart) + len(s.text)
	diagnostics := slices.Clone(s.file.Diagnostics())
	slices.SortStableFunc(diagnostics, func(a, b *ast.Diagnostic) int { return cmp.Compare(a.Pos(), b.Pos()) })

	var faults []Fault
	for _, d := range diagnostics {
		if s.Body.End() <= end && d.Pos() >= s.Body.End() {
			break // this is outside the wrapper, where errors mean nothing
		}
		fault := s.fault(d)
		fault.Hint = syntaxHint
		if d.Pos() >= end {
			// An earlier error has probably unbalanced the brackets. Text left open is a cause of its own.
			if len(faults) == 0 || fault.Code == tsUnterminatedTemplate || fault.Code == tsUnterminatedComment {
				faults = append(faults, s.unfinished(fault))
			}
			break
		}
		faults = append(faults, fault)
	}
	if len(faults) == 0 && s.Body.End() <= end {
		brace := s.Offset(s.Body.End())
		faults = append(faults, Fault{
			Span:    Span{brace - 1, brace},
			Code:    tsStatementExpected,
			Message: "This '}' closes nothing.",
			Hint:    "remove it, or add the '{' that is missing before it",
		})
	}
	return faults
}

// unfinished places an error that the parser met at the end of the script.
func (s *Script) unfinished(fault Fault) Fault {
	last := len(strings.TrimRight(s.text, " \t\n"))
	fault.Span = Span{max(last-1, 0), last}
	fault.Hint = "the script ends in the middle of a statement: finish it, and close its brackets"
	// The wrapper's own brace went to whatever was left open.
	open := s.nodeAt(len(s.file.Text()) - 1)
	switch {
	case fault.Code == tsUnterminatedComment:
		fault.Hint = "close the comment with */"
	case open == s.Body:
	case fault.Code == tsUnterminatedTemplate:
		if open.Kind == ast.KindTemplateTail {
			open = open.Parent.Parent
		}
		fault.Span = s.Span(open)
		fault.Hint = "close the template with a backtick, and write a backtick inside a template as \\`"
	case fault.Code == tsExpected && fault.Message == "'}' expected.":
		fault.Span = s.Span(s.misaligned(open))
		fault.Message = "'}' expected: this is never closed."
		fault.Hint = "add the '}' where it should end"
	}
	return fault
}

// misaligned guesses which block inside node lost its closing brace: the first to be closed by
// a brace that is indented less than the line that opened it. Without one it returns node.
func (s *Script) misaligned(node *ast.Node) *ast.Node {
	var starts, indents []int
	offset := 0
	for line := range strings.Lines(s.text) {
		starts = append(starts, offset)
		indents = append(indents, len(line)-len(strings.TrimLeft(line, " \t")))
		offset += len(line)
	}
	indent := func(offset int) int {
		i, _ := slices.BinarySearch(starts, offset+1)
		return indents[i-1]
	}

	found := node
	var visit func(*ast.Node) bool
	visit = func(child *ast.Node) bool {
		if child.ForEachChild(visit) {
			return true
		}
		if child.Kind != ast.KindBlock || indent(s.Span(child).End-1) >= indent(s.Span(child.Parent).Start) {
			return false
		}
		found = child
		return true
	}
	node.ForEachChild(visit)
	return found
}
