package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// The codes of the warnings about a script in Claude Code's dialect.
const (
	codeUnknownOption = 9110
	codeUnknownEffort = 9111
	// CodeMeta is also that of the fault of a meta which is not the first statement.
	CodeMeta = 9112
)

// MetaHint says how a script in that dialect must start.
const MetaHint = `start the script with export const meta = { name: "…", description: "…" }, and write its values ` +
	"in place, since it is read without running the script"

// maxOptionDepth ends a chain of constants that spread each other.
const maxOptionDepth = 4

func (p *claudePlanner) warn(node *ast.Node, code int, message, hint string) {
	p.Warnings = append(p.Warnings, typecheck.Fault{Span: p.script.Span(node), Code: code, Message: message, Hint: hint})
}

// checkOptions warns of what has no effect in the options of agent, as far as the text shows them.
func (p *claudePlanner) checkOptions(options *ast.Node, depth int) {
	if options != nil && options.Kind == ast.KindIdentifier {
		options = p.values[options.Text()]
	}
	if options == nil || options.Kind != ast.KindObjectLiteralExpression || depth == maxOptionDepth {
		return
	}
	options.ForEachChild(func(property *ast.Node) bool {
		name := nameOf(property.Name())
		switch {
		case property.Kind == ast.KindSpreadAssignment:
			p.checkOptions(property.Expression(), depth+1)
		case name != "" && !slices.Contains(dialect.AgentOptions(), name):
			p.warn(property.Name(), codeUnknownOption, fmt.Sprintf("agent has no option %.60s, so it has no effect", name),
				"the options are "+strings.Join(dialect.AgentOptions(), ", "))
		}
		return false
	})
	value := option(options, "effort")
	if effort := strings.TrimSpace(p.text(value)); effort != "" && !slices.Contains(facade.Efforts(), strings.ToLower(effort)) {
		p.warn(value, codeUnknownEffort, fmt.Sprintf("there is no effort %.60q, so this call throws", effort),
			"write one of "+strings.Join(facade.Efforts(), ", "))
	}
}

// checkMeta warns of a meta that is no literal. Such a script runs, but is not found by the name that it computes.
func (p *claudePlanner) checkMeta() {
	meta := p.values["meta"]
	if meta == nil {
		return
	}
	computed := meta
	if meta.Kind == ast.KindObjectLiteralExpression {
		computed = firstComputed(meta)
	}
	if computed != nil {
		p.warn(computed, CodeMeta, "meta is not a literal, so its name and description may be misread", MetaHint)
	}
}

// firstComputed returns the first part of an expression that takes running the script, or nil.
func firstComputed(node *ast.Node) (found *ast.Node) {
	switch node.Kind {
	case ast.KindPropertyAssignment:
		return firstComputed(node.Initializer())
	case ast.KindIdentifier, ast.KindCallExpression, ast.KindTemplateExpression, ast.KindBinaryExpression, ast.KindSpreadAssignment:
		return node
	default:
		node.ForEachChild(func(child *ast.Node) bool {
			found = firstComputed(child)
			return found != nil
		})
		return found
	}
}
