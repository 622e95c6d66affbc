package analyze

import (
	"strconv"

	"github.com/microsoft/typescript-go/shim/ast"
)

// A flow builds the graph of which values go into which, visiting each node once. It ignores the
// order of statements and the conditions of branches: a variable holds all that it is ever given.
type flow struct {
	*analyzer
	variables map[*ast.Symbol]*value
	bodies    map[*ast.Node]*body
	results   map[*call]*value
	// pending holds the functions that wait until the code around them has declared its constants.
	pending []*ast.Node
	// returned receives what the current function returns or yields.
	returned *value
}

// A body is the inputs and the output of a function.
type body struct {
	parameters []*value
	variadic   bool
	result     *value
	// onTheSpot says that it is written inside the one call that uses it, so calls cannot mix in it.
	onTheSpot bool
}

// parameter returns what receives the i-th argument, or nil.
func (b *body) parameter(i int) *value {
	switch last := len(b.parameters) - 1; {
	case i <= last:
		return b.parameters[i]
	case b.variadic:
		return b.parameters[last]
	}
	return nil
}

// buildFlow returns the value that each site gives.
func (a *analyzer) buildFlow() map[*call]*value {
	f := &flow{analyzer: a, variables: map[*ast.Symbol]*value{}, bodies: map[*ast.Node]*body{}, results: map[*call]*value{}}
	f.eval(a.script.Body)
	for ; len(f.pending) > 0; f.pending = f.pending[1:] {
		node := f.pending[0]
		b := f.body(node)
		f.returned = b.result
		for i, parameter := range node.Parameters() {
			f.eval(parameter.Initializer()).flowTo(b.parameters[i])
			f.bind(parameter.Name(), b.parameters[i], true)
		}
		f.eval(node.Body()).flowTo(b.result)
	}
	return f.results
}

func (f *flow) body(node *ast.Node) *body {
	b := f.bodies[node]
	if b == nil {
		b = &body{result: &value{}, onTheSpot: wrapped(node).Parent.Kind == ast.KindCallExpression}
		for _, parameter := range node.Parameters() {
			b.parameters = append(b.parameters, &value{result: b.result})
			b.variadic = parameter.AsParameterDeclaration().DotDotDotToken != nil
		}
		f.bodies[node] = b
	}
	return b
}

// variable returns the value of a name that the script declares, or nil.
func (f *flow) variable(symbol *ast.Symbol) *value {
	if symbol == nil || symbol.ValueDeclaration == nil {
		return nil
	}
	v, ok := f.variables[symbol]
	if !ok {
		if container := containerOf(symbol.ValueDeclaration); container != nil {
			v = &value{shared: container == f.script.Body.Parent}
		}
		f.variables[symbol] = v
	}
	return v
}

// eval returns what node, which may be nil, gives. Statements give nil.
func (f *flow) eval(node *ast.Node) *value {
	if node == nil || isType(node) {
		return nil
	}
	if ast.IsFunctionLike(node) {
		f.pending = append(f.pending, node)
		return f.body(node).result
	}
	switch node.Kind {
	case ast.KindIdentifier:
		if isReference(node) {
			return f.variable(f.symbolAt(node))
		}
	case ast.KindParenthesizedExpression, ast.KindNonNullExpression, ast.KindAsExpression, ast.KindSatisfiesExpression,
		ast.KindTypeAssertionExpression, ast.KindAwaitExpression:
		return f.eval(node.Expression())
	case ast.KindPropertyAccessExpression:
		return f.eval(node.Expression()).field(node.Name().Text())
	case ast.KindElementAccessExpression:
		owner, index := f.eval(node.Expression()), node.AsElementAccessExpression().ArgumentExpression
		if index.Kind == ast.KindNumericLiteral || index.Kind == ast.KindStringLiteral {
			return owner.field(index.Text())
		}
		f.eval(index)
		if owner == nil {
			return nil
		}
		item := join(owner)
		item.writes = owner.written()
		return item
	case ast.KindObjectLiteralExpression, ast.KindArrayLiteralExpression:
		return f.evalLiteral(node)
	case ast.KindCallExpression, ast.KindNewExpression:
		return f.evalCall(node)
	case ast.KindConditionalExpression:
		conditional := node.AsConditionalExpression()
		f.eval(conditional.Condition)
		return join(f.eval(conditional.WhenTrue), f.eval(conditional.WhenFalse))
	case ast.KindBinaryExpression:
		binary := node.AsBinaryExpression()
		if ast.IsAssignmentOperator(binary.OperatorToken.Kind) {
			v := f.eval(binary.Right)
			f.assign(binary.Left, v)
			return v
		}
		return join(f.eval(binary.Left), f.eval(binary.Right))
	case ast.KindVariableDeclaration:
		f.bind(node.Name(), f.eval(node.Initializer()), ast.IsVarConst(node))
	case ast.KindForOfStatement, ast.KindForInStatement:
		item := join(f.eval(node.Expression()))
		if target := node.Initializer(); target.Kind == ast.KindVariableDeclarationList {
			for _, declaration := range target.AsVariableDeclarationList().Declarations.Nodes {
				f.bind(declaration.Name(), item, false)
			}
		} else {
			f.assign(target, item)
		}
		f.eval(node.Statement())
	case ast.KindReturnStatement, ast.KindYieldExpression:
		f.eval(node.Expression()).flowTo(f.returned)
	case ast.KindTemplateExpression, ast.KindTemplateSpan, ast.KindTaggedTemplateExpression, ast.KindSpreadElement,
		ast.KindSpreadAssignment, ast.KindPropertyAssignment, ast.KindShorthandPropertyAssignment,
		ast.KindPrefixUnaryExpression, ast.KindPostfixUnaryExpression:
		var parts []*value
		for child := range node.IterChildren() {
			parts = append(parts, f.eval(child))
		}
		return join(parts...)
	default:
		for child := range node.IterChildren() {
			f.eval(child)
		}
	}
	return nil
}

