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
	// otherFiles are others that it reads them from.
	otherFiles []string
	// joinsOtherFile says that the entry goes to one of those, if it exists and file does not.
	joinsOtherFile bool
	// keys lead to the servers within such a file.
	keys []string
	// skills is the folder of its skills.
	skills string
	// entry returns glmflow's entry, in the language of file.
	entry func(server) (string, error)
	// next is what the user does after init.
	next string
	// unattended is what the user must approve before the client calls tools with nobody to ask. Init never
	// approves for the user. Empty means that the client needs nothing, or that it is not known.
	unattended string
	// warning is a limit of the client that the entry cannot lift, or empty.
	warning string
}

func clients() []client {
	return []client{{
		name: "zcode", file: ".zcode/config.json", otherFiles: []string{"zcode.json"}, keys: []string{"mcp", "servers"},
		skills: ".zcode/skills", entry: stdioEntry("timeoutMs"),
		next: "start ZCode in this folder, and enter: /mcp connect glmflow",
	}, {
		name: "claude", alias: "claude-code", file: ".mcp.json", keys: []string{"mcpServers"},
		skills: ".claude/skills", entry: stdioEntry("timeout"),
		next:       "start Claude Code in this folder, and approve the glmflow server; /mcp shows its state",
		unattended: "claude -p refuses glmflow's tools unless you approve them: give it --allowedTools mcp__glmflow",
	}, {
		name: "codex", file: ".codex/config.toml", keys: []string{"mcp_servers"},
		skills: ".agents/skills", entry: codexEntry,
		next: "start Codex in this folder, and trust the project; /mcp shows the server's state",
		unattended: "codex exec cancels CreateWorkflow unless you approve glmflow's tools: add " +
			`default_tools_approval_mode = "approve" under [mcp_servers.glmflow] in .codex/config.toml`,
	}, {
		name: "cursor", file: ".cursor/mcp.json", keys: []string{"mcpServers"},
		skills: ".cursor/skills", entry: stdioEntry(""),
		next: "open this folder in Cursor, and turn glmflow on in its list of MCP servers",
	}, {
		name: "opencode", file: "opencode.json", keys: []string{"mcp"},
		otherFiles:     []string{"opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
		joinsOtherFile: true,
		skills:         ".opencode/skills", entry: openCodeEntry,
		next: "start OpenCode in this folder; opencode mcp list shows the server's state",
	}, {
		name: "gemini", alias: "gemini-cli", file: ".gemini/settings.json", keys: []string{"mcpServers"},
		// Gemini CLI reads Codex's folder too, and would warn of a second skill of the same name.
		skills: ".agents/skills", entry: geminiEntry,
		next: "start Gemini CLI in this folder, and trust the folder; /mcp shows the server's state",
		unattended: "gemini -p leaves glmflow's tools out unless you approve them: " +
			`add "trust": true to the glmflow entry in .gemini/settings.json`,
		warning: "Gemini CLI hides variables that hold a key or a password from its servers; " +
			"put your model's key in a file, and name that as the provider's api_key_file in glmflow's config.toml",
	}, {
		name: "qwen", alias: "qwen-code", file: ".qwen/settings.json", keys: []string{"mcpServers"},
		skills: ".qwen/skills", entry: qwenEntry,
		next: "run qwen mcp approve glmflow, and start Qwen Code in this folder; /mcp shows the server's state",
		unattended: "qwen -p may refuse glmflow's tools unless you approve them: " +
			`add "trust": true to the glmflow entry in .qwen/settings.json, and then run qwen mcp approve glmflow`,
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
