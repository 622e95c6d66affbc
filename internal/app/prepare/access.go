package prepare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/journal"
)

// setRules says which of the script's commands may run and how, and where confinement does not hold.
func (p *preparation) setRules(context.Context) error {
	noSandbox := host.Unconfined(p.Settings)
	cannotCutTCP := noSandbox != nil || slices.Contains(sandbox.Gaps(), sandbox.GapTCP)
	if p.Settings.Sandbox.NoTCP && cannotCutTCP && p.launch.Access != facade.AccessFull {
		return refusal.New(refusal.NotConfined, "the settings have network = false under [sandbox], "+
			"and TCP cannot be cut here; see glmflow doctor, or remove the setting")
	}
	// With no program of its own, a launch is taken for one that asks an agent.
	program := cmp.Or(p.input.Program, &facade.Program{Plan: facade.Plan{Sites: []facade.Site{{Op: facade.OpAsk}}}})
	untrusted := p.input.Untrusted
	for _, command := range p.input.Unconfined {
		if !slices.Contains(program.Plan.Commands, command) {
			return refusal.New(refusal.InvalidInput,
				"unconfined names %q, and the script runs no such command", command)
		}
	}

	rules := journal.CommandRules{Allowed: p.Settings.Allowed, NoSandbox: noSandbox != nil}
	rules.Required = p.launch.Confirms() || rules.NoSandbox && untrusted
	for _, command := range program.Plan.Commands {
		if p.Settings.IsAllowed(command) {
			continue
		}
		wouldBeFree := untrusted && (rules.NoSandbox || slices.Contains(p.input.Unconfined, command))
		if wouldBeFree {
			rules.Free = append(rules.Free, command)
		}
		if wouldBeFree || p.launch.Confirms() {
			rules.Ask = append(rules.Ask, command)
		}
	}
	p.launch.Commands = rules
	p.launch.ApprovalTimeout = p.Settings.ApprovalTimeout
	p.launch.WarnCost = p.Settings.WarnCost
	p.launch.Cautions = nil
	needsConfinement := program.Asks() || untrusted && len(program.Plan.Commands) > 0
	if needsConfinement && p.launch.Access != facade.AccessFull {
		p.launch.Cautions = p.cautions(noSandbox)
	}
	return p.admitAgents()
}

// cautions says where confinement does not hold. noSandbox is why there is none at all, or nil.
func (p *preparation) cautions(noSandbox error) (cautions []string) {
	if noSandbox != nil {
		cautions = append(cautions, fmt.Sprintf("the run is unconfined, because %v. "+
			"Its shells and commands can do all that you can, and read-only agents get no shell", noSandbox))
	} else if exposed := p.NewExecutor().Exposed(p.Workspace); exposed != nil {
		cautions = append(cautions,
			"confinement cannot hide what lies in the workspace or in a folder of the settings: "+
				strings.Join(exposed, ", "))
	}
	return cautions
}

// requireNoApproval refuses a launch that would have to ask the user about its commands.
func (p *preparation) requireNoApproval(context.Context) error {
	if commands := p.launch.Commands.Ask; commands != nil {
		return needsApproval(commands)
	}
	return nil
}

func needsApproval(commands []string) error {
	return refusal.New(refusal.NeedsPerson, "nothing can be confined here, so commands that come over MCP need "+
		"your user's approval; they can give it with: %s", journal.AllowLine(commands))
}
