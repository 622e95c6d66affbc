package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/glmflow/glmflow/internal/workspace/versions"
)

const (
	// Past either of these, a workspace is not surveyed whole.
	maxSurveyFiles = 200_000
	maxSurveyBytes = 4 << 30
)

// A Surveyor tells what a workspace's files hold, by digests. It reads a file again only if its
// stamp has changed, and copies those that git does not ignore to a store, if given one. All the
// paths that it takes and gives are as Spell writes them. It is safe for concurrent use.
type Surveyor struct {
	// w is the workspace that it looks at.
	w *Workspace
	// output is the digest of the files that take this process's output.
	output string
	// outputs are those files.
	outputs []fs.FileInfo

	// staging is what GitState remembers.
	staging staging

	// trees lets one Tree run at a time, and guards listing and tooLarge. Files does not wait for it.
	trees sync.Mutex
	// listing has the names of the files.
	listing listing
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
	// stamp is from just before it was read.
	stamp stamp
	// digest is of what it held then.
	digest string
	// settled says that the file was old enough for any later write to change its stamp.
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
		listing: listing{w: w, skip: w.folderPrefix(skip)},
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
		if digests[name] != "" || !IsSpelled(name) {
			continue
		}
		digest, err := s.digestOfNamed(ctx, name, keep)
		if err != nil {
			return err
		}
		if digest != "" {
			digests[name] = digest
		}
	}
	return ctx.Err()
}

// digestOfNamed looks at a file that no Tree need have found, and which git may ignore.
func (s *Surveyor) digestOfNamed(ctx context.Context, name string, keep *versions.Store) (string, error) {
	path := Unspell(name)
	now := stampOf(filepath.Join(s.w.root, path))
	if now == (stamp{}) {
		return "", nil
	}
	file := s.file(name)
	file.mu.Lock()
	defer file.mu.Unlock()
	if !file.listed && (file.stamp == now || s.private.Load() == nil || s.isPrivate(name)) {
		keep = nil
	}
	if keep != nil && !file.listed {
		// Asking git takes a process, so it is asked last, and once for each version.
		ignored, err := s.w.IgnoredAmong(ctx, []string{path})
		if err != nil {
			return "", err
		}
		if ignored[path] {
			keep = nil
		}
	}
	if file.isAs(now, keep) {
		return file.digest, nil
	}
	err := s.look(name, file, keep)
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

// isAs reports whether a file with this stamp need not be read again, neither for its digest nor for a copy.
func (f *surveyed) isAs(now stamp, keep *versions.Store) bool {
	return f.stamp == now && f.settled && (f.kept || keep == nil)
}

// look reads a file, and brings what is known of it up to date. The caller holds the file's lock.
func (s *Surveyor) look(name string, file *surveyed, keep *versions.Store) error {
	path := filepath.Join(s.w.root, Unspell(name))
	began, now := time.Now(), stampOf(path)
	info, err := os.Lstat(path)
	if isFile := err == nil && !info.IsDir(); !isFile {
		file.fileState = fileState{listed: file.listed}
		return nil
	}
	if isAmong(info, s.outputs) {
		file.fileState = fileState{digest: s.output, listed: file.listed}
		return nil
	}
	version, keepable := versions.Read(path, info)
	digest := version.Digest()
	same := digest == file.digest
	if keep != nil && keepable && (!same || !file.kept) && !s.isPrivate(name) {
		if err := keep.Put(digest, version); err != nil {
			return fmt.Errorf("keep a copy of %s: %w", name, err)
		}
	}
	file.rewritten = same && (file.rewritten || !file.stamp.isSameWrite(now))
	file.kept = keep != nil || same && file.kept
	file.stamp = now
	file.digest = digest
	file.settled = now.isSettledAt(began)
	return nil
}
