package setup

import (
	"fmt"
	"strings"
)

// A client is where one MCP client looks in a project.
type client struct {
	// name is what init takes for it.
	name string
	// alias is another name that init takes.
	alias string
	// file lists its servers.
	file string
	// otherFile is another that it reads them from, or empty.
	otherFile string
	// keys lead to the servers within such a file.
	keys []string
	// skills is the folder of its skills.
	skills string
	// timeoutKey is the JSON key of a tool call's timeout, in milliseconds. Empty means that there is none.
	timeoutKey string
	// next is what the user does after init.
	next string
}

func clients() []client {
	return []client{{
		name: "zcode", file: ".zcode/config.json", otherFile: "zcode.json", keys: []string{"mcp", "servers"},
		skills: ".zcode/skills", timeoutKey: "timeoutMs",
		next: "start ZCode in this folder, and enter: /mcp connect glmflow",
	}, {
		name: "claude", alias: "claude-code", file: ".mcp.json", keys: []string{"mcpServers"},
		skills: ".claude/skills", timeoutKey: "timeout",
		next: "start Claude Code in this folder, and approve the glmflow server; /mcp shows its state",
	}, {
		name: "codex", file: ".codex/config.toml", keys: []string{"mcp_servers"},
		skills: ".agents/skills",
		next:   "start Codex in this folder, and trust the project; /mcp shows the server's state",
	}, {
		name: "cursor", file: ".cursor/mcp.json", keys: []string{"mcpServers"},
		skills: ".cursor/skills",
		next:   "open this folder in Cursor, and turn glmflow on in its list of MCP servers",
	}}
}

// Clients returns the names of the clients that Init knows.
func Clients() []string {
	var names []string
	for _, c := range clients() {
		names = append(names, c.name)
	}
	return names
}

func findClient(name string) (client, error) {
	for _, c := range clients() {
		if strings.EqualFold(name, c.name) || strings.EqualFold(name, c.alias) {
			return c, nil
		}
	}
	return client{}, fmt.Errorf("unknown client %q; name one of %s", name, strings.Join(Clients(), ", "))
}
