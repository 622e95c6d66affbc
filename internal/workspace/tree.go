package workspace

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/glmflow/glmflow/internal/workspace/versions"
)

// batchFiles is the most files that a goroutine takes at a time.
const batchFiles = 256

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

// A batch is some of the files of one folder.
type batch struct {
	// dir is the folder's absolute path.
	dir string
	// files is a part of its listing.
	files []listedFile
	// stale holds those that have to be read.
	stale []*listedFile
	// bytes is the size of those that are small enough to be copied.
	bytes int64
}

// Tree surveys the whole workspace. For one with too many files, the error matches ErrTooLarge, now and later.
// If git will not say which files it ignores, the error matches ErrGitRefused.
func (s *Surveyor) Tree(ctx context.Context, keep *versions.Store) (Tree, error) {
	s.trees.Lock()
	defer s.trees.Unlock()
	if s.tooLarge {
		return Tree{}, ErrTooLarge
	}
	tree, err := s.tree(ctx, keep)
	if errors.Is(err, ErrTooLarge) {
		s.tooLarge = true
		s.listing = listing{}
	}
	return tree, err
}

func (s *Surveyor) tree(ctx context.Context, keep *versions.Store) (Tree, error) {
	if err := s.listing.update(ctx); err != nil {
		return Tree{}, err
	}
	tree, batches := s.listed()
	inParallel(batches, func(b *batch) { s.findStale(b, keep) })
	count, bytes := 0, int64(0)
	for _, b := range batches {
		count += len(b.files)
		bytes += b.bytes
	}
	if count > maxSurveyFiles || bytes > maxSurveyBytes {
		return Tree{}, ErrTooLarge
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
	inParallel(batches, func(b *batch) {
		if err := s.readStale(ctx, b, keep); err != nil {
			fail(err)
		}
	})
	tree.Digests = make(map[string]string, count)
	for _, b := range batches {
		for i := range b.files {
			tree.add(&b.files[i])
		}
	}
	return tree, context.Cause(ctx)
}

// listed returns a Tree with what the listing leaves out, and the files that it does not.
func (s *Surveyor) listed() (tree Tree, batches []*batch) {
	s.listing.root.visit(func(f *folder) {
		switch {
		case f.path == "":
		case f.ignored || f.unreadable:
			tree.Ignored = append(tree.Ignored, Spell(f.path))
		case f.empty:
			tree.Empty = append(tree.Empty, Spell(f.path))
		}
		for _, base := range f.ignoredFiles {
			tree.Ignored = append(tree.Ignored, Spell(f.path+base))
		}
		for files := range slices.Chunk(f.files, batchFiles) {
			batches = append(batches, &batch{dir: s.listing.abs(f), files: files})
		}
	})
	return tree, batches
}

// findStale takes the stamps of a batch's files.
func (s *Surveyor) findStale(b *batch, keep *versions.Store) {
	stampsIn(b.dir, b.files, func(file *listedFile, now stamp) {
		file.missing = now == stamp{}
		if file.missing {
			return
		}
		if now.size <= versions.MaxBytes {
			b.bytes += now.size
		}
		if file.known == nil {
			file.known = s.file(file.name)
		}
		file.known.mu.Lock()
		defer file.known.mu.Unlock()
		file.known.listed = true
		if !file.known.isAs(now, keep) {
			b.stale = append(b.stale, file)
		}
	})
}

func (s *Surveyor) readStale(ctx context.Context, b *batch, keep *versions.Store) error {
	for _, file := range b.stale {
		if err := ctx.Err(); err != nil {
			return err
		}
		file.known.mu.Lock()
		err := s.look(file.name, file.known, keep)
		file.known.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// add takes in what is known of a file.
func (t *Tree) add(file *listedFile) {
	if file.missing {
		return
	}
	known := file.known
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.digest != "" {
		t.Digests[file.name] = known.digest
	}
	if known.rewritten {
		t.Rewritten = append(t.Rewritten, file.name)
		known.rewritten = false
	}
}

// inParallel calls do for each batch, on all cores.
func inParallel(batches []*batch, do func(*batch)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(len(batches), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for n := taken.Add(1); n <= int64(len(batches)); n = taken.Add(1) {
				do(batches[n-1])
			}
		})
	}
	workers.Wait()
}
