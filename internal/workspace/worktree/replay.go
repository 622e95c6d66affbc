package worktree

import (
	"context"
	"slices"
	"strings"
)

// An agentCommit is one that an agent has made in its checkout.
type agentCommit struct {
	// name is git's.
	name string
	// parents lists the commits before it.
	parents []string
	// changes is how it differs from the first of them.
	changes []change
}

// replay puts the agent's own commits after the commit base, and returns the last. Each keeps its
// message, author and date. One that has nothing to leave out, and the same parents, stays as it is.
func (h *history) replay(ctx context.Context, base string) (string, error) {
	if h.of.tip == "" {
		return base, nil
	}
	commits, err := h.agentCommits(ctx)
	if err != nil {
		return "", err
	}
	isAllowed, err := h.screen(ctx, commits)
	if err != nil {
		return "", err
	}
	overtaken, err := h.overtaken(ctx, commits)
	if err != nil {
		return "", err
	}
	isMoved := base != h.of.head || h.skipped != ""
	followsHead := map[string]bool{h.of.head: true}
	replayed := map[string]string{}
	counterpart := func(commit string) string {
		switch {
		case replayed[commit] != "":
			return replayed[commit]
		case commit == h.of.head, isMoved:
			return base
		}
		return commit // The agent has built on another of the user's commits.
	}
	for _, c := range commits {
		parents := []string{}
		for _, parent := range c.parents {
			if parent = counterpart(parent); parent != "" && !slices.Contains(parents, parent) {
				parents = append(parents, parent)
			}
		}
		if len(parents) == 0 && base != "" {
			parents = append(parents, base)
		}
		followsHead[c.name] = slices.ContainsFunc(c.parents, func(parent string) bool { return followsHead[parent] })
		// On a newer commit, the agent's whole file would take back what the user has done to it.
		isOnNewer := isMoved && !followsHead[c.name]
		allowed := slices.DeleteFunc(c.changes, func(c change) bool {
			return !isAllowed(c) || isOnNewer && overtaken[c.path]
		})
		replayed[c.name], err = h.copyCommit(ctx, c, parents, allowed)
		if err != nil {
			return "", err
		}
	}
	return counterpart(h.of.tip), nil
}

// agentCommits lists them, each after its parents. It leaves out what the agent has only taken from the
// user's other branches.
func (h *history) agentCommits(ctx context.Context) (commits []agentCommit, err error) {
	// A branch that builds on the same commit may be one that this role has made.
	var apart []string
	if _, err := h.users(ctx, "cat-file", "-e", h.of.head); err == nil {
		apart = []string{"--no-contains", h.of.head}
	}
	users, err := h.usersCommits(ctx, apart...)
	if err != nil {
		return nil, err
	}
	revisions := h.of.tip + "\n" + joinLines("^", h.of.head, h.skipped) + users
	out, err := h.run(ctx, revisions, "rev-list", "--topo-order", "--reverse", "--parents", "--stdin")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(out) {
		names := strings.Fields(line)
		c := agentCommit{name: names[0], parents: names[1:]}
		c.changes, err = h.compare(ctx, h.treeOf(firstOf(c.parents)), c.name)
		if err != nil {
			return nil, err
		}
		commits = append(commits, c)
	}
	return commits, nil
}

func firstOf(commits []string) string {
	if len(commits) == 0 {
		return ""
	}
	return commits[0]
}

