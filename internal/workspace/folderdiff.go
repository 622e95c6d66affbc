package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// DiffFolders returns the patch from the folder a to the folder b, both in dir. No repository or
// settings of git have a part in it.
func (w *Workspace) DiffFolders(ctx context.Context, dir string) (string, error) {
	patch := &Capped{Limit: 16 * maxGitOutput}
	err := w.runGit(ctx, Command{
		Args:   []string{"-C", dir, "diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix", "a", "b"},
		Env:    []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)},
		Stdout: patch,
	})
	if failed, ok := errors.AsType[*gitError](err); err != nil && (!ok || failed.exitCode != 1) { // 1 says that they differ.
		return "", fmt.Errorf("make the patch: %w", err)
	}
	return patch.String(), nil
}
