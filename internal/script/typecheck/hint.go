package typecheck

import (
	"fmt"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/checker"
)

// maxListed bounds the properties that a hint lists, and maxQuoted the code that it quotes.
const (
	maxListed = 20
	maxQuoted = 60
)

const noModulesHint = "a script has no modules, and the facade is global: remove it, and use files, git and world.run to reach the machine"

// hint says how to repair a type error.
func (s *Script) hint(d *ast.Diagnostic) string {
	node := s.nodeAt(d.Pos())
	code := Shorten(s.text[s.Offset(d.Pos()):s.Offset(d.End())], maxQuoted)
	// The node that the error is about may be a larger one that starts at the same place.
	whole := node
	for whole != s.Body && whole.Parent.Pos() == node.Pos() && whole.Parent.End() <= d.End() {
		whole = whole.Parent
	}
	var first string
	if args := d.MessageArgs(); len(args) > 0 {
		first = args[0]
	}

	switch d.Code() {
	case 2304, 2311, 2552, 2580, 2581, 2582, 2583, 2584, 2591, 2592, 2593, 2867, 2868, 2503, 18004: // no such name
		return missingNameHint(first)
	case 2339, 2550, 2551: // no such property
		return s.missingPropertyHint(node, first)
	case 2353, 2561: // a key that the object's type lacks
		return s.extraKeyHint(node, first)
	case 18046, 2571: // a use of an unknown
		return s.unknownHint(whole, code)
	case 2322, 2345, 2769, 2739, 2740, 2741, 2488, 2362, 2363, 2365: // a value of the wrong type
		return s.mismatchHint(whole, d)
	case 18047, 18048, 18049, 2531, 2532, 2533, 2722:
		return fmt.Sprintf("test %s first, or use ?. or ?? to say what happens without it", code)
	}
	return codeHint(d.Code())
}

func codeHint(code int32) string {
	switch code {
	case 1232, 1202, 2307, 2792, 2882:
		return noModulesHint
	case 1184, 1231, 1233, 1234, 1258, 1474:
		return "remove export or declare: a script is the body of a function, so write the statements at the top level and return the result"
	case 1235:
		return "a script cannot hold a namespace: use a plain object, or top-level declarations"
	case 1308, 1103:
		return "mark the enclosing function async; for a callback, collect the promises, as in await Promise.all(items.map(async (item) => ...))"
	case 2300, 2393, 2451:
		return "rename one of the declarations"
	case 2349:
		return "this value is not a function; if a local has the name of a facade function, rename the local"
	case 2352:
		return "the types do not overlap: convert the value, or correct the type"
	case 2367, 2678:
		return "the two sides can never be equal: check the spelling against the values that the type allows"
	case 2448, 2449, 2450:
		return "move the declaration above its first use; if it has the name of a facade global that it uses, rename it"
	case 2454:
		return "give the variable a value where it is declared, or on every path before this use"
	case 2540, 2542:
		return "it is read-only: copy it into a variable of your own, and change that"
	case 2554, 2555, 2558:
		return "pass the number of arguments that the function declares; ask takes one string, and its result type goes in angle brackets: ask<T>(text)"
	case 2588:
		return "declare it with let instead of const"
	case 2355, 2366:
		return "return a value on every path of the function"
	case 2693, 2749:
		return "types and values have separate names: pass a type in angle brackets, as in ask<T>(text), and write typeof x for the type of a value"
	case 7005, 7034:
		return "give the variable a type, as in const found: string[] = []"
	case 7006, 7019, 7031:
		return "give the parameter a type, as in (path: string) => ..."
	case 7022, 7023, 7024:
		return "it depends on itself, so write its type or return type out"
	case 7015, 7053:
		return "declare the object as Record<string, V>, or narrow the key with `as keyof typeof object`"
	}
	return "change the code so that it passes TypeScript's strict check; the message names what does not fit"
}

