package analyze

import (
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// A scope is what the text around a node says of when it runs.
type scope struct {
	// phase is empty where the text does not tell.
	phase string
	// loop says that the node is in a loop or a fan-out, and fanOut that it is in a fan-out.
	loop, fanOut bool
	// perItem says that the node is in the callback of an array method.
	perItem bool
	// uncertain names what may keep the node from running once, such as "a loop". It may be empty.
	uncertain string
	// container is the innermost function, and helper the innermost one that is called by name.
	container, helper *ast.Node
	hole              *holeBody
}

// walk visits node and what is in it, parents first, which is the order of site ids.
func (a *analyzer) walk(node *ast.Node, in scope) {
	if isType(node) {
		return
	}
	a.checkDirect(node)
	a.checkRetyping(node)
	a.checkRunnable(node)
	switch {
	case node.Kind == ast.KindIdentifier && isReference(node):
		a.checkLateRead(node, in)
		a.noteUse(node, in)
	case node.Kind == ast.KindPropertyAccessExpression:
		a.noteUse(node, in)
	case node.Kind == ast.KindRegularExpressionLiteral:
		a.result.Patterns = append(a.result.Patterns, a.script.Span(node))
	case node.Kind == ast.KindCallExpression:
		if m, ok := a.memberAt(node.Expression()); ok {
			a.visitCall(node, m, in)
		}
	case ast.IsFunctionLike(node):
		in = a.enterFunction(node, in)
	}

	node.ForEachChild(func(child *ast.Node) bool {
		a.walk(child, enterChild(node, child, in))
		// A marker labels the rest of its block.
		if child.Kind == ast.KindExpressionStatement && node.CanHaveStatements() {
			if c := a.calls[unwrap(child.Expression())]; c != nil && c.member.op == facade.OpPhase {
				in.phase = c.site.Label
			}
		}
		return false
	})
}

// enterChild returns the scope of one child of a loop or a branch.
func enterChild(parent, child *ast.Node, in scope) scope {
	switch parent.Kind {
	case ast.KindForOfStatement, ast.KindForInStatement:
		if child == parent.Statement() {
			in.loop, in.uncertain = true, "a loop"
			in.fanOut = in.fanOut || parent.Kind == ast.KindForOfStatement
		}
	case ast.KindForStatement:
		if child != parent.Initializer() {
			in.loop, in.uncertain = true, "a loop"
		}
	case ast.KindWhileStatement, ast.KindDoStatement:
		in.loop, in.uncertain = true, "a loop"
	case ast.KindIfStatement, ast.KindSwitchStatement:
		if child != parent.Expression() {
			in.uncertain = "a branch"
		}
	case ast.KindConditionalExpression:
		if child != parent.AsConditionalExpression().Condition {
			in.uncertain = "a branch"
		}
	}
	return in
}

func (a *analyzer) enterFunction(node *ast.Node, in scope) scope {
	in.container = node
	if !isInlineFunction(node) {
		in.helper, in.phase, in.uncertain = node, "", ""
		return in
	}
	in.uncertain = "a callback or an arrow function"
	whole := wrapped(node)
	user := whole.Parent
	switch c := a.calls[user]; {
	case c != nil && c.body != nil && c.body.function == node:
		in.hole, in.phase, in.uncertain = c.body, c.site.Label, ""
	case user.Kind == ast.KindCallExpression || user.Kind == ast.KindNewExpression:
		// A function that is passed or called on the spot belongs to the phase around it.
		if a.isPerItem(user, whole) {
			in.loop, in.fanOut, in.perItem = true, true, true
		}
	default:
		in.helper, in.phase = node, ""
	}
	return in
}

// isPerItem reports whether node is a call of an array method that runs arg for each item.
func (a *analyzer) isPerItem(node, arg *ast.Node) bool {
	if node.Kind != ast.KindCallExpression || receiver(node) == nil {
		return false
	}
	position := 0
	switch memberName(node.Expression()).Text() {
	case "map", "flatMap", "forEach", "filter", "some", "every", "find", "findIndex", "findLast", "findLastIndex",
		"reduce", "reduceRight", "sort":
	case "from":
		position = 1
	default:
		return false
	}
	if args := node.Arguments(); position >= len(args) || args[position] != arg {
		return false
	}
	symbol := a.symbolAt(node.Expression())
	if !a.script.IsBuiltin(symbol) {
		return false
	}
	owner := symbol.Declarations[0].Parent.Name()
	return owner != nil && strings.Contains(owner.Text(), "Array")
}

// A function is one that the script declares and calls by name.
type function struct {
	// uses are the functions that its body names.
	uses    []*function
	repeats bool
}

func (a *analyzer) function(node *ast.Node) *function {
	if a.functions[node] == nil {
		a.functions[node] = &function{}
	}
	return a.functions[node]
}

// functionAt returns the script's own function that an identifier or a property access names, or nil.
func (a *analyzer) functionAt(node *ast.Node) *ast.Node {
	symbol := a.symbolAt(node)
	if symbol == nil || len(symbol.Declarations) == 0 {
		return nil
	}
	// Of a function's overloads, the last has the body.
	switch d := symbol.Declarations[len(symbol.Declarations)-1]; d.Kind {
	case ast.KindFunctionDeclaration, ast.KindMethodDeclaration:
		if d.Body() != nil {
			return d
		}
	case ast.KindVariableDeclaration, ast.KindPropertyAssignment, ast.KindPropertyDeclaration:
		if value := d.Initializer(); value != nil && isInlineFunction(unwrap(value)) {
			return unwrap(value)
		}
	}
	return nil
}

// noteUse records that the code at node may call a function, for markRepeats.
func (a *analyzer) noteUse(node *ast.Node, in scope) {
	whole := wrapped(node)
	if whole.Parent.Kind != ast.KindCallExpression {
		return
	}
	declaration := a.functionAt(node)
	if declaration == nil {
		return
	}
	used := a.function(declaration)
	used.repeats = used.repeats || in.loop || declaration == in.helper || a.isPerItem(whole.Parent, whole)
	if in.helper != nil {
		user := a.function(in.helper)
		user.uses = append(user.uses, used)
	}
}

// markRepeats marks the sites in loops, and in the functions that loops call.
func (a *analyzer) markRepeats() {
	var pending []*function
	for _, f := range a.functions {
		if f.repeats {
			pending = append(pending, f)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, used := range pending[0].uses {
			if !used.repeats {
				used.repeats = true
				pending = append(pending, used)
			}
		}
	}
	for _, c := range a.sites {
		c.site.Repeats = c.scope.loop || c.scope.helper != nil && a.function(c.scope.helper).repeats
	}
}

// requireLiteral returns a call's i-th argument if it is a literal, and reports a fault if it is
// something else. That it is missing is for TypeScript to say.
func (a *analyzer) requireLiteral(c *call, i, code int, what, hint string) (string, bool) {
	text, ok := literal(c.arg(i))
	if !ok && c.arg(i) != nil {
		a.fault(c.arg(i), code, what+" must be a literal", hint)
	}
	return text, ok
}

// quoted returns a name from the script as a message shows it.
func quoted(name string) string { return `"` + typecheck.Shorten(name, maxLabel) + `"` }
