package analyze

import (
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"

	"github.com/glmflow/glmflow/internal/script/pattern"
	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// checkRunnable refuses what ES2022's declarations promise and the runtime does not have.
func (a *analyzer) checkRunnable(node *ast.Node) {
	// TypeScript finds most faults of a regular expression itself.
	message, hint := unloadable(node)
	if message != "" && (node.Kind != ast.KindRegularExpressionLiteral || !a.script.HasFault(node)) {
		a.fault(node, CodeUnsupported, message, hint)
	}
	switch node.Kind {
	case ast.KindIdentifier:
		if strings.HasPrefix(node.Text(), typecheck.ReservedPrefix) {
			a.fault(node, CodeUnsupported, "names that start with "+typecheck.ReservedPrefix+" are reserved", "choose another name")
		} else if missingHint(node.Text()) != "" && isReference(node) {
			a.checkAvailable(node, a.symbolAt(node))
		}
	case ast.KindPropertyAccessExpression:
		if missingHint(node.Name().Text()) != "" {
			a.checkAvailable(node, a.symbolAt(node))
		}
	case ast.KindVariableDeclarationList:
		if node.Flags&ast.NodeFlagsUsing != 0 {
			a.fault(node, CodeUnsupported, "using needs Symbol.dispose, which is newer than ES2022", "declare it with const, and clean up in try and finally")
		}
	}
}

// checkAvailable refuses symbol, which may be nil, if it is a built-in that the runtime lacks.
func (a *analyzer) checkAvailable(at *ast.Node, symbol *ast.Symbol) {
	if !a.script.IsBuiltin(symbol) || missingHint(symbol.Name) == "" {
		return
	}
	// A match has an input too, and that one works.
	if symbol.Name == "input" && symbol.Declarations[0].Parent.Name().Text() != "RegExpConstructor" {
		return
	}
	a.fault(at, CodeUnsupported, a.label(at)+" is not available in a script", missingHint(symbol.Name))
}

// missingHint says what to do without the built-in of this name, if the runtime lacks one.
func missingHint(name string) string {
	if isLastMatch(name) {
		return "keep the match and read it, as in const match = pattern.exec(text) and then match?.[1]"
	}
	switch name {
	case "Atomics":
		return `a script has one thread, so plain variables are safe; to pause, use await world.run("sleep", ["5"])`
	case "SharedArrayBuffer":
		return "a script has one thread: use ArrayBuffer"
	case "DisplayNames":
		return "keep the names that you need in a Record<string, string>"
	case "Locale":
		return `pass a locale as a string, such as "en-US"; Intl.getCanonicalLocales normalizes one`
	case "RelativeTimeFormat":
		return "write the phrase with a template, as in `${days} days ago`"
	case "Segmenter":
		return `split with a regular expression, as in text.match(/\p{L}+/gu), or into code points with [...text]`
	case "DurationFormat":
		return "write the phrase with a template, as in `${minutes} min`"
	}
	return ""
}

// isLastMatch reports whether RegExp has a member of this name in Node, for a part of the last match.
func isLastMatch(name string) bool {
	switch name {
	case "$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$9", "$_", "$&", "$+", "$`", "$'",
		"input", "lastMatch", "lastParen", "leftContext", "rightContext":
		return true
	}
	return false
}

// unloadable says why the runtime cannot compile node in either dialect, and what to do. Both are empty if it can.
func unloadable(node *ast.Node) (message, hint string) {
	switch node.Kind {
	case ast.KindRegularExpressionLiteral:
		source, flags := pattern.SplitLiteral(node.Text())
		if _, err := pattern.Compile(source, flags, 0); err != nil {
			return "this regular expression cannot be used: " + err.Error(),
				`correct the pattern; a property is spelled as in \p{L} or \p{Script=Han}, and none is of strings, as \p{RGI_Emoji} is`
		}
	case ast.KindMetaProperty:
		if node.AsMetaProperty().KeywordToken == ast.KindImportKeyword {
			return "a script is not a module, so it has no import.meta", "write paths relative to the workspace, and take inputs from args"
		}
	case ast.KindSuperKeyword:
		// esbuild moves the body of an async generator into a plain function, where super is not allowed.
		method := containerOf(node)
		for method.Kind == ast.KindArrowFunction {
			method = containerOf(method)
		}
		if body := method.BodyData(); body != nil && body.AsteriskToken != nil && method.ModifierFlags()&ast.ModifierFlagsAsync != 0 {
			return "super is not available in an async generator", "use super in an ordinary method, and call that method from here"
		}
	}
	return "", ""
}

func flagsOf(literal *ast.Node) string {
	_, flags := pattern.SplitLiteral(literal.Text())
	return flags
}