func missingNameHint(name string) string {
	switch name {
	case "console", "print", "alert":
		return "use log(text) for progress, report(item) for findings, and return the result"
	case "process", "Deno", "Bun":
		return "there is no process: read inputs from args, run programs with world.run, and end with return or throw"
	case "fetch", "XMLHttpRequest", "WebSocket":
		return `a script has no network: use world.run("curl", ["-sS", url]), or ask an agent`
	case "require", "module", "exports":
		return noModulesHint
	case "fs", "readFile", "readFileSync", "writeFile", "writeFileSync":
		return "read with files.read, files.glob and files.grep; to write, ask an agent or publish with artifact.markdown"
	case "exec", "execSync", "spawn", "$":
		return `run a program with world.run("name", [arguments])`
	case "__dirname", "__filename", "path":
		return "declare it first; there is no path module, and paths are plain strings relative to the workspace"
	case "setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval":
		return `there are no timers: to pause, use await sleep(5000); to bound a command, pass timeoutMs to world.run`
	case "queueMicrotask":
		return "use Promise.resolve().then(callback)"
	case "structuredClone":
		return "copy plain data with JSON.parse(JSON.stringify(value)) as typeof value"
	case "crypto", "performance":
		return "a run must replay alike, so it has no clock or randomness: use run.id and a counter, or take the value from world.run"
	case "URL", "URLSearchParams":
		return "build and split URLs as strings, with encodeURIComponent and regular expressions"
	case "Buffer", "TextEncoder", "TextDecoder", "atob", "btoa":
		return `a script works with strings: for bytes, use a program, as in world.run("base64", [], { stdin: text })`
	case "window", "document", "global", "self":
		return "a script sees only ES2022 and the facade: use plain variables"
	case "parallel", "pipeline":
		return "run work at once with await Promise.all(items.map((item) => ...))"
	case "ask":
		return `ask is a method of a role: await agent("name").ask(text)`
	case "z":
		return "describe a result with a TypeScript type, as in ask<{ ok: boolean }>(text)"
	case "await":
		return codeHint(1308)
	}
	return fmt.Sprintf("declare %s or correct its spelling: a script sees only its own names, ES2022 and the facade", Shorten(name, maxQuoted))
}

// newerHint covers the members that came after ES2022.
func newerHint(name string) string {
	switch name {
	case "findLast", "findLastIndex":
		return "search a reversed copy, as in [...items].reverse().find(test), or loop from the end"
	case "toSorted":
		return "use [...items].sort(compare)"
	case "toReversed":
		return "use [...items].reverse()"
	case "toSpliced", "with":
		return "copy with [...items], then change the copy"
	case "groupBy":
		return "group in a loop, with a Map from each key to an array"
	case "fromAsync":
		return "collect the items in a for await loop"
	case "withResolvers", "try":
		return "use new Promise((resolve, reject) => ...), future or channel"
	case "union", "intersection", "difference", "symmetricDifference", "isSubsetOf", "isSupersetOf", "isDisjointFrom":
		return "spread the sets into arrays, as in [...a].filter((item) => b.has(item))"
	}
	return ""
}

func (s *Script) missingPropertyHint(node *ast.Node, name string) string {
	var owner *checker.Type
	switch parent := node.Parent; parent.Kind {
	case ast.KindPropertyAccessExpression:
		owner = s.Checker.GetTypeAtLocation(parent.Expression())
	case ast.KindBindingElement:
		owner = s.Checker.GetTypeAtLocation(parent.Parent)
	default:
		return "correct the name, or add the property to the type"
	}
	owner = s.Checker.GetNonNullableType(owner)
	builtin := s.IsBuiltin(owner.Symbol())
	switch {
	case s.isThenable(owner) && (name == "catch" || name == "finally"):
		return fmt.Sprintf("an ask has only then: await it inside try and %s, or write Promise.resolve(role.ask(text)).%s(...)", name, name)
	case s.isThenable(owner):
		return "this is a promise: await it first, as in (await work)." + name
	case (builtin || owner.IsTupleType()) && newerHint(name) != "":
		return name + " is newer than ES2022: " + newerHint(name)
	case builtin && strings.HasSuffix(owner.Symbol().Name, "Iterator"):
		return "an iterator has no array methods in ES2022: spread it first, as in [...map.values()]." + name
	case owner.IsStringLike():
		return "this is a string: correct the name, or if it is an ask's result, give the ask a type, as in ask<{ " + name + ": string }>(text)"
	case owner.IsUnion():
		return "only some members of the union have it: narrow the value first, by its tag or with \"" + name + "\" in value"
	case builtin && owner.Alias() == nil:
		return "correct the name: scripts have the library of ES2022, and nothing newer"
	}
	if names := s.propertyNames(owner); names != "" {
		return "use one of " + names + ", or add the property to the type"
	}
	return "the value's type has no properties: give it a type that has this one; for an argument, write args.name as { " + name + ": string }"
}

