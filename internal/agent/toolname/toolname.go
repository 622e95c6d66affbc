// Package toolname matches the names of agents' tools with those in a persona.
package toolname

import (
	"slices"
	"strings"
)

// BuiltIn lists the tools that a persona can name, besides those of MCP servers.
func BuiltIn() []string {
	return []string{
		"read_file", "glob", "grep", "write_file", "edit_file", "shell", "explore", "skill", "todo", "escalate",
		"web_search", "web_read", "repo_read", "vision", "remember",
	}
}

// ServerPrefix starts the name of an MCP server's tool, as in mcp__SERVER__TOOL.
const ServerPrefix = "mcp__"

// IsValid reports whether a persona's Tools may hold name.
func IsValid(name string) bool {
	return slices.Contains(BuiltIn(), name) || strings.HasPrefix(name, ServerPrefix)
}

// Allows reports whether a persona with these tools gets the one with a name.
func Allows(tools []string, name string) bool {
	return tools == nil || slices.ContainsFunc(tools, func(allowed string) bool {
		return name == allowed || strings.HasPrefix(name, strings.TrimSuffix(allowed, "__*")+"__")
	})
}

// Denies reports whether a persona's Denied takes away the tool with a name. A final * stands for any ending.
func Denies(denied []string, name string) bool {
	return slices.ContainsFunc(denied, func(entry string) bool {
		start, isPattern := strings.CutSuffix(entry, "*")
		return name == entry || strings.HasPrefix(name, entry+"__") || isPattern && strings.HasPrefix(name, start)
	})
}
