package llm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm/catalog"
)

// defaultWindow is taken for a model whose window is not known. An overflow corrects it.
const defaultWindow = 128_000

// facts returns what the catalogue says of the model. A name in Ollama is the user's own, and says
// nothing of any vendor's service.
func (m Model) facts() (catalog.Model, bool) {
	if m.isAgent() || m.provider.Vendor == config.Ollama {
		return catalog.Model{}, false
	}
	known, _ := m.provider.catalog() // CatalogFault tells of an error, with which the built-in one still comes.
	return known.Find(m.provider.Vendor, m.id)
}

// CatalogFault says why the user's copy of the catalogue is not used, or returns nil.
func (c *Client) CatalogFault() error {
	_, err := c.catalog()
	return err
}

// Window returns how many tokens the model takes, with its reply.
func (m Model) Window() int { return cmp.Or(m.KnownWindow(), defaultWindow) }

// KnownWindow is Window, but zero where nothing says what it is. The settings can lower the window
// that a server has reported, and cannot raise it.
func (m Model) KnownWindow() int {
	set := cmp.Or(m.provider.PerModel[strings.ToLower(m.id)].ContextWindow, m.provider.ContextWindow)
	if served := m.served().window; served > 0 {
		return min(served, cmp.Or(set, served))
	}
	facts, _ := m.facts()
	return cmp.Or(set, facts.Window, familyWindow(m.id))
}

// familyWindow guesses from the name of a model that the catalogue lacks. It returns zero for an unknown family.
func familyWindow(id string) int {
	id = strings.ToLower(id)
	claude := claudeVersion(id)
	switch {
	case claude >= claudeAdaptive, isGLM(id) && glmVersion(id) >= glmEffortLevels:
		return 1_000_000
	case claude > 0, isGLM(id) && glmVersion(id) >= glmToolStream && !isGLMVision(id):
		return 200_000
	case gptVersion(id) >= gptReasons && !strings.Contains(id, "-chat"):
		return 272_000
	}
	return 0
}

// takesImages reports whether the model is sent the images of tool results.
func (m Model) takesImages() bool {
	if set := cmp.Or(m.provider.PerModel[strings.ToLower(m.id)].Images, m.provider.Images); set != nil {
		return *set
	}
	if facts, known := m.facts(); known {
		return facts.Images
	}
	// A host's prefix changes the API, but not what the model can see.
	id := catalog.MakersID(m.id)
	if isGLM(id) {
		return isGLMVision(id) || glmVersion(id) >= glmSees || strings.HasPrefix(id, "glm-5.3-flash")
	}
	return claudeVersion(id) > 0 || gptVersion(id) >= gptReasons || id == "o3" ||
		slices.ContainsFunc([]string{"gpt-4o", "gpt-4.1", "o4-", "gemini-"}, func(start string) bool { return strings.HasPrefix(id, start) })
}

// outputLimit is for the protocol that demands one. Some servers count it against the window.
func (m Model) outputLimit() int {
	most := 128_000
	if facts, _ := m.facts(); facts.MaxOutput > 0 {
		most = min(most, facts.MaxOutput)
	} else if version := claudeVersion(m.id); version > 0 && version < claudeLongReplies {
		most = 32_000
	}
	return cmp.Or(m.provider.MaxTokens, min(max(m.Window()/4, 1), most))
}
