package worktree

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// copiedSettings matches the names of those of the user's repository that a checkout on a worker gets.
const copiedSettings = `^(user\.(name|email)|core\.(autocrlf|eol))$`

// A Repository is what a checkout's own git is told of the user's.
type Repository struct {
	// Refs has lines of an object and a name, and Settings of a key and a value. Branch is empty on a detached HEAD.
	Refs, Settings, Branch string

	// The rest is set for another machine. Head is the commit that the checkout is on, if any.
	Head string
	// Format is that of objects' names, and Exclude the text of info/exclude.
	Format, Exclude string
	// Inner is the workspace's path from the top, with forward slashes.
	Inner string
}

func (s *Store) repository(ctx context.Context) (r Repository, err error) {
	if s.stated != nil {
		return *s.stated, nil
	}
	r.Refs, err = s.users(ctx,
		"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	r.Branch, _ = s.users(ctx, "symbolic-ref", "--quiet", "HEAD")
	r.Settings, _ = s.users(ctx, "config", "--local", "--get-regexp", copiedSettings) // There may be none.
	return r, err
}

// inner returns the workspace's path from the top of the repository.
func (s *Store) inner() string {
	if s.stated != nil {
		return filepath.FromSlash(s.stated.Inner)
	}
	inner, _ := filepath.Rel(s.git.Top, s.w.Root()) // The one holds the other.
	return inner
}

// check refuses what would lead a write out of the checkout, or give its git more than the usual settings.
func (r Repository) check() error {
	isInnerSound := filepath.IsLocal(filepath.FromSlash(r.Inner)) &&
		!slices.Contains(strings.Split(strings.ToLower(r.Inner), "/"), ".git")
	isBranchSound := r.Branch == "" || strings.HasPrefix(r.Branch, "refs/heads/") &&
		!strings.Contains(r.Branch, "..") && !strings.ContainsAny(r.Branch, "\\\n")
	isFormatKnown := r.Format == "sha1" || r.Format == "sha256"
	sound := isFormatKnown && (r.Head == "" || IsObject(r.Head)) && isInnerSound && isBranchSound
	for line := range strings.Lines(r.Settings) {
		key, _, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		sound = sound && regexp.MustCompile(copiedSettings).MatchString(key)
	}
	if !sound {
		return errors.New("the description of the repository is malformed")
	}
	return nil
}
