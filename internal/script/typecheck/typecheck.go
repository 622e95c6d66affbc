// Package typecheck runs the TypeScript checker over a script, explains its errors, and turns
// types into JSON Schemas.
//
// A script is checked as the body of an async function. That wrapper stays inside this package:
// every Span counts bytes of the text that Check was given. Nothing here reads the disk.
package typecheck

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/checker"
	"github.com/microsoft/typescript-go/shim/compiler"
	"github.com/microsoft/typescript-go/shim/scanner"
)

// ReservedPrefix starts the names that the engine puts in a script's scope.
const ReservedPrefix = "__glmflow"

const (
	// The line break keeps a comment on the script's first line attached to what follows it.
	wrapperStart = "async function " + ReservedPrefix + "_script() {\n"
	wrapperEnd   = "\n}"

	scriptPath = "/script.ts"
	facadePath = "/facade.d.ts"
)

// A Script is a script that parsed, with its types. It is for one goroutine at a time.
type Script struct {
	// Body is the block that holds the script's statements.
	Body    *ast.Node
	Checker *checker.Checker

	text   string
	file   *ast.SourceFile
	facade *ast.SourceFile
	// faultStarts holds where each type error starts, in order.
	faultStarts []int
	// implicitAny says that TypeScript has already complained of an any that nobody wrote.
	implicitAny bool
	schemas     schemaCache
}

// Parse returns a Script that has no types, or else the faults that keep the text from parsing.
func Parse(text string) (*Script, []Fault) {
	if fault := scanNesting(text); fault != nil {
		return nil, []Fault{*fault}
	}
	s := &Script{text: text, file: parse(scriptPath, wrapperStart+text+wrapperEnd)}
	s.Body = s.file.Statements.Nodes[0].Body()
	if node := tooDeep(s.Body, maxDepth); node != nil {
		return nil, []Fault{depthFault(s.Span(node))}
	}
	if faults := s.syntaxFaults(); len(faults) > 0 {
		return nil, faults
	}
	return s, nil
}

// Check parses and checks text, whose globals are ES2022's and those of declarations. It returns
// the faults in order of place. The Script is nil if the text does not parse.
func Check(ctx context.Context, text, declarations string) (*Script, []Fault, error) {
	s, faults := Parse(text)
	if s == nil {
		return nil, faults, nil
	}
	s.facade = parse(facadePath, declarations)
	program, err := newProgram(s.facade, s.file)
	if err != nil {
		return nil, nil, err
	}
	diagnostics := program.GetSemanticDiagnostics(ctx, s.file)
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	var release func()
	s.Checker, release = program.GetTypeCheckerForFile(ctx, s.file)
	release() // the program has no other user
	return s, s.typeFaults(diagnostics), nil
}

func (s *Script) typeFaults(diagnostics []*ast.Diagnostic) []Fault {
	slices.SortStableFunc(diagnostics, func(a, b *ast.Diagnostic) int { return cmp.Compare(a.Pos(), b.Pos()) })
	var faults []Fault
	for _, d := range diagnostics {
		// The analyzer knows which flags of a regular expression can run, and says more.
		if d.Category() != compiler.CategoryError || d.Code() == tsNewerRegexFlag {
			continue
		}
		fault := s.fault(d)
		if len(faults) < MaxFaults {
			fault.Hint = s.hint(d)
		}
		faults = append(faults, fault)
		s.faultStarts = append(s.faultStarts, fault.Start)
		s.implicitAny = s.implicitAny || strings.Contains(fault.Message, "implicitly has")
	}
	return faults
}

// Span returns where node is, without the comments before it.
func (s *Script) Span(node *ast.Node) Span {
	return Span{s.Offset(min(scanner.SkipTrivia(s.file.Text(), node.Pos()), node.End())), s.Offset(node.End())}
}

// Offset turns a position in the syntax tree into an offset in the script's text.
func (s *Script) Offset(pos int) int { return min(max(pos-len(wrapperStart), 0), len(s.text)) }

// Text returns node as it is written.
func (s *Script) Text(node *ast.Node) string {
	span := s.Span(node)
	return s.text[span.Start:span.End]
}

// HasFault reports whether a type error starts inside node. A rule that depends on the node's
// type would only repeat that error.
func (s *Script) HasFault(node *ast.Node) bool {
	span := s.Span(node)
	i, _ := slices.BinarySearch(s.faultStarts, span.Start)
	return i < len(s.faultStarts) && s.faultStarts[i] < span.End
}

// IsBroken reports whether t is an any that stands in for a type which an error hid.
func (s *Script) IsBroken(t *checker.Type) bool {
	if t.Flags()&checker.TypeFlagsAny == 0 || len(s.faultStarts) == 0 {
		return false
	}
	return t == s.Checker.GetErrorType() || t.Alias() != nil || s.implicitAny
}

// InFacade reports whether node is part of the facade's declarations.
func (s *Script) InFacade(node *ast.Node) bool { return ast.GetSourceFileOfNode(node) == s.facade }

// inScript reports whether node is part of the script.
func (s *Script) inScript(node *ast.Node) bool { return ast.GetSourceFileOfNode(node) == s.file }

// IsBuiltin reports whether ES2022 declares symbol, which may be nil.
func (s *Script) IsBuiltin(symbol *ast.Symbol) bool {
	if symbol == nil || len(symbol.Declarations) == 0 {
		return false
	}
	file := ast.GetSourceFileOfNode(symbol.Declarations[0])
	return file != s.file && file != s.facade
}

// nodeAt returns the innermost node of the script that holds pos, a position in the syntax tree.
func (s *Script) nodeAt(pos int) *ast.Node {
	node := s.Body
	descend := func(child *ast.Node) bool {
		inside := child.Pos() <= pos && pos < child.End()
		if inside {
			node = child
		}
		return inside
	}
	for found := true; found; {
		found = node.ForEachChild(descend)
	}
	return node
}
