package analyze

import (
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/compiler"

	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// AddJavaScriptFindings adds what the syntax alone shows of a script in Claude Code's dialect: what cannot run
// here, and the uses of the clock. It adds nothing for a text that does not parse.
//
// What throws when it is reached is a fault only if every run reaches it, and else a warning.
func (r *Result) AddJavaScriptFindings(text string) {
	script, _ := typecheck.Parse(text)
	if script == nil {
		return
	}
	compiler.BindSourceFile(ast.GetSourceFileOfNode(script.Body))
	j := javaScript{Result: r, script: script, firstReturn: script.Body.End()}
	j.visit(script.Body)

	uses := globalUses(script.Body)
	r.Warnings = append(r.Warnings, clockWarnings(script, uses, "take the time from args")...)
	tested := map[string]bool{}
	for _, use := range uses {
		tested[use.name] = tested[use.name] || use.isUnderTypeof()
	}
	for _, use := range uses {
		if !tested[use.name] {
			j.checkGlobal(use)
		}
	}
}

type javaScript struct {
	*Result
	script *typecheck.Script
	// firstReturn is the position after which the script may have ended.
	firstReturn int
}

func (j *javaScript) visit(node *ast.Node) bool {
	if node.Kind == ast.KindReturnStatement && containerOf(node) == j.script.Body.Parent {
		j.firstReturn = min(j.firstReturn, node.End())
	}
	if message, hint := unloadable(node); message != "" {
		// A literal with the flag v is compiled only when it is reached.
		isLate := node.Kind == ast.KindRegularExpressionLiteral && strings.Contains(flagsOf(node), "v")
		j.add(node, !isLate || j.isAlwaysReached(node), message, hint)
	}
	return node.ForEachChild(j.visit)
}

func (j *javaScript) checkGlobal(use globalUse) {
	owner, member, _ := strings.Cut(use.name, ".")
	message := use.name + " is not available in a script"
	switch {
	case owner == "RegExp" && isLastMatch(member):
		// It does not throw, but is undefined: the run would go on with a wrong value.
		j.add(use.node, true, message, missingHint(member))
	case owner == "Intl" && missingHint(member) != "" && use.invocation() != nil:
		j.add(use.node, j.isAlwaysReached(use.node), message, missingHint(member))
	case use.node.Kind == ast.KindIdentifier && hostHint(use.name) != "":
		j.add(use.node, j.isAlwaysReached(use.node), message, hostHint(use.name))
	}
}

func (j *javaScript) add(at *ast.Node, refuses bool, message, hint string) {
	finding := typecheck.Fault{Span: j.script.Span(at), Code: CodeUnsupported, Message: message, Hint: hint}
	if refuses {
		j.Faults = append(j.Faults, finding)
	} else {
		j.Warnings = append(j.Warnings, finding)
	}
}

// isAlwaysReached reports whether no run can end well without evaluating node, and nothing catches its error.
func (j *javaScript) isAlwaysReached(node *ast.Node) bool {
	if node.Pos() >= j.firstReturn {
		return false
	}
	for ; node.Parent != j.script.Body; node = node.Parent {
		if !alwaysEvaluates(node.Parent, node) {
			return false
		}
	}
	return true
}

func alwaysEvaluates(parent, child *ast.Node) bool {
	switch parent.Kind {
	case ast.KindVariableStatement, ast.KindVariableDeclarationList, ast.KindVariableDeclaration, ast.KindExpressionStatement,
		ast.KindReturnStatement, ast.KindParenthesizedExpression, ast.KindAwaitExpression, ast.KindNewExpression,
		ast.KindArrayLiteralExpression, ast.KindObjectLiteralExpression, ast.KindPropertyAssignment, ast.KindSpreadElement,
		ast.KindSpreadAssignment, ast.KindTemplateExpression, ast.KindTemplateSpan, ast.KindPrefixUnaryExpression:
		return true
	case ast.KindPropertyAccessExpression, ast.KindElementAccessExpression, ast.KindCallExpression:
		return child == parent.Expression() || !ast.IsOptionalChain(parent)
	case ast.KindIfStatement, ast.KindForOfStatement:
		return child == parent.Expression()
	case ast.KindConditionalExpression:
		return child == parent.AsConditionalExpression().Condition
	case ast.KindBinaryExpression:
		binary := parent.AsBinaryExpression()
		return child == binary.Left || binary.OperatorToken.Kind == ast.KindPlusToken || binary.OperatorToken.Kind == ast.KindEqualsToken
	}
	return false
}

// hostHint says what to do without the global of this name, if Node has one and a script does not.
func hostHint(name string) string {
	switch name {
	case "process", "require", "module", "exports", "__dirname", "__filename", "global":
		return "a script has no process and no modules: take inputs from args, and ask an agent to read files or run commands"
	case "fetch", "WebSocket":
		return "a script has no network: ask an agent"
	case "crypto", "performance":
		return "a run must replay alike, so it has no clock or randomness: use a counter, or take the value from args"
	case "URL", "URLSearchParams":
		return "build and split URLs as strings, with encodeURIComponent and regular expressions"
	case "Buffer", "Blob", "TextEncoder", "TextDecoder", "atob", "btoa":
		return "a script works with strings; for base64, use Uint8Array.fromBase64 and toBase64"
	case "setInterval", "clearInterval", "setImmediate", "clearImmediate", "AbortController", "AbortSignal", "EventTarget":
		return "use promises, with a loop for what repeats"
	case "DisposableStack", "AsyncDisposableStack", "SuppressedError":
		return "clean up in try and finally"
	case "Atomics", "SharedArrayBuffer", "WebAssembly":
		return "use plain variables, functions and ArrayBuffer"
	}
	return ""
}
