package analyze

import (
	"github.com/microsoft/typescript-go/shim/ast"

	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// codeClock marks a use of the clock or of randomness. It is only a warning, as the script may never get there.
const codeClock = 9103

// clockWarnings points at the uses of the clock and of randomness. timeHint says where else the time can come from.
func clockWarnings(script *typecheck.Script, uses []globalUse, timeHint string) (warnings []typecheck.Fault) {
	for _, use := range uses {
		at, call := use.node, use.invocation()
		if call != nil {
			at = call
		}
		name, hint := use.name+"()", timeHint
		switch {
		case use.isUnderTypeof():
			continue
		case use.name == "Math.random":
			hint = "use an index, or take a seed from args"
		case use.name == "Date.now":
		case use.name != "Date" || call == nil || len(call.Arguments()) > 0:
			continue
		case call.Kind == ast.KindNewExpression:
			name = "new Date()"
		}
		warnings = append(warnings, typecheck.Fault{
			Span: script.Span(at), Code: codeClock, Hint: hint,
			Message: name + " throws when it is reached, because a resumed script must repeat itself",
		})
	}
	return warnings
}
