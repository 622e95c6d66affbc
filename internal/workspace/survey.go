package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/glmflow/glmflow/internal/workspace/versions"
)

const (
	// Past either of these, a workspace is not surveyed whole.
	maxSurveyFiles = 200_000
	maxSurveyBytes = 4 << 30
	// A file that was written this recently may be written again within the same tick of its clock.
	settleTime = 2 * time.Second
)

// A Surveyor tells what a workspace's files hold, by digests. It reads a file again only if its
// size, time or mode has changed, and copies those that git does not ignore to a store, if given one.
// It is safe for concurrent use.
type Surveyor struct {
	// w is the workspace that it looks at.
	w *Workspace
	// skip is a folder that is not the user's work, with a slash.
	skip string
	// output is the digest of the files that take this process's output.
	output string
	// outputs are those files.
	outputs []fs.FileInfo

	// trees lets one Tree run at a time, and guards tooLarge. Files does not wait for it.
	trees sync.Mutex
	// tooLarge says that a Tree has passed a limit.
	tooLarge bool
	// private holds the first Tree's Ignored, and is nil until then. Those files are never copied,
	// even if the rules change.
	private atomic.Pointer[map[string]bool]

	// mu guards known.
	mu sync.Mutex
	// known holds each file that has been looked at, by path.
	known map[string]*surveyed
}

// A surveyed is what is known of one file.
type surveyed struct {
	// mu guards the rest, and is held while the file is read.
	mu sync.Mutex
	fileState
}

type fileState struct {
	// info has the size, time and mode that it had when it was read.
	info fs.FileInfo
	// digest is of what it held then.
	digest string
	// settled says that the file was old enough for any later write to change its time.
	settled bool
	// rewritten says that it was written again with the same bytes, which Tree has yet to tell.
	rewritten bool
	// listed says that a Tree has found it.
	listed bool
	// kept says that a store has been given this version, if it can be.
	kept bool
}

// Surveyor returns one that leaves out the folder skip, and gives the digest output to a file that
// this process's output goes to.
func (w *Workspace) Surveyor(skip, output string) *Surveyor {
	return &Surveyor{
		w:       w,
		skip:    w.folderPrefix(skip),
		output:  output,
		outputs: ownOutputs(),
		known:   map[string]*surveyed{},
	}
}

// folderPrefix returns what the paths below dir start with, or "" if dir is not in the workspace.
func (w *Workspace) folderPrefix(dir string) string {
	if inside, err := w.Resolve(dir); err == nil {
		return w.Rel(inside) + "/"
	}
	return ""
}

