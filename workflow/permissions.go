package workflow

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// permissions decide which of a script's commands may run, and what each task may change.
type permissions struct {
	// access is the most that the launch gives an agent.
	access facade.Access
	// rules say which commands are allowed, and which the user is asked about.
	rules journal.CommandRules
	// untrusted says that a model wrote the script, or has filled a hole in it.
	untrusted bool
	// gate is the node that asks the user about those commands, while its question is open.
	gate *node
	// approved says that the user said yes to it.
	approved bool
}

func newPermissions(launch journal.Launch, header *journal.Header) *permissions {
	return &permissions{access: launch.Access, rules: launch.Commands, untrusted: header.Untrusted}
}

// askForApproval puts the launch's one question about its commands, if it has any to ask about.
// Nothing starts until that is answered.
func (l *loop) askForApproval() {
	if len(l.permissions.rules.Ask) == 0 || l.status.isOver() {
		return
	}
	l.permissions.gate = &node{
		call:  facade.Call{Node: journal.LaunchNode, Op: facade.OpHuman},
		label: "approve the script's commands",
	}
	l.start(l.permissions.gate)
}

// gateQuestion returns that question. A resume finds the answer by its key, as long as the same is asked.
func (p *permissions) gateQuestion() facade.Question {
	text := "Let the script run " + strings.Join(p.rules.Ask, ", ") + ", with any arguments?"
	if len(p.rules.Free) > 0 {
		text += " These would not be confined: " + strings.Join(p.rules.Free, ", ") + "."
	}
	ifRefused := "With no, they run confined."
	if p.rules.Required {
		ifRefused = "With no, each call of them fails."
	}
	return facade.Question{
		Key:     fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", p.rules.Ask, p.rules.Free))),
		Text:    text,
		Context: ifRefused + " To settle it for good in this workspace: " + journal.AllowLine(p.rules.Ask),
		Choices: []string{"yes", "no"},
	}
}

func (p *permissions) closeGate(answer json.RawMessage) {
	p.gate = nil
	p.approved = string(answer) == `"yes"`
}

// accessOf returns the access that a node runs with, or why it may not run.
func (p *permissions) accessOf(n *node) (facade.Access, *facade.Failure) {
	access := p.access
	if n.role != nil && n.call.Op != facade.OpMerge {
		access = access.Narrow(n.role.persona.Access).Narrow(n.options.access)
	}
	if n.call.Op != facade.OpRun {
		return access, nil
	}

	command := textArg(n.call, 0)
	allowed := slices.Contains(p.rules.Allowed, command)
	approved := p.approved && slices.Contains(p.rules.Ask, command)
	needsApproval := p.rules.Required || p.rules.NoSandbox && p.untrusted
	if needsApproval && !allowed && !approved {
		return "", facade.Failf(facade.DriverError,
			"%s needs the user's approval, and does not have it; they can give it with: %s",
			command, journal.AllowLine([]string{command}))
	}
	if n.role != nil {
		// A role's command runs what its agent has written, so it is confined as the agent is.
		if p.rules.NoSandbox && access == facade.AccessReadOnly {
			return "", facade.Failf(facade.DriverError,
				"a read-only role cannot run a command here, because nothing can confine it")
		}
		return access, nil
	}
	freed := approved && slices.Contains(p.rules.Free, command)
	if !p.untrusted || allowed || freed {
		return facade.AccessFull, nil
	}
	return access, nil
}
