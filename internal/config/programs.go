package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"
)

// A Program is a long-lived child that the settings name.
type Program struct {
	Command string
	Args    []string
	// Env holds values as they are written, and PassEnv names variables that it gets from glmflow's environment.
	Env     map[string]string
	PassEnv []string
}

// A ToolServer is an MCP server whose tools agents may use. It has a Command or a URL.
type ToolServer struct {
	Name string
	Program
	URL     string
	Headers map[string]string
	// TokenEnv names the variable that holds a bearer token.
	TokenEnv string
	// Timeout is how long a call may go without progress. Zero means the default.
	Timeout time.Duration
	// Tools lists those that agents get. Nil means all.
	Tools []string
	// Outside says that its Command does not start in the workspace.
	Outside bool
	// Protocol is the only version that is spoken with it. Empty means whichever it takes.
	Protocol string
	// OAuth says how to log in, where that cannot be discovered.
	OAuth OAuth
	// Project is the project's file that names it, or empty for one of the user's.
	Project string
	// Plugin is its name in the plugin that brings it, as in kit:search. It is empty for one from the settings.
	Plugin string
	// Folder is where such a server starts, if that is not the workspace.
	Folder string
	// Given holds the secrets that a plugin has put into its other fields.
	Given []string
}

// ZAITools says which of Z.ai's own MCP servers agents get. The zero value has none.
type ZAITools struct{ Search, Reader, Repository, Vision bool }

// Any reports whether one is on.
func (z ZAITools) Any() bool { return z != ZAITools{} }

// hookEvents lists the moments at which a hook can run.
func hookEvents() []string {
	return []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop"}
}

// A Hook is a shell command that runs at one of the hookEvents.
type Hook struct {
	Event, Command string
	// Matcher picks tools by their whole name. Nil means all.
	Matcher Matcher
	Timeout time.Duration
	// Place is the file and line that set it.
	Place string
	// OfPlugin is nil for a hook from the settings.
	OfPlugin *PluginHook
}

// Named returns the variables that a program is given on purpose, as NAME=value.
func (s Settings) Named(p Program) (environ []string) {
	for _, name := range p.PassEnv {
		if value := s.environ.get(name); value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		environ = append(environ, name+"="+p.Env[name])
	}
	return environ
}

func readProgram(t *table) Program {
	return Program{Command: t.text("command"), Args: t.list("args"), Env: t.texts("env"), PassEnv: t.list("pass_env")}
}

// named returns the table of one thing that the user has given a name.
func named(parent *table, name string) *table {
	if !onlyOf(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") {
		parent.refuse(name, "needs a name of small letters, digits, - and _")
	}
	return parent.table(name)
}

func (s *Settings) readToolServers(servers *table) {
	for _, name := range servers.keys() {
		t := named(servers, name)
		server := ToolServer{
			Name: name, Program: readProgram(t), URL: t.text("url"), Headers: t.texts("headers"), TokenEnv: t.text("bearer_token_env"),
			Timeout: t.duration("timeout"), Tools: t.list("tools"),
		}
		if t.text("protocol") != "" {
			server.Protocol = t.choice("protocol", "2026-07-28")
		}
		server.Outside = !t.flag("in_workspace", true)
		server.OAuth = readOAuth(t, server)
		// The user's file is read before there is a project.
		server.Project = s.Project.File
		enabled := t.flag("enabled", true)
		switch t.refuseOthers(); {
		case enabled && (server.Command == "") == (server.URL == ""):
			servers.refuse(name, "needs either a command or a url")
		case server.URL != "" && !IsServerURL(server.URL):
			t.refuse("url", wantServerURL)
		}
		if s.ToolServers = slices.DeleteFunc(s.ToolServers, func(other ToolServer) bool { return other.Name == name }); enabled {
			s.ToolServers = append(s.ToolServers, server)
		} else {
			s.ServersOff = append(s.ServersOff, name)
		}
	}
}

func (s *Settings) readZAITools(t *table) {
	if t.values == nil {
		return
	}
	on := t.flag("enabled", true)
	one := func(key string) bool { return t.flag(key, true) && on }
	s.ZAITools = ZAITools{one("search"), one("reader"), one("repository"), one("vision")}
	t.refuseOthers()
}

func (s *Settings) readHooks(hooks *table) {
	const defaultTimeout = time.Minute
	for _, event := range hookEvents() {
		for _, t := range hooks.tables(event) {
			hook := Hook{Event: event, Command: t.text("command"), Timeout: cmp.Or(t.duration("timeout"), defaultTimeout), Place: t.place("command")}
			if matcher := t.text("matcher"); matcher != "" && matcher != "*" {
				var err error
				if hook.Matcher, err = regexp.Compile("^(?:" + matcher + ")$"); err != nil {
					t.refuse("matcher", `must be a regular expression, such as "write_file|edit_file"`)
				}
			}
			if t.refuseOthers(); hook.Command == "" {
				t.refuse("command", "is missing")
			}
			s.Hooks = append(s.Hooks, hook)
		}
	}
	hooks.refuseOthers()
}
