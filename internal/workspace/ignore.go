package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrGitRefused says that there is a repository, and that git cannot or will not read it.
var ErrGitRefused = errors.New("git refuses the repository")

// readRepository runs git in dir, for its ignore rules or its state. With no repository there, or no git program,
// found is false. The exit code 1 is git's "no", and gives no error. Any other failure matches ErrGitRefused.
func (w *Workspace) readRepository(
	ctx context.Context, dir, stdin string, args ...string,
) (out string, found bool, err error) {
	// The reason is read below, so it must be in English.
	command := Command{Args: append([]string{"-C", dir}, args...), Stdin: stdin, Env: []string{"LC_ALL=C"}}
	out, err = w.Git(ctx, command)
	failed, hasExited := errors.AsType[*gitError](err)
	switch {
	case err == nil, hasExited && failed.exitCode == 1 && failed.stderr == "":
		return out, true, nil
	case ctx.Err() != nil:
		return "", false, ctx.Err()
	case !w.hasGit(), hasExited && !w.isRefusal(dir, failed.stderr):
		return "", false, nil
	case hasExited:
		return "", false, fmt.Errorf("%w in %s, so which files it ignores is not known: %s",
			ErrGitRefused, dir, strings.TrimSpace(failed.stderr))
	}
	return "", false, fmt.Errorf("ask git about %s: %w", dir, err)
}

func (w *Workspace) hasGit() bool {
	_, err := findProgram("git", w.root, slices.Concat(w.inherited(), w.environ))
	return err == nil
}

// isRefusal reports whether a git that failed in dir with this reason had a working tree to speak about.
func (w *Workspace) isRefusal(dir, reason string) bool {
	environ := slices.Concat(w.inherited(), w.environ)
	nearest := nearestGit(dir)
	switch {
	case nearest == "" && lookupEnv(environ, "GIT_DIR") == "":
		return false
	case strings.Contains(reason, "must be run in a work tree"):
		return false
	// ls-files says this of a folder that lies inside an ignored one.
	case strings.Contains(reason, "directory entry not superset of"):
		return false
	case strings.Contains(reason, "not a git repository (or any"):
		// git passes over a repository whose HEAD is damaged. It does not look past a ceiling or a mount point.
		stopsEarly := lookupEnv(environ, "GIT_CEILING_DIRECTORIES") != "" || strings.Contains(reason, "mount point")
		_, err := os.Stat(filepath.Join(nearest, "objects"))
		return err == nil && (!stopsEarly || filepath.Dir(nearest) == dir)
	}
	return true
}

// nearestGit returns the path of the .git in dir or in the nearest folder above it, or "".
func nearestGit(dir string) string {
	for _, folder := range foldersUpFrom(dir) {
		path := filepath.Join(folder, ".git")
		if _, err := os.Lstat(path); err == nil {
			return path
		}
	}
	return ""
}

// foldersUpFrom lists an absolute path, and then each folder above it.
func foldersUpFrom(dir string) []string {
	folders := []string{dir}
	for filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}

// ignoredIn lists what git ignores below dir. A folder's name ends with a slash, and one that holds only ignored
// files is listed too. No rules apply, and nothing is listed, if dir is itself ignored or is in no repository.
func (w *Workspace) ignoredIn(ctx context.Context, dir string) (names []string, rulesApply bool, err error) {
	out, found, err := w.readRepository(ctx, dir, "",
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	names = splitNUL(out)
	if !found || slices.Contains(names, "./") {
		return nil, false, err
	}
	return names, true, nil
}

// IgnoredAmong returns those of the paths that git's rules ignore. A folder's ends with a slash.
func (w *Workspace) IgnoredAmong(ctx context.Context, names []string) (map[string]bool, error) {
	// git fails on a path that leads through a link, or out of the working tree.
	askable := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !filepath.IsLocal(name) || w.isBehindLink(name)
	})
	return w.matchedAmong(ctx, w.root, askable)
}

// isBehindLink reports whether one of the folders in a path is a link.
func (w *Workspace) isBehindLink(name string) bool {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(w.root, dir)); err == nil {
			return true
		}
	}
	return false
}

// matchedAmong returns those of the paths below dir that a rule matches, whether git tracks them or not.
func (w *Workspace) matchedAmong(ctx context.Context, dir string, names []string) (map[string]bool, error) {
	matched := map[string]bool{}
	if len(names) == 0 {
		return matched, nil
	}
	// With ./ before it, no name is read as git's magic for paths.
	list := "./" + strings.Join(names, "\x00./") + "\x00"
	out, _, err := w.readRepository(ctx, dir, list, "check-ignore", "--no-index", "-z", "--stdin")
	for _, name := range splitNUL(out) {
		matched[strings.TrimPrefix(name, "./")] = true
	}
	return matched, err
}

// ruleFiles lists the files on which git's answers about dir depend, apart from each .gitignore in or below it.
// They need not exist.
func (w *Workspace) ruleFiles(ctx context.Context, dir string) ([]string, error) {
	out, found, err := w.readRepository(ctx, dir, "", "rev-parse", "--git-path", "index",
		"--git-path", "info/exclude", "--git-path", "config", "--git-path", "config.worktree")
	if err != nil {
		return nil, err
	}
	var files []string
	for _, folder := range foldersUpFrom(dir) {
		files = append(files, filepath.Join(folder, ".gitignore"))
		if !found {
			files = append(files, filepath.Join(folder, ".git"))
		}
	}
	if !found {
		return files, nil
	}
	settings, err := w.settingsFiles(ctx, dir)
	for _, file := range append(settings, strings.Split(strings.TrimSuffix(out, "\n"), "\n")...) {
		files = append(files, absoluteIn(dir, file))
	}
	return files, err
}

// settingsFiles lists the files that hold git's settings for dir, and the user's own ignore rules.
func (w *Workspace) settingsFiles(ctx context.Context, dir string) ([]string, error) {
	environ := slices.Concat(w.inherited(), w.environ)
	home := lookupEnv(environ, "HOME")
	files := []string{filepath.Join(home, ".gitconfig")}
	for _, folder := range []string{filepath.Join(home, ".config"), lookupEnv(environ, "XDG_CONFIG_HOME")} {
		files = append(files, filepath.Join(folder, "git", "config"), filepath.Join(folder, "git", "ignore"))
	}
	top := filepath.Dir(nearestGit(dir)) // git's relative paths start there.
	out, _, err := w.readRepository(ctx, dir, "", "config", "--list", "--show-origin", "-z")
	for fields := splitNUL(out); len(fields) >= 2; fields = fields[2:] {
		if origin, isFile := strings.CutPrefix(fields[0], "file:"); isFile {
			files = append(files, absoluteIn(top, origin))
		}
		if file, isRules := strings.CutPrefix(fields[1], "core.excludesfile\n"); isRules {
			files = append(files, absoluteIn(top, strings.Replace(file, "~/", home+"/", 1)))
		}
	}
	return slices.Compact(files), err
}

func absoluteIn(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
