package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Merged is how a merge went. Its paths are relative to the workspace.
type Merged struct {
	Merged    bool     `json:"merged"`
	Files     []string `json:"files"`
	Conflicts []string `json:"conflicts"`
}

// A step replaces one file of the user's. A list of them is a merge's intent.
type step struct {
	Path     string
	From, To entry
}

// pendingFile holds the steps of the merge that is being written.
func pendingFile(storeDir string) string { return filepath.Join(storeDir, "merging.json") }

// IsMerging reports whether a merge into a workspace is being written, or was cut short.
func IsMerging(stateDir, root string) bool {
	_, err := os.Stat(pendingFile(StoreDir(stateDir, root)))
	return err == nil
}

// Recover takes back a merge that a kill cut short, and reports whether there was one. A resume does it again.
func (s *Store) Recover(ctx context.Context) (found bool, err error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	return s.takeBack(ctx)
}

func (s *Store) takeBack(ctx context.Context) (found bool, err error) {
	var steps []step
	data, err := os.ReadFile(pendingFile(s.dir))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err == nil {
		err = json.Unmarshal(data, &steps)
	}
	if err == nil {
		err = s.carryOut(context.WithoutCancel(ctx), reversed(steps))
	}
	if err != nil {
		return true, fmt.Errorf("take back the merge that was interrupted: %w", err)
	}
	return true, os.Remove(pendingFile(s.dir))
}

// lockWhole also does what Recover does, so that nothing builds on half of a merge.
func (s *Store) lockWhole(ctx context.Context) (unlock func(), err error) {
	if unlock, err = s.lock(ctx); err != nil {
		return nil, err
	}
	if _, err := s.takeBack(ctx); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Merge brings what a state has changed into the workspace, all of it or nothing, and returns the state after that.
// It calls record with its intent before it writes. earlier is that of an attempt that did not end.
func (c *Checkout) Merge(ctx context.Context, of, earlier string, record func(intent string) error) (result Merged, after string, err error) {
	unlock, err := c.lockWhole(ctx)
	if err != nil {
		return result, "", err
	}
	defer unlock()
	var begun []step
	if earlier != "" {
		if err := json.Unmarshal([]byte(earlier), &begun); err != nil {
			return result, "", err
		}
	}
	now := parseState(of)
	steps, result, err := c.plan(ctx, now)
	if err != nil {
		return result, "", err
	}
	// From here on a stop has to wait.
	if ctx = context.WithoutCancel(ctx); !result.Merged {
		return result, of, c.carryOut(ctx, reversed(begun))
	}
	if len(steps) > 0 {
		intent, _ := json.Marshal(append(begun, steps...)) // It is text.
		if err := record(string(intent)); err != nil {
			return result, "", err
		}
		if err := c.write(ctx, steps); err != nil {
			return result, "", fmt.Errorf("merge %s: %w", c.title(), err)
		}
	}
	if now.base = now.tree; parseState(c.record.State).tree == now.tree || !c.isReady() {
		c.record.State = now.String()
	}
	return result, now.String(), c.save()
}

func reversed(steps []step) (back []step) {
	for _, s := range slices.Backward(steps) {
		back = append(back, step{s.Path, s.To, s.From})
	}
	return back
}

// plan writes nothing to the workspace. Its steps remove files before they make any, so that a file can give way to a folder.
func (c *Checkout) plan(ctx context.Context, of state) (steps []step, result Merged, err error) {
	result = Merged{Files: []string{}, Conflicts: []string{}}
	changes, err := c.changes(ctx, of)
	if err != nil {
		return nil, result, err
	}
	removed := map[string]bool{}
	for _, change := range changes {
		removed[filepath.Join(c.git.Top, change.path)] = change.to.Mode == ""
	}
	var writes []step
	for _, change := range changes {
		path := filepath.Join(c.git.Top, change.path)
		name, _ := filepath.Rel(c.w.Root(), path) // Both are absolute.
		s, clean, err := c.planFile(ctx, change, removed)
		switch {
		case err != nil:
			return nil, result, fmt.Errorf("merge %s: %w", change.path, err)
		case !clean || !sandbox.Holds(c.w.Root(), path):
			result.Conflicts = append(result.Conflicts, filepath.ToSlash(name))
		case s.From != s.To && s.To.Mode == "":
			steps = append(steps, s)
		case s.From != s.To:
			writes = append(writes, s)
		}
		result.Files = append(result.Files, filepath.ToSlash(name))
	}
	inner := c.record.Strays
	if c.isReady() {
		if inner, err = c.innerRepositories(ctx); err != nil {
			return nil, result, err
		}
	}
	for _, dir := range inner {
		name, _ := filepath.Rel(c.w.Root(), filepath.Join(c.git.Top, dir)) // Both are absolute.
		if name = filepath.ToSlash(name); !slices.Contains(result.Conflicts, name) {
			result.Conflicts = append(result.Conflicts, name)
		}
	}
	if result.Merged = len(result.Conflicts) == 0; !result.Merged {
		result.Files = []string{}
	}
	return append(steps, writes...), result, nil
}

func (c *Checkout) planFile(ctx context.Context, change change, removed map[string]bool) (s step, clean bool, err error) {
	path := filepath.Join(c.git.Top, change.path)
	blocked := obstacle(c.git.Top, path)
	if blocked != "" && !removed[blocked] && change.to.Mode != "" {
		return s, false, nil
	}
	base, baseErr := c.load(ctx, change.from)
	theirs, theirErr := c.load(ctx, change.to)
	var ours content
	if blocked == "" {
		ours, err = readContent(path)
	}
	if ours.mode == modeOther && (isEmptied(path, removed) || theirs.mode == "" && base.mode != modeOther && hasWritesBelow(path, removed)) {
		ours = content{}
	}
	switch err = errors.Join(baseErr, theirErr, err); {
	case err != nil || theirs.mode == modeOther || ours.mode == modeOther:
		return s, false, err
	case ours.equal(theirs):
		return s, true, nil
	case ours.equal(base):
		return step{change.path, change.from, change.to}, true, nil
	case !ours.isFile() || !theirs.isFile() || !base.isFile():
		return s, false, nil
	}
	merged := content{mode: ours.mode}
	if ours.mode == base.mode {
		merged.mode = theirs.mode
	}
	if merged.data, clean, err = c.mergeText(ctx, ours.data, base.data, theirs.data); !clean || err != nil {
		return s, false, err
	}
	s.Path = change.path
	if s.From, err = c.keep(ctx, ours); err == nil {
		s.To, err = c.keep(ctx, merged)
	}
	return s, true, err
}

// obstacle returns a file or a link that stands where path needs a folder. Nothing is written through a link.
func obstacle(top, path string) (found string) {
	for dir := filepath.Dir(path); len(dir) > len(top); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			found = dir
		}
	}
	return found
}