func ownOutputs() (infos []fs.FileInfo) {
	for _, file := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := file.Stat(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
}

func isAmong(info fs.FileInfo, files []fs.FileInfo) bool {
	for _, file := range files {
		if os.SameFile(info, file) {
			return true
		}
	}
	return false
}

// Files adds the digests of those of the named files that exist, and that digests lacks.
func (s *Surveyor) Files(ctx context.Context, digests map[string]string, names []string, keep *versions.Store) error {
	for _, name := range names {
		if digests[name] != "" {
			continue
		}
		info, err := os.Lstat(filepath.Join(s.w.root, name))
		if err != nil || info.IsDir() {
			continue
		}
		if digests[name], err = s.digestOfNamed(ctx, name, info, keep); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// digestOfNamed looks at a file that no Tree need have found, and which git may ignore.
func (s *Surveyor) digestOfNamed(
	ctx context.Context, name string, info fs.FileInfo, keep *versions.Store,
) (string, error) {
	file := s.file(name)
	file.mu.Lock()
	defer file.mu.Unlock()
	if keep != nil && !file.listed {
		// Asking git takes a process, so it is asked last, and once for each version.
		isDecided := file.isAs(info) || s.private.Load() == nil || s.isPrivate(name)
		if isDecided || s.w.IgnoredAmong(ctx, []string{name})[name] {
			keep = nil
		}
	}
	err := s.look(name, file, info, keep)
	return file.digest, err
}

// isPrivate reports whether a file is one that is never copied. It is for after the first Tree.
func (s *Surveyor) isPrivate(name string) bool {
	private := *s.private.Load()
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if private[dir+"/"] || path.Base(dir) == ".git" {
			return true
		}
	}
	return private[name]
}

// A Tree is what a survey of a whole workspace finds.
type Tree struct {
	// Digests holds one for each file that git does not ignore.
	Digests map[string]string
	// Rewritten lists the files that were written since the last Tree, and hold the same.
	Rewritten []string
	// Ignored lists what was left out. Folders end with a slash.
	Ignored []string
	// Empty lists the folders with nothing in them, in the same way.
	Empty []string
}

// Tree surveys the whole workspace. For one with too many files, the error matches ErrTooLarge, now and later.
func (s *Surveyor) Tree(ctx context.Context, keep *versions.Store) (tree Tree, err error) {
	s.trees.Lock()
	defer s.trees.Unlock()
	if s.tooLarge {
		return tree, ErrTooLarge
	}
	var names []string
	skipped := func(name string, empty bool) {
		if empty {
			tree.Empty = append(tree.Empty, name)
		} else {
			tree.Ignored = append(tree.Ignored, name)
		}
	}
	if s.skip != "" {
		skipped(s.skip, false)
	}
	err = s.w.walk(ctx, "**", reach{links: true, skipped: skipped}, func(name string) error {
		if s.skip == "" || !strings.HasPrefix(name, s.skip) {
			names = append(names, name)
		}
		if len(names) > maxSurveyFiles {
			s.tooLarge = true
			return ErrTooLarge
		}
		return nil
	})
	if err != nil {
		return tree, err
	}
	infos, size := make([]fs.FileInfo, len(names)), int64(0)
	// It may be gone.
	inParallel(len(names), func(i int) { infos[i], _ = os.Lstat(s.w.root + string(filepath.Separator) + names[i]) })
	for _, info := range infos {
		if info != nil && info.Size() <= versions.MaxBytes {
			size += info.Size()
		}
	}
	if size > maxSurveyBytes {
		s.tooLarge = true
		return tree, ErrTooLarge
	}
	if s.private.Load() == nil {
		private := map[string]bool{}
		for _, name := range tree.Ignored {
			private[name] = true
		}
		s.private.Store(&private)
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	digests := make([]string, len(names))
	rewritten := make([]bool, len(names))
	inParallel(len(names), func(i int) {
		file := s.file(names[i])
		file.mu.Lock()
		defer file.mu.Unlock()
		file.listed = true
		if infos[i] != nil && ctx.Err() == nil {
			if err := s.look(names[i], file, infos[i], keep); err != nil {
				fail(err)
			}
		}
		digests[i] = file.digest
		rewritten[i] = file.rewritten
		file.rewritten = false
	})
	tree.Digests = make(map[string]string, len(names))
	for i, name := range names {
		if infos[i] != nil {
			tree.Digests[name] = digests[i]
		}
		if rewritten[i] {
			tree.Rewritten = append(tree.Rewritten, name)
		}
	}
	return tree, context.Cause(ctx)
}

// inParallel calls do for each number below n, on all cores.
func inParallel(n int, do func(i int)) {
	const least = 256
	share := max(least, n/runtime.GOMAXPROCS(0)+1)
	var workers sync.WaitGroup
	for from := 0; from < n; from += share {
		workers.Go(func() {
			for i := from; i < min(n, from+share); i++ {
				do(i)
			}
		})
	}
	workers.Wait()
}

func (s *Surveyor) file(name string) *surveyed {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.known[name]
	if file == nil {
		file = &surveyed{}
		s.known[name] = file
	}
	return file
}

// isAs reports whether the file seems not to have been written since it was looked at.
func (f *surveyed) isAs(info fs.FileInfo) bool {
	return f.info != nil && os.SameFile(f.info, info) && f.info.Size() == info.Size() &&
		f.info.ModTime().Equal(info.ModTime()) && f.info.Mode() == info.Mode()
}

// look brings what is known of a file up to date. The caller holds the file's lock.
func (s *Surveyor) look(name string, file *surveyed, info fs.FileInfo, keep *versions.Store) error {
	if isAmong(info, s.outputs) {
		file.fileState = fileState{digest: s.output}
		return nil
	}
	untouched := file.isAs(info)
	if untouched && file.settled && (file.kept || keep == nil) {
		return nil
	}
	settled := time.Since(info.ModTime()) > settleTime
	version, keepable := versions.Read(filepath.Join(s.w.root, name), info)
	digest := version.Digest()
	same := digest == file.digest
	if keep != nil && keepable && (!same || !file.kept) && !s.isPrivate(name) {
		if err := keep.Put(digest, version); err != nil {
			return fmt.Errorf("keep a copy of %s: %w", name, err)
		}
	}
	file.rewritten = same && (file.rewritten || !untouched)
	file.kept = keep != nil || same && file.kept
	file.info = info
	file.digest = digest
	file.settled = settled
	return nil
}
