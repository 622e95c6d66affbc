package typecheck

import (
	"fmt"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/scanner"
)

// Every stage recurses over the syntax tree, a stack overflow cannot be recovered, and the parser
// backtracks over open brackets. So depth is bounded twice: roughly from the tokens before the
// parser runs, and exactly from the tree before anything else does.
const (
	maxBrackets = 200
	maxDepth    = 2000

	codeTooDeep = 9101
)

func depthFault(span Span) Fault {
	return Fault{
		Span:    span,
		Code:    codeTooDeep,
		Message: fmt.Sprintf("the code is nested more than %d levels deep", maxDepth),
		Hint:    `split it into several statements; for a long chain of +, use [...].join("")`,
	}
}

// tooDeep returns the first node that is more than limit levels below node.
func tooDeep(node *ast.Node, limit int) (found *ast.Node) {
	depth := 0
	var visit func(*ast.Node) bool
	visit = func(child *ast.Node) bool {
		if depth == limit {
			found = child
			return true
		}
		depth++
		stop := child.ForEachChild(visit)
		depth--
		return stop
	}
	node.ForEachChild(visit)
	return found
}

// A level is the state of the scan inside one pair of brackets. Its counts include those of the
// levels around it.
type level struct {
	// operators counts those of the current expression, each of which may nest the rest of it.
	operators int
	// angles counts the < that may have opened type arguments.
	angles   int
	template bool
}

func scanNesting(text string) *Fault {
	tokens := scanner.NewScanner()
	tokens.SetText(text)
	var outer []level
	var here level
	// around gives the counts with which the current level began.
	around := func() level {
		if len(outer) == 0 {
			return level{}
		}
		return outer[len(outer)-1]
	}
	afterOperand := false
	for kind := tokens.Scan(); kind != ast.KindEndOfFile; kind = tokens.Scan() {
		switch {
		case !afterOperand && (kind == ast.KindSlashToken || kind == ast.KindSlashEqualsToken):
			kind = tokens.ReScanSlashToken()
		case kind == ast.KindCloseBraceToken && here.template:
			kind = tokens.ReScanTemplateToken(false)
		}
		// A word that follows an operand on a new line starts a statement or a member.
		word := kind >= ast.KindIdentifier && kind <= ast.KindLastKeyword || kind == ast.KindStringLiteral
		if kind == ast.KindSemicolonToken || kind == ast.KindCaseKeyword || word && afterOperand && tokens.HasPrecedingLineBreak() {
			here.operators, here.angles = around().operators, around().angles
		}

		afterOperand = false
		switch kind {
		case ast.KindOpenParenToken, ast.KindOpenBracketToken, ast.KindOpenBraceToken, ast.KindTemplateHead:
			outer = append(outer, here)
			here.template = kind == ast.KindTemplateHead
		case ast.KindCloseParenToken, ast.KindCloseBracketToken, ast.KindCloseBraceToken, ast.KindTemplateTail:
			if len(outer) > 0 {
				here, outer = around(), outer[:len(outer)-1]
			}
			afterOperand = true
		case ast.KindCommaToken, ast.KindTemplateMiddle:
			here.operators = around().operators
		case ast.KindLessThanToken:
			here.angles++
		case ast.KindGreaterThanToken:
			here.angles = max(here.angles-1, around().angles)
		case ast.KindExclamationToken, ast.KindTildeToken, ast.KindPlusToken, ast.KindMinusToken,
			ast.KindAsteriskAsteriskToken, ast.KindQuestionToken, ast.KindColonToken, ast.KindEqualsGreaterThanToken,
			ast.KindNewKeyword, ast.KindAwaitKeyword, ast.KindYieldKeyword, ast.KindTypeOfKeyword,
			ast.KindDeleteKeyword, ast.KindKeyOfKeyword, ast.KindDoKeyword:
			here.operators++
		case ast.KindReturnKeyword, ast.KindCaseKeyword, ast.KindElseKeyword, ast.KindInKeyword, ast.KindOfKeyword:
			// An operand comes next.
		default:
			if ast.IsAssignmentOperator(kind) {
				here.operators++
			}
			afterOperand = word || kind >= ast.KindFirstLiteralToken && kind <= ast.KindLastLiteralToken ||
				kind == ast.KindPlusPlusToken || kind == ast.KindMinusMinusToken
		}

		span := Span{tokens.TokenStart(), tokens.TokenEnd()}
		if len(outer) > maxBrackets {
			return &Fault{
				Span:    span,
				Code:    codeTooDeep,
				Message: fmt.Sprintf("more than %d brackets are open here", maxBrackets),
				Hint:    "close the ones left open, or move the inner parts into variables or functions",
			}
		}
		// A ternary has two operators for one level of the tree.
		if here.operators > 2*maxDepth || here.angles > maxDepth {
			fault := depthFault(span)
			return &fault
		}
	}
	return nil
}
