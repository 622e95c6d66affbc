package analyze

import "github.com/microsoft/typescript-go/shim/ast"

// isWrapper reports whether node gives the value of its operand unchanged.
func isWrapper(node *ast.Node) bool {
	switch node.Kind {
	case ast.KindParenthesizedExpression, ast.KindNonNullExpression, ast.KindAsExpression,
		ast.KindSatisfiesExpression, ast.KindTypeAssertionExpression:
		return true
	}
	return false
}

// unwrap strips parentheses and casts.
func unwrap(node *ast.Node) *ast.Node {
	for isWrapper(node) {
		node = node.Expression()
	}
	return node
}

// wrapped returns node with the parentheses and casts around it.
func wrapped(node *ast.Node) *ast.Node {
	for isWrapper(node.Parent) {
		node = node.Parent
	}
	return node
}

// memberName returns the name after the dot of a property access, or else the node unwrapped.
func memberName(node *ast.Node) *ast.Node {
	if node = unwrap(node); node.Kind == ast.KindPropertyAccessExpression {
		return node.Name()
	}
	return node
}

// receiver returns what a call's method is called on, or nil.
func receiver(call *ast.Node) *ast.Node {
	if callee := unwrap(call.Expression()); callee.Kind == ast.KindPropertyAccessExpression {
		return callee.Expression()
	}
	return nil
}

// literal returns the text of a string that is written in place. The node may be nil.
func literal(node *ast.Node) (string, bool) {
	if node == nil {
		return "", false
	}
	if node = unwrap(node); node.Kind == ast.KindStringLiteral || node.Kind == ast.KindNoSubstitutionTemplateLiteral {
		return node.Text(), true
	}
	return "", false
}

// keyOf returns the name of a property in a literal or a pattern, unless it is computed.
func keyOf(property *ast.Node) (string, bool) {
	name := property.PropertyNameOrName()
	if name == nil {
		return "", false
	}
	switch name.Kind {
	case ast.KindIdentifier, ast.KindNumericLiteral:
		return name.Text(), true
	case ast.KindComputedPropertyName:
		return literal(name.Expression())
	}
	return literal(name)
}

// valueOf returns the expression that an object literal gives a property, or nil.
func valueOf(property *ast.Node) *ast.Node {
	switch property.Kind {
	case ast.KindPropertyAssignment:
		return property.Initializer()
	case ast.KindShorthandPropertyAssignment:
		return property.Name()
	}
	return nil
}

func isInlineFunction(node *ast.Node) bool {
	return node.Kind == ast.KindArrowFunction || node.Kind == ast.KindFunctionExpression
}

func isUndefined(node *ast.Node) bool {
	node = unwrap(node)
	return node.Kind == ast.KindIdentifier && node.Text() == "undefined"
}

// isType reports whether nothing in node is left when the script runs.
func isType(node *ast.Node) bool {
	switch node.Kind {
	case ast.KindInterfaceDeclaration, ast.KindTypeAliasDeclaration, ast.KindTypeParameter:
		return true
	case ast.KindExpressionWithTypeArguments: // as in "extends Base<T>", or f<T> with no call
		return node.Parent.Kind == ast.KindHeritageClause && node.Parent.AsHeritageClause().Token == ast.KindImplementsKeyword
	}
	return ast.IsTypeNode(node)
}

// isReference reports whether an identifier stands for a value, rather than declaring or selecting a name.
func isReference(identifier *ast.Node) bool {
	switch parent := identifier.Parent; parent.Kind {
	case ast.KindShorthandPropertyAssignment:
		return true
	case ast.KindLabeledStatement, ast.KindBreakStatement, ast.KindContinueStatement, ast.KindImportSpecifier, ast.KindExportSpecifier:
		return false
	case ast.KindBindingElement:
		return parent.Initializer() == identifier
	default:
		return parent.Name() != identifier
	}
}

// containerOf returns the function that node is in.
func containerOf(node *ast.Node) *ast.Node {
	for node = node.Parent; node != nil && !ast.IsFunctionLike(node); {
		node = node.Parent
	}
	return node
}

// constant returns the initializer of the const that symbol names, or nil.
func constant(symbol *ast.Symbol) *ast.Node {
	if d := symbol.ValueDeclaration; d != nil && d.Kind == ast.KindVariableDeclaration && ast.IsVarConst(d) {
		return d.Initializer()
	}
	return nil
}
