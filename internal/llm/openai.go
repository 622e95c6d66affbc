package llm

import (
	"strings"

	"github.com/glmflow/glmflow/internal/config"
)

// The versions of GPT at which its API changed, as gptVersion gives them.
const (
	gptReasons        = 500
	gptNeedsResponses = 506
)

// gptVersion gives 506 for gpt-5.6-sol, and 0 for any other model or an id with no version.
func gptVersion(id string) int {
	rest, isGPT := strings.CutPrefix(strings.ToLower(id), "gpt-")
	// Azure calls GPT-3.5 gpt-35.
	if !isGPT || strings.HasPrefix(rest, "35") {
		return 0
	}
	return leadingVersion(rest)
}

// needsResponses reports whether the model is one of OpenAI's that take no tools over chat
// completions. A gateway may bridge that itself, so it is asked in its own protocol first.
func (m Model) needsResponses() bool {
	if m.provider.Vendor != config.OpenAI {
		return false
	}
	id := strings.ToLower(m.id)
	if version := gptVersion(id); version > 0 {
		return version >= gptNeedsResponses || strings.Contains(id, "-pro") || strings.Contains(id, "-codex")
	}
	// The models without a number are newer than those with one.
	facts, _ := m.facts()
	return strings.HasPrefix(id, "gpt-") && facts.Reasons
}

// limitsByCompletionTokens reports whether a chat completion names its output limit
// max_completion_tokens, as OpenAI wants, and not max_tokens, as most servers do.
func (m Model) limitsByCompletionTokens() bool {
	usual := m.provider.Vendor == config.OpenAI || gptVersion(m.id) >= gptReasons
	return usual != m.habits.otherLimitField
}
