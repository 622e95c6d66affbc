package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/workspace"
)

// Needs is what the remaining runs of a workspace may ask of its store.
type Needs struct {
	// Runs holds their ids.
	Runs map[string]bool
	// States holds those that their events name.
	States []string
	// Intents holds those of their merges.
	Intents []string
}

// Trim deletes from the store at dir all that no run needs, and returns how many bytes that freed. w
// only runs git. needs is called while nothing can be cut or merged, and returns nil if a run is at work.
func Trim(
	ctx context.Context, w *workspace.Workspace, stateDir, dir string, needs func() (*Needs, error),
) (int64, error) {
	s := &Store{w: w, stateDir: stateDir, dir: dir}
	unlock, err := s.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	began := time.Now()
	needed, err := needs()
	if err != nil || needed == nil {
		return 0, err
	}
	if err := os.MkdirAll(filepath.Join(s.ownObjects(), "pack"), 0o700); err != nil {
		return 0, err
	}
	before := sizeOf(dir)
	objects, err := s.neededObjects(ctx, needed)
	if err != nil {
		return 0, err
	}
	// The index of the last cut names objects, and would keep git from storing them again.
	if err := os.RemoveAll(filepath.Join(dir, "index")); err != nil {
		return 0, err
	}
	if err := s.keepOnly(ctx, objects, began); err != nil {
		return 0, err
	}
	s.dropNotes(needed.Runs, setOf(objects))
	return max(0, before-sizeOf(dir)), nil
}

// neededObjects lists all that the needs, the checkouts that are left and the store's refs lead to.
func (s *Store) neededObjects(ctx context.Context, needed *Needs) ([]string, error) {
	states, roots := s.needsOfCheckouts(ctx)
	pending, _ := os.ReadFile(pendingFile(s.dir)) // Most stores have none.
	for _, text := range append(states, needed.States...) {
		roots = append(roots, parseState(text).objects()...)
	}
	for _, intent := range append(needed.Intents, string(pending)) {
		var steps []step
		_ = json.Unmarshal([]byte(intent), &steps) // What is no intent has no steps.
		for _, step := range steps {
			roots = append(roots, step.From.Blob, step.To.Blob)
		}
	}
	commits, err := s.ownAncestors(ctx, roots)
	if err != nil {
		return nil, err
	}
	objects, err := listObjects(ctx, s.recorder(), joinLines("", append(roots, commits...)...), "--no-walk")
	if err != nil {
		return nil, err
	}
	// The refs are those of the dispatches to workers that a stopped run waits for.
	ofWorkers, err := listObjects(ctx, s.recorder(), "", "--all")
	return append(objects, ofWorkers...), err
}

// needsOfCheckouts returns the states of the folders that are left of the store's workspace, and the
// trees that their indexes hold.
func (s *Store) needsOfCheckouts(ctx context.Context) (states, trees []string) {
	runs, _ := os.ReadDir(RunDir(s.stateDir, "")) // There may be none.
	for _, run := range runs {
		homes, _ := os.ReadDir(RunDir(s.stateDir, run.Name()))
		for _, home := range homes {
			c := &Checkout{Store: s, home: filepath.Join(RunDir(s.stateDir, run.Name()), home.Name())}
			r, err := readRecord(c.home)
			if err != nil || StoreDir(s.stateDir, r.Workspace) != s.dir {
				continue
			}
			states = append(states, r.State, r.KeptState)
			tree, _ := c.index().WriteTree(ctx) // The folder may be gone.
			trees = append(trees, tree)
		}
	}
	return states, trees
}

// ownAncestors returns the commits among the store's own objects that some of the roots lead to.
func (s *Store) ownAncestors(ctx context.Context, roots []string) (ancestors []string, err error) {
	own := s.alone(s.recorder())
	list := []string{"cat-file", "--buffer", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)"}
	all, err := own.Git(ctx, workspace.Command{Args: list})
	if err != nil {
		return nil, err
	}
	var commits []string
	for line := range strings.Lines(all) {
		if name, isCommit := strings.CutPrefix(strings.TrimSpace(line), "commit "); isCommit {
			commits = append(commits, name)
		}
	}
	// git's own walk would fail at the first parent that is missing.
	lines, err := s.run(ctx, joinLines("", commits...), "rev-list", "--no-walk", "--parents", "--stdin")
	parents := map[string][]string{}
	for line := range strings.Lines(lines) {
		names := strings.Fields(line)
		parents[names[0]] = names[1:]
	}
	for waiting := append([]string{}, roots...); len(waiting) > 0; waiting = waiting[1:] {
		if next, isNew := parents[waiting[0]]; isNew {
			delete(parents, waiting[0])
			ancestors = append(ancestors, waiting[0])
			waiting = append(waiting, next...)
		}
	}
	return ancestors, err
}

// keepOnly puts those of the objects that the store has into one pack, and deletes all its other
// files of objects that were there at a time.
func (s *Store) keepOnly(ctx context.Context, objects []string, before time.Time) error {
	kept := ""
	if len(objects) > 0 {
		var err error
		kept, err = pack(ctx, s.borrowing(s.recorder()), s.ownObjects(), objects)
		if err != nil {
			return err
		}
	}
	remove := func(path string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() || found.Name() == "alternates" || kept != "" && strings.HasPrefix(path, kept) {
			return err
		}
		if info, err := found.Info(); err != nil || info.ModTime().After(before) {
			return err
		}
		return os.Remove(path)
	}
	others := filepath.Join(s.dir, "objects")
	return errors.Join(filepath.WalkDir(s.ownObjects(), remove), filepath.WalkDir(others, remove))
}

// dropNotes deletes the claims of the runs that are gone, and what is noted of objects that are.
func (s *Store) dropNotes(runs, objects map[string]bool) {
	for _, path := range s.claimFiles() {
		if !runs[readClaim(path).Run] {
			_ = os.Remove(path) // The next prune tries again.
		}
	}
	files, _ := os.ReadDir(s.cleanedFile("")) // There may be none.
	for _, file := range files {
		if !objects[file.Name()] {
			_ = os.Remove(s.cleanedFile(file.Name()))
		}
	}
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := found.Info(); err == nil && !found.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}
