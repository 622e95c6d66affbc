package config

import "cmp"

// Memory is the table [memory].
type Memory struct {
	// Enabled gives agents the project's notes, and lets them write more.
	Enabled bool
	// NoDistil leaves out the pass that looks for notes after a run.
	NoDistil bool
	// Model is the one for that pass. Empty means the run's.
	Model string
}

func (s *Settings) readMemory(t *table) {
	defer t.refuseOthers()
	s.Memory.Enabled = t.flag("enabled", s.Memory.Enabled)
	s.Memory.NoDistil = !t.flag("distil", !s.Memory.NoDistil)
	s.Memory.Model = cmp.Or(t.text("model"), s.Memory.Model)
}

// onlyTurnsOff reports whether a table has no value but false. A project needs no trust for that. To turn
// memory on it does, since a note outlasts the branch that led to it.
func onlyTurnsOff(value any) bool {
	settings, _ := value.(map[string]any)
	for _, setting := range settings {
		if isOn, isFlag := setting.(bool); isOn || !isFlag {
			return false
		}
	}
	return true
}
