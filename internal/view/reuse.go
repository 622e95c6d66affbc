package view

import (
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

func (n *Node) isReused() bool { return n.Match != nil && n.Match.Verdict == journal.Reused }

// spared returns what a reused node cost the run that did it.
func (n *Node) spared() facade.Usage {
	if !n.isReused() {
		return facade.Usage{}
	}
	return n.Match.Usage
}

// why says what a successor made of the earlier work.
func (n *Node) why() string {
	m := n.Match
	if m.Run == "" {
		return Line("ran: "+m.Reason, lineWidth)
	}
	what := map[journal.Verdict]string{
		journal.Reused:    "reused from",
		journal.Continued: "continued from",
		journal.Ran:       "ran again after",
	}[m.Verdict]
	return Line(fmt.Sprintf("%s %s of %s: %s", what, m.Node, ShortID(m.Run), m.Reason), 2*lineWidth)
}

// warnings say where finished work may be out of date.
func (s *State) warnings() (warnings []string) {
	const listed = 5
	if edits := s.edits[max(0, len(s.edits)-listed):]; len(edits) > 0 {
		warnings = append(warnings,
			editWarning(strings.Join(edits, "; "))+"; glmflow amend runs again what that has outdated")
	}
	for _, kind := range []struct {
		doubt      journal.Doubt
		noun, text string
	}{
		{journal.DoubtShell, "reused ask",
			"also used a shell or a search, and may have seen files that have changed since"},
		{journal.DoubtCredit, "reused node", "used files that changed later in the run, perhaps by a person's edit"},
		{journal.DoubtIgnored, "reused command",
			"came after a command that ran again, and may read files that git ignores"},
		{journal.DoubtKill, "ask",
			"used files that have changed, which is taken for the work of a tool call that was killed"},
	} {
		var unsure []string
		for _, n := range s.Nodes {
			if n.Match != nil && n.Match.Doubt == kind.doubt {
				unsure = append(unsure, n.ID)
			}
		}
		names := strings.Join(unsure[:min(len(unsure), listed)], ", ")
		if len(unsure) > listed {
			names += ", …"
		}
		if len(unsure) > 0 {
			warnings = append(warnings,
				fmt.Sprintf("%s (%s) %s; --rerun runs a phase or a node again",
					count(len(unsure), kind.noun), names, kind.text))
		}
	}
	return warnings
}

func editWarning(files string) string {
	return "changed outside the run, after nodes had finished that are not repeated: " + Line(files, 2*lineWidth)
}
