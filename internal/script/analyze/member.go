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
	table := memberTable{byName: map[string]member{}, words: map[string]bool{}}
	for _, m := range []member{
		{"agent", facade.OpAgent, "actor", (*analyzer).checkAgent},
		{"Agent.ask", facade.OpAsk, "ask", (*analyzer).checkAsk},
		{"Agent.run", facade.OpRun, "world-read", (*analyzer).checkRun},
		{"Agent.diff", facade.OpDiff, "diff", nil},
		{"Agent.merge", facade.OpMerge, "merge", nil},
		{"human.ask", facade.OpHuman, "human", (*analyzer).checkQuestion},
		{"sleep", facade.OpSleep, "sleep", (*analyzer).labelRead},
		{"workflow", facade.OpWorkflow, "workflow", (*analyzer).checkWorkflow},
		{"model", "", "", (*analyzer).checkModel},
		{"log", facade.OpLog, "", nil},
		{"phase", facade.OpPhase, "", (*analyzer).checkPhase},
		{"report", facade.OpReport, "report", (*analyzer).checkReport},
		{"hole", facade.OpHole, "", (*analyzer).checkHole},
		{"channel", "", "", nil},
		{"Channel.send", "", "", nil},
		{"Channel.close", "", "", nil},
		{"future", "", "", nil},
		{"files.glob", facade.OpGlob, "world-read", (*analyzer).labelRead},
		{"files.read", facade.OpRead, "world-read", (*analyzer).labelRead},
		{"files.grep", facade.OpGrep, "world-read", (*analyzer).labelRead},
		{"git.changedFiles", facade.OpGitChangedFiles, "world-read", (*analyzer).labelRead},
		{"git.diff", facade.OpGitDiff, "world-read", (*analyzer).labelRead},
		{"git.status", facade.OpGitStatus, "world-read", nil},
		{"git.log", facade.OpGitLog, "world-read", (*analyzer).labelRead},
		{"world.run", facade.OpRun, "world-read", (*analyzer).checkRun},
		{"artifact.file", facade.OpFile, "artifact", (*analyzer).checkArtifact},
		{"artifact.markdown", facade.OpMarkdown, "artifact", (*analyzer).checkArtifact},
		{"artifact.chart", facade.OpChart, "artifact", (*analyzer).checkArtifact},
		{"artifact.table", facade.OpTable, "artifact", (*analyzer).checkArtifact},
		{"artifact.metrics", facade.OpMetrics, "artifact", (*analyzer).checkArtifact},
		{"artifact.board", facade.OpBoard, "artifact", (*analyzer).checkArtifact},
	} {
		table.byName[m.name] = m
		table.words[m.word()] = true
	}
	return table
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
