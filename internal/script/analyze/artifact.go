package analyze

import (
	"fmt"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"

	"github.com/glmflow/glmflow/facade"
)

const maxArtifactID = 64

type artifactState struct {
	// first holds the first call for each id.
	first map[string]*call
	// primary is the first call that marks its artifact as primary.
	primary *call
	// tagged are the reports that name an artifact.
	tagged []*call
	// unreadable says that the id of some preset is computed, so any tag might be it.
	unreadable bool
}

func isArtifactID(id string) bool {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
	return id != "" && len(id) <= maxArtifactID && strings.Trim(id, allowed) == ""
}

func (a *analyzer) checkArtifact(c *call) {
	kind := c.member.word()
	if c.member.op.IsPreset() && c.scope.uncertain != "" {
		a.fault(c.node.Expression(), codePresetPlace, fmt.Sprintf("%s must not be declared in %s", c.member.name, c.scope.uncertain),
			"declare it once at the top level, and fill it from here with report(item, id)")
	}
	id, ok := a.requireLiteral(c, 0, codeArtifactID, "the id of an artifact",
		fmt.Sprintf(`write it in place, as in %s("summary", ...); the title and the content may be computed`, c.member.name))
	if !ok {
		a.artifacts.unreadable = a.artifacts.unreadable || c.member.op.IsPreset()
		return
	}
	c.site.Label = a.label(c.arg(0))

	switch first := a.artifacts.first[id]; {
	case !isArtifactID(id):
		a.artifacts.first[id] = c
		a.fault(c.arg(0), codeArtifactID, quoted(id)+" is not a valid artifact id",
			fmt.Sprintf("use 1 to %d of A-Z, a-z, 0-9, _, . and -, and put the name for people in title", maxArtifactID))
	case first == nil:
		a.artifacts.first[id] = c
		a.result.Plan.Artifacts = append(a.result.Plan.Artifacts, facade.PlannedArtifact{ID: id, Kind: kind})
	case first.member.op != c.member.op:
		a.fault(c.arg(0), codeArtifactID, fmt.Sprintf("the artifact %s is made by %s on line %d", quoted(id), first.member.name, first.site.Line),
			"an id keeps one kind: give this "+kind+" another id")
	}
	a.checkPrimary(c)
}

func (a *analyzer) checkPrimary(c *call) {
	args := c.node.Arguments()
	options := unwrap(args[len(args)-1])
	if options.Kind != ast.KindObjectLiteralExpression {
		return
	}
	for _, property := range options.Properties() {
		if key, _ := keyOf(property); key != "primary" || valueOf(property) == nil || unwrap(valueOf(property)).Kind != ast.KindTrueKeyword {
			continue
		}
		if first := a.artifacts.primary; first == nil {
			a.artifacts.primary = c
		} else if first.site.Label != c.site.Label {
			a.fault(property, codePrimary, fmt.Sprintf("%s is already the primary artifact, on line %d", quoted(first.site.Label), first.site.Line),
				"remove primary from one of them, or publish both under one id")
		}
	}
}

func (a *analyzer) checkReport(c *call) {
	if item := c.arg(0); item != nil && item.Kind != ast.KindSpreadElement && !a.script.HasFault(item) {
		if refusal := a.script.CheckJSON(a.checker.GetTypeAtLocation(item)); refusal != nil {
			a.notJSON(item, "the reported item", refusal)
		}
	}
	if tag := c.arg(1); tag == nil || isUndefined(tag) {
		return
	}
	if _, ok := a.requireLiteral(c, 1, codeArtifactID, "the artifact id of a report", `write it in place, as in report(item, "findings")`); ok {
		c.site.Label = a.label(c.arg(1))
		a.artifacts.tagged = append(a.artifacts.tagged, c)
	}
}

// checkTags runs after the walk, because a preset may be declared below the reports that fill it.
func (a *analyzer) checkTags() {
	for _, c := range a.artifacts.tagged {
		id, _ := literal(c.arg(1))
		switch first := a.artifacts.first[id]; {
		case first == nil && !a.artifacts.unreadable:
			a.fault(c.arg(1), codeArtifactID, "no chart, table, metrics or board has the id "+quoted(id),
				fmt.Sprintf(`declare one at the top level, as in artifact.table(%s, { columns: [{ field: "name" }] }), or leave the id out`, quoted(id)))
		case first != nil && !first.member.op.IsPreset():
			a.fault(c.arg(1), codeArtifactID, fmt.Sprintf("%s is made by %s, which reports cannot fill", quoted(id), first.member.name),
				"name a chart, table, metrics or board, or leave the id out")
		}
	}
}
