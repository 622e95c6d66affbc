package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxSearchedFiles is the most files of which SearchDigest takes a digest.
const maxSearchedFiles = 20_000

// DigestOfTexts returns a digest that differs whenever one of the texts does. It is empty if they all are.
func DigestOfTexts(texts ...string) string {
	if !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		return ""
	}
	return shortDigest(fmt.Sprintf("%q", texts))
}

// SearchDigest returns a digest of the names, sizes and times of the files that GlobUnignored finds. ok is
// false if they are too many, or cannot be listed.
func (w *Workspace) SearchDigest(ctx context.Context, pattern string) (digest string, ok bool) {
	paths, more, err := w.GlobUnignored(ctx, pattern, maxSearchedFiles)
	if more || err != nil {
		return "", false
	}
	for i, name := range paths {
		if !filepath.IsAbs(name) {
			name = filepath.Join(w.root, name)
		}
		if info, err := os.Stat(name); err == nil {
			paths[i] += fmt.Sprint(" ", info.Size(), info.ModTime().UnixNano())
		}
	}
	return DigestOfTexts(paths...), true
}

// IgnoredDigest returns a digest of which of the paths git's rules ignore.
func (w *Workspace) IgnoredDigest(ctx context.Context, paths []string) string {
	var names []string
	for _, name := range paths {
		// Git refuses a path that leads through a link.
		if dir, err := w.Resolve(filepath.Dir(name)); err == nil {
			names = append(names, w.Rel(filepath.Join(dir, filepath.Base(name))))
		}
	}
	ignored, _ := w.IgnoredAmong(ctx, names) // If git refuses the repository, the survey stops the run.
	return DigestOfTexts(slices.Sorted(maps.Keys(ignored))...)
}

// IgnoreFiles returns the absolute paths of the files with git's rules for ignoring that are not the
// workspace's own: the repository's, the user's, and those of the folders above. They need not exist.
func (w *Workspace) IgnoreFiles(ctx context.Context) []string {
	out, err := w.git(ctx, maxGitOutput, "rev-parse", "--show-cdup", "--git-path", "info/exclude")
	if err != nil {
		return nil // It is in no repository.
	}
	up, ofRepository, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	files := []string{ofRepository, w.usersIgnoreFile(ctx)}
	for ; strings.HasPrefix(up, "../"); up = up[len("../"):] {
		files = append(files, up+".gitignore")
	}
	for i, file := range files {
		if !filepath.IsAbs(file) {
			files[i] = filepath.Join(w.root, file)
		}
	}
	return files
}

// usersIgnoreFile returns the file that git's settings name, or else the one that it reads by default.
func (w *Workspace) usersIgnoreFile(ctx context.Context) string {
	named, err := w.git(ctx, maxGitOutput, "config", "--path", "core.excludesFile")
	if err == nil {
		return strings.TrimSuffix(named, "\n")
	}
	environ := w.inherited()
	if dir := lookupEnv(environ, "XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", "ignore")
	}
	return filepath.Join(lookupEnv(environ, "HOME"), ".config", "git", "ignore")
}

// RepositoryDigest returns a digest of what GitState leaves out: the names of the refs, the older entries
// of the stash, the repository's settings, and the index before the first commit.
func (w *Workspace) RepositoryDigest(ctx context.Context) string {
	// Each of these fails where there is no such thing, which then counts as empty.
	ask := func(args ...string) string {
		out, _ := w.git(ctx, maxGitOutput, args...)
		return out
	}
	refs := ask("rev-parse", "--symbolic", "--exclude=refs/heads/glmflow/*", "--exclude=refs/glmflow/*", "--all")
	texts := []string{refs, ask("config", "--local", "--list")}
	if strings.Contains(refs, "refs/stash\n") {
		texts = append(texts, ask("rev-list", "--walk-reflogs", "refs/stash", "--"))
	}
	if !strings.Contains(refs, "refs/heads/") {
		texts = append(texts, ask("ls-files", "--stage"))
	}
	return DigestOfTexts(texts...)
}
