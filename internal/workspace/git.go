package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxGitOutput = 16 << 20
	gitTimeout   = 5 * time.Minute
)

// Status is the state of the working tree below the workspace.
type Status struct {
	// Branch is empty on a detached HEAD.
	Branch    string   `json:"branch,omitempty"`
	Clean     bool     `json:"clean"`
	Staged    []string `json:"staged"`
	Unstaged  []string `json:"unstaged"`
	Untracked []string `json:"untracked"`
}

// A Commit is one entry of the history.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
	Author  string `json:"author"`
	Date    string `json:"date"`
}

// ChangedFiles lists the tracked files that differ from base. With an empty base it lists those
// that differ from HEAD, and the untracked ones.
func (w *Workspace) ChangedFiles(ctx context.Context, base string) ([]string, error) {
	tree, err := w.tree(ctx, base)
	if err != nil {
		return nil, err
	}
	changed, err := w.git(ctx, maxGitOutput, "diff", "--numstat", "-z", "--relative", tree, "--")
	if err != nil {
		return nil, err
	}
	// --name-only would list files that were only touched, since the index is not refreshed.
	names := []string{}
	for entries := splitNUL(changed); len(entries) > 0; entries = entries[1:] {
		counts := strings.SplitN(entries[0], "\t", 3)
		name := counts[2]
		if name == "" { // A rename, whose old and new names follow.
			entries = entries[2:]
			name = entries[0]
		} else if counts[0] == "-" { // A binary file is listed even if it was only touched, but then has no patch.
			patch, err := w.git(ctx, maxGitOutput, "diff", "--no-ext-diff", "--no-textconv", tree, "--", ":(literal)"+name)
			if err != nil {
				return nil, err
			}
			if patch == "" {
				continue
			}
		}
		names = append(names, name)
	}
	if base == "" {
		untracked, err := w.git(ctx, maxGitOutput, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		names = append(names, splitNUL(untracked)...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Diff returns the patch from base (empty means HEAD) to the working tree, for path or for the
// whole workspace. Past limit bytes, the error matches ErrTooLarge.
func (w *Workspace) Diff(ctx context.Context, base, path string, limit int) (string, error) {
	tree, err := w.tree(ctx, base)
	if err != nil {
		return "", err
	}
	args := []string{
		"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "--relative", tree, "--",
	}
	if path != "" {
		// git shows a link as its text, so only the folder must be inside.
		folder := filepath.Clean(path)
		if filepath.Base(folder) != ".." && folder != w.root {
			folder = filepath.Dir(folder)
		}
		if _, err := w.Resolve(folder); err != nil {
			return "", err
		}
		if w.isFile(path) || !strings.ContainsAny(path, "*?") {
			path = ":(literal)" + path
		}
		args = append(args, path)
	}
	return w.git(ctx, limit, args...)
}

// Status reports the branch and the changes below the workspace.
func (w *Workspace) Status(ctx context.Context) (Status, error) {
	prefix, err := w.git(ctx, maxGitOutput, "rev-parse", "--show-prefix")
	if err != nil {
		return Status{}, err
	}
	branch, err := w.git(ctx, maxGitOutput, "branch", "--show-current")
	if err != nil {
		return Status{}, err
	}
	out, err := w.git(ctx, maxGitOutput, "status", "--porcelain=v1", "-z", "--untracked-files=all", "--", ".")
	if err != nil {
		return Status{}, err
	}
	status := Status{Branch: strings.TrimSpace(branch), Clean: out == "", Staged: []string{}, Unstaged: []string{}, Untracked: []string{}}
	entries := splitNUL(out)
	for i := 0; i < len(entries); i++ {
		state, name := entries[i][:2], strings.TrimPrefix(entries[i][3:], strings.TrimSuffix(prefix, "\n"))
		if strings.ContainsAny(state, "RC") {
			i++ // The next entry is the old name.
		}
		if state == "??" {
			status.Untracked = append(status.Untracked, name)
			continue
		}
		if state[0] != ' ' {
			status.Staged = append(status.Staged, name)
		}
		if state[1] != ' ' {
			status.Unstaged = append(status.Unstaged, name)
		}
	}
	return status, nil
}

// Log returns the repository's newest commits, newest first.
func (w *Workspace) Log(ctx context.Context, count int) ([]Commit, error) {
	const fields = 4
	commits := []Commit{}
	if born, err := w.exists(ctx, "HEAD"); !born {
		return commits, err
	}
	out, err := w.git(ctx, maxGitOutput, "log", "-z", "--no-show-signature", "--encoding=UTF-8",
		"--format=%H%x00%s%x00%an%x00%aI", "-n", strconv.Itoa(count), "HEAD", "--")
	for f := splitNUL(out); len(f) >= fields; f = f[fields:] {
		commits = append(commits, Commit{Hash: f[0], Subject: f[1], Author: f[2], Date: f[3]})
	}
	return commits, err
}

// tree returns what to compare with for base. Before the first commit, HEAD is the empty tree.
func (w *Workspace) tree(ctx context.Context, base string) (string, error) {
	ref := base
	if ref == "" {
		ref = "HEAD"
	}
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/@^~-]*$`).MatchString(ref) || strings.Contains(ref, "..") {
		return "", fmt.Errorf("%q is not a single git ref; name one branch, tag or commit, such as main or HEAD~3", ref)
	}
	switch found, err := w.exists(ctx, ref); {
	case found || err != nil:
		return ref, err
	case ref != "HEAD":
		return "", fmt.Errorf("git does not know the ref %q; check the name, or fetch it first", ref)
	}
	empty, err := w.git(ctx, maxGitOutput, "hash-object", "-t", "tree", "--stdin")
	return strings.TrimSpace(empty), err
}

func (w *Workspace) exists(ctx context.Context, ref string) (bool, error) {
	_, err := w.git(ctx, maxGitOutput, "rev-parse", "--verify", "--quiet", ref+"^{tree}")
	var failed *gitError
	if errors.As(err, &failed) && failed.exitCode == 1 {
		return false, nil
	}
	return err == nil, err
}

type gitError struct {
	exitCode int
	stderr   string
}

func (e *gitError) Error() string {
	return fmt.Sprintf("git exited with %d: %s", e.exitCode, strings.TrimSpace(e.stderr))
}

// git returns at most limit bytes of the output of a git command.
func (w *Workspace) git(ctx context.Context, limit int, args ...string) (string, error) {
	stdout := &Capped{Limit: limit}
	if err := w.runGit(ctx, Command{Args: args, Stdout: stdout}); err != nil {
		return "", err
	}
	return stdout.String(), nil
}

// runGit runs the user's git without the hooks and monitors that a repository could name, and
// without refreshing the index, which could collide with the user's own git.
func (w *Workspace) runGit(ctx context.Context, command Command) error {
	quiet := []string{
		"--no-optional-locks", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
		"-c", "diff.autoRefreshIndex=false",
	}
	stderr := &Tail{Limit: 2000}
	command.Name, command.Args, command.Timeout, command.Stderr = "git", append(quiet, command.Args...), cmp.Or(command.Timeout, gitTimeout), stderr
	exitCode, err := w.execute(ctx, command, "")
	if err == nil && exitCode != 0 {
		return &gitError{exitCode, stderr.String()}
	}
	return err
}

// splitNUL splits a list in which each item ends with a NUL.
func splitNUL(list string) []string {
	items := strings.Split(list, "\x00")
	return items[:len(items)-1]
}
