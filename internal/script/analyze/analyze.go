package analyze

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/checker"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// The codes of the rules. docs/check.md describes each.
const (
	codeIndirect     = 9001
	codeNotJSON      = 9002
	codeCommand      = 9003
	codePhase        = 9004
	codeRoleTwice    = 9005
	codeRoleInFanOut = 9006
	codeArtifactID   = 9007
	codePresetPlace  = 9008
	codePrimary      = 9009
	codeModelLiteral = 9010
	codeModelUnknown = 9011
	codeHole         = 9012
	codeBudget       = 9013
	codeDefinition   = 9101

	// CodeUnsupported marks code that type-checks but cannot run.
	CodeUnsupported = 9100
)

// Options are what the analyzer needs besides the script.
type Options struct {
	// Locate gives the line and column of an offset in the script's text.
	Locate func(offset int) (line, column int)
	// ResolveModel says why a model cannot be used. Nil accepts every name.
	ResolveModel func(name string) error
}

// A Result is what the analyzer found.
type Result struct {
	Plan   facade.Plan
	Faults []typecheck.Fault
	// Warnings do not keep the script from running.
	Warnings []typecheck.Fault
	// Arguments gives, by site, the text between the parentheses of its call.
	Arguments map[string]typecheck.Span
	// Patterns are the regular expression literals.
	Patterns []typecheck.Span
}

// A call is one call of a facade member in the script's text.
type call struct {
	node   *ast.Node
	member member
	scope  scope
	// site has no ID if the member has no sites.
	site facade.Site
	// body is, for a filled hole, the scope of its body.
	body *holeBody
}

// arg returns the call's i-th argument, or nil.
func (c *call) arg(i int) *ast.Node {
	if args := c.node.Arguments(); i < len(args) {
		return args[i]
	}
	return nil
}

type analyzer struct {
	script  *typecheck.Script
	checker *checker.Checker
	opts    Options
	result  Result

	members memberTable
	// calls holds every call of the facade, and sites those that have a site.
	calls    map[*ast.Node]*call
	sites    []*call
	counters map[string]int
	// listed holds the entries of the plan's lists.
	listed map[listEntry]bool

	roles     map[string]*call
	models    map[string]error
	phases    map[string]bool
	holes     []*call
	artifacts artifactState
	exposures map[exposure]bool
	functions map[*ast.Node]*function
}

type listEntry struct {
	list *[]string
	text string
}

// Analyze checks a script against the rules, and tells as much of its plan as the faults allow.
func Analyze(script *typecheck.Script, opts Options) Result {
	a := &analyzer{
		script:    script,
		checker:   script.Checker,
		opts:      opts,
		result:    Result{Plan: EmptyPlan(), Arguments: map[string]typecheck.Span{}},
		members:   newMemberTable(),
		calls:     map[*ast.Node]*call{},
		counters:  map[string]int{},
		listed:    map[listEntry]bool{},
		roles:     map[string]*call{},
		models:    map[string]error{},
		phases:    map[string]bool{},
		artifacts: artifactState{first: map[string]*call{}},
		exposures: map[exposure]bool{},
		functions: map[*ast.Node]*function{},
	}
	a.walk(script.Body, scope{container: script.Body.Parent})
	a.checkTags()
	a.checkHoleNames()
	a.result.Warnings = clockWarnings(script, globalUses(script.Body), `take the time from args, or from world.run("date", ["-u", "+%FT%TZ"])`)

	// Ids follow the tree, where an ask comes before the agent call that it is made on.
	slices.SortStableFunc(a.sites, func(x, y *call) int {
		return cmp.Or(cmp.Compare(x.site.Line, y.site.Line), cmp.Compare(x.site.Column, y.site.Column))
	})
	a.markRepeats()
	a.traceFlow()
	for _, c := range a.sites {
		a.result.Plan.Sites = append(a.result.Plan.Sites, c.site)
	}
	return a.result
}

// EmptyPlan returns the plan of a script that does nothing. Its lists are empty, not nil.
func EmptyPlan() facade.Plan {
	return facade.Plan{
		Commands: []string{}, Roles: []string{}, Phases: []string{}, Models: []string{},
		Artifacts: []facade.PlannedArtifact{}, Sites: []facade.Site{}, Edges: []facade.Edge{},
	}
}

// visitCall gives a call of the facade its site, and applies its member's rule.
func (a *analyzer) visitCall(node *ast.Node, m member, in scope) *call {
	c := &call{node: node, member: m, scope: in, site: facade.Site{Op: m.op, Phase: in.phase}}
	a.calls[node] = c
	at := node
	if m.op == facade.OpAsk {
		at = memberName(node.Expression()) // the role may be a long expression
	}
	c.site.Line, c.site.Column = a.opts.Locate(a.script.Span(at).Start)
	if m.counter != "" {
		counter := m.counter
		if in.hole != nil {
			counter = in.hole.id + "/" + counter
		}
		a.counters[counter]++
		c.site.ID = fmt.Sprintf("%s#%d", counter, a.counters[counter])
	}
	if m.rule != nil {
		m.rule(a, c)
	}
	if c.site.ID != "" {
		a.sites = append(a.sites, c)
		a.result.Arguments[c.site.ID] = typecheck.Span{
			Start: a.script.Offset(node.ArgumentList().Pos()),
			End:   a.script.Offset(node.End()) - len(")"),
		}
	}
	return c
}

func (a *analyzer) fault(at *ast.Node, code int, message, hint string) {
	a.result.Faults = append(a.result.Faults, typecheck.Fault{Span: a.script.Span(at), Code: code, Message: message, Hint: hint})
}

// list adds text to one of the plan's lists, unless it is there.
func (a *analyzer) list(list *[]string, text string) {
	if entry := (listEntry{list, text}); !a.listed[entry] {
		a.listed[entry] = true
		*list = append(*list, text)
	}
}
