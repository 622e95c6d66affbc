package compile

import "github.com/microsoft/typescript-go/shim/ast"

// maxConstantBytes keeps a chain of doublings small.
const maxConstantBytes = 4096

// constants holds the strings that a script's const declarations are known to have, by name. There is no
// checker for JavaScript, so a name counts only if nothing else in the script declares it.
type constants struct {
	declared map[string]int
	texts    map[string]string
	// values holds the expression of each such const, whatever it is.
	values map[string]*ast.Node
}

func constantsOf(body *ast.Node) constants {
	c := constants{declared: map[string]int{}, texts: map[string]string{}, values: map[string]*ast.Node{}}
	var candidates []*ast.Node
	var visit func(*ast.Node) bool
	visit = func(node *ast.Node) bool {
		switch node.Kind {
		case ast.KindVariableDeclaration, ast.KindFunctionDeclaration, ast.KindParameter, ast.KindBindingElement:
			if c.declared[nameOf(node.Name())]++; node.Kind == ast.KindVariableDeclaration && ast.IsVarConst(node) {
				candidates = append(candidates, node)
			}
		default:
		}
		return node.ForEachChild(visit)
	}
	visit(body)
	for _, node := range candidates {
		if name := nameOf(node.Name()); name != "" && c.declared[name] == 1 {
			c.values[name] = node.Initializer()
			if text, ok := c.fold(node.Initializer()); ok {
				c.texts[name] = text
			}
		}
	}
	return c
}

// text returns the string that an expression always has, or else "".
func (c constants) text(node *ast.Node) string {
	if text, ok := c.fold(node); ok {
		return text
	}
	return ""
}

func (c constants) fold(node *ast.Node) (text string, ok bool) {
	if node == nil {
		return "", false
	}
	switch node.Kind {
	case ast.KindIdentifier:
		text, ok = c.texts[node.Text()]
	case ast.KindStringLiteral, ast.KindNoSubstitutionTemplateLiteral, ast.KindTemplateHead, ast.KindTemplateMiddle, ast.KindTemplateTail:
		text, ok = node.Text(), true
	case ast.KindPlusToken:
		ok = true
	case ast.KindBinaryExpression, ast.KindParenthesizedExpression, ast.KindTemplateExpression, ast.KindTemplateSpan:
		ok = !node.ForEachChild(func(child *ast.Node) bool {
			part, known := c.fold(child)
			text += part
			return !known || len(text) > maxConstantBytes
		})
	default:
	}
	return text, ok
}

func nameOf(node *ast.Node) string {
	if node != nil && (node.Kind == ast.KindIdentifier || node.Kind == ast.KindStringLiteral) {
		return node.Text()
	}
	return ""
}

// option returns the value that an object literal gives a key, or nil.
func option(object *ast.Node, key string) (value *ast.Node) {
	if object.Kind != ast.KindObjectLiteralExpression {
		return nil
	}
	object.ForEachChild(func(property *ast.Node) bool {
		switch {
		case nameOf(property.Name()) != key:
		case property.Kind == ast.KindPropertyAssignment:
			value = property.Initializer()
		case property.Kind == ast.KindShorthandPropertyAssignment:
			value = property.Name()
		}
		return false
	})
	return value
}
