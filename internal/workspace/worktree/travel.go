package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
)

// A Departure is all that another machine needs to make a checkout.
type Departure struct {
	// Repository describes the user's.
	Repository
	// State holds the checkout's files.
	State string
	// Tips are the commits that the Repository names, sorted.
	Tips []string
}

// IsHere reports whether the role has a folder on this machine, which may hold more than its state.
func (c *Checkout) IsHere() bool { return c.isReady() }

// HasEncryptedFiles reports whether a file of the user's goes through a filter other than git-lfs. Such
// a filter may hide what the file holds, and a state does not.
func (s *Store) HasEncryptedFiles(ctx context.Context) (bool, error) {
	for name := range s.filters() {
		if name == "lfs" {
			continue
		}
		found, err := s.users(ctx, "-C", s.git.Top,
			"ls-files", "--cached", "--others", "--exclude-standard", "--", ":(attr:filter="+name+")")
		if err != nil || found != "" {
			return true, ctx.Err()
		}
	}
	return false, nil
}

// Depart describes a state for another machine. An empty one means the workspace as it is now.
func (s *Store) Depart(ctx context.Context, from string) (d Departure, err error) {
	now := parseState(from)
	if from == "" {
		now, err = s.cutAfterMerges(ctx)
		if err != nil {
			return d, err
		}
	}
	d.Repository, err = s.repository(ctx)
	if err != nil {
		return d, err
	}
	exclude, _ := os.ReadFile(filepath.Join(s.git.Common(), "info", "exclude")) // There may be none.
	d.State = now.String()
	d.Head = now.head
	d.Exclude = string(exclude)
	d.Inner = filepath.ToSlash(s.inner())
	d.Format = FormatOf(now.tree)
	d.Refs, d.Tips, err = s.peel(ctx, d.Refs)
	if err != nil {
		return d, err
	}
	if s.lacksHistory() {
		d.Refs = ""
		d.Tips = nil
		if now.head != "" {
			d.Head, err = s.standIn(ctx, now.head)
		}
	}
	if d.Head != "" {
		d.Tips = append(d.Tips, d.Head)
	}
	slices.Sort(d.Tips)
	d.Tips = slices.Compact(d.Tips)
	return d, err
}

// FormatOf returns the format of the repository in which an object has this name.
func FormatOf(object string) string {
	if len(object) == 64 {
		return "sha256"
	}
	return "sha1"
}

// peel turns each ref into the commit that it leads to, and leaves out those that lead to none.
func (s *Store) peel(ctx context.Context, refs string) (peeled string, tips []string, err error) {
	var wanted strings.Builder
	for line := range strings.Lines(refs) {
		object, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		fmt.Fprintf(&wanted, "%s^{commit} %s\n", object, name)
	}
	out, err := s.run(ctx, wanted.String(), "cat-file", "--batch-check=%(objectname) %(rest)")
	for line := range strings.Lines(out) {
		if object, _, _ := strings.Cut(line, " "); IsObject(object) {
			peeled += line
			tips = append(tips, object)
		}
	}
	return strings.TrimSuffix(peeled, "\n"), tips, err
}

// lacksHistory reports whether the user's repository is a shallow or a partial clone, whose commits
// no remote would accept.
func (s *Store) lacksHistory() bool {
	return exists(filepath.Join(s.git.Common(), "shallow")) || s.isPartialClone()
}

func (s *Store) isPartialClone() bool {
	packs, _ := os.ReadDir(filepath.Join(s.git.Common(), "objects", "pack")) // There may be none.
	return slices.ContainsFunc(packs, func(pack os.DirEntry) bool { return filepath.Ext(pack.Name()) == ".promisor" })
}

// standIn returns a commit with the files of head and no parent. It is the same each time.
func (s *Store) standIn(ctx context.Context, head string) (string, error) {
	tree, err := s.run(ctx, "", "rev-parse", head+"^{tree}")
	if err != nil {
		return "", err
	}
	const who = " glmflow <glmflow@localhost> 0 +0000\n"
	text := "tree " + tree + "author" + who + "committer" + who + "\nThe files of " + head + ", without its history\n"
	commit, err := s.run(ctx, text, "hash-object", "-w", "-t", "commit", "--stdin")
	return strings.TrimSpace(commit), err
}

