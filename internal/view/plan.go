package view

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/glmflow/glmflow/facade"
)

const labelWidth = 60

// Plan writes what a script may do: its lists, and then its sites in order.
func Plan(plan facade.Plan) string {
	plan.Sites = withoutSpares(plan.Sites)
	var b strings.Builder
	var artifacts []string
	for _, a := range plan.Artifacts {
		artifacts = append(artifacts, fmt.Sprintf("%s (%s)", a.ID, a.Kind))
	}
	list := func(name string, items []string) {
		text := strings.Join(items, ", ")
		if text == "" {
			text = "none"
		}
		// All of each is shown, because people decide from it whether to run the script.
		fmt.Fprintf(&b, "%-10s %s\n", name+":", strings.ReplaceAll(Clean(text), "\n", `\n`))
	}
	list("commands", plan.Commands)
	list("roles", plan.Roles)
	list("phases", plan.Phases)
	list("artifacts", artifacts)
	if len(plan.Models) > 0 {
		list("models", plan.Models)
	}
	if defined := slices.Concat(plan.Definitions, plan.AgentTypes); len(defined) > 0 {
		list("defined", defined)
	}
	if places := placesOf(plan); places != "" {
		list("workers", []string{"with --temporal, " + places + "; the rest stays here"})
	}

	feeds := map[string][]string{}
	for _, edge := range plan.Edges {
		feeds[edge.To] = append(feeds[edge.To], edge.From)
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	phase := ""
	for i, site := range plan.Sites {
		if i == 0 || site.Phase != phase {
			phase = site.Phase
			title := "(no fixed phase)"
			if phase != "" {
				title = Line(phase, lineWidth)
			}
			_, _ = fmt.Fprintln(table, "\n== "+title)
		}
		notes := ""
		if site.Repeats {
			notes = "  (repeats)"
		}
		if from := feeds[site.ID]; len(from) > 0 {
			notes += "  <- " + strings.Join(from, ", ")
		}
		_, _ = fmt.Fprintf(table, "line %d\t%s  %s%s\n", site.Line, siteTitle(site), reference("", site.ID), notes)
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return b.String()
}

// placesOf says which sites go to workers in a run that has some. It is empty if the plan shows no role that could.
func placesOf(plan facade.Plan) string {
	ids := map[facade.Place][]string{}
	for _, site := range plan.Sites {
		ids[site.Place] = append(ids[site.Place], site.ID)
	}
	var places []string
	if sure := ids[facade.PlaceWorker]; sure != nil {
		places = append(places, strings.Join(sure, ", "))
	}
	if unsure := ids[facade.PlaceEither]; unsure != nil &&
		(places != nil || plan.Isolates || len(plan.Definitions)+len(plan.AgentTypes) > 0) {
		places = append(places, strings.Join(unsure, ", ")+" if the persona allows")
	}
	return strings.Join(places, "; ")
}

func withoutSpares(sites []facade.Site) []facade.Site {
	return slices.DeleteFunc(slices.Clone(sites), func(site facade.Site) bool { return site.Spare })
}

func siteTitle(site facade.Site) string { return Line(verb(site.Op)+" "+site.Label, labelWidth) }

// Mermaid draws the plan as a flowchart: a box for each site that does work, grouped by phase,
// and an arrow wherever a result feeds a call.
func Mermaid(plan facade.Plan) string {
	plan.Sites = withoutSpares(plan.Sites)
	var b strings.Builder
	b.WriteString("flowchart TD\n")
	names, groups := map[string]string{}, map[string][]string{}
	for _, site := range plan.Sites {
		if site.Op.OpensRole() {
			continue
		}
		names[site.ID] = fmt.Sprintf("n%d", len(names)+1)
		shape := `%s["%s<br/>%s"]`
		if site.Repeats {
			shape = `%s[["%s<br/>%s"]]`
		}
		groups[site.Phase] = append(groups[site.Phase],
			fmt.Sprintf(shape, names[site.ID], mermaidText(siteTitle(site)), mermaidText(site.ID)))
	}
	for _, box := range groups[""] {
		fmt.Fprintf(&b, "  %s\n", box)
	}
	delete(groups, "")
	for i, site := range plan.Sites {
		if boxes := groups[site.Phase]; len(boxes) > 0 {
			fmt.Fprintf(&b, "  subgraph p%d[\"%s\"]\n    %s\n  end\n",
				i+1, mermaidText(Line(site.Phase, labelWidth)), strings.Join(boxes, "\n    "))
			delete(groups, site.Phase)
		}
	}
	for _, edge := range plan.Edges {
		if names[edge.From] != "" && names[edge.To] != "" {
			fmt.Fprintf(&b, "  %s --> %s\n", names[edge.From], names[edge.To])
		}
	}
	return b.String()
}

// mermaidText writes all that Mermaid or HTML could act on as an entity.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./,", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
