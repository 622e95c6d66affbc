package worktree

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/glmflow/glmflow/facade"
)

// KeptFile lists the branches of a run whose checkouts are gone. If the run is killed before it has
// journaled them, its resume can still name them.
func KeptFile(stateDir, run string) string { return filepath.Join(stateDir, "kept", run+".json") }

func readKept(stateDir, run string) (branches []facade.Branch) {
	if data, err := os.ReadFile(KeptFile(stateDir, run)); err == nil {
		_ = json.Unmarshal(data, &branches) // One that is damaged names none.
	}
	return branches
}

func noteKept(stateDir, run string, branch facade.Branch) error {
	others := slices.DeleteFunc(readKept(stateDir, run), func(b facade.Branch) bool { return b.Name == branch.Name })
	data, _ := json.Marshal(append(others, branch)) // It is plain data.
	if err := os.MkdirAll(filepath.Dir(KeptFile(stateDir, run)), 0o700); err != nil {
		return err
	}
	return writeFile(KeptFile(stateDir, run), data, 0o600)
}
