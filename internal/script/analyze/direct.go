package analyze

import (
	"fmt"
	"slices"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/checker"
)

// A call is journaled under its site, and it has a site only if the checker can tell that it is
// the facade's. This file holds rule 9001, which refuses the ways of hiding that.

// A reach says how far into a type to look for facade objects.
type reach struct {
	depth int
	// derived includes index signatures, mapped types and the constraints of type parameters.
	derived bool
}

// A value is searched less far than the type that it is given. So wrapping it in a promise does
// not count as hiding it, and nor does Object.keys of a Record of roles.
func valueReach() reach  { return reach{depth: 4} }
func targetReach() reach { return reach{depth: 8, derived: true} }

// checkDirect refuses a mention of a facade function that is not a call.
func (a *analyzer) checkDirect(node *ast.Node) {
	switch node.Kind {
	case ast.KindIdentifier, ast.KindPropertyAccessExpression:
		if node.Kind == ast.KindIdentifier && !isReference(node) {
			return
		}
		m, ok := a.memberAt(node)
		if !ok {
			return
		}
		callee := node
		for callee.Parent.Kind == ast.KindParenthesizedExpression || callee.Parent.Kind == ast.KindNonNullExpression {
			callee = callee.Parent
		}
		if callee.Parent.Kind != ast.KindCallExpression || callee.Parent.Expression() != callee {
			a.indirect(node, m)
		}
	case ast.KindElementAccessExpression, ast.KindBindingElement, ast.KindShorthandPropertyAssignment, ast.KindPropertyAssignment:
		for _, symbol := range a.selected(node) {
			if m, ok := a.memberOf(symbol); ok {
				a.indirect(node, m)
				return
			}
			a.checkAvailable(node, symbol)
		}
	}
}

func (a *analyzer) indirect(at *ast.Node, m member) {
	name := m.name
	if name[0] >= 'A' && name[0] <= 'Z' { // a method of an interface
		name = "value." + m.word()
	}
	a.fault(at, codeIndirect, m.name+" may only be called directly",
		fmt.Sprintf("write the call out as %[1]s(...); to pass it on, wrap it in a function, as in (x) => %[1]s(x)", name))
}

