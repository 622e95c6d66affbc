package worktree

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/workspace"
)

// RunDir returns the folder that holds a run's checkouts. With an empty run, it is the folder of all.
func RunDir(stateDir, run string) string { return filepath.Join(stateDir, "worktrees", run) }

// A Checkout is one role's. Use it from one goroutine.
type Checkout struct {
	// Store holds the checkout's states.
	*Store
	// runID is the run that the role belongs to.
	runID string
	// home holds the folder of files, its index and the record. Agents are given only the first.
	home string
	// record is as it was last read, with the changes that save has yet to write.
	record record
}

// A record says what a checkout's folder holds. It is all that is needed to clean up after a crash.
type record struct {
	// Workspace is the root of the user's workspace.
	Workspace string
	// Role is the node that opened the role.
	Role string
	// Name is the role's name, which may be empty.
	Name string
	// Ready says that the folder is whole, and holds State with what Node has done to it since.
	Ready bool
	// State is the last one that was recorded or checked out.
	State string
	// Node is the last one that worked in the folder.
	Node string
	// SetUp lists the inner repositories that the set-up has filled.
	SetUp []string
	// Strays lists the inner repositories that agents have filled on workers, where their files were left.
	Strays []string
	// Kept is the commit that the role's branch was last given.
	Kept string
}

// Checkout returns the checkout of a role. Its folder may not exist yet.
func (s *Store) Checkout(run string, role facade.Checkout) *Checkout {
	c := &Checkout{Store: s, runID: run, home: filepath.Join(RunDir(s.stateDir, run), slug(role.Role))}
	c.record, _ = readRecord(c.home) // Without one, the folder is made anew.
	c.record.Workspace = s.w.Root()
	c.record.Role = role.Role
	c.record.Name = role.Name
	return c
}

// slug makes text fit to name a folder or a branch.
func slug(text string) string {
	return strings.Trim(regexp.MustCompile(`[^\pL\pN_]+`).ReplaceAllString(text, "-"), "-")
}