// Adopt takes the state made, which another machine has made of the state from, as the role's own,
// and returns it. Its objects must be in the store. strays are the inner repositories that were
// filled there.
func (c *Checkout) Adopt(ctx context.Context, from, made string, strays []string) (string, error) {
	_, _, isState := Trees(made)
	leadsOut := func(dir string) bool { return !filepath.IsLocal(dir) }
	if !isState || slices.ContainsFunc(strays, leadsOut) {
		return "", fmt.Errorf("the state of %s is malformed", c.title())
	}
	if err := os.MkdirAll(c.home, 0o700); err != nil {
		return "", err
	}
	was, now := parseState(from), parseState(made)
	// Reading a tree refuses the paths that git would never check out, such as those in .git.
	scratch := c.indexOf(c.home, filepath.Join(c.home, "trial"))
	defer func() { _ = os.Remove(scratch.Index) }()
	for _, tree := range slices.Compact([]string{now.base, now.tree}) {
		if tree == was.base || tree == was.tree {
			continue
		}
		if _, err := scratch.run(ctx, "read-tree", tree); err != nil {
			return "", fmt.Errorf("the files of %s cannot be taken in: %w", c.title(), err)
		}
	}
	was.base = now.base
	was.tree = now.tree
	c.record.State = was.String()
	c.record.Strays = append(c.record.Strays, strays...)
	slices.Sort(c.record.Strays)
	c.record.Strays = slices.Compact(c.record.Strays)
	return c.record.State, c.save()
}

// A Site is where a worker makes a checkout.
type Site struct {
	// Home is a folder for the checkout alone.
	Home string
	// Store is a bare repository that has the objects of the state.
	Store string
	// History is a bare repository that has the commits which the Repository names.
	History string
}

// Replicate returns a checkout on a machine that does not have the workspace, and the state to enter
// it with. w is the folder that its set-up copies from, and settings lists that machine's files of
// git settings.
func Replicate(
	ctx context.Context, w *workspace.Workspace, settings []string,
	site Site, role string, from Repository, made string,
) (*Checkout, string, error) {
	if err := from.check(); err != nil {
		return nil, "", err
	}
	base, tree, ok := Trees(made)
	if !ok {
		return nil, "", errors.New("the state of the checkout is malformed")
	}
	git := workspace.GitFolders{Repository: []string{site.History}, Settings: settings}
	store := &Store{w: w, git: git, dir: site.Store, format: from.Format, stated: &from}
	checkout := &Checkout{Store: store, home: site.Home, record: record{Role: role}}
	return checkout, state{head: from.Head, base: base, tree: tree}.String(), store.initializeOwn(ctx)
}

// checkInner refuses a state in which a link stands where the workspace should be.
func (c *Checkout) checkInner() error {
	top, topErr := workspace.Root(c.index().Folder)
	inner, innerErr := workspace.Root(filepath.Join(top, c.inner()))
	if err := errors.Join(topErr, innerErr); err != nil || sandbox.Holds(top, inner) {
		return err
	}
	return errors.New("the workspace's folder is a link that leads out of the checkout")
}

// Checkpoint stores the folder's files, and returns their state.
func (c *Checkout) Checkpoint(ctx context.Context) (string, error) {
	tree, err := c.index().tree(ctx)
	if err != nil {
		return "", fmt.Errorf("record the checkout of %s: %w", c.title(), err)
	}
	now := parseState(c.record.State)
	now.tree = tree
	return now.String(), nil
}

// Strays returns what a replica holds and no state can: its inner repositories, and the refs with side work.
func (c *Checkout) Strays(ctx context.Context) (dirs, refs []string, err error) {
	dirs, err = c.changedInnerRepositories(ctx)
	return dirs, c.sideWork(ctx, parseState(c.record.State)), err
}
