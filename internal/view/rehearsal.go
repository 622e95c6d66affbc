package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/rehearsal"
	"github.com/glmflow/glmflow/journal"
)

// A Rehearsal is what a script did with placeholders for answers.
type Rehearsal struct {
	// Rehearsal is always true, so that no program takes this for a run.
	Rehearsal bool           `json:"rehearsal"`
	Name      string         `json:"name"`
	Seed      uint64         `json:"seed"`
	Status    journal.Status `json:"status"`
	// FailCommands says which commands were made to fail. Empty means none.
	FailCommands string `json:"failCommands,omitempty"`
	// Result is made of placeholders.
	Result    json.RawMessage  `json:"result,omitempty"`
	Error     *facade.Failure  `json:"error,omitempty"`
	Unhandled []facade.Failure `json:"unhandled,omitempty"`

	Phases     []string         `json:"phases,omitempty"`
	NotReached []string         `json:"phasesNotReached,omitempty"`
	Roles      []RoleAsks       `json:"roles,omitempty"`
	Asks       []rehearsal.Step `json:"asks,omitempty"`
	Questions  []rehearsal.Step `json:"questions,omitempty"`
	Commands   []rehearsal.Step `json:"commands,omitempty"`
	Logs       []string         `json:"logs,omitempty"`
	Notes      []string         `json:"notes,omitempty"`
	// AsksNotReached holds the places in the script that ask an agent, and that the rehearsal never came to.
	AsksNotReached []UnreachedAsk `json:"asksNotReached,omitempty"`
	// Reuse says that earlier answers which still hold were taken. Reused counts those asks, which are not among Asks.
	Reuse  bool `json:"reuse,omitempty"`
	Reused int  `json:"reused,omitempty"`
	// Estimate is what a real run would take. It is nil if that would ask no model.
	Estimate *Estimate `json:"estimate,omitempty"`
	// Warnings are those of the check and the launch. A terminal has shown them already.
	Warnings []string `json:"warnings,omitempty"`

	Program *facade.Program `json:"-"`
}

// An UnreachedAsk is a site that a rehearsal has not tried.
type UnreachedAsk struct {
	Site string `json:"site"`
	// File is that of a child workflow, and empty for the script's own. Line counts in it.
	File  string `json:"file,omitempty"`
	Line  int    `json:"line"`
	Label string `json:"label,omitempty"`
}

func (u UnreachedAsk) String() string {
	text := fmt.Sprint("line ", u.Line)
	if u.File != "" {
		text = fmt.Sprintf("%s:%d", u.File, u.Line)
	}
	if u.Label != "" {
		text += " (" + Line(u.Label, 40) + ")"
	}
	return text
}

// AsksNotReached returns the asks of a program and its children whose sites are not among those reached.
func AsksNotReached(program *facade.Program, reached map[string]bool) (asks []UnreachedAsk) {
	add := func(script *facade.Program, prefix, file string) {
		for _, site := range script.Plan.Sites {
			isOwn := !slices.ContainsFunc(slices.Collect(maps.Keys(script.Children)), func(child string) bool {
				return strings.HasPrefix(site.ID, facade.ChildPrefix(child))
			})
			if site.Op == facade.OpAsk && !site.Spare && isOwn && !reached[prefix+site.ID] {
				asks = append(asks, UnreachedAsk{Site: prefix + site.ID, File: file, Line: site.Line, Label: site.Label})
			}
		}
	}
	add(program, "", "")
	for _, name := range slices.Sorted(maps.Keys(program.Children)) {
		add(program.Children[name], facade.ChildPrefix(name), program.Children[name].Name)
	}
	return asks
}

// unreachedText lists the asks that were not reached, and says how they might be.
func (r Rehearsal) unreachedText() string {
	if r.AsksNotReached == nil {
		return ""
	}
	var places []string
	for _, ask := range r.AsksNotReached {
		places = append(places, ask.String())
	}
	next := "another --seed"
	if r.Commands != nil && r.FailCommands == "" {
		next += ", or --fail-commands"
	}
	return fmt.Sprintf("%s. Try %s", strings.Join(places, ", "), next)
}

// RoleAsks counts the asks of one role, or of all unnamed ones, on one model.
type RoleAsks struct {
	Role  string `json:"role,omitempty"`
	Model string `json:"model,omitempty"`
	Asks  int    `json:"asks"`
}

// CountAsks groups asks by role and model.
func CountAsks(asks []rehearsal.Step) (roles []RoleAsks) {
	index := map[RoleAsks]int{}
	for _, ask := range asks {
		role := RoleAsks{Role: ask.Role, Model: ask.Model}
		if _, known := index[role]; !known {
			index[role], roles = len(roles), append(roles, role)
		}
		roles[index[role]].Asks++
	}
	return roles
}

