package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/process/sandbox"
)

// copyHooks gives the checkout the hooks that git runs in the workspace, and returns their folder as
// its settings are to name it.
func (c *Checkout) copyHooks(ctx context.Context) (string, error) {
	from := cmp.Or(c.git.Config.Get("core.hookspath"), filepath.Join(c.git.Common(), "hooks"))
	if !filepath.IsAbs(from) {
		from = filepath.Join(c.git.Top, from)
	}
	isBelow := func(dir string) bool { return sandbox.Holds(dir, from) }
	switch {
	case slices.ContainsFunc(c.git.Repository, isBelow):
	case isBelow(c.git.Top):
		// The state has those that are not ignored. Tools such as husky make more, in an ignored folder.
		inTree, _ := filepath.Rel(c.git.Top, from) // The one holds the other.
		return filepath.ToSlash(inTree), c.copyIgnoredHooks(ctx, inTree)
	case slices.Contains(c.git.Settings, from): // It is in the user's own settings, so every agent may read it.
		return from, nil
	}

	to := filepath.Join(c.gitDir(), "hooks")
	if err := os.MkdirAll(to, 0o700); err != nil {
		return "", err
	}
	hooks, _ := os.ReadDir(from) // There may be none.
	for _, hook := range hooks {
		source, target := filepath.Join(from, hook.Name()), filepath.Join(to, hook.Name())
		var err error
		if resolved, _ := filepath.EvalSymlinks(source); resolved != source && c.isWorkingFile(resolved) {
			// Such a hook may look for files beside its real place.
			inTree, _ := filepath.Rel(c.git.Top, resolved) // The one holds the other.
			err = os.Symlink(filepath.Join(c.index().Folder, inTree), target)
		} else if !strings.HasSuffix(source, ".sample") {
			err = copyMissing(source, target)
		}
		if err != nil {
			return "", err
		}
	}
	return to, nil
}

// isWorkingFile reports whether an absolute path lies in the user's working tree, and the checkout has it too.
func (c *Checkout) isWorkingFile(path string) bool {
	inTree, err := filepath.Rel(c.git.Top, path)
	return err == nil && filepath.IsLocal(inTree) && exists(filepath.Join(c.index().Folder, inTree))
}

// copyIgnoredHooks copies the ignored files of a folder in the working tree.
func (c *Checkout) copyIgnoredHooks(ctx context.Context, dir string) error {
	names, err := c.users(ctx, "-C", c.git.Top, "--literal-pathspecs",
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", dir)
	if err != nil || dir == "." {
		return err
	}
	top := c.index().Folder
	for _, name := range splitNUL(names) {
		target := filepath.Join(top, name)
		if obstacle(top, target) != "" { // The role may have put a link there.
			continue
		}
		if err := copyMissing(filepath.Join(c.git.Top, name), target); err != nil {
			return err
		}
	}
	return nil
}
