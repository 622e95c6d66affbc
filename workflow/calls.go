package workflow

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
)

// calls holds what a script has open: its roles, and the nodes that it waits for.
type calls struct {
	// header has the roles that files define, and the conversations that roles go on from.
	header *journal.Header
	// roles holds them by the node that opened each.
	roles map[string]*role
	// roleNames holds the names that are in use.
	roleNames map[string]bool
	// open holds, by id, the nodes that have not settled.
	open map[string]*node
	// awaited counts all the nodes that there have been.
	awaited int
}

// A role is a conversation, and the calls that wait for it.
type role struct {
	// number counts the roles from 0, in the order of their opening.
	number int
	// name is the script's for it. It may be empty.
	name string
	// persona says how its agent works.
	persona persona
	// head is the last turn of its settled asks.
	head string
	// state identifies the files of its checkout, if it has one.
	state string
	// pending holds its unsettled calls in order. Only the first can be running.
	pending []*node
	// queued says that the role waits for a slot.
	queued bool
	// isFork says that it began as a copy of another role.
	isFork bool
	// held says that it is a fork which has yet to get its parent's conversation.
	held bool
	// forks holds the roles that get its own conversation at that moment.
	forks []*role
	// refusal fails its asks. It is set, in Claude Code's dialect, if no file defines the role, or its file is broken.
	refusal *facade.Failure
}

// A persona is the second argument of agent().
type persona struct {
	facade.Persona
	// Role names the definition from a file that fills in the rest.
	Role string
	// Budget says how many searches of the web each ask may make.
	Budget struct{ WebSearch int }
}

func newCalls(header *journal.Header) *calls {
	return &calls{header: header, roles: map[string]*role{}, roleNames: map[string]bool{}, open: map[string]*node{}}
}

// openNode makes the node of an awaited call.
func (c *calls) openNode(call facade.Call) *node {
	n := &node{call: call, label: labelOf(call), role: c.roles[call.Role]}
	c.open[call.Node] = n
	c.awaited++
	if !n.isCostly() {
		n.position = c.awaited
	}
	return n
}

// openRole carries out a call of agent() at a site.
func (c *calls) openRole(call facade.Call, site *facade.Site) *facade.Failure {
	r := &role{}
	p := &r.persona
	p.Budget.WebSearch = facade.DefaultWebSearches
	if call.Arg(1, &p.System) != nil && call.Arg(1, p) != nil {
		return facade.Failf(facade.DriverError,
			"a persona must be a string, or an object whose system and model are strings")
	}
	isClaude := site.Dialect == facade.DialectClaude
	if p.Role != "" {
		defined, ok := c.header.Roles[p.Role]
		if !ok && isClaude {
			defined.Access, ok = dialect.BuiltInAgentType(p.Role)
		}
		if !ok || defined.Problem != "" {
			r.refusal = facade.Unresolvedf(facade.RoleNotFound,
				"no role %q was defined when the run began; put it in .glmflow/agents/, or install its plugin, "+
					"and amend the run", textfile.Clip(p.Role, maxLabelBytes))
			if ok {
				r.refusal.Message = fmt.Sprintf("the role %q cannot be used: %s", p.Role, defined.Problem)
			}
			if !isClaude {
				return facade.Failf(facade.DriverError, "%s", r.refusal.Message)
			}
		}
		p.fillIn(defined)
	}
	if !p.Access.IsValid() || p.Isolation != "" && p.Isolation != facade.IsolationWorktree {
		return facade.Failf(facade.DriverError,
			`a persona's access is "read-only", "workspace" or "full", and its isolation "worktree"`)
	}
	if failure := c.addRole(call, r); failure != nil {
		return failure
	}
	r.head, r.state = c.header.Conversations[r.name], c.header.States[r.name]
	return nil
}

// addRole gives a role the name that a call has for it, and its number.
func (c *calls) addRole(call facade.Call, r *role) *facade.Failure {
	if call.Arg(0, &r.name) != nil {
		return facade.Failf(facade.DriverError, "the name of a role must be a string")
	}
	if r.name != "" && c.roleNames[r.name] {
		return facade.Failf(facade.DuplicateActorName,
			"the role name %q is already in use; keep the agent and ask it again, or add an index to the name",
			textfile.Clip(r.name, maxLabelBytes))
	}
	r.number = len(c.roles)
	c.roles[call.Node] = r
	c.roleNames[r.name] = true
	return nil
}

// fillIn completes a script's persona from a definition. The script can add to the definition's
// text, but can neither widen its access nor give back a tool that it denies.
func (p *persona) fillIn(defined facade.Persona) {
	p.System = strings.TrimSpace(defined.System + "\n\n" + p.System)
	p.Model = cmp.Or(p.Model, defined.Model)
	p.Effort = cmp.Or(p.Effort, defined.Effort)
	p.Access = facade.AccessFull.Narrow(p.Access).Narrow(defined.Access)
	p.Isolation = cmp.Or(p.Isolation, defined.Isolation)
	p.Denied = defined.Denied
	p.MaxTurns = defined.MaxTurns
	if p.Tools == nil {
		p.Tools = defined.Tools
	}
}

// isNext reports whether no other call on the node's role comes before it.
func (n *node) isNext() bool { return n.role == nil || !n.role.held && n.role.pending[0] == n }

// isPublishing reports whether an artifact that the script asked for is still to be published.
func (c *calls) isPublishing() bool {
	for _, n := range c.open {
		if n.isPublish() {
			return true
		}
	}
	return false
}
