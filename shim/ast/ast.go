// Package ast forwards TypeScript's syntax tree and symbols.
package ast

import "github.com/microsoft/typescript-go/internal/ast"

// The types of the syntax tree.
type (
	Diagnostic             = ast.Diagnostic
	Kind                   = ast.Kind
	Node                   = ast.Node
	SourceFile             = ast.SourceFile
	SourceFileParseOptions = ast.SourceFileParseOptions
	Symbol                 = ast.Symbol
)

// GetSourceFileOfNode returns the file that holds node.
func GetSourceFileOfNode(node *Node) *SourceFile { return ast.GetSourceFileOfNode(node) }

// IsAssignmentOperator reports whether kind is = or a compound assignment.
func IsAssignmentOperator(kind Kind) bool { return ast.IsAssignmentOperator(kind) }

// IsAssignmentTarget reports whether node is assigned to.
func IsAssignmentTarget(node *Node) bool { return ast.IsAssignmentTarget(node) }

// IsFunctionLike reports whether node is a function, a method, an accessor or a signature.
func IsFunctionLike(node *Node) bool { return ast.IsFunctionLike(node) }

// IsTypeNode reports whether node is of a kind that writes a type.
func IsTypeNode(node *Node) bool { return ast.IsTypeNode(node) }

// IsVarConst reports whether a variable is declared with const.
func IsVarConst(node *Node) bool { return ast.IsVarConst(node) }

// IsOptionalChain reports whether node is an access or a call that has a ?. in it or before it.
func IsOptionalChain(node *Node) bool { return ast.IsOptionalChain(node) }
