package analyze

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/checker"

	"github.com/glmflow/glmflow/internal/script/typecheck"
)

const (
	maxWebSearches = 1024
	// maxPersonaSteps bounds the constants and branches followed to find one setting of a persona.
	maxPersonaSteps = 256
)

func (a *analyzer) checkAgent(c *call) {
	if name := c.arg(0); name != nil && !isUndefined(name) {
		a.checkRoleName(c, name)
	}
	persona := c.arg(1)
	if persona == nil || a.script.HasFault(persona) {
		return
	}
	for _, s := range a.settings(persona, "model") {
		a.checkPersonaModel(s)
	}
	for _, s := range a.settings(persona, "budget", "webSearch") {
		a.checkBudget(s)
	}
	a.result.Plan.Isolates = a.result.Plan.Isolates || len(a.settings(persona, "isolation")) > 0
	for _, s := range a.settings(persona, "role") {
		a.checkDefinition(s)
	}
}

func (a *analyzer) checkDefinition(s setting) {
	for _, t := range s.types {
		name, ok := stringValue(t)
		if !ok || name == "" {
			a.fault(s.at, codeDefinition, "the role of a persona must be the name of a defined role, known before the run",
				`write a literal in place, as in { role: "reviewer" }; a persona in a variable needs `+"`as const`")
			return
		}
		a.list(&a.result.Plan.Definitions, name)
	}
}

func (a *analyzer) checkRoleName(c *call, node *ast.Node) {
	c.site.Label = a.label(node)
	name, ok := literal(node)
	if !ok {
		if constant, ok := stringValue(a.checker.GetTypeAtLocation(node)); ok && constant != "" {
			c.site.Label = typecheck.Shorten(constant, maxLabel)
			a.list(&a.result.Plan.Roles, constant)
		} else if unwrap(node).Kind == ast.KindTemplateExpression {
			a.list(&a.result.Plan.Roles, c.site.Label)
		}
		return
	}
	if name == "" {
		return
	}
	a.list(&a.result.Plan.Roles, name)
	switch first := a.roles[name]; {
	case c.scope.fanOut:
		a.fault(node, codeRoleInFanOut, fmt.Sprintf("the role %s would be opened once for each item, and a name may be used once", quoted(name)),
			fmt.Sprintf("put the item in the name, as in agent(`%s-${item}`), or leave the name out; to share one conversation, open the role before the loop", c.site.Label))
	case first != nil:
		a.fault(node, codeRoleTwice, fmt.Sprintf("the role %s is already opened on line %d", quoted(name), first.site.Line),
			"give this role another name, or keep the first in a const and ask it again")
	}
	if a.roles[name] == nil {
		a.roles[name] = c
	}
}

func (a *analyzer) checkFork(c *call) {
	if name := c.arg(0); name != nil {
		a.checkRoleName(c, name)
	}
}

func (a *analyzer) checkAsk(c *call) {
	arguments := c.node.TypeArguments()
	if len(arguments) == 0 || a.script.HasFault(arguments[0]) {
		return
	}
	t := a.checker.GetTypeFromTypeNode(arguments[0])
	if t.Flags()&checker.TypeFlagsString != 0 {
		return
	}
	var refusal *typecheck.Refusal
	if c.site.Schema, refusal = a.script.Schema(t); refusal != nil {
		a.notJSON(arguments[0], "the result type of this ask", refusal)
	}
}

func (a *analyzer) checkQuestion(c *call) {
	if question := c.arg(0); question != nil {
		c.site.Label = a.label(question)
	}
	if a.checkAsk(c); c.site.Schema != nil {
		c.site.Type = a.script.Text(c.node.TypeArguments()[0])
	}
}

func (a *analyzer) notJSON(at *ast.Node, what string, refusal *typecheck.Refusal) {
	part := "it"
	if refusal.Path != "$" {
		part = typecheck.Shorten(refusal.Path, 2*maxLabel)
	}
	a.fault(at, codeNotJSON, fmt.Sprintf("%s has no JSON form: %s %s", what, part, refusal.Reason), refusal.Hint)
}

func (a *analyzer) checkModel(c *call) {
	const hint = `write it in place, as in model("glm-5.3"); to choose at run time, choose between two such calls`
	if name, ok := a.requireLiteral(c, 0, codeModelLiteral, "the name of a model", hint); ok {
		a.nameModel(c.arg(0), name)
	}
}