// selected returns the properties that node picks out of a value without a dot: with brackets,
// or as part of a pattern.
func (a *analyzer) selected(node *ast.Node) []*ast.Symbol {
	var owner *ast.Node
	var keys []string
	switch node.Kind {
	case ast.KindElementAccessExpression:
		owner = node.Expression()
		for _, t := range a.checker.GetTypeAtLocation(node.AsElementAccessExpression().ArgumentExpression).Distributed() {
			if key, ok := stringValue(t); ok {
				keys = append(keys, key)
			}
		}
	case ast.KindBindingElement:
		if key, ok := keyOf(node); ok && node.Parent.Kind == ast.KindObjectBindingPattern && node.AsBindingElement().DotDotDotToken == nil {
			owner, keys = node.Parent, []string{key}
		}
	default:
		assignment := node.Parent.Parent
		if key, ok := keyOf(node); ok && assignment.Kind == ast.KindBinaryExpression && ast.IsAssignmentTarget(node.Parent) {
			owner, keys = assignment.AsBinaryExpression().Right, []string{key}
		}
	}
	if len(keys) == 0 {
		return nil
	}
	var symbols []*ast.Symbol
	t := a.checker.GetNonNullableType(a.checker.GetTypeAtLocation(owner))
	for _, key := range keys {
		if symbol := a.checker.GetPropertyOfType(t, key); symbol != nil {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}

func stringValue(t *checker.Type) (string, bool) {
	if !t.IsStringLiteral() {
		return "", false
	}
	text, ok := t.AsLiteralType().Value().(string)
	return text, ok
}

// checkRetyping refuses the places where node gives a role or a facade object a type that hides it.
func (a *analyzer) checkRetyping(node *ast.Node) {
	switch node.Kind {
	case ast.KindAsExpression, ast.KindTypeAssertionExpression:
		a.checkConversion(node.Expression(), node)
	case ast.KindSatisfiesExpression:
		a.checkConversion(node.Expression(), node.Type())
	case ast.KindCallExpression, ast.KindNewExpression:
		if !a.isEvolving(receiver(node)) {
			for _, arg := range node.Arguments() {
				a.checkConversion(arg, nil)
			}
		}
	case ast.KindReturnStatement:
		a.checkConversion(node.Expression(), nil)
	case ast.KindArrowFunction:
		a.checkConversion(node.Body(), nil)
	case ast.KindVariableDeclaration, ast.KindPropertyDeclaration, ast.KindParameter:
		if node.Type() != nil {
			a.checkConversion(node.Initializer(), nil)
		}
	case ast.KindBinaryExpression:
		assignment := node.AsBinaryExpression()
		switch assignment.OperatorToken.Kind {
		case ast.KindEqualsToken, ast.KindBarBarEqualsToken, ast.KindAmpersandAmpersandEqualsToken, ast.KindQuestionQuestionEqualsToken:
			left := assignment.Left
			if left.Kind != ast.KindObjectLiteralExpression && left.Kind != ast.KindArrayLiteralExpression && !a.isEvolving(left) {
				a.checkConversion(assignment.Right, left)
			}
		}
	}
}

// isEvolving reports whether node, which may be nil, is a variable like `let x` or `const x = []`,
// or an item of one. Its type is any until it takes the type of what is put in it.
func (a *analyzer) isEvolving(node *ast.Node) bool {
	if node != nil && node.Kind == ast.KindElementAccessExpression {
		node = node.Expression()
	}
	if node == nil || node.Kind != ast.KindIdentifier {
		return false
	}
	d := a.symbolAt(node).ValueDeclaration
	if d == nil || d.Kind != ast.KindVariableDeclaration || d.Type() != nil {
		return false
	}
	value := d.Initializer()
	return value == nil || value.Kind == ast.KindNullKeyword || isUndefined(value) ||
		value.Kind == ast.KindArrayLiteralExpression && len(value.Elements()) == 0
}

// checkConversion checks a value, which may be nil, against the type of target. Without a target
// it takes the type that the value's place calls for.
func (a *analyzer) checkConversion(value, target *ast.Node) {
	if value == nil || a.script.HasFault(value) || !a.mayExpose(value) || !a.exposes(a.checker.GetTypeAtLocation(value), valueReach()) {
		return
	}
	var want *checker.Type
	if target != nil {
		want = a.checker.GetTypeAtLocation(target)
	} else {
		want = a.checker.GetContextualType(value, checker.ContextFlagsNone)
	}
	if want == nil || want.Flags()&checker.TypeFlagsVoid != 0 || a.script.IsBroken(want) || a.exposes(want, targetReach()) {
		return
	}
	a.fault(value, codeIndirect, "this holds a role or a facade object, and its new type hides that",
		"keep its own type: declare a role as Agent and the others as typeof files and so on, never as any, unknown or a look-alike interface")
}

// mayExpose rules most values out by what the checker has already worked out. Asking it for the
// type of an expression narrows each variable again, which takes as long as the code above it.
func (a *analyzer) mayExpose(value *ast.Node) bool {
	var declared *checker.Type
	switch value.Kind {
	case ast.KindBlock, ast.KindArrowFunction, ast.KindFunctionExpression, ast.KindSpreadElement,
		ast.KindStringLiteral, ast.KindNoSubstitutionTemplateLiteral, ast.KindTemplateExpression, ast.KindNumericLiteral:
		return false
	case ast.KindAwaitExpression, ast.KindParenthesizedExpression:
		return a.mayExpose(value.Expression())
	case ast.KindCallExpression:
		declared = a.checker.GetReturnTypeOfSignature(a.checker.GetResolvedSignature(value))
	case ast.KindIdentifier, ast.KindPropertyAccessExpression:
		if symbol := a.symbolAt(value); symbol != nil && !a.isEvolving(value) {
			declared = a.checker.GetTypeOfSymbol(symbol)
		}
	}
	return declared == nil || a.exposes(declared, targetReach())
}

type exposure struct {
	t *checker.Type
	reach
}

// exposes reports whether a member that has sites can be reached from t.
func (a *analyzer) exposes(t *checker.Type, r reach) bool {
	const structured = checker.TypeFlagsObject | checker.TypeFlagsUnion | checker.TypeFlagsIntersection | checker.TypeFlagsInstantiableNonPrimitive
	if t == nil || r.depth < 0 || t.Flags()&structured == 0 {
		return false
	}
	key := exposure{t, r}
	found, ok := a.exposures[key]
	if !ok {
		found = a.search(t, reach{r.depth - 1, r.derived})
		a.exposures[key] = found
	}
	return found
}

func (a *analyzer) search(t *checker.Type, r reach) bool {
	var parts []*checker.Type
	isReference := t.ObjectFlags()&checker.ObjectFlagsReference != 0
	switch {
	case t.Flags()&checker.TypeFlagsInstantiableNonPrimitive != 0:
		return r.derived && a.exposes(a.checker.GetBaseConstraintOfType(t), r)
	case t.IsUnion() || t.IsIntersection():
		parts = t.Types()
	case isReference:
		parts = a.checker.GetTypeArguments(t)
	}
	for _, part := range parts {
		if a.exposes(part, r) {
			return true
		}
	}
	// What a union or a built-in container holds is in its parts.
	if t.Flags()&checker.TypeFlagsObject == 0 || t.IsTupleType() || isReference && a.script.IsBuiltin(t.Symbol()) {
		return false
	}
	for _, property := range a.checker.GetPropertiesOfType(t) {
		if m, ok := a.memberOf(property); ok && m.counter != "" {
			return true
		}
		if (r.derived || property.ValueDeclaration != nil) && !a.script.IsBuiltin(property) && a.exposes(a.checker.GetTypeOfSymbol(property), r) {
			return true
		}
	}
	return r.derived && slices.ContainsFunc(a.checker.GetIndexInfosOfType(t), func(index *checker.IndexInfo) bool {
		return a.exposes(index.ValueType(), r)
	})
}
