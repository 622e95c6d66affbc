package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A Role is one conversation of a run, with what sets its agent apart. Older runs tell only its name, its model and
// what it is a fork of.
type Role struct {
	// Name is the script's for it, or else the node that opened it.
	Name string `json:"name"`
	// Model is the one that its asks go to: its persona's, or else the run's.
	Model string `json:"model"`
	// AgentType names the definition that its persona is from. Empty means none.
	AgentType string `json:"agentType,omitempty"`
	// System is the persona's text.
	System string `json:"system,omitempty"`
	// Effort is how hard the model thinks. Empty leaves that to the model's name.
	Effort string `json:"effort,omitempty"`
	// Access is what the persona leaves of the run's. Empty means that it says nothing of that.
	Access facade.Access `json:"access,omitempty"`
	// Tools names those that the agent gets. Nil means all, and an empty list none.
	Tools []string `json:"tools,omitzero"`
	// Denied names those that it does not get, whatever Tools says.
	Denied []string `json:"denied,omitempty"`
	// Isolation is "worktree" for a role with a checkout of its own.
	Isolation string `json:"isolation,omitempty"`
	// ForkOf is the Name of the role that it began as a copy of. Empty means none.
	ForkOf string `json:"forkOf,omitempty"`
}

// An openedRole is what a run's events tell of a role.
type openedRole struct {
	// name is the script's for it, and may be empty.
	name string
	// parent is the node that opened the role which it is a fork of, or empty.
	parent string
	// persona is the hash of its blob, or empty.
	persona string
	// model is the one that it has in place of the run's, or empty.
	model string
	// used is the model of its latest ask that has started, or empty.
	used string
}

// roleName returns the name of the role that a node has opened, or if it has none that node.
func (s *State) roleName(node string) string {
	if role := s.roles[node]; role != nil {
		return cmp.Or(role.name, node)
	}
	return node
}

// applyModel notes which model an ask goes to. A resume may give the run another, so each start says it anew.
func (s *State) applyModel(n *Node, event journal.Event) {
	role := s.roles[n.roleNode]
	if n.Op != facade.OpAsk || role == nil || n.Model != "" && event.Kind != journal.NodeStarted {
		return
	}
	n.Model = cmp.Or(role.model, s.launch.Model)
	if event.Kind != journal.NodeStarted {
		return
	}
	if event.Footprint != nil {
		for _, fact := range event.Footprint.Facts {
			if fact.Kind == facade.FactModel {
				n.Model = cmp.Or(fact.Digest, n.Model) // That is the full name, where the script may have an alias.
			}
		}
	}
	role.used = n.Model
}

// Role describes the one that a node has opened, or reports false if there is none. It is complete once AddPersona
// is given the persona that is stored under the hash.
func (s *State) Role(node string) (role Role, hash string, found bool) {
	opened := s.roles[node]
	if opened == nil {
		return Role{}, "", false
	}
	return Role{
		Name:   s.roleName(node),
		Model:  cmp.Or(opened.used, opened.model, s.launch.Model),
		ForkOf: s.roleName(opened.parent),
	}, opened.persona, true
}

// AddPersona completes a role of a run whose agents get at most that access.
func (r *Role) AddPersona(persona journal.Persona, most facade.Access) {
	r.AgentType, r.System, r.Effort = persona.AgentType, persona.System, persona.Effort
	r.Tools, r.Denied, r.Isolation = persona.Tools, persona.Denied, persona.Isolation
	if persona.Access != "" {
		r.Access = most.Narrow(persona.Access)
	}
}

// Text writes the role for a terminal, in the columns of a Conversation.
func (r *Role) Text() string {
	var b strings.Builder
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "%-10s %s\n", label, indent(text, "           "))
		}
	}
	line("role", r.Name)
	line("fork of", r.ForkOf)
	line("type", r.AgentType)
	line("model", r.Model)
	line("effort", r.Effort)
	line("access", string(r.Access))
	if r.Tools != nil {
		line("tools", cmp.Or(strings.Join(r.Tools, ", "), "none"))
	}
	line("denied", strings.Join(r.Denied, ", "))
	line("isolation", r.Isolation)
	line("persona", r.System)
	return b.String()
}
