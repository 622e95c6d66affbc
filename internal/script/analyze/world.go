package analyze

import (
	"strconv"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"

	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// maxLabel bounds a site's label in characters.
const maxLabel = 80

// label returns a string's text, or else the expression as it is written, on one short line.
func (a *analyzer) label(node *ast.Node) string {
	text, ok := literal(node)
	if !ok {
		node = unwrap(node)
		if text = a.script.Text(node); node.Kind == ast.KindTemplateExpression {
			text = text[1 : len(text)-1]
		}
	}
	return typecheck.Shorten(strings.Join(strings.Fields(typecheck.Shorten(text, 4*maxLabel)), " "), maxLabel)
}

func (a *analyzer) labelRead(c *call) {
	var words []string
	for _, arg := range c.node.Arguments() {
		if !isUndefined(arg) {
			words = append(words, a.label(arg))
		}
	}
	c.site.Label = typecheck.Shorten(strings.Join(words, " "), maxLabel)
}

func (a *analyzer) checkWorkflow(c *call) {
	const hint = `write it in place, as in workflow("review"), so that its commands can be shown before the run`
	name, ok := a.requireLiteral(c, 0, codeCommand, "the name of a workflow", hint)
	if ok {
		c.site.Child, c.site.Label = name, a.label(c.arg(0))
	}
}

func (a *analyzer) checkRun(c *call) {
	const hint = `write it in place, as in world.run("go", ["test"]); the arguments may be computed`
	command, ok := a.requireLiteral(c, 0, codeCommand, "the command of world.run", hint)
	if !ok {
		return
	}
	a.list(&a.result.Plan.Commands, command)

	words := []string{command}
	var args []*ast.Node
	if list := c.arg(1); list != nil && !isUndefined(list) {
		if args = []*ast.Node{list}; unwrap(list).Kind == ast.KindArrayLiteralExpression {
			args = unwrap(list).Elements()
		}
	}
	for _, arg := range args {
		word, ok := literal(arg)
		switch {
		case ok && (word == "" || strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r == '"' })):
			word = strconv.Quote(word)
		case !ok && unwrap(arg).Kind == ast.KindTemplateExpression:
			word = a.label(arg)
		case !ok:
			word = "…"
		}
		if word != "…" || words[len(words)-1] != word {
			words = append(words, word)
		}
	}
	c.site.Label = typecheck.Shorten(strings.Join(words, " "), maxLabel)
}
