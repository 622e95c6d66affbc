package analyze

import (
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
)

// A globalUse is a place where a script names a global, such as process, or a member of one, such as Date.now.
type globalUse struct {
	node *ast.Node
	name string
}

// globalUses lists, in the order of the text, the uses of globals in a script that is bound. It leaves out
// what the script assigns to anywhere, since that is then its own.
func globalUses(body *ast.Node) []globalUse {
	var all []globalUse
	assigned := map[string]bool{}
	var visit func(*ast.Node) bool
	visit = func(node *ast.Node) bool {
		if isType(node) {
			return false
		}
		if name := globalName(node, maxGlobalDepth); name != "" {
			all = append(all, globalUse{node, name})
			assigned[name] = assigned[name] || ast.IsAssignmentTarget(wrapped(node))
		}
		return node.ForEachChild(visit)
	}
	visit(body)

	var uses []globalUse
	for _, use := range all {
		if root, _, _ := strings.Cut(use.name, "."); !assigned[use.name] && !assigned[root] {
			uses = append(uses, use)
		}
	}
	return uses
}

// maxGlobalDepth is the number of names in globalThis.Date.now.
const maxGlobalDepth = 3

// globalName returns the name of the global that node stands for, without globalThis, or else "".
func globalName(node *ast.Node, depth int) string {
	var member string
	switch node.Kind {
	case ast.KindIdentifier:
		if !isReference(node) || isDeclared(node) {
			return ""
		}
		return node.Text()
	case ast.KindPropertyAccessExpression:
		member = node.Name().Text()
	case ast.KindElementAccessExpression:
		member, _ = literal(node.AsElementAccessExpression().ArgumentExpression)
	}
	if member == "" || depth == 1 {
		return ""
	}
	switch owner := globalName(unwrap(node.Expression()), depth-1); owner {
	case "":
		return ""
	case "globalThis":
		return member
	default:
		return owner + "." + member
	}
}

// isDeclared reports whether the script declares a value of this name in a scope around the identifier.
func isDeclared(identifier *ast.Node) bool {
	name := identifier.Text()
	for scope := identifier.Parent; scope != nil; scope = scope.Parent {
		if symbol := scope.Locals()[name]; symbol != nil && symbol.ValueDeclaration != nil {
			return true
		}
		if scope.Kind == ast.KindFunctionExpression && scope.Name() != nil && scope.Name().Text() == name {
			return true
		}
	}
	return false
}

// invocation returns the call or the new that the use is the callee of, or nil.
func (u globalUse) invocation() *ast.Node {
	callee := wrapped(u.node)
	if call := callee.Parent; (call.Kind == ast.KindCallExpression || call.Kind == ast.KindNewExpression) && call.Expression() == callee {
		return call
	}
	return nil
}

func (u globalUse) isUnderTypeof() bool {
	return wrapped(u.node).Parent.Kind == ast.KindTypeOfExpression
}
