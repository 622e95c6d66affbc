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
	// Config holds the settings that git goes by there, from the machine's to the repository's own.
	Config GitConfig
}

// A GitSetting is one line of git's settings. The first and last parts of its key are in lower case.
type GitSetting struct{ Key, Value string }

// A GitConfig lists settings in the order in which git reads them.
type GitConfig []GitSetting

// Get returns the value that counts for a key, or "".
func (c GitConfig) Get(key string) string {
	for _, setting := range slices.Backward(c) {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

// GitFolders asks git for them.
func (w *Workspace) GitFolders(ctx context.Context) (g GitFolders) {
	namesFile := []string{"core.excludesfile", "core.attributesfile", "core.hookspath", "commit.template"}
	listed, _ := w.git(ctx, maxGitOutput, "config", "--includes", "--list", "--show-scope", "--show-origin", "-z")
	for fields := splitNUL(listed); len(fields) >= 3; fields = fields[3:] {
		scope, origin := fields[0], strings.TrimPrefix(fields[1], "file:")
		key, value, hasValue := strings.Cut(fields[2], "\n")
		if !hasValue {
			value = "true"
		}
		if scope == "command" { // These are runGit's own.
			continue
		}
		if slices.Contains(namesFile, key) {
			value = w.ExpandHome(value)
		}
		g.Config = append(g.Config, GitSetting{key, value})
		// A repository's own settings may be an agent's work, so they open no file to later agents.
		if scope != "global" {
			continue
		}
		g.Settings = append(g.Settings, origin)
		if slices.Contains(namesFile, key) {
			g.Settings = append(g.Settings, value)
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

// ExpandHome puts the home folder of the workspace's commands in the place of a leading ~/.
func (w *Workspace) ExpandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return lookupEnv(w.inherited(), "HOME") + "/" + rest
	}
	return path
}

// Git runs the user's git for the engine, with no hooks. It returns the output, unless the command
// has a Stdout for that.
func (w *Workspace) Git(ctx context.Context, command Command) (string, error) {
	stdout := &Capped{Limit: 16 * maxGitOutput}
	if command.Stdout == nil {
		command.Stdout = stdout
	}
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
