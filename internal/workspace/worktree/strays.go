package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// innerRepositories returns the folders of the checkout that have files which no state can hold,
// because they are repositories or submodules. It leaves out those that the set-up has filled.
func (c *Checkout) innerRepositories(ctx context.Context) (dirs []string, err error) {
	files := c.index()
	listed, err := files.run(ctx, "ls-files", "-z", "--stage", "--others", "--exclude-standard")
	for entry := range strings.SplitSeq(listed, "\x00") {
		dir, isInner := strings.CutSuffix(entry, "/")
		if strings.HasPrefix(entry, modeOther+" ") {
			_, dir, isInner = strings.Cut(entry, "\t")
		}
		if isInner && !slices.Contains(c.record.SetUp, dir) {
			if inside, _ := os.ReadDir(filepath.Join(files.Folder, dir)); len(inside) > 0 {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs, err
}

// sideWork returns the stash, and the branches besides the current one, to which an agent has committed.
// The branches that were copied from the user's repository are all in packed-refs, so a ref that has
// a file of its own was made or moved in the checkout.
func (c *Checkout) sideWork(head string) (refs []string) {
	git := os.DirFS(filepath.Join(c.index().Folder, ".git"))
	read := func(name string) string {
		if info, err := fs.Lstat(git, name); err != nil || !info.Mode().IsRegular() {
			return ""
		}
		data, _ := fs.ReadFile(git, name)
		return strings.TrimSpace(string(data))
	}
	current := strings.TrimPrefix(read("HEAD"), "ref: ")
	settled := []string{"", head, read(current), current}
	_ = fs.WalkDir(git, "refs", func(name string, _ fs.DirEntry, _ error) error {
		mayHoldWork := name == "refs/stash" || strings.HasPrefix(name, "refs/heads/")
		if mayHoldWork && !slices.Contains(settled, read(name)) {
			refs = append(refs, name)
		}
		return nil
	})
	return refs
}