func readRecord(home string) (r record, err error) {
	data, err := os.ReadFile(filepath.Join(home, "record.json"))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

// save writes the record.
func (c *Checkout) save() error {
	data, _ := json.Marshal(c.record) // It is plain data.
	if err := os.MkdirAll(c.home, 0o700); err != nil {
		return err
	}
	return writeFile(filepath.Join(c.home, "record.json"), data, 0o600)
}

func (c *Checkout) index() index {
	return c.indexOf(filepath.Join(c.home, "files"), filepath.Join(c.home, "index"))
}

func (c *Checkout) isReady() bool { return c.record.Ready && exists(c.index().Folder) }

// Enter makes the folder hold the state from for a node to work on, unless that node was at work
// there already. An empty state means the workspace as it is now. It returns the checkout's
// counterpart of the workspace, and the folders that git needs there.
func (c *Checkout) Enter(
	ctx context.Context, node, from string, needs config.Worktree,
) (*workspace.Workspace, workspace.GitFolders, error) {
	if err := c.prepare(ctx, node, from, needs); err != nil {
		return nil, workspace.GitFolders{}, fmt.Errorf("prepare the checkout of %s: %w", c.title(), err)
	}
	top := c.index().Folder
	git := workspace.GitFolders{
		Repository: []string{filepath.Join(top, ".git")},
		Borrowed:   append([]string{top, filepath.Join(c.git.Common(), "objects")}, c.git.Borrowed...),
		Settings:   c.git.Settings,
	}
	w, err := c.w.At(filepath.Join(top, c.inner()))
	return w, git, err
}

// prepare brings the folder to a state, and notes that a node works there.
func (c *Checkout) prepare(ctx context.Context, node, from string, needs config.Worktree) error {
	var err error
	switch {
	case !c.isReady():
		err = c.create(ctx, parseState(from), needs)
	case c.record.Node != node && from != "" && from != c.record.State:
		// Work that was reused from another run never ran in this folder, so the folder is behind.
		err = c.index().checkOut(ctx, parseState(from).tree)
		c.record.State = from
	}
	c.record.Node = node
	if err != nil {
		return err
	}
	return c.save()
}

// title names the role in messages.
func (c *Checkout) title() string { return cmp.Or(c.record.Name, c.record.Role) }

// create makes the folder anew, with the files of a state, a repository of its own and the user's set-up.
func (c *Checkout) create(ctx context.Context, want state, needs config.Worktree) (err error) {
	files := c.index()
	dir := filepath.Join(files.Folder, c.inner())
	c.record.Ready = false
	if err := errors.Join(c.save(), c.discard(), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	// fresh says that the role has done no work yet.
	fresh := want.tree == ""
	if c.stated != nil {
		fresh = want.base == want.tree
	} else if fresh {
		want, err = c.cutAfterMerges(ctx)
		if err != nil {
			return err
		}
	}
	if err := files.checkOut(ctx, want.tree); err != nil {
		return err
	}
	if err := c.makeRepository(ctx, want.head); err != nil {
		return err
	}
	if c.stated != nil {
		if err := c.checkInner(); err != nil {
			return err
		}
	}
	if err := c.setUp(ctx, dir, needs); err != nil {
		return err
	}
	c.record.SetUp = nil
	if needs.Setup != "" || needs.Copy != nil {
		want, err = c.discountSetUp(ctx, want, fresh)
		if err != nil {
			return err
		}
	}
	c.record.State = want.String()
	c.record.Ready = true
	return nil
}

// discountSetUp keeps what the set-up has changed from counting as the role's work, and returns the
// folder's state. For a fresh role the changes become part of the base. Otherwise the state has
// them already, and is checked out over them.
func (c *Checkout) discountSetUp(ctx context.Context, want state, fresh bool) (_ state, err error) {
	files := c.index()
	c.record.SetUp, err = c.innerRepositories(ctx)
	if err != nil {
		return want, err
	}
	if err := files.keepIgnored(ctx); err != nil {
		return want, err
	}
	tree, err := files.tree(ctx)
	if err != nil {
		return want, err
	}
	if fresh {
		return state{head: want.head, base: tree, tree: tree}, nil
	}
	return want, files.checkOut(ctx, want.tree)
}

// cutAfterMerges records the user's working tree at a moment when no merge is half written.
func (s *Store) cutAfterMerges(ctx context.Context) (state, error) {
	unlock, err := s.lockWhole(ctx)
	if err != nil {
		return state{}, err
	}
	defer unlock()
	return s.cut(ctx)
}

// makeRepository gives the folder a repository of its own, on the commit head and with the user's
// branches. So git status there shows the user's uncommitted edits as uncommitted.
func (c *Checkout) makeRepository(ctx context.Context, head string) error {
	top := c.index().Folder
	users, err := c.repository(ctx)
	if err != nil {
		return err
	}
	if err := c.initialize(ctx, filepath.Join(top, ".git"), refFiles(users, head), top); err != nil {
		return err
	}
	for line := range strings.Lines(users.Settings) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if _, err := c.users(ctx, "-C", top, "config", "--", key, value); err != nil {
			return err
		}
	}
	if head == "" {
		return nil
	}
	_, err = c.users(ctx, "-C", top, "read-tree", head)
	return err
}

// refFiles returns, by path, the files of a git folder that has the user's refs and is on the commit head.
func refFiles(users Repository, head string) map[string]string {
	files := map[string]string{}
	if users.Refs != "" {
		files["packed-refs"] = users.Refs + "\n"
	}
	if users.Branch == "" && head != "" {
		files["HEAD"] = head + "\n"
		return files
	}
	files["HEAD"] = "ref: " + cmp.Or(users.Branch, "refs/heads/main") + "\n"
	if head != "" {
		files[users.Branch] = head + "\n"
	}
	return files
}

// setUp does in dir what [worktree] in the settings asks for: it copies files, and runs a command.
func (c *Checkout) setUp(ctx context.Context, dir string, needs config.Worktree) error {
	for _, pattern := range needs.Copy {
		if err := c.copyMatches(pattern, dir); err != nil {
			return fmt.Errorf("copy %s, as [worktree] in the settings says: %w", pattern, err)
		}
	}
	if needs.Setup == "" {
		return nil
	}
	there, err := c.w.At(dir)
	if err != nil {
		return err
	}
	output := &workspace.Tail{Limit: 2000}
	command := workspace.Shell(needs.Setup)
	command.Stdout = output
	command.Stderr = output
	command.Timeout = setupTimeout
	command.Env = []string{"GLMFLOW_WORKSPACE=" + c.w.Root()}
	code, err := there.Run(ctx, command)
	if err != nil || code == 0 {
		return err
	}
	const failed = "the setup under [worktree] in the settings, `%s`, exited with %d; mend it, and resume\n%s"
	return errors.New(strings.TrimSpace(fmt.Sprintf(failed, needs.Setup, code, output)))
}

const setupTimeout = 30 * time.Minute

// copyMatches copies what a glob matches in the user's workspace to dir.
func (c *Checkout) copyMatches(pattern, dir string) error {
	pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/")
	names, err := doublestar.Glob(os.DirFS(c.w.Root()), pattern, doublestar.WithNoFollow())
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := copyMissing(filepath.Join(c.w.Root(), name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// copyMissing copies a file or a folder, and leaves what is there already.
func copyMissing(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		target := to + strings.TrimPrefix(path, from)
		if err != nil || entry.IsDir() && entry.Name() == ".git" {
			return cmp.Or(err, fs.SkipDir)
		}
		if _, missing := os.Lstat(target); missing == nil || entry.IsDir() {
			return nil
		}
		content, err := readContent(path)
		if err != nil || content.mode == "" {
			return nil //nolint:nilerr // A socket or a pipe is not copied, nor what may not be read.
		}
		return content.write(target, false)
	})
}

// Snapshot records the folder as it is now, and returns its state and the paths in the workspace
// that differ from the base.
func (c *Checkout) Snapshot(ctx context.Context) (string, []string, error) {
	now, err := c.Checkpoint(ctx)
	if err != nil {
		return "", nil, err
	}
	c.record.State = now
	paths, err := c.Changed(ctx, c.record.State)
	return c.record.State, paths, errors.Join(err, c.save())
}

// Changed returns the paths in the workspace at which a state differs from its base.
func (s *Store) Changed(ctx context.Context, of string) ([]string, error) {
	changes, err := s.changes(ctx, parseState(of))
	var paths []string
	for _, change := range changes {
		paths = append(paths, filepath.Join(s.git.Top, change.path))
	}
	return s.w.Names(paths...), err
}

// Diff returns the patch of what a state has not merged.
func (s *Store) Diff(ctx context.Context, of string) (string, error) {
	now := parseState(of)
	if now.base == now.tree {
		return "", nil
	}
	prefix := strings.TrimPrefix(filepath.ToSlash(s.inner())+"/", "./")
	return s.recorder().Patch(ctx, now.base, now.tree, workspace.MaxRecorderOutput, "--relative="+prefix)
}

// discard removes the folder, with the read-only folders that builds leave, and its index.
func (c *Checkout) discard() error {
	files := c.index()
	return errors.Join(workspace.RemoveAll(files.Folder), os.RemoveAll(files.Index), os.RemoveAll(files.ignoredFile()))
}
