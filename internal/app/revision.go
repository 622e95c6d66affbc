package app

import (
	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A Revision is all that a caller asks to change when it amends a run. Its methods tell the
// amendments that need no successor from those that do.
type Revision struct {
	// Amendment holds the new script, arguments and name. What is zero stays as it is.
	Amendment Amendment
	// Rerun names the phases, sites and nodes that must run again. Nil means none.
	Rerun []string
	// Launch holds the model, concurrency and budget as they were asked for, before any default or
	// ceiling is applied.
	Launch journal.Launch
}

// IsRetuneOf reports whether all that changes is the concurrency of a run that is running.
// App.Retune does that in place, without stopping the run.
func (r Revision) IsRetuneOf(run journal.Run) bool {
	return run.Status == journal.Running && r.Launch.Concurrency > 0 && r.Amendment.Script == nil && r.keepsTheRest()
}

// IsUnsavedEditOf reports whether the revision names a file that still holds the program's script,
// and changes nothing else. Its author has most likely forgotten to save the edit. A script that
// was sent as text is taken to be meant, even if it is the same.
func (r Revision) IsUnsavedEditOf(program *facade.Program) bool {
	script := r.Amendment.Script
	if script == nil || script.Path == "" {
		return false
	}
	return script.Text == program.Source && r.Launch.Concurrency == 0 && r.keepsTheRest()
}

// keepsTheRest reports whether nothing is changed, apart from the script and the concurrency.
func (r Revision) keepsTheRest() bool {
	amendment := r.Amendment
	keepsInput := amendment.Name == "" && amendment.Args.JSON == "" && amendment.Args.Pairs == nil
	keepsLaunch := r.Launch.Model == "" && r.Launch.Budget == journal.Budget{}
	return keepsInput && keepsLaunch && amendment.Unconfined == nil && r.Rerun == nil
}
