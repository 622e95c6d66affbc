package plugin

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// optionPrefix starts the name by which a plugin's files refer to one of its options.
const optionPrefix = "user_config."

// optionVariable names the variable from which an option gets its value, and in which programs find it.
func optionVariable(key string) string { return "CLAUDE_PLUGIN_OPTION_" + strings.ToUpper(key) }

// Apply returns the settings with the workflows, roles and skills of the plugins, and with the hooks and servers
// of those that are trusted. The first plugin of a name hides the others. warnings tell of the hooks and servers
// that are left out.
func (s Store) Apply(settings config.Settings, plugins []*Plugin) (_ config.Settings, warnings []string) {
	isPlugins := func(server config.ToolServer) bool { return server.Plugin != "" }
	settings.ToolServers = slices.DeleteFunc(slices.Clone(settings.ToolServers), isPlugins)
	settings.Hooks = slices.DeleteFunc(slices.Clone(settings.Hooks), func(h config.Hook) bool { return h.OfPlugin != nil })
	settings.Plugins = nil
	shown, running := map[string]bool{}, map[string]bool{}
	for _, p := range plugins {
		variables := s.variablesOf(p)
		if !shown[p.Name] {
			shown[p.Name] = true
			settings.Plugins = append(settings.Plugins, p.parts(variables))
		}
		// A plugin that is not trusted cannot switch off the hooks of one that is, by taking its name.
		if !p.NeedsTrust() || running[p.Name] {
			continue
		}
		if !s.IsTrusted(p) {
			warnings = append(warnings, fmt.Sprintf("the plugin %s has hooks or servers, which are ignored until "+
				"you have read it and run: %s", p.Name, p.TrustCommand()))
			continue
		}
		running[p.Name] = true
		// If the folder cannot be made, the program that needs it says so.
		_ = os.MkdirAll(s.DataDir(p.Scope, p.Name), 0o700)
		settings.Hooks = append(settings.Hooks, p.settingsOfHooks(p.withOptionNames(variables))...)
		for _, name := range slices.Sorted(maps.Keys(p.servers)) {
			server, err := p.settingsOfServer(name, variables, settings.Getenv)
			isTaken := func(other config.ToolServer) bool { return other.Name == server.Name }
			if err != nil {
				warnings = append(warnings, fmt.Sprintf("agents go without the server %s, because %v", server.Plugin, err))
			} else if !slices.ContainsFunc(settings.ToolServers, isTaken) && !slices.Contains(settings.ServersOff, server.Name) {
				settings.ToolServers = append(settings.ToolServers, server)
			}
		}
	}
	if len(settings.Hooks) == 0 {
		settings.Hooks = nil
	}
	return settings, warnings
}

// variablesOf returns those that a plugin's programs get.
func (s Store) variablesOf(p *Plugin) map[string]string {
	variables := map[string]string{"ZCODE_PLUGIN_NAME": p.Name, "ZCODE_PLUGIN_ID": p.Name}
	for _, host := range []string{"CLAUDE", "ZCODE"} {
		variables[host+"_PLUGIN_ROOT"] = p.Root
		variables[host+"_PLUGIN_DATA"] = s.DataDir(p.Scope, p.Name)
		variables[host+"_PROJECT_DIR"] = s.Workspace
	}
	for key, option := range p.options {
		value, isText := option.Default.(string)
		if !isText && option.Default != nil {
			value = plainjson.Text(option.Default)
		}
		if given := s.Settings.Getenv(optionVariable(key)); given != "" {
			value = given
		}
		if value != "" || !option.Required {
			variables[optionVariable(key)] = value
		}
	}
	return variables
}

// withOptionNames adds the names by which a hook's arguments refer to the options.
func (p *Plugin) withOptionNames(variables map[string]string) map[string]string {
	variables = maps.Clone(variables)
	for key := range p.options {
		variables[optionPrefix+key] = variables[optionVariable(key)]
	}
	return variables
}

// parts returns the plugin with the variables that its roles and skills may use. Those are stored and sent to
// models, so no sensitive option is among them.
func (p *Plugin) parts(variables map[string]string) config.Plugin {
	parts := p.Plugin
	parts.Variables = map[string]string{}
	for _, host := range []string{"CLAUDE", "ZCODE"} {
		parts.Variables[host+"_PLUGIN_ROOT"] = variables[host+"_PLUGIN_ROOT"]
		parts.Variables[host+"_PLUGIN_DATA"] = variables[host+"_PLUGIN_DATA"]
		parts.Variables[host+"_PROJECT_DIR"] = "." // An agent may work in a checkout of its own.
	}
	for key, option := range p.options {
		if value, isSet := variables[optionVariable(key)]; isSet && !option.Sensitive {
			parts.Variables[optionPrefix+key] = value
		}
	}
	return parts
}
