package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// innerRepositories returns the folders of the checkout whose files no state can hold, because they
// are repositories or submodules.
func (c *Checkout) innerRepositories(ctx context.Context) (dirs []string, err error) {
	found, err := c.index().run(ctx, "ls-files", "-z", "--stage", "--others", "--exclude-standard")
	for entry := range strings.SplitSeq(found, "\x00") {
		dir, isInner := strings.CutSuffix(entry, "/")
		if strings.HasPrefix(entry, modeOther+" ") {
			_, dir, isInner = strings.Cut(entry, "\t")
		}
		if isInner {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

func hasFiles(dir string) bool {
	inside, _ := os.ReadDir(dir) // What is no folder has none.
	return len(inside) > 0
}

// fillInnerRepositories copies the workspace's files into those that the set-up has left empty, and
// notes what each holds.
func (c *Checkout) fillInnerRepositories(ctx context.Context) error {
	dirs, err := c.innerRepositories(ctx)
	if err != nil {
		return err
	}
	c.record.SetUp = nil
	c.record.Filled = nil
	for _, dir := range dirs {
		folder := filepath.Join(c.index().Folder, dir)
		if c.stated == nil && !hasFiles(folder) {
			if err := c.copyRepository(ctx, filepath.Join(c.git.Top, dir), folder); err != nil {
				return fmt.Errorf("copy the submodule %s: %w", dir, err)
			}
		}
		if err := c.noteFilled(ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

// refillInnerRepositories brings the copies that the role has not changed up to date, and fills new ones.
func (c *Checkout) refillInnerRepositories(ctx context.Context) error {
	dirs, err := c.innerRepositories(ctx)
	if err != nil {
		return err
	}
	changed, err := c.changedInnerRepositories(ctx)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		from, folder := filepath.Join(c.git.Top, dir), filepath.Join(c.index().Folder, dir)
		if !c.isCopy(folder) || slices.Contains(changed, dir) || !exists(filepath.Join(from, ".git")) {
			continue
		}
		if present, err := c.digestOf(ctx, from); err != nil || present == c.record.Filled[dir] {
			continue
		}
		// What is ignored there, such as a build, stays.
		old, err := c.filesIn(ctx, folder)
		for _, name := range old {
			err = errors.Join(err, os.Remove(filepath.Join(folder, name)))
			// A folder goes with its last file, since a file may take its place.
			for above := filepath.Dir(name); above != "."; above = filepath.Dir(above) {
				_ = os.Remove(filepath.Join(folder, above))
			}
		}
		if err == nil {
			err = c.copyRepository(ctx, from, folder)
		}
		if err != nil {
			return fmt.Errorf("copy the submodule %s: %w", dir, err)
		}
		if err := c.noteFilled(ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

// dropInnerRepositories removes the copies that a tree no longer has as submodules, unless the role has changed
// them. Their files would count as its work.
func (c *Checkout) dropInnerRepositories(ctx context.Context, tree string) error {
	if len(c.record.Filled) == 0 {
		return nil
	}
	changes, err := c.compare(ctx, parseState(c.record.State).tree, tree)
	if err != nil {
		return err
	}
	for _, change := range changes {
		folder := filepath.Join(c.index().Folder, change.path)
		isGone := change.from.Mode == modeOther && change.to.Mode != modeOther
		if !isGone || !c.isCopy(folder) || !hasFiles(folder) {
			continue
		}
		digest, err := c.digestOf(ctx, folder)
		if err == nil && digest == c.record.Filled[change.path] {
			err = workspace.RemoveAll(folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isCopy reports whether an inner repository's folder has plain files, with no link on the way to them.
func (c *Checkout) isCopy(folder string) bool {
	return !exists(filepath.Join(folder, ".git")) && obstacle(c.index().Folder, filepath.Join(folder, "x")) == ""
}

// noteFilled records what an inner repository holds now, if it has files.
func (c *Checkout) noteFilled(ctx context.Context, dir string) (err error) {
	folder := filepath.Join(c.index().Folder, dir)
	if !hasFiles(folder) {
		return nil
	}
	if c.record.Filled == nil {
		c.record.Filled = map[string]string{}
	}
	if !slices.Contains(c.record.SetUp, dir) {
		c.record.SetUp = append(c.record.SetUp, dir)
	}
	c.record.Filled[dir], err = c.digestOf(ctx, folder)
	return err
}

// copyRepository copies the working files of the repository at from, if there is one, and of those in it.
func (c *Checkout) copyRepository(ctx context.Context, from, to string) error {
	if !exists(filepath.Join(from, ".git")) {
		return nil
	}
	names, err := c.users(ctx, "-C", from, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range splitNUL(names) {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		info, missing := os.Lstat(source)
		switch {
		case missing != nil || !filepath.IsLocal(name) || obstacle(from, source) != "":
		case obstacle(c.index().Folder, target) != "": // The role may have put a link there.
		case info.IsDir():
			err = c.copyRepository(ctx, source, target)
		default:
			err = copyMissing(source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// filesIn lists those in an inner repository's folder that its rules do not ignore.
func (c *Checkout) filesIn(ctx context.Context, folder string) ([]string, error) {
	empty := c.indexOf(folder, filepath.Join(c.home, "no-index"))
	names, err := empty.Git(ctx, workspace.Command{Args: []string{"ls-files", "-z", "--others", "--exclude-standard"}})
	return splitNUL(names), err
}

// digestOf returns one of those files.
func (c *Checkout) digestOf(ctx context.Context, folder string) (string, error) {
	names, err := c.filesIn(ctx, folder)
	digest := sha256.New()
	for _, name := range names {
		found, _ := c.entryAt(filepath.Join(folder, name)) // One that cannot be read counts by its name.
		digest.Write(fmt.Appendf(nil, "%q %v\n", name, found))
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

// changedInnerRepositories returns those that have other files than when the folder was made.
func (c *Checkout) changedInnerRepositories(ctx context.Context) (changed []string, err error) {
	dirs, err := c.innerRepositories(ctx)
	if err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		folder := filepath.Join(c.index().Folder, dir)
		if !hasFiles(folder) {
			continue
		}
		if !slices.Contains(c.record.SetUp, dir) {
			changed = append(changed, dir)
			continue
		}
		digest, err := c.digestOf(ctx, folder)
		if err != nil {
			return nil, err
		}
		if filled, isKnown := c.record.Filled[dir]; isKnown && digest != filled {
			changed = append(changed, dir)
		}
	}
	return changed, nil
}

// sideWork returns the stash, and the branches with commits of an agent's that a state does not lead to.
// The branches that were copied from the user's repository are all in packed-refs, so a ref that has
// a file of its own was made or moved in the checkout.
func (c *Checkout) sideWork(ctx context.Context, of state) (refs []string) {
	git := os.DirFS(c.gitDir())
	read := func(name string) string {
		if info, err := fs.Lstat(git, name); err != nil || !info.Mode().IsRegular() {
			return ""
		}
		data, _ := fs.ReadFile(git, name)
		return strings.TrimSpace(string(data))
	}
	isKept := func(commit string) bool {
		if commit == "" || commit == of.head || commit == of.tip {
			return true
		}
		if c.stated != nil { // A worker sends back the files of its current branch.
			current := strings.TrimPrefix(read("HEAD"), "ref: ")
			return commit == current || commit == read(current)
		}
		if !IsObject(commit) || of.commit() == "" {
			return false
		}
		_, err := c.run(ctx, "", "merge-base", "--is-ancestor", commit, of.commit())
		return err == nil
	}
	_ = fs.WalkDir(git, "refs", func(name string, _ fs.DirEntry, _ error) error {
		mayHoldWork := name == "refs/stash" || strings.HasPrefix(name, "refs/heads/")
		if mayHoldWork && !isKept(read(name)) {
			refs = append(refs, name)
		}
		return nil
	})
	// A line of the log starts with the commit that HEAD had. One that it left while detached is on no branch.
	for line := range strings.Lines(read("logs/HEAD")) {
		left, _, _ := strings.Cut(line, " ")
		if !IsObject(left) || !strings.Contains(line, "\tcheckout: moving from "+left+" to ") || isKept(left) {
			continue
		}
		if _, isNew := c.users(ctx, "cat-file", "-e", left); isNew != nil {
			refs = append(refs, "the commit "+left)
		}
	}
	return refs
}