// isEmptied reports whether dir is a folder whose files the merge removes, all of them.
func isEmptied(dir string, removed map[string]bool) bool {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !removed[path] {
			return fs.ErrExist
		}
		return err
	}) == nil && hasBelow(dir, removed, true)
}

// hasWritesBelow reports whether the merge puts a folder in the place of the file at path, as an earlier attempt may have.
func hasWritesBelow(path string, removed map[string]bool) bool { return hasBelow(path, removed, false) }

func hasBelow(dir string, removed map[string]bool, want bool) bool {
	for path, isRemoved := range removed {
		if isRemoved == want && strings.HasPrefix(path, dir+string(filepath.Separator)) {
			return true
		}
	}
	return false
}

// mergeText merges line by line. Binary files never merge.
func (c *Checkout) mergeText(ctx context.Context, versions ...[]byte) (merged []byte, clean bool, err error) {
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, data := range versions {
		path := filepath.Join(c.dir, fmt.Sprint("merging-", i))
		defer func() { _ = os.Remove(path) }()
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return nil, false, err
		}
		args = append(args, path)
	}
	out, err := c.run(ctx, "", args...)
	if workspace.GitExitCode(err) != 0 {
		return nil, false, nil
	}
	return []byte(out), err == nil, err
}

// write carries out all of the steps, or none.
func (s *Store) write(ctx context.Context, steps []step) error {
	data, _ := json.Marshal(steps) // It is text.
	if err := writeFile(pendingFile(s.dir), data, 0o600); err != nil {
		return err
	}
	if err := s.carryOut(ctx, steps); err != nil {
		_, backErr := s.takeBack(ctx)
		return errors.Join(err, backErr)
	}
	return os.Remove(pendingFile(s.dir))
}

// carryOut takes each step whose file is as the step expects.
func (s *Store) carryOut(ctx context.Context, steps []step) error {
	for _, next := range steps {
		path := filepath.Join(s.git.Top, next.Path)
		_ = os.Remove(stagedName(path)) // A kill may have left it.
		from, fromErr := s.load(ctx, next.From)
		to, toErr := s.load(ctx, next.To)
		now, err := readContent(path)
		if err := errors.Join(fromErr, toErr, err); err != nil {
			return err
		} else if !now.equal(from) || obstacle(s.git.Top, path) != "" {
			continue
		}
		if err := to.write(path, true); err != nil {
			return err
		}
		// Git knows no empty folders, so those that a removal leaves go too.
		for dir := filepath.Dir(path); to.mode == "" && len(dir) > len(s.w.Root()) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return nil
}
