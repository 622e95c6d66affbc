package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// GitFolders are the absolute paths that git uses in a workspace.
type GitFolders struct {
	// Top is the root of the working tree, and empty outside a repository.
	Top string
	// Repository holds its own git folder, and then the one that it shares with others, if that is another.
	Repository []string
	// Borrowed holds other repositories' objects, and Settings the user's files of settings.
	Borrowed, Settings []string
}

// GitFolders asks git for them.
func (w *Workspace) GitFolders(ctx context.Context) (g GitFolders) {
	origins, _ := w.git(ctx, maxGitOutput, "config", "--global", "--includes", "--list", "--show-origin", "-z")
	for fields := splitNUL(origins); len(fields) >= 2; fields = fields[2:] {
		g.Settings = append(g.Settings, strings.TrimPrefix(fields[0], "file:"))
		if key, value, _ := strings.Cut(fields[1], "\n"); key == "core.excludesfile" || key == "core.attributesfile" || key == "core.hookspath" || key == "commit.template" {
			g.Settings = append(g.Settings, strings.Replace(value, "~/", lookupEnv(w.inherited(), "HOME")+"/", 1))
		}
	}
	out, err := w.git(ctx, maxGitOutput, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if err != nil || len(lines) != 3 {
		return g
	}
	g.Top, g.Repository = lines[0], slices.Compact(lines[1:])
	borrowed, _ := os.ReadFile(filepath.Join(g.Common(), "objects", "info", "alternates")) // Most repositories borrow nothing.
	for line := range strings.Lines(string(borrowed)) {
		if line = strings.TrimSpace(line); filepath.Base(line) == "objects" {
			g.Borrowed = append(g.Borrowed, line)
		}
	}
	return g
}

// Common returns the git folder that holds the objects, the refs and the settings.
func (g GitFolders) Common() string { return g.Repository[len(g.Repository)-1] }

// Git runs the user's git for the engine, with no hooks, and returns its output.
func (w *Workspace) Git(ctx context.Context, command Command) (string, error) {
	stdout := &Capped{Limit: 16 * maxGitOutput}
	command.Stdout = stdout
	err := w.runGit(ctx, command)
	return stdout.String(), err
}

// GitExitCode returns that of a git which failed, or zero for any other error.
func GitExitCode(err error) int {
	if failed, ok := errors.AsType[*gitError](err); ok {
		return failed.exitCode
	}
	return 0
}

// Controls returns a digest for each file by which the repository can make git run a program: its settings and its hooks.
func (g GitFolders) Controls() map[string]string {
	digests := map[string]string{}
	for _, dir := range g.Repository {
		hooks, _ := filepath.Glob(filepath.Join(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(dir), "hooks", "*")) // The pattern is sound.
		for _, path := range append(hooks, filepath.Join(dir, "config"), filepath.Join(dir, "config.worktree")) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() < maxGitOutput {
				data, _ := os.ReadFile(path) // One that cannot be read is as good as empty.
				digests[path] = fmt.Sprintf("%v %.12x", info.Mode(), sha256.Sum256(data))
			}
		}
	}
	return digests
}
