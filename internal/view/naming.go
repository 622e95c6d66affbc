package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// Text for people leads with their own words: a role, a command, a workflow's name. What finds the thing again comes
// second, in brackets: its file and line, and its id.

// Locate gives each node, and each later one, its place in the run's program.
func (s *State) Locate(program *facade.Program) {
	if program == s.program {
		return
	}
	s.program, s.places = program, map[string]string{}
	for _, n := range s.Nodes {
		n.place = s.placeOf(n.ID)
	}
	for i, child := range s.failedChildren {
		s.failedChildren[i].place = s.placeOf(child.Site)
	}
}

// IsLocated reports whether Locate has been given a program.
func (s *State) IsLocated() bool { return s.program != nil }

// placeOf returns the file and line of a node or a site, or "" if they are unknown.
func (s *State) placeOf(id string) string {
	if s.program == nil {
		return ""
	}
	site, _, _ := strings.Cut(id, "@")
	if _, known := s.places[site]; !known {
		s.places[site] = placeIn(s.program, site)
	}
	return s.places[site]
}

// placeIn prefers a line of the workflow that a site belongs to over the line that runs that workflow.
func placeIn(program *facade.Program, id string) string {
	for name, child := range program.Children {
		if rest, isItsOwn := strings.CutPrefix(id, facade.ChildPrefix(name)); isItsOwn {
			if place := placeIn(child, rest); place != "" {
				return place
			}
		}
	}
	site := program.Site(id)
	if site == nil || site.Line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", Line(filepath.Base(program.Name), labelWidth), site.Line)
}

// reference is how a person finds a node or a site again.
func reference(place, id string) string { return "[" + strings.TrimSpace(place+" "+Clean(id)) + "]" }

// words is the node's Title without the id that stands for a role with no name.
func (n *Node) words() string {
	if !n.hasUnnamedRole() {
		return n.Title()
	}
	unnamed := *n
	unnamed.Role = "agent"
	return unnamed.Title()
}

// Heading says what a node does, and then where it is.
func (n *Node) Heading() string { return n.words() + "  " + reference(n.place, n.ID) }

// says is a line of news from a node that is at work. A role with no name is known by its task.
func (n *Node) says(word, news string) string {
	const width = 40
	who := n.Role
	if who == "" || n.hasUnnamedRole() {
		who = cmp.Or(n.Label, "agent")
	}
	return fmt.Sprintf("%-7s %s: %s  %s", word, Line(who, width), news, reference("", n.ID))
}

// Named returns the name of a run or the objective of a goal, and then its short id.
func Named(name, id string) string {
	const width = 60
	return strings.TrimSpace(Line(ShortIDs(name), width) + " [" + ShortID(id) + "]")
}

// longID matches the id of a run or a goal, with what would make it a part of a path.
var longID = regexp.MustCompile(
	`[/\\]?(?:` + journal.IDPrefix + `|` + journal.GoalPrefix + `)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:[/\\]|\.\w)?`)

// ShortIDs shortens the ids of runs and goals in a message. It leaves those in paths, and all if two would look alike.
func ShortIDs(message string) string {
	longOf, areAlike := map[string]string{}, false
	short := longID.ReplaceAllStringFunc(message, func(id string) string {
		if strings.ContainsAny(id, `/\.`) {
			return id
		}
		areAlike = areAlike || cmp.Or(longOf[ShortID(id)], id) != id
		longOf[ShortID(id)] = id
		return ShortID(id)
	})
	if areAlike {
		return message
	}
	return short
}
