package worktree

import (
	"context"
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

// CopiesDir holds the uncommitted files that a run's merges have discarded.
func CopiesDir(stateDir, run string) string { return filepath.Join(stateDir, "kept", run) }

// keepCopies writes files of the store to a folder of their own, and returns it. Undo cannot stand in for
// this, since it keeps no file that is large or holds a key.
func (c *Checkout) keepCopies(ctx context.Context, files []change) (string, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(file change) bool { return file.to.Mode == "" })
	if len(files) == 0 {
		return "", nil
	}
	tree, err := c.editTree(ctx, c.treeOf(""), files)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(CopiesDir(c.stateDir, c.runID), tree[:12])
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	copies := c.indexOf(dir, dir+".index")
	defer func() { _ = os.Remove(copies.Index) }()
	return dir, copies.checkOut(ctx, tree)
}
