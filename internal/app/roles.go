package app

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/dialect"
)

// rolesFor returns the defined roles that a program names, or with an open hole all, as they are now.
func (a *App) rolesFor(program *facade.Program) (map[string]facade.Persona, error) {
	named := program.Plan.Definitions
	// A script of Claude Code's may compute the name.
	mayNameAny := program.HasClaude() && (program.Children != nil || strings.Contains(program.Source, "agentType")) ||
		slices.ContainsFunc(program.Plan.Sites, func(site facade.Site) bool { return site.Op == facade.OpHole && !site.Filled })
	if len(named) == 0 && !mayNameAny {
		return nil, nil
	}
	defined, personas := knowledge.In(a.settings, a.workspace).Roles(), map[string]facade.Persona{}
	for name, role := range defined {
		if role.Problem == nil && role.OfProject && !a.settings.Project.Trusted && a.settings.StartsAgent(role.Model) {
			role.Problem = fmt.Errorf("%s: its model %s starts an installed agent, and the project is not trusted; name that model in the script instead", role.Path, role.Model)
			defined[name] = role
		}
	}
	for _, name := range named {
		if role, ok := defined[name]; !ok {
			return nil, refusal.New(refusal.RoleNotFound, "%s names the role %q, which no file in .glmflow/agents/ or .claude/agents/ defines; the roles are: %s",
				program.Name, name, cmp.Or(strings.Join(slices.Sorted(maps.Keys(defined)), ", "), "none"))
		} else if role.Problem != nil {
			return nil, refusal.New(refusal.RoleNotFound, "the role %q cannot be used: %v", name, role.Problem)
		}
	}
	for _, name := range program.Plan.AgentTypes {
		if role, ok := defined[name]; !ok {
			a.warn(fmt.Sprintf("a call of agent with the agentType %q throws, as no file in .glmflow/agents/ or .claude/agents/ defines it", name))
		} else if role.Problem != nil {
			a.warn(fmt.Sprintf("a call of agent with the agentType %q throws: %v", name, role.Problem))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		role, isNamed := defined[name], slices.Contains(named, name) || slices.Contains(program.Plan.AgentTypes, name)
		if role.Problem != nil || !isNamed && !mayNameAny {
			continue
		}
		if err := a.keepKeysOut(role.Path, role.System); err != nil {
			return nil, err
		}
		if role.Hides != "" {
			a.warn(fmt.Sprintf("the role %s comes from the project's %s, whose text and tools replace those of your %s", name, role.Path, role.Hides))
		}
		if model := role.Model; model != "" && !a.servesModelOfRole(model) {
			if role.Model = ""; isNamed {
				a.warn(fmt.Sprintf("the role %s asks for the model %s, and gets the run's; to choose one, set %s under [aliases] in %s", name, model, model, a.settings.File()))
			}
		}
		personas[name] = role.Persona
	}
	return personas, nil
}

// servesModelOfRole does not send Claude Code's short names to a server that takes any.
func (a *App) servesModelOfRole(model string) bool {
	short := dialect.IsClaudeAlias(strings.ToLower(model))
	return (!short || a.settings.Aliases[strings.ToLower(model)] != "") && a.models.Plausible(model) == nil
}

// aliasesFor returns the names of the user's aliases, if the program needs them, and warns of its models that are not used.
func (a *App) aliasesFor(program *facade.Program) []string {
	if !program.HasClaude() {
		return nil
	}
	aliases := slices.Sorted(maps.Keys(a.settings.Aliases))
	for _, model := range program.Plan.Preferred {
		if model != "inherit" && !dialect.IsHonoured(model, aliases) {
			a.warn(fmt.Sprintf("agents that ask for the model %s get the run's; to choose one, set %s under [aliases] in %s", model, model, a.settings.File()))
		}
	}
	return aliases
}
