package llm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
)

// efforts returns the levels that the model takes at its server, and whether that is known.
func (m Model) efforts() ([]string, bool) {
	switch {
	case m.habits.knowsEfforts:
		return m.habits.efforts, true
	case m.provider.Vendor == config.Ollama:
		return []string{"off", "low", "medium", "high", "max"}, true
	}
	facts, known := m.facts()
	return facts.Efforts, known
}

// level returns the effort to ask for. Empty means that none is sent.
func (m Model) level() string {
	if taken, known := m.efforts(); known && m.effort != "" {
		return nearestEffort(m.effort, taken)
	}
	return m.effort
}

// nearestEffort returns the wanted level if it is among those taken, or else the next higher one,
// or else the highest. A wish to think never turns into "off", but into no level at all.
func nearestEffort(wanted string, taken []string) string {
	levels := facade.Efforts()
	at := slices.Index(levels, wanted)
	for _, level := range levels[at:] {
		if slices.Contains(taken, level) {
			return level
		}
	}
	for _, level := range slices.Backward(levels[:at]) {
		if level != "off" && slices.Contains(taken, level) {
			return level
		}
	}
	return ""
}

// openAIEffort spells a level as OpenAI's two protocols do.
func openAIEffort(level string) string {
	if level == "off" {
		return "none"
	}
	return level
}

// effortsOffered returns the levels that a server names in its refusal of one, but for those
// that are already known not to work.
func (m Model) effortsOffered(refusal string) []string {
	words := regexp.MustCompile(`[a-z]+`).FindAllString(strings.ToLower(refusal), -1)
	return slices.DeleteFunc(facade.Efforts(), func(level string) bool {
		ruledOut := m.habits.knowsEfforts && !slices.Contains(m.habits.efforts, level)
		return ruledOut || level == m.level() || !slices.Contains(words, openAIEffort(level))
	})
}
