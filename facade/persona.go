package facade

// DefaultWebSearches is how many an ask may make unless its persona says otherwise.
const DefaultWebSearches = 128

// A Persona is what sets a role apart, as a script or a file gives it.
type Persona struct {
	// System is added to the agent's system prompt.
	System string `json:"system,omitempty"`
	// Model replaces the run's, if it is set.
	Model string `json:"model,omitempty"`
	// Effort is how hard the model thinks. Empty leaves that to the model's name.
	Effort string `json:"effort,omitempty"`
	// Access narrows the run's. Empty changes nothing.
	Access Access `json:"access,omitempty"`
	// Isolation is IsolationWorktree for a role with a checkout of its own, and else empty.
	Isolation string `json:"isolation,omitempty"`
	// Tools names those that the agent gets. Nil means all.
	Tools []string `json:"tools"`
	// Denied takes tools away, whatever Tools says.
	Denied []string `json:"denied,omitempty"`
	// MaxTurns is the most replies that the model gets in one ask. Only a role's file sets it. Zero means no limit.
	MaxTurns int `json:"maxTurns,omitempty"`
	// Problem says why a role's file cannot be used. Each use of that role fails.
	Problem string `json:"problem,omitempty"`
}

// Efforts returns the values that a persona's Effort may have, from the lowest up.
func Efforts() []string { return []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"} }
