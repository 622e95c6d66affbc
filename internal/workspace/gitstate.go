package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"sync"
)

// A GitState stands for what a repository holds besides the working files. It is zero outside a repository,
// and before its first commit.
type GitState struct {
	// Head is a digest of the current commit and branch.
	Head string
	// Refs is a digest of all refs but glmflow's own, and of what is staged.
	Refs string
}

// staging remembers what is staged, since git reads the whole index to tell.
type staging struct {
	// mu guards the rest.
	mu sync.Mutex
	// commit is what the index was compared with.
	commit string
	// changes is how they differed.
	changes string
	// index watches the index. It is nil until git has been asked.
	index *watch
}

// GitState asks git for it. If git will not tell, the error matches ErrGitRefused.
func (s *Surveyor) GitState(ctx context.Context) (GitState, error) {
	w := s.w
	out, found, err := w.readRepository(ctx, w.root, "", "rev-parse", "HEAD",
		"--exclude=refs/heads/glmflow/*", "--exclude=refs/glmflow/*", "--all", "--abbrev-ref", "HEAD", "--")
	if err != nil {
		commit, _, refusal := w.readRepository(ctx, w.root, "", "rev-parse", "--verify", "--quiet", "HEAD")
		if refusal == nil && commit == "" {
			return GitState{}, nil // There is no commit yet.
		}
		return GitState{}, err
	}
	lines := strings.Fields(strings.TrimSuffix(out, "--\n"))
	if !found || len(lines) == 0 {
		return GitState{}, nil
	}
	commit, branch := lines[0], lines[len(lines)-1]
	staged, err := s.staging.since(ctx, w, commit)
	return GitState{Head: shortDigest(commit + branch), Refs: shortDigest(out + staged)}, err
}

// since returns how the index differs from a commit.
func (s *staging) since(ctx context.Context, w *Workspace, commit string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.commit == commit && s.index.holds() {
		return s.changes, nil
	}
	index := newWatch()
	path, _, err := w.readRepository(ctx, w.root, "", "rev-parse", "--git-path", "index")
	if err != nil {
		return "", err
	}
	changes, _, err := w.readRepository(ctx, w.root, "", "diff-index", "--cached", "--raw", commit, "--")
	if err != nil {
		return "", err
	}
	index.add(absoluteIn(w.root, strings.TrimSuffix(path, "\n")))
	s.commit, s.changes, s.index = commit, changes, index
	return changes, nil
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}
