package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// innerRepositories returns the folders of the checkout that have files which no state can hold, because they are repositories or submodules.
func (c *Checkout) innerRepositories(ctx context.Context) (dirs []string, err error) {
	files := c.index()
	listed, err := files.run(ctx, "ls-files", "-z", "--stage", "--others", "--exclude-standard")
	for entry := range strings.SplitSeq(listed, "\x00") {
		dir, isInner := strings.CutSuffix(entry, "/")
		if strings.HasPrefix(entry, modeOther+" ") {
			_, dir, isInner = strings.Cut(entry, "\t")
		}
		if isInner && !slices.Contains(c.record.SetUp, dir) {
			if inside, _ := os.ReadDir(filepath.Join(files.folder, dir)); len(inside) > 0 {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs, err
}

// sideWork returns the stash, and the branches besides the current one, to which an agent has committed.
// The user's are packed, and git writes a file for each that it moves.
func (c *Checkout) sideWork(head string) (refs []string) {
	git := os.DirFS(filepath.Join(c.index().folder, ".git"))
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
		if (name == "refs/stash" || strings.HasPrefix(name, "refs/heads/")) && !slices.Contains(settled, read(name)) {
			refs = append(refs, name)
		}
		return nil
	})
	return refs
}

// keepIgnored notes the files that are ignored now, so that no change to a .gitignore can make them the role's work.
func (i index) keepIgnored(ctx context.Context) error {
	listed, err := i.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil || listed == "" {
		return err
	}
	// A folder is also listed if all that it holds happens to be ignored, and then so is that.
	names := strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")
	var exact []string
	for n, name := range names {
		if n+1 == len(names) || !strings.HasSuffix(name, "/") || !strings.HasPrefix(names[n+1], name) {
			exact = append(exact, name)
		}
	}
	return writeFile(i.ignoredFile(), []byte(strings.Join(exact, "\x00")), 0o600)
}

func (i index) ignoredFile() string { return i.file + ".ignored" }