// screen returns the test of whether a change in one of the commits may go on the branch. These may not:
//
//   - the user's uncommitted edits, which git commit -a sweeps up
//   - files that git ignores, and those that stand beside a conflict
//   - for a filtered path, content that the filter is not known to have made
//
// What is the role's work all the same comes with the branch's last commit.
func (h *history) screen(ctx context.Context, commits []agentCommit) (func(change) bool, error) {
	isWork, isEdit := setOf(pathsOf(h.work)), setOf(pathsOf(h.edits))
	isUsers, err := h.earlierEdits(ctx, commits)
	if err != nil {
		return nil, err
	}
	for path := range isEdit {
		isUsers[path] = isUsers[path] || !isWork[path]
	}
	var touched, added []string
	for _, c := range commits {
		for _, change := range c.changes {
			touched = append(touched, change.path)
			if change.from.Mode == "" && !isWork[change.path] {
				added = append(added, change.path)
			}
		}
	}
	top, err := h.w.At(h.git.Top)
	if err != nil {
		return nil, err
	}
	isIgnored, err := top.IgnoredAmong(ctx, added)
	if err != nil {
		return nil, err
	}
	files, err := h.entriesOf(ctx, h.of.head)
	if err != nil {
		return nil, err
	}
	committed := map[string]entry{}
	for _, file := range files {
		committed[file.path] = file.to
	}
	filters, err := h.filtersOf(ctx, touched, h.treeOf(h.of.head), h.from, h.of.tree, h.of.tip)
	return func(c change) bool {
		switch {
		case c.to.Mode != "" && committed[c.path] == c.to: // A sync has brought it from the user's commit.
			return true
		case isIgnored[c.path], isUsers[c.path], isBesideConflict(c):
			return false
		case c.to.isFile() && (filters[c.path] != "" || h.inherited[c.path] != "" || h.hidden[c.to.Blob] != ""):
			return exists(h.cleanedFile(c.to.Blob))
		}
		return true
	}, err
}

// earlierEdits returns the paths of the dropped edits, and those to which the agent's commits have moved such a file.
func (h *history) earlierEdits(ctx context.Context, commits []agentCommit) (map[string]bool, error) {
	paths := setOf(pathsOf(h.dropped))
	if len(paths) == 0 {
		return paths, nil
	}
	moves, err := h.movesIn(ctx, h.stepsOf(commits))
	for _, move := range moves {
		paths[move[1]] = paths[move[1]] || paths[move[0]]
	}
	return paths, err
}

// stepsOf returns each commit after its first parent.
func (h *history) stepsOf(commits []agentCommit) (steps [][2]string) {
	for _, c := range commits {
		steps = append(steps, [2]string{h.treeOf(firstOf(c.parents)), c.name})
	}
	return steps
}

// overtaken returns the paths that the user's commits have changed since the commits that the agent's
// start from. They are a sync's to bring together.
func (h *history) overtaken(ctx context.Context, commits []agentCommit) (map[string]bool, error) {
	isOwn := map[string]bool{"": true}
	var paths []string
	for _, c := range commits {
		isOwn[c.name] = true
		if parent := firstOf(c.parents); !isOwn[parent] && h.of.earlier != "" {
			changes, err := h.compare(ctx, parent, h.treeOf(h.of.head))
			if err != nil {
				return nil, err
			}
			paths = append(paths, pathsOf(changes)...)
		}
	}
	return setOf(paths), nil
}

// copyCommit returns a commit like c, with other parents, that makes only the given changes to the first of them.
func (h *history) copyCommit(ctx context.Context, c agentCommit, parents []string, changes []change) (string, error) {
	if _, err := h.ask(ctx, "", "read-tree", h.treeOf(firstOf(parents))); err != nil {
		return "", err
	}
	if _, err := h.execute(ctx, h.putInIndex(changes)); err != nil {
		return "", err
	}
	tree, err := h.ask(ctx, "", "write-tree", "--missing-ok")
	if err != nil {
		return "", err
	}
	if len(c.parents) > 1 && len(parents) == 1 { // What it merged is on the branch anyway.
		if present, err := h.ask(ctx, "", "rev-parse", parents[0]+"^{tree}"); err != nil || present == tree {
			return parents[0], err
		}
	}
	text, err := h.run(ctx, "", "cat-file", "commit", c.name)
	if err != nil {
		return "", err
	}
	start := "tree " + tree + "\n" + joinLines("parent ", parents...)
	if strings.HasPrefix(text, start+"author ") {
		return c.name, nil
	}
	// A signature would no longer hold, so only these headers stay.
	headers, message, _ := strings.Cut(text, "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		if key, _, _ := strings.Cut(line, " "); key == "author" || key == "committer" || key == "encoding" {
			start += line + "\n"
		}
	}
	return h.ask(ctx, start+"\n"+message, "hash-object", "-w", "-t", "commit", "--stdin")
}
