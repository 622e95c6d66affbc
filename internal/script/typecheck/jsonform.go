package typecheck

import (
	"fmt"
	"maps"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/checker"
)

// maxInspected bounds the types looked at for one value, since a generic can expand for ever.
const maxInspected = 5000

const absent = checker.TypeFlagsUndefined | checker.TypeFlagsVoid

// A Refusal says why a type has no JSON form.
type Refusal struct {
	// Path leads to the part at fault, like "$.rows[].at".
	Path   string
	Reason string
	Hint   string
	// IsLost says that JSON would keep nothing of what that part holds.
	IsLost bool
}

// refuse says why no value of type t itself can be JSON, whatever its parts are, or returns nil.
func (s *Script) refuse(t *checker.Type, path string) *Refusal {
	const plain = "use plain data: strings, numbers, booleans, null, arrays and objects"
	refusal := func(reason, hint string) *Refusal { return &Refusal{Path: path, Reason: reason, Hint: hint} }
	loss := func(reason, hint string) *Refusal {
		return &Refusal{Path: path, Reason: reason, Hint: hint, IsLost: true}
	}
	switch flags := t.Flags(); {
	case flags&checker.TypeFlagsAny != 0:
		return refusal("is any", "name the type, or write unknown to allow any JSON, as in JSON.parse(text) as unknown")
	case flags&absent != 0:
		return refusal("may be undefined", "use null, or make it an optional property, as in name?: string")
	case flags&checker.TypeFlagsBigIntLike != 0:
		return refusal("is a bigint", "use a number or a string")
	case flags&checker.TypeFlagsESSymbolLike != 0:
		return refusal("is a symbol", "use a string")
	case flags&(checker.TypeFlagsObject|checker.TypeFlagsIntersection) == 0, s.Checker.IsArrayType(t), t.IsTupleType():
		return nil
	case s.Checker.TypeHasCallOrConstructSignatures(t):
		return loss("is a function", plain)
	case s.isThenable(t):
		return loss("is a promise", "await it, and use the value that it gives")
	}
	symbol := t.Symbol()
	if symbol != nil && symbol.Flags&ast.SymbolFlagsClass != 0 {
		return refusal("is an instance of the class "+symbol.Name, "use an interface and a plain object with the same fields")
	}
	if !s.IsBuiltin(symbol) {
		return nil
	}
	switch name := symbol.Name; {
	case name == "Date":
		return refusal("is a Date", "use a string in ISO 8601")
	case name == "RegExp":
		return loss("is a RegExp", "use a string that holds the pattern")
	case strings.HasSuffix(name, "Set"):
		return loss("is a "+name, "use an array; [...set] converts one")
	case strings.HasSuffix(name, "Map"):
		return loss("is a "+name, "use Record<string, V>; Object.fromEntries(map) converts one")
	case strings.HasSuffix(name, "Error"):
		return refusal("is an Error", "use a string, such as its message")
	case strings.HasSuffix(name, "Array"), strings.HasSuffix(name, "Buffer"), name == "DataView":
		return refusal("is of type "+name, "use a plain array")
	}
	return nil
}

func (s *Script) isThenable(t *checker.Type) bool {
	if t.Flags()&(checker.TypeFlagsObject|checker.TypeFlagsIntersection) == 0 {
		return false
	}
	then := s.Checker.GetTypeOfPropertyOfType(t, "then")
	return then != nil && len(s.Checker.GetCallSignatures(then)) > 0
}

// unbrand returns the primitive in a type like string & { brand: "id" }, or else t.
func unbrand(t *checker.Type) *checker.Type {
	const primitive = checker.TypeFlagsStringLike | checker.TypeFlagsNumberLike | checker.TypeFlagsBooleanLike
	if t.IsIntersection() {
		for _, part := range t.Types() {
			if part.Flags()&primitive != 0 {
				return part
			}
		}
	}
	return t
}

// CheckJSON says why a value of type t would not survive as JSON, or returns nil. It needs no
// schema, so it allows more than Schema does: an undefined property is simply left out.
func (s *Script) CheckJSON(t *checker.Type) *Refusal {
	if s.schemas.plain == nil {
		s.schemas.plain = map[*checker.Type]bool{}
	}
	seen := map[*checker.Type]bool{}
	var check func(t *checker.Type, path string, depth int) *Refusal
	all := func(types []*checker.Type, skip checker.TypeFlags, path string, depth int) *Refusal {
		for _, t := range types {
			if t.Flags()&skip == 0 {
				if refusal := check(t, path, depth+1); refusal != nil {
					return refusal
				}
			}
		}
		return nil
	}
	check = func(t *checker.Type, path string, depth int) *Refusal {
		t = unbrand(t)
		if seen[t] || s.schemas.plain[t] || s.IsBroken(t) || depth > maxSchemaDepth || len(seen) > maxInspected {
			return nil
		}
		seen[t] = true
		if refusal := s.refuse(t, path); refusal != nil {
			return refusal
		}
		switch {
		case t.IsUnion():
			return all(t.Types(), 0, path, depth)
		case s.Checker.IsArrayType(t):
			return all(s.Checker.GetTypeArguments(t), 0, path+"[]", depth)
		case t.IsTupleType():
			for i, element := range s.Checker.GetTypeArguments(t) {
				if refusal := all(element.Distributed(), absent, fmt.Sprintf("%s[%d]", path, i), depth); refusal != nil {
					return refusal
				}
			}
		case t.Flags()&(checker.TypeFlagsObject|checker.TypeFlagsIntersection) != 0:
			for _, property := range s.properties(t) {
				if refusal := all(s.Checker.GetTypeOfSymbol(property).Distributed(), absent, path+"."+property.Name, depth); refusal != nil {
					return refusal
				}
			}
			if value := s.Checker.GetStringIndexType(t); value != nil {
				return all(value.Distributed(), absent, path+"[*]", depth)
			}
		}
		return nil
	}
	refusal := check(t, "$", 0)
	if refusal == nil {
		maps.Copy(s.schemas.plain, seen)
	}
	return refusal
}
