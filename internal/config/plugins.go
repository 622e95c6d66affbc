package config

import (
	"regexp"
	"slices"
)

// A Plugin is a folder of workflows, roles and skills, as Claude Code and ZCode have them. Its hooks and
// servers are among those of the Settings, once the user trusts it.
type Plugin struct {
	// Name goes before the names of its parts, as in name:reviewer.
	Name string
	// Root is its folder, with links resolved.
	Root string
	// Origin is the user's folder that Root is a copy of, if the plugin is not installed. Its Workflows lie there.
	Origin string
	// These hold the absolute paths of the files and folders in which its parts are.
	Workflows, Roles, Commands, Skills []string
	// Variables holds what ${NAME} stands for in the text of its roles and skills.
	Variables map[string]string
	// IsOwn says that the script at hand lies in it, and so may leave its name out.
	IsOwn bool
}

var variableUse = regexp.MustCompile(`\$\{([\w.]+)(:-[^}]*)?\}`)

// Expand replaces each ${NAME} in text that lookup knows, and leaves the others. ${NAME:-TEXT} stands for
// TEXT if the value is empty.
func Expand(text string, lookup func(name string) (value string, known bool)) string {
	return variableUse.ReplaceAllStringFunc(text, func(use string) string {
		parts := variableUse.FindStringSubmatch(use)
		value, known := lookup(parts[1])
		switch {
		case value == "" && parts[2] != "":
			return parts[2][len(":-"):]
		case !known:
			return use
		}
		return value
	})
}

// Expand puts the plugin's variables into the text of a role or a skill. A shell's own stay as they are.
func (p Plugin) Expand(text string) string {
	return variableUse.ReplaceAllStringFunc(text, func(use string) string {
		if value, known := p.Variables[variableUse.FindStringSubmatch(use)[1]]; known {
			return value
		}
		return use
	})
}

// A Matcher picks names. Those of the settings are Go's regular expressions, and those of plugins JavaScript's.
type Matcher interface{ MatchString(name string) bool }

// A PluginHook is what a plugin's hook has beyond one from the settings.
type PluginHook struct {
	// Plugin is the plugin's name.
	Plugin string
	// Event is the plugin's name for the hook's event, such as SubagentStop for Stop.
	Event string
	// Args, unless it is nil, makes the hook's Command a program, which starts with them and no shell.
	Args []string
	// Variables are added to its environment.
	Variables map[string]string
	// AgentTypes picks the roles from files that it runs for. Nil means all agents.
	AgentTypes Matcher
	// Rule narrows the calls that it runs for, as in Bash(git push:*). Empty means all that match.
	Rule string
	// IsAdvisory says that it can refuse nothing.
	IsAdvisory bool
}

// IsHookEvent reports whether a hook can run at the moment with this name.
func IsHookEvent(name string) bool { return slices.Contains(hookEvents(), name) }

// PluginRoots returns the folders of the plugins, which agents may read.
func (s Settings) PluginRoots() (roots []string) {
	for _, plugin := range s.Plugins {
		roots = append(roots, plugin.Root)
	}
	return roots
}
