package typecheck

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/checker"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// The checker sorts a union's literals by value, and so the keys of a Record made from them. A
// model reads a schema from the top, and "low", "medium", "high" should stay in that order, so
// this file restores the order in which the script first writes them.

// internalName starts the checker's names for things that have none, such as a symbol key.
const internalName = "\xFE"

// properties returns the properties of t that JSON can hold, in the order of their declarations.
func (s *Script) properties(t *checker.Type) []*ast.Symbol {
	properties := slices.DeleteFunc(slices.Clone(s.Checker.GetPropertiesOfType(t)), func(p *ast.Symbol) bool {
		return strings.HasPrefix(p.Name, internalName)
	})
	if t.ObjectFlags()&checker.ObjectFlagsMapped != 0 {
		rank := func(p *ast.Symbol) int {
			if len(p.Declarations) > 0 {
				return -1
			}
			return s.firstWritten(plainjson.Text(p.Name))
		}
		slices.SortStableFunc(properties, func(a, b *ast.Symbol) int { return cmp.Compare(rank(a), rank(b)) })
	}
	return properties
}

// inWrittenOrder sorts the members of a union: the primitives first, then the rest as written.
func (s *Script) inWrittenOrder(members []*checker.Type) []*checker.Type {
	ranks := make(map[*checker.Type]int, len(members))
	for _, t := range members {
		value, isLiteral := s.literal(t)
		switch symbol := declaredAs(t); {
		case symbol != nil && len(symbol.Declarations) > 0 && s.inScript(symbol.Declarations[0]):
			ranks[t] = symbol.Declarations[0].Pos()
		case isLiteral && t.Flags()&checker.TypeFlagsBooleanLiteral == 0:
			ranks[t] = s.firstWritten(value)
		case t.Flags()&(checker.TypeFlagsObject|checker.TypeFlagsIntersection) != 0:
			ranks[t] = math.MaxInt
		}
	}
	return slices.SortedStableFunc(slices.Values(members), func(a, b *checker.Type) int { return cmp.Compare(ranks[a], ranks[b]) })
}

// firstWritten returns where the script first has a literal with this JSON text, in a type or
// else in a value.
func (s *Script) firstWritten(value string) int {
	if s.schemas.literals == nil {
		s.schemas.literals = map[string]int{}
		var visit func(*ast.Node) bool
		visit = func(node *ast.Node) bool {
			if node.Kind != ast.KindStringLiteral && node.Kind != ast.KindNumericLiteral {
				return node.ForEachChild(visit)
			}
			value, rank := node.Text(), node.Pos()
			if node.Kind == ast.KindStringLiteral {
				value = plainjson.Text(value)
			}
			if node.Parent.Kind != ast.KindLiteralType {
				rank += s.Body.End()
			}
			if old, ok := s.schemas.literals[value]; !ok || rank < old {
				s.schemas.literals[value] = rank
			}
			return false
		}
		visit(s.Body)
	}
	return s.schemas.literals[value]
}
