package view

import (
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
)

// A Fallback is a model that served asks in place of another.
type Fallback struct {
	// Cause is that of the first switch.
	facade.Switch
	// Switches counts how often an ask made this one.
	Switches int `json:"switches"`
}

// noteSwitch folds in an ask's change of model.
func (s *State) noteSwitch(n *Node, change facade.Switch) {
	if change.Cause == "" {
		return // It has returned to its own.
	}
	n.Fallback = change.To
	at := slices.IndexFunc(s.fallbacks, func(f Fallback) bool { return f.From == change.From && f.To == change.To })
	if at < 0 {
		at, s.fallbacks = len(s.fallbacks), append(s.fallbacks, Fallback{Switch: change})
	}
	s.fallbacks[at].Switches++
}

func switchText(change facade.Switch) string {
	if change.Cause == "" {
		return Line(fmt.Sprintf("goes back from %s to %s", change.From, change.To), lineWidth)
	}
	return Line(fmt.Sprintf("goes on with %s in place of %s: %s", change.To, change.From, change.Cause), 2*lineWidth)
}

// modelWarnings tell which work another model did, and whether the usage is partly an estimate.
func (s *State) modelWarnings() []string {
	var warnings []string
	for _, f := range s.fallbacks {
		warnings = append(warnings,
			Line(fmt.Sprintf("%s went on with %s in place of %s: %s", count(f.Switches, "ask"), f.To, f.From, f.Cause),
				2*lineWidth))
	}
	if s.usage.Estimated {
		warnings = append(warnings,
			"some tokens were not reported, by a server or because a reply broke off; "+
				"they are estimated from the text, and count against the limits")
	}
	return warnings
}
