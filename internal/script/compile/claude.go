package compile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/microsoft/typescript-go/shim/ast"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/script/analyze"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/script/transpile/position"
	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// planClaude finds what it can in a script of Claude Code's dialect, which has no types and no rules. Each
// call of agent gets two sites, for its role and its ask. The last pair serves calls that go by another name.
func planClaude(text string, index *position.Index) (analyze.Result, []typecheck.Fault) {
	script, faults := typecheck.Parse(text)
	result := analyze.Result{Plan: analyze.EmptyPlan(), Arguments: map[string]typecheck.Span{}}
	if result.Plan.Dialect = facade.DialectClaude; script == nil {
		return result, faults
	}
	p := &claudePlanner{script: script, index: index, Result: &result, constants: constantsOf(script.Body)}
	p.Plan.IgnoresArgs = true
	p.visit(script.Body)
	p.checkMeta()
	p.addSites(0, 0)
	for i, nested := range p.nested {
		first, span := nested.call.Arguments()[0], script.Span(nested.call)
		site := facade.Site{ID: fmt.Sprint("workflow#", i+1), Op: facade.OpWorkflow, Phase: nested.phase, Dialect: facade.DialectClaude}
		site.Child = p.text(cmp.Or(option(first, "scriptPath"), first))
		site.Line, site.Column = index.Locate(span.Start)
		site.Computed = site.Child == ""
		site.Label, result.Arguments[site.ID] = site.Child, typecheck.Span{Start: script.Span(first).Start, End: span.End - 1}
		after := slices.IndexFunc(result.Plan.Sites, func(other facade.Site) bool { return other.Spare || other.Line > site.Line })
		result.Plan.Sites = slices.Insert(result.Plan.Sites, after, site)
	}
	if p.firstTimer != nil {
		// One site serves all timers, since scripts pass setTimeout around.
		site := facade.Site{ID: "sleep#1", Op: facade.OpSleep, Label: "setTimeout", Dialect: facade.DialectClaude}
		site.Line, site.Column = index.Locate(script.Span(p.firstTimer).Start)
		result.Plan.Sites = append(result.Plan.Sites, site)
	}
	return result, faults
}

type claudePlanner struct {
	*analyze.Result
	script *typecheck.Script
	index  *position.Index
	constants
	// phase is the one that the text is in. Empty means that only a run can tell.
	phase  string
	nested []nestedCall
	// firstTimer is the first mention of setTimeout or clearTimeout, or nil.
	firstTimer *ast.Node
}

// A nestedCall is a call of workflow.
type nestedCall struct {
	call  *ast.Node
	phase string
}

func (p *claudePlanner) addSites(line, column int) (ask string) {
	number := len(p.Plan.Sites)/2 + 1
	role, ask := fmt.Sprint("actor#", number), fmt.Sprint("ask#", number)
	p.Plan.Sites = append(p.Plan.Sites, facade.Site{ID: role, Op: facade.OpAgent, Line: line, Column: column, Spare: line == 0, Dialect: facade.DialectClaude},
		facade.Site{ID: ask, Op: facade.OpAsk, Line: line, Column: column, Spare: line == 0, Roles: []string{role}, Dialect: facade.DialectClaude, Place: facade.PlaceEither})
	return ask
}

func (p *claudePlanner) visit(node *ast.Node) bool {
	switch node.Kind {
	case ast.KindCallExpression:
		p.visitCall(node)
	case ast.KindRegularExpressionLiteral:
		p.Patterns = append(p.Patterns, p.script.Span(node))
	case ast.KindPropertyAssignment:
		if nameOf(node.Name()) == "phase" {
			ordered.AddOnce(&p.Plan.Phases, p.text(node.Initializer()))
		} else if nameOf(node.Name()) == "agentType" { // Scripts keep their options in tables too.
			p.addAgentType(p.text(node.Initializer()))
		}
	case ast.KindIdentifier:
		if name := node.Text(); name == "args" || name == "eval" {
			p.Plan.IgnoresArgs = false
		} else if name == "setTimeout" || name == "clearTimeout" {
			p.firstTimer = cmp.Or(p.firstTimer, node)
		}
	case ast.KindStringLiteral:
		if dialect.IsClaudeAlias(node.Text()) {
			ordered.AddOnce(&p.Plan.Preferred, node.Text())
		}
	default:
	}
	before := p.phase
	// A function with a name may be called from anywhere. A callback runs where it is written.
	isNamed := node.Kind == ast.KindFunctionDeclaration || ast.IsFunctionLike(node) && node.Parent != nil && node.Parent.Kind == ast.KindVariableDeclaration
	if isNamed {
		p.phase = ""
	}
	if node.ForEachChild(p.visit); isNamed {
		p.phase = before
	} else if p.phase != before && (node.Kind == ast.KindIfStatement || ast.IsFunctionLike(node)) {
		p.phase = ""
	}
	return false
}

func (p *claudePlanner) visitCall(node *ast.Node) {
	arguments := node.Arguments()
	if len(arguments) == 0 {
		return
	}
	switch nameOf(node.Expression()) {
	case "agent":
		p.visitAgent(node)
	case "phase":
		p.phase = p.text(arguments[0])
		ordered.AddOnce(&p.Plan.Phases, p.phase)
	case "workflow":
		if p.declared["workflow"] == 0 {
			p.nested = append(p.nested, nestedCall{node, p.phase})
		}
	}
}

func (p *claudePlanner) visitAgent(call *ast.Node) {
	span, arguments := p.script.Span(call), call.Arguments()
	ask := p.addSites(p.index.Locate(span.Start))
	p.Arguments[ask] = typecheck.Span{Start: p.script.Span(arguments[0]).Start, End: span.End - 1}
	options := arguments[min(1, len(arguments)-1)]
	label, phase := p.text(option(options, "label")), p.phase
	if given := option(options, "phase"); given != nil {
		phase = p.text(given)
	}
	for i := len(p.Plan.Sites) - 2; i < len(p.Plan.Sites); i++ {
		p.Plan.Sites[i].Label, p.Plan.Sites[i].Phase = label, phase
	}
	ordered.AddOnce(&p.Plan.Roles, label)
	ordered.AddOnce(&p.Plan.Preferred, p.text(option(options, "model")))
	p.addAgentType(p.text(option(options, "agentType")))
	if len(arguments) > 1 && p.declared["agent"] == 0 {
		p.checkOptions(arguments[1], 0)
	}
	p.Plan.Isolates = p.Plan.Isolates || p.text(option(options, "isolation")) == facade.IsolationWorktree
}

func (p *claudePlanner) addAgentType(name string) {
	if _, isBuiltIn := dialect.BuiltInAgentType(name); !isBuiltIn {
		ordered.AddOnce(&p.Plan.AgentTypes, name)
	}
}