func (a *analyzer) checkPersonaModel(s setting) {
	for _, t := range s.types {
		if name, ok := stringValue(t); ok {
			a.nameModel(s.at, name)
		} else if symbol := t.Symbol(); symbol == nil || symbol.Name != "ModelRef" {
			a.fault(s.at, codeModelLiteral, "the model of a persona must be known before the run",
				`write a literal in place or use model("glm-5.3"); a persona in a variable needs `+"`as const`")
			return
		}
	}
}

func (a *analyzer) nameModel(at *ast.Node, name string) {
	if strings.TrimSpace(name) == "" {
		a.fault(at, codeModelLiteral, "the name of a model must not be empty", "name a model, or leave it out to use the run's")
		return
	}
	a.list(&a.result.Plan.Models, name)
	err, asked := a.models[name]
	if !asked && a.opts.ResolveModel != nil {
		err = a.opts.ResolveModel(name)
		a.models[name] = err
	}
	if err != nil {
		a.fault(at, codeModelUnknown, fmt.Sprintf("the model %s cannot be used here", quoted(name)),
			cmp.Or(typecheck.ModelTierHint(name), err.Error()))
	}
}

func (a *analyzer) checkBudget(s setting) {
	for _, t := range s.types {
		if t.IsNumberLiteral() {
			if n, err := strconv.Atoi(t.AsLiteralType().String()); err == nil && n >= 0 && n <= maxWebSearches {
				continue
			}
		}
		a.fault(s.at, codeBudget, fmt.Sprintf("budget.webSearch must be a whole number from 0 to %d, known before the run", maxWebSearches),
			"write it in place, as in { budget: { webSearch: 20 } }; a persona in a variable needs `as const`")
		return
	}
}

// A setting is one place that gives a value to a property of a persona.
type setting struct {
	at *ast.Node
	// types are the members of the value's type, less undefined.
	types []*checker.Type
}

// settings finds the values that an expression gives to the property at path. It reads literals
// where it can, since the checker widens "glm" in { model: "glm" } to string.
func (a *analyzer) settings(node *ast.Node, path ...string) []setting {
	var found []setting
	steps := 0
	var find func(node *ast.Node, path []string)
	find = func(node *ast.Node, path []string) {
		if steps++; steps > maxPersonaSteps {
			return
		}
		switch inner := unwrap(node); {
		case inner.Kind == ast.KindConditionalExpression:
			find(inner.AsConditionalExpression().WhenTrue, path)
			find(inner.AsConditionalExpression().WhenFalse, path)
		case inner.Kind == ast.KindObjectLiteralExpression && len(path) > 0:
			// The last to set a property wins, so earlier ones do not count.
			properties := inner.Properties()
			for i := len(properties) - 1; i >= 0; i-- {
				if properties[i].Kind == ast.KindSpreadAssignment {
					find(properties[i].Expression(), path)
				} else if key, _ := keyOf(properties[i]); key == path[0] && valueOf(properties[i]) != nil {
					find(valueOf(properties[i]), path[1:])
					break
				}
			}
		default:
			types, open := a.typesAt(a.checker.GetTypeAtLocation(node), path)
			if len(types) > 0 {
				found = append(found, setting{node, types})
			}
			if open && inner.Kind == ast.KindIdentifier {
				if value := constant(a.symbolAt(inner)); value != nil {
					find(value, path)
				}
			}
		}
	}
	find(node, path)
	return found
}

// typesAt returns the members of the type at path in t. It leaves out, and reports as open, a
// property that has only the facade's own declaration, which says nothing of the value.
func (a *analyzer) typesAt(t *checker.Type, path []string) (types []*checker.Type, open bool) {
	for _, t := range t.Distributed() {
		if t.Flags()&(checker.TypeFlagsUndefined|checker.TypeFlagsNull) != 0 || a.script.IsBroken(t) {
			continue
		}
		if len(path) == 0 {
			types = append(types, t)
			continue
		}
		switch property := a.checker.GetPropertyOfType(t, path[0]); {
		case property == nil:
		case len(property.Declarations) > 0 && a.script.InFacade(property.Declarations[0]):
			open = true
		default:
			inner, innerOpen := a.typesAt(a.checker.GetTypeOfSymbol(property), path[1:])
			types, open = append(types, inner...), open || innerOpen
		}
	}
	return types, open
}
