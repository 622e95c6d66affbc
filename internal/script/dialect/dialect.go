// Package dialect knows the names of agent types and models in Claude Code's scripts.
package dialect

import (
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
)

// BuiltInAgentType returns the access of an agentType that needs no file.
func BuiltInAgentType(name string) (access facade.Access, ok bool) {
	if name == "Explore" || name == "Plan" {
		return facade.AccessReadOnly, true
	}
	return "", name == "" || name == "general-purpose" || name == "claude"
}

// IsHonoured reports whether a model that a script names is used: it has a provider, or is one of the user's aliases.
func IsHonoured(model string, aliases []string) bool {
	return strings.Contains(model, "/") || slices.Contains(aliases, strings.ToLower(model))
}

// IsClaudeAlias reports whether a name is one of Claude Code's short names for a model.
func IsClaudeAlias(name string) bool {
	return slices.Contains([]string{"fable", "opus", "sonnet", "haiku"}, name)
}

// UsualAgentType is that of a call which names none.
const UsualAgentType = "general-purpose"

// AgentOptions returns the keys that the options of agent may have.
func AgentOptions() []string {
	return []string{"label", "phase", "schema", "model", "effort", "isolation", "agentType", "stallMs"}
}