// evalLiteral keeps the parts of an object or an array apart, as far as a spread allows.
func (f *flow) evalLiteral(node *ast.Node) *value {
	whole := &value{fields: map[string]*value{}}
	i, indexed := 0, true
	for child := range node.IterChildren() {
		part := &value{}
		if inner := valueOf(child); inner != nil && child.Name().Kind != ast.KindComputedPropertyName {
			alias(part, f.eval(inner))
		} else {
			alias(part, f.eval(child))
		}
		part.flowTo(whole)
		switch {
		case child.Kind == ast.KindSpreadAssignment:
			whole.fields = map[string]*value{} // it may replace any key before it
		case child.Kind == ast.KindSpreadElement:
			indexed = false
		case node.Kind == ast.KindObjectLiteralExpression:
			if key, ok := keyOf(child); ok {
				whole.fields[key] = part
			}
		case indexed:
			whole.fields[strconv.Itoa(i)] = part
			i++
		}
	}
	return whole
}

// alias makes name another name for v, with the same parts, so that what is put into one is in both.
func alias(name, v *value) {
	if name != nil && v != nil {
		v.flowTo(name)
		name.fields = v.fields
		name.written().flowTo(v.written())
	}
}

// bind gives v to the names of a declaration. Those that are fixed keep referring to it.
func (f *flow) bind(name *ast.Node, v *value, fixed bool) {
	if name.Kind == ast.KindIdentifier {
		if variable := f.variable(name.Parent.Symbol()); fixed {
			alias(variable, v)
		} else {
			v.flowTo(variable)
		}
		return
	}
	for i, element := range name.Elements() {
		if element.Name() == nil {
			continue
		}
		part := v
		switch key, ok := keyOf(element); {
		case element.AsBindingElement().DotDotDotToken != nil:
			part = join(v)
		case name.Kind == ast.KindArrayBindingPattern:
			part = v.field(strconv.Itoa(i))
		case ok:
			part = v.field(key)
		}
		if fallback := element.Initializer(); fallback != nil {
			part = join(part, f.eval(fallback))
		}
		f.bind(element.Name(), part, fixed)
	}
}

func (f *flow) assign(target *ast.Node, v *value) {
	switch target = unwrap(target); target.Kind {
	case ast.KindIdentifier:
		v.flowTo(f.eval(target))
	case ast.KindArrayLiteralExpression:
		for i, element := range target.Elements() {
			f.assign(element, v.field(strconv.Itoa(i)))
		}
	case ast.KindObjectLiteralExpression:
		for _, property := range target.Properties() {
			if key, _ := keyOf(property); valueOf(property) != nil {
				f.assign(valueOf(property), v.field(key))
			}
		}
	default:
		v.flowTo(f.eval(target).written())
	}
}
