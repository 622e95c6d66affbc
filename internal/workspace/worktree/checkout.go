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
	*Store
	runID string
	// home holds the files, their index and the record, of which agents are given only the first.
	home   string
	record record
}

// A record says what a checkout's folder holds. It is all that is needed to clean up after a crash.
type record struct {
	Workspace, Role, Name string
	// Ready says that the folder is whole, and holds State with what Node has done to it since.
	Ready       bool
	State, Node string
	// SetUp lists the inner repositories that the set-up has filled.
	SetUp []string
	// Strays lists those that agents have filled on workers, where their files were left.
	Strays []string
	// Kept is the commit that its branch was last given.
	Kept string
}

// Checkout returns that of a role. Its folder may not exist yet.
func (s *Store) Checkout(run string, role facade.Checkout) *Checkout {
	c := &Checkout{Store: s, runID: run, home: filepath.Join(RunDir(s.stateDir, run), slug(role.Role))}
	c.record, _ = readRecord(c.home) // Without one, the folder is made anew.
	c.record.Workspace, c.record.Role, c.record.Name = s.w.Root(), role.Role, role.Name
	return c
}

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

func (c *Checkout) save() error {
	data, err := json.Marshal(c.record)
	return errors.Join(err, os.MkdirAll(c.home, 0o700), writeFile(filepath.Join(c.home, "record.json"), data, 0o600))
}

func (c *Checkout) index() index {
	return index{c.Store, filepath.Join(c.home, "index"), filepath.Join(c.home, "files")}
}

func (c *Checkout) isReady() bool {
	_, err := os.Stat(c.index().folder)
	return c.record.Ready && err == nil
}

// Enter makes the folder hold a state for a node to work on, unless that node was at work there already. An
// empty state means the workspace as it is now. It returns the place that answers to the workspace, and what git needs there.
func (c *Checkout) Enter(ctx context.Context, node, from string, needs config.Worktree) (*workspace.Workspace, workspace.GitFolders, error) {
	top, inner := c.index().folder, c.inner()
	var err error
	switch want := parseState(from); {
	case !c.isReady():
		err = c.create(ctx, want, inner, needs)
	case c.record.Node != node && from != "" && from != c.record.State:
		// Work that was reused has brought the role further than its folder.
		_, err = c.index().run(ctx, "read-tree", "--reset", "-u", want.tree)
		c.record.State = from
	}
	if c.record.Node = node; err == nil {
		err = c.save()
	}
	if err != nil {
		return nil, workspace.GitFolders{}, fmt.Errorf("prepare the checkout of %s: %w", c.title(), err)
	}
	w, err := c.w.At(filepath.Join(top, inner))
	git := workspace.GitFolders{Repository: []string{filepath.Join(top, ".git")}, Settings: c.git.Settings}
	git.Borrowed = append([]string{top, filepath.Join(c.git.Common(), "objects")}, c.git.Borrowed...)
	return w, git, err
}

func (c *Checkout) title() string { return cmp.Or(c.record.Name, c.record.Role) }

func (c *Checkout) create(ctx context.Context, want state, inner string, needs config.Worktree) (err error) {
	files, fresh := c.index(), want.tree == ""
	c.record.Ready = false
	if err := errors.Join(c.save(), c.discard(), os.MkdirAll(filepath.Join(files.folder, inner), 0o700)); err != nil {
		return err
	}
	if c.stated != nil {
		fresh = want.base == want.tree
	} else if fresh {
		if want, err = c.cutAfterMerges(ctx); err != nil {
			return err
		}
	}
	if _, err := files.run(ctx, "read-tree", "--reset", "-u", want.tree); err != nil {
		return err
	}
	if err := c.makeRepository(ctx, want.head); err != nil {
		return err
	}
	if err := c.checkInner(); err != nil && c.stated != nil {
		return err
	}
	if err := c.setUp(ctx, filepath.Join(files.folder, inner), needs); err != nil {
		return err
	}
	// What the set-up changes is not the role's work.
	changes := needs.Setup != "" || needs.Copy != nil
	if c.record.SetUp = nil; changes {
		if c.record.SetUp, err = c.innerRepositories(ctx); err == nil {
			err = files.keepIgnored(ctx)
		}
		if err != nil {
			return err
		}
	}
	if changes && fresh {
		want.tree, err = files.tree(ctx)
		want.base = want.tree
	} else if changes {
		if _, err = files.tree(ctx); err == nil {
			_, err = files.run(ctx, "read-tree", "--reset", "-u", want.tree)
		}
	}
	c.record.State, c.record.Ready = want.String(), err == nil
	return err
}

func (s *Store) cutAfterMerges(ctx context.Context) (state, error) {
	unlock, err := s.lockWhole(ctx)
	if err != nil {
		return state{}, err
	}
	defer unlock()
	return s.cut(ctx)
}

// makeRepository gives the folder a git of its own, with the user's branches, so that their uncommitted edits show as that.
func (c *Checkout) makeRepository(ctx context.Context, head string) error {
	top := c.index().folder
	users, err := c.repository(ctx)
	if err != nil {
		return err
	}
	files := map[string]string{}
	if users.Refs != "" {
		files["packed-refs"] = users.Refs + "\n"
	}
	if branch := users.Branch; branch == "" && head != "" {
		files["HEAD"] = head + "\n"
	} else if files["HEAD"] = "ref: " + cmp.Or(branch, "refs/heads/main") + "\n"; head != "" {
		files[branch] = head + "\n"
	}
	if err := c.initialize(ctx, filepath.Join(top, ".git"), files, top); err != nil {
		return err
	}
	for line := range strings.Lines(users.Settings) {
		if key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); err == nil {
			_, err = c.users(ctx, "-C", top, "config", "--", key, value)
		}
	}
	if err == nil && head != "" {
		_, err = c.users(ctx, "-C", top, "read-tree", head)
	}
	return err
}

func (c *Checkout) setUp(ctx context.Context, dir string, needs config.Worktree) error {
	for _, pattern := range needs.Copy {
		names, err := doublestar.Glob(os.DirFS(c.w.Root()), strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/"), doublestar.WithNoFollow())
		for _, name := range names {
			if err == nil {
				err = copyMissing(filepath.Join(c.w.Root(), name), filepath.Join(dir, name))
			}
		}
		if err != nil {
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
	command, output := workspace.Shell(needs.Setup), &workspace.Tail{Limit: 2000}
	command.Stdout, command.Stderr, command.Timeout, command.Env = output, output, setupTimeout, []string{"GLMFLOW_WORKSPACE=" + c.w.Root()}
	code, err := there.Run(ctx, command)
	if err == nil && code != 0 {
		err = errors.New(strings.TrimSpace(fmt.Sprintf("the setup under [worktree] in the settings, `%s`, exited with %d; mend it, and resume\n%s", needs.Setup, code, output)))
	}
	return err
}

const setupTimeout = 30 * time.Minute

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

// Snapshot records the folder as it is now, and returns its state and the paths in the workspace that differ from the base.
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
	return s.run(ctx, "", "diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv", "--relative="+strings.TrimPrefix(filepath.ToSlash(s.inner())+"/", "./"), now.base, now.tree)
}

// discard removes the folder, with the read-only folders that builds leave.
func (c *Checkout) discard() error {
	return errors.Join(workspace.RemoveAll(c.index().folder), os.RemoveAll(c.index().file), os.RemoveAll(c.index().ignoredFile()))
}
