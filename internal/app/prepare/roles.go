package prepare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

func (p *preparation) loadRoles(context.Context) (err error) {
	if p.input.Program != nil {
		p.input.Roles, err = p.rolesFor(p.input.Program)
	}
	return err
}

// requireRepository refuses a program that isolates a role where git cannot.
func (p *preparation) requireRepository(ctx context.Context) error {
	program := p.input.Program
	if program == nil {
		return nil
	}
	named := slices.Concat(program.Plan.Definitions, program.Plan.AgentTypes)
	isIsolated := func(name string) bool { return p.input.Roles[name].Isolation != "" }
	if !program.Plan.Isolates && !slices.ContainsFunc(named, isIsolated) {
		return nil
	}
	isRepository, err := p.IsRepository(ctx)
	if err == nil && !isRepository {
		return refusal.New(refusal.NotARepository, "%s: %v", program.Name, worktree.ErrNoRepository)
	}
	return err
}

// CheckRoles refuses a program that names a role which cannot be used, or warns of that, as a launch would.
func (e *Env) CheckRoles(program *facade.Program) error {
	plugins, _ := e.pluginsFor(program) // The check has told of any fault.
	under, _ := e.with(plugins)
	_, err := under.rolesFor(program)
	return err
}

// rolesFor reads the roles from files that a program names. If it may come to name any, it gets them all.
func (e *Env) rolesFor(program *facade.Program) (map[string]facade.Persona, error) {
	// A script of Claude Code's may compute the name, and a hole's body may bring one.
	mayComputeName := program.HasClaude() &&
		(program.Children != nil || program.ComputesChildren() || strings.Contains(program.Source, "agentType"))
	mayNameAny := mayComputeName || program.HasOpenHole()
	if len(program.Plan.Definitions) == 0 && !mayNameAny && !program.HasClaude() {
		return nil, nil
	}
	defined := e.definedRoles()
	if err := e.checkNamedRoles(program, defined); err != nil {
		return nil, err
	}
	personas := map[string]facade.Persona{}
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		role := defined[name]
		isNamed := slices.Contains(program.Plan.Definitions, name) || slices.Contains(program.Plan.AgentTypes, name)
		// A file may replace the role of the calls that name none.
		isNamed = isNamed || name == dialect.UsualAgentType && program.HasClaude()
		if !isNamed && !mayNameAny {
			continue
		}
		if role.Problem != nil {
			personas[name] = facade.Persona{Problem: e.redacted(role.Problem.Error())}
			continue
		}
		if isNamed || isQuotedIn(program, name) {
			for _, note := range role.Notes {
				e.Warn(fmt.Sprintf("the role %s: %s", name, note))
			}
		}
		if err := e.KeepKeysOut(role.Path, role.System); err != nil {
			return nil, err
		}
		if role.Hides != "" {
			e.Warn(fmt.Sprintf("the role %s comes from the project's %s, whose text and tools replace those of your %s",
				name, role.Path, role.Hides))
		}
		if role.Model != "" && !e.servesModelOfRole(role.Model) {
			if isNamed {
				e.Warn(fmt.Sprintf("the role %s asks for the model %s, and gets the run's; %s",
					name, role.Model, e.aliasAdvice(role.Model)))
			}
			role.Model = ""
		}
		personas[name] = role.Persona
	}
	return personas, nil
}

// isQuotedIn reports whether a script has a name as a string, as in a table of the roles that it may ask for.
func isQuotedIn(program *facade.Program, name string) bool {
	return slices.ContainsFunc([]string{`"`, "'", "`"}, func(quote string) bool {
		return strings.Contains(program.Source, quote+name+quote)
	})
}

func (e *Env) redacted(text string) string {
	BlankKeys(e.Settings, &text)
	return text
}

// definedRoles returns those of all files. A project that is not trusted cannot have one start a program.
func (e *Env) definedRoles() map[string]knowledge.Role {
	defined := knowledge.In(e.Settings, e.Workspace).Roles()
	for name, role := range defined {
		isStrangers := role.OfProject && !e.Settings.Project.Trusted || role.Plugin != ""
		if role.Problem == nil && isStrangers && e.Settings.StartsAgent(role.Model) {
			role.Problem = fmt.Errorf("%s: its model %s starts an installed agent, and the project is not trusted, or it is a plugin's; "+
				"name that model in the script instead", role.Path, role.Model)
			defined[name] = role
		}
	}
	return defined
}

// checkNamedRoles refuses a program that names a role which cannot be used. In Claude Code's dialect
// only that call fails, so there it warns.
func (e *Env) checkNamedRoles(program *facade.Program, defined map[string]knowledge.Role) error {
	const noFile = "no file in .glmflow/agents/, .claude/agents/, .zcode/agents/ or a plugin"
	for _, name := range program.Plan.Definitions {
		role, ok := defined[name]
		if !ok {
			known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(defined)), ", "), "none")
			return refusal.New(refusal.RoleNotFound,
				"%s names the role %q, which %s defines; the roles are: %s", program.Name, name, noFile, known)
		}
		if role.Problem != nil {
			return refusal.New(refusal.RoleNotFound, "the role %q cannot be used: %v", name, role.Problem)
		}
	}
	replaced := slices.DeleteFunc(slices.Sorted(maps.Keys(defined)), func(name string) bool {
		_, isBuiltIn := dialect.BuiltInAgentType(name)
		return !isBuiltIn || !program.HasClaude()
	})
	for _, name := range slices.Concat(program.Plan.AgentTypes, replaced) {
		if role, ok := defined[name]; !ok {
			e.Warn(fmt.Sprintf("a call of agent with the agentType %q throws, as %s defines it", name, noFile))
		} else if role.Problem != nil {
			e.Warn(fmt.Sprintf("a call of agent with the agentType %q throws: %v", name, role.Problem))
		}
	}
	return nil
}

// servesModelOfRole reports whether a role gets the model that its file names. A server that takes any
// name is not sent Claude Code's short ones, unless the user has made them aliases.
func (e *Env) servesModelOfRole(model string) bool {
	name := strings.ToLower(model)
	if dialect.IsClaudeAlias(name) && e.Settings.Aliases[name] == "" {
		return false
	}
	return e.Models.Plausible(model) == nil
}

// loadAliases gives a script in Claude Code's dialect the names of the user's aliases, and warns of
// the models that it names in vain.
func (p *preparation) loadAliases(context.Context) error {
	program := p.input.Program
	if program == nil || !program.HasClaude() {
		return nil
	}
	p.input.Aliases = slices.Sorted(maps.Keys(p.Settings.Aliases))
	for _, model := range program.Plan.Preferred {
		if model != "inherit" && !dialect.IsHonoured(model, p.input.Aliases) {
			p.Warn(fmt.Sprintf("agents that ask for the model %s get the run's; %s", model, p.aliasAdvice(model)))
		}
	}
	return nil
}

func (e *Env) aliasAdvice(model string) string {
	return fmt.Sprintf("to choose one, set %s under [aliases] in %s", model, e.Settings.File())
}
