package analyze

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/microsoft/typescript-go/shim/ast"
)

const maxHoleName = 128

// trim strips what JavaScript's trim does, so that a name is the same here as in the run.
func trim(name string) string {
	return strings.TrimFunc(name, func(r rune) bool { return r == '\uFEFF' || r != '\u0085' && unicode.IsSpace(r) })
}

func (a *analyzer) checkPhase(c *call) {
	if wrapped(c.node).Parent.Kind != ast.KindExpressionStatement {
		a.fault(c.node, codePhase, "phase must be a statement of its own", `put it on its own line in a block, as in if (ok) { phase("Fix"); ... }`)
	}
	name, ok := a.requireLiteral(c, 0, codePhase, "the name of a phase", `write it in place, as in phase("Review"), and show the round or the item with log`)
	if !ok {
		return
	}
	if name = trim(name); name == "" {
		a.fault(c.arg(0), codePhase, "the name of a phase must not be blank", `name the work that follows, as in phase("Review")`)
		return
	}
	c.site.Label = name
	a.phases[name] = true
	a.list(&a.result.Plan.Phases, name)
}

// A holeBody is the function that fills a hole. Its sites are numbered apart, under the hole's
// id, so that filling a hole renumbers nothing.
type holeBody struct {
	id       string
	call     *call
	function *ast.Node
}

// holeID hashes a name with 32-bit FNV-1a, a code point at a time.
func holeID(name string) string {
	hash := uint32(2166136261)
	for _, r := range name {
		hash = (hash ^ uint32(r)) * 16777619
	}
	return fmt.Sprintf("hole#%08x", hash)
}

func (a *analyzer) checkHole(c *call) {
	callee := c.node.Expression()
	if arguments := c.node.TypeArguments(); len(arguments) > 0 {
		c.site.Type = a.script.Text(arguments[0])
	} else {
		a.fault(callee, codeHole, "a hole needs a type argument", `say what it gives, as in await hole<string[]>("name"), or hole<void> for nothing`)
	}
	if wrapped(c.node).Parent.Kind != ast.KindAwaitExpression {
		a.fault(callee, codeHole, "a hole must be awaited on the spot", "write await directly before it; to run it beside other work, await it inside future(async () => ...)")
	}
	if c.scope.perItem {
		a.fault(callee, codeHole, "a hole must not be in the callback of an array method", "use a for...of loop, or move the hole out of the callback")
	}

	name, ok := a.requireLiteral(c, 0, codeHole, "the name of a hole", `write it in place, as in hole<T>("choose a fix"); the prompt may be computed`)
	if name = trim(name); ok && (name == "" || utf8.RuneCountInString(name) > maxHoleName) {
		a.fault(c.arg(0), codeHole, fmt.Sprintf("the name of a hole must have 1 to %d characters", maxHoleName), "give it a short name, and put the details in the prompt")
	} else if ok {
		c.site.ID, c.site.Label, c.site.Phase = holeID(name), name, name
		c.site.ArgumentsEnd = a.script.Span(c.arg(len(c.node.Arguments()) - 1)).End
		a.holes = append(a.holes, c)
		a.list(&a.result.Plan.Phases, name)
	}

	if args := c.node.Arguments(); len(args) > 1 {
		switch last := args[len(args)-1]; {
		case isInlineFunction(unwrap(last)):
			c.body = &holeBody{id: holeID(name), call: c, function: unwrap(last)}
			c.site.Filled = true
		case len(a.checker.GetCallSignatures(a.checker.GetNonNullableType(a.checker.GetTypeAtLocation(last)))) > 0:
			a.fault(last, codeHole, "the body of a hole must be written in place", "write it as async () => { ... }, which may call your function")
		}
	}
}

// checkHoleNames runs after the walk, when every phase is known.
func (a *analyzer) checkHoleNames() {
	byID := map[string]*call{}
	for _, c := range a.holes {
		name := quoted(c.site.Label)
		switch first := byID[c.site.ID]; {
		case first != nil && first.site.Label == c.site.Label:
			a.fault(c.arg(0), codeHole, fmt.Sprintf("the hole on line %d is also named %s", first.site.Line, name), "give each hole its own name")
		case first != nil:
			a.fault(c.arg(0), codeHole, fmt.Sprintf("%s hashes to the same id as the hole on line %d", name, first.site.Line), "change either name a little")
		case a.phases[c.site.Label]:
			a.fault(c.arg(0), codeHole, "a phase is also named "+name, "a hole is a phase of its own: rename it, or remove the phase call")
		}
		if byID[c.site.ID] == nil {
			byID[c.site.ID] = c
		}
	}
}

// checkLateRead refuses a name in a hole's body that has no value yet when the hole is reached.
// TypeScript lets it pass, as it does in any callback.
func (a *analyzer) checkLateRead(identifier *ast.Node, in scope) {
	if in.hole == nil {
		return
	}
	declaration := a.symbolAt(identifier).ValueDeclaration
	if declaration == nil || declaration.Kind == ast.KindFunctionDeclaration || declaration.Kind == ast.KindParameter {
		return
	}
	container := containerOf(declaration)
	for body := in.hole; body != nil; body = body.call.scope.hole {
		if container == body.call.scope.container && declaration.End() >= body.call.node.End() {
			a.fault(identifier, codeHole, fmt.Sprintf("the body of a hole uses %s, which is declared after the hole", quoted(identifier.Text())),
				"move the declaration above the hole, or into its body")
			return
		}
	}
}