// firstOfEachSite also returns how many steps each site has.
func firstOfEachSite(steps []rehearsal.Step) (firsts []rehearsal.Step, times []int) {
	index := map[string]int{}
	for _, step := range steps {
		site, ordinal, _ := strings.Cut(step.Node, "@")
		if _, known := index[site]; !known {
			index[site], firsts, times = len(firsts), append(firsts, step), append(times, 0)
		}
		if times[index[site]]++; ordinal == "1" {
			firsts[index[site]] = step
		}
	}
	return firsts, times
}

// Brief returns what fits in a reply to a model: the start of each site's first step, and the last logs.
func (r Rehearsal) Brief() Rehearsal {
	const most, characters = 20, 300
	for _, steps := range []*[]rehearsal.Step{&r.Asks, &r.Questions, &r.Commands} {
		firsts, _ := firstOfEachSite(*steps)
		*steps = firsts[:min(len(firsts), most)]
		for i := range *steps {
			step := &firsts[i]
			if step.Prompt = Line(step.Prompt, characters); step.Command != nil {
				step.Command = []string{Line(strings.Join(step.Command, " "), characters)}
			}
		}
	}
	r.AsksNotReached = r.AsksNotReached[:min(len(r.AsksNotReached), most)]
	r.Roles, r.Logs = r.Roles[:min(len(r.Roles), most)], slices.Clone(r.Logs[max(0, len(r.Logs)-most/2):])
	for i, line := range r.Logs {
		r.Logs[i] = Line(line, characters)
	}
	if len(r.Result) > 4*characters {
		r.Result, _ = json.Marshal(Line(string(r.Result), 4*characters)) // It is text.
	}
	return r
}

// Text is for a terminal. It shows the first step of each site.
func (r Rehearsal) Text() string {
	const mostRoles, lastLogs = 30, 10
	var b strings.Builder
	fmt.Fprintf(&b, "Rehearsal of %s, with seed %d. No model was asked, and no command ran.\n", Clean(r.Name), r.Seed)
	for _, list := range []struct {
		verb  string
		steps []rehearsal.Step
	}{{"asks", r.Asks}, {"asks a person", r.Questions}, {"runs", r.Commands}} {
		firsts, times := firstOfEachSite(list.steps)
		for i, step := range firsts {
			often := "once"
			if times[i] > 1 {
				often = count(times[i], "time") + ", first"
			}
			fmt.Fprintf(&b, "\nline %d %s %s:\n  %s\n", step.Line, list.verb, often,
				indent(step.Prompt+strings.Join(step.Command, " "), "  "))
		}
	}
	b.WriteString("\n")
	if len(r.Roles) > 0 {
		rows := [][]string{{"ROLE", "MODEL", "ASKS"}}
		for _, role := range r.Roles[:min(len(r.Roles), mostRoles)] {
			rows = append(rows,
				[]string{Line(cmp.Or(role.Role, "(unnamed)"), 60), Line(cmp.Or(role.Model, "(default)"), 60),
					fmt.Sprint(role.Asks)})
		}
		if b.WriteString(Columns(rows)); len(r.Roles) > mostRoles {
			fmt.Fprintf(&b, "and %d more; --json lists all\n", len(r.Roles)-mostRoles)
		}
	}
	lines := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				fmt.Fprintf(&b, "%s: %s\n", label, indent(text, "  "))
			}
		}
	}
	lines("phases", strings.Join(r.Phases, ", "))
	lines("not reached", strings.Join(r.NotReached, ", "))
	lines("asks not reached", r.unreachedText())
	lines("log", r.Logs[max(0, len(r.Logs)-lastLogs):]...)
	lines("result, from placeholders", ValueText(r.Result))
	lines("note", r.Notes...)
	b.WriteString(unhandledText(r.Program, r.Unhandled))
	if r.Status == journal.Errored {
		b.WriteString(failureText(r.Program, "error", r.Error))
	} else if r.Error != nil {
		lines("cause", r.Error.Message)
	}
	if r.Reuse {
		fmt.Fprintf(&b, "reuse: %s would be reused, and %d would run\n", count(r.Reused, "ask"), len(r.Asks))
	}
	b.WriteString(r.Estimate.Text())
	fmt.Fprintf(&b,
		"The rehearsal %s, with %s and %s.\n", r.Status, count(len(r.Asks), "ask"), count(len(r.Commands), "command"))
	return b.String()
}