func (s *Script) extraKeyHint(node *ast.Node, key string) string {
	literal := node.Parent.Parent
	var want *checker.Type
	if literal != nil && literal.Kind == ast.KindObjectLiteralExpression {
		want = s.Checker.GetContextualType(literal, checker.ContextFlagsNone)
	}
	if want != nil {
		for _, t := range want.Distributed() {
			if t.Flags()&checker.TypeFlagsObject == 0 || s.isThenable(t) {
				continue
			}
			if names := s.propertyNames(t); names != "" {
				return fmt.Sprintf("remove or rename %s: the keys here are %s", key, names)
			}
		}
	}
	return fmt.Sprintf("remove or rename %s, or add it to the type", key)
}

func (s *Script) propertyNames(t *checker.Type) string {
	var names []string
	for _, property := range s.properties(t) {
		if len(names) == maxListed {
			names = append(names, "…")
			break
		}
		names = append(names, Shorten(property.Name, maxQuoted))
	}
	return strings.Join(names, ", ")
}

func (s *Script) unknownHint(node *ast.Node, code string) string {
	if node.Kind == ast.KindIdentifier {
		declaration := s.Checker.GetResolvedSymbol(node).ValueDeclaration
		if declaration != nil && declaration.Parent.Kind == ast.KindCatchClause {
			return fmt.Sprintf("a caught value is unknown: write %[1]s instanceof Error ? %[1]s.message : String(%[1]s), or (%[1]s as { code?: string }).code", code)
		}
	}
	if strings.HasPrefix(code, "args.") || strings.HasPrefix(code, "args[") {
		return fmt.Sprintf("every argument is unknown: convert it, as in String(%[1]s), Number(%[1]s) or (%[1]s as string[])", code)
	}
	return "the value is unknown, as are arguments and caught errors: convert it with String(value) or Number(value), narrow it with typeof, or cast it with as"
}

func (s *Script) mismatchHint(node *ast.Node, d *ast.Diagnostic) string {
	// TypeScript blames the name of a declaration or a key for the value that follows it.
	switch parent := node.Parent; {
	case node.Kind == ast.KindReturnStatement && node.Expression() != nil:
		node = node.Expression()
	case (parent.Kind == ast.KindVariableDeclaration || parent.Kind == ast.KindPropertyAssignment) && parent.Initializer() != nil:
		node = parent.Initializer()
	}
	got := s.Checker.GetTypeAtLocation(node)
	wantsTools := strings.Contains(s.fault(d).Message, "AgentTool[]")
	for _, t := range got.Distributed() {
		switch {
		case wantsTools && s.toolTierHint(t) != "":
			return s.toolTierHint(t)
		case t.Flags()&checker.TypeFlagsUnknown != 0, s.Checker.IsEmptyAnonymousObjectType(t) && node.Kind != ast.KindObjectLiteralExpression:
			return s.unknownHint(node, Shorten(s.Text(node), maxQuoted))
		case s.isThenable(t):
			return "this is a promise: await it first, or correct the type that it gives"
		case t.Flags()&(checker.TypeFlagsUndefined|checker.TypeFlagsNull) != 0:
			return "the value may be missing: test it first, or give a default with ??"
		}
	}
	switch args := d.MessageArgs(); {
	case d.Code() == 2739 || d.Code() == 2740 || d.Code() == 2741:
		return "add the missing properties, or mark them optional with ? in the type"
	case len(args) < 2:
	case args[1] == "string":
		return "make it a string, with a template, String(value) or JSON.stringify(value)"
	case args[0] == "string" && strings.HasPrefix(args[1], `"`):
		return "the type allows only the listed strings: write one of them with `as const`, or annotate the variable that holds it"
	case args[1] == "never":
		return "an empty array needs an element type, as in [] as string[]"
	}
	return "give a value of the expected type, or correct the declared type; the last line of the message names the part that differs"
}
