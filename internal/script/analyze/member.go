package analyze

import (
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"

	"github.com/glmflow/glmflow/facade"
)

// A member is a function or method of the facade.
type member struct {
	// name is as facade.d.ts declares it, after its constant or interface if it has one.
	name string
	op   facade.Op
	// counter is what the ids of its sites start with. Empty means that it has no numbered sites.
	counter string
	// rule checks a call, and adds what it can tell to the site and the plan. It may be nil.
	rule func(*analyzer, *call)
}

type memberTable struct {
	byName map[string]member
	// words holds the last part of each name, so that most code needs no look-up of its symbols.
	words map[string]bool
}

func newMemberTable() memberTable {
	// These make no call that the engine sees, so they are no operations.
	members := []member{
		{name: "model", rule: (*analyzer).checkModel},
		{name: "channel"},
		{name: "Channel.send"},
		{name: "Channel.close"},
		{name: "future"},
	}
	for _, operation := range facade.Operations() {
		for _, name := range operation.Names {
			members = append(members, member{name, operation.Op, operation.SitePrefix, ruleOf(operation)})
		}
	}
	table := memberTable{byName: map[string]member{}, words: map[string]bool{}}
	for _, m := range members {
		table.byName[m.name] = m
		table.words[m.word()] = true
	}
	return table
}

// ruleOf returns the rule for the calls of an operation, or nil.
func ruleOf(operation facade.Operation) func(*analyzer, *call) {
	switch operation.Op {
	case facade.OpAgent:
		return (*analyzer).checkAgent
	case facade.OpFork:
		return (*analyzer).checkFork
	case facade.OpAsk:
		return (*analyzer).checkAsk
	case facade.OpRun:
		return (*analyzer).checkRun
	case facade.OpHuman:
		return (*analyzer).checkQuestion
	case facade.OpWorkflow:
		return (*analyzer).checkWorkflow
	case facade.OpPhase:
		return (*analyzer).checkPhase
	case facade.OpReport:
		return (*analyzer).checkReport
	case facade.OpMemorySet:
		return (*analyzer).checkMemorySet
	case facade.OpHole:
		return (*analyzer).checkHole
	}
	switch operation.Effect {
	case facade.Publishes, facade.Declares:
		return (*analyzer).checkArtifact
	case facade.Reads, facade.Waits:
		return (*analyzer).labelRead
	}
	return nil
}

// word returns the last part of the member's name.
func (m member) word() string { return m.name[strings.LastIndexByte(m.name, '.')+1:] }

// memberOf returns the member that symbol, which may be nil, is declared as.
func (a *analyzer) memberOf(symbol *ast.Symbol) (member, bool) {
	if symbol == nil || !a.members.words[symbol.Name] {
		return member{}, false
	}
	for _, declaration := range symbol.Declarations {
		if !a.script.InFacade(declaration) {
			continue
		}
		name, owner := symbol.Name, declaration.Parent
		if owner.Kind == ast.KindTypeLiteral {
			owner = owner.Parent
		}
		if owner.Name() != nil {
			name = owner.Name().Text() + "." + name
		}
		if m, ok := a.members.byName[name]; ok {
			return m, true
		}
	}
	return member{}, false
}

// memberAt returns the member that an identifier or a property access refers to.
func (a *analyzer) memberAt(node *ast.Node) (member, bool) {
	if name := memberName(node); name.Kind != ast.KindIdentifier || !a.members.words[name.Text()] {
		return member{}, false
	}
	return a.memberOf(a.symbolAt(node))
}

// symbolAt returns what an identifier or a property access refers to, or nil.
func (a *analyzer) symbolAt(node *ast.Node) *ast.Symbol {
	switch node = unwrap(node); node.Kind {
	case ast.KindIdentifier:
		return a.checker.GetResolvedSymbol(node)
	case ast.KindPropertyAccessExpression:
		return a.checker.GetSymbolAtLocation(node.Name())
	}
	return nil
}

// checkMemorySet labels the call with its key, and refuses a value such as a Set, which would be stored as {}.
func (a *analyzer) checkMemorySet(c *call) {
	if key := c.arg(0); key != nil {
		c.site.Label = a.label(key)
	}
	value := c.arg(1)
	if value == nil || value.Kind == ast.KindSpreadElement || a.script.HasFault(value) {
		return
	}
	for _, t := range a.checker.GetTypeAtLocation(value).Distributed() {
		if refusal := a.script.CheckJSON(t); refusal != nil && refusal.IsLost {
			a.notJSON(value, "the value of memory.set", refusal)
			return
		}
	}
}
