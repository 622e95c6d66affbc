package worktree

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// A history is the commits of a role's branch, while they are made on a stage. From the oldest, they are:
//
//  1. the user's commit that the checkout is on
//  2. one with the user's uncommitted edits, if the branch needs any
//  3. the agent's own
//  4. one with the work that the agent has not committed, if there is any
type history struct {
	*stage
	// of is the state to put on the branch.
	of state
	// role names the role in messages.
	role string
	// from is the tree of working files that the work starts from.
	from string
	// skipped is the agent's last commit to leave out, or empty.
	skipped string
	// message is that of the commit with the work that the agent has not committed.
	message string
	// withAllEdits takes all of the user's uncommitted edits, and not only those to files that the role changed.
	withAllEdits bool

	// The rest is set by write.

	// work is what the role has changed.
	work []change
	// edits lists the user's uncommitted edits.
	edits []change
	// taken lists those that are on the branch.
	taken []change
	// left lists the others.
	left []change
	// dropped lists the edits that the user had before a sync, and has neither kept nor committed.
	dropped []change
	// mixed lists the files whose work cannot be told apart from the user's uncommitted edits.
	mixed []change
	// hidden holds the filter that may be hiding a working file, by the blob of that file.
	hidden map[string]string
	// isDetached says that the user's repository has lost commits before the first, so that the
	// branch starts from a commit with no parent.
	isDetached bool
}

// write makes the commits, copies them to the user's repository, and returns the last.
func (h *history) write(ctx context.Context) (commit string, err error) {
	h.work, err = h.compare(ctx, h.from, h.of.tree)
	if err != nil {
		return "", err
	}
	// The file beside a conflict is the workspace's version, under a name that no filter may match.
	h.work = slices.DeleteFunc(h.work, isBesideConflict)
	h.edits, err = h.compare(ctx, h.pristineTree(h.of), h.from)
	if err != nil {
		return "", err
	}
	if err := h.followFiltered(ctx); err != nil {
		return "", err
	}
	h.dropped, err = h.droppedEdits(ctx)
	if err != nil {
		return "", err
	}
	h.mixed, err = h.mixedWork(ctx)
	if err != nil {
		return "", err
	}
	isWork := setOf(pathsOf(h.work))
	for _, edit := range h.edits {
		if h.withAllEdits || isWork[edit.path] {
			h.taken = append(h.taken, edit)
		} else {
			h.left = append(h.left, edit)
		}
	}
	users, err := h.usersCommits(ctx)
	if err != nil {
		return "", err
	}
	first, err := h.firstCommit(ctx, users)
	if err != nil {
		return "", err
	}

	head := h.treeOf(h.of.head)
	found, err := h.convert(ctx, head, h.taken, h.from, head)
	if err != nil {
		return "", err
	}
	// A file that was only touched converts to what the commit has, and is no edit.
	h.taken, err = h.differences(ctx, head, found)
	if err != nil {
		return "", err
	}
	final, err := h.convert(ctx, found, h.work, h.of.tree, head, h.from)
	if err != nil {
		return "", err
	}
	commit, err = h.commitEdits(ctx, first, found)
	if err != nil {
		return "", err
	}
	commit, err = h.replay(ctx, commit)
	if err != nil {
		return "", err
	}
	commit, err = h.commitIfChanged(ctx, commit, final, h.message)
	if err != nil || commit == "" {
		return "", err
	}
	return commit, h.export(ctx, commit, users)
}

// usersCommits returns what the refs of the user's repository lead to, each on a line after a caret.
// glmflow's own branches are left out. options narrow the refs, as in git for-each-ref.
func (h *history) usersCommits(ctx context.Context, options ...string) (string, error) {
	args := append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, options...)
	refs, err := h.users(ctx, append(args, "refs/heads", "refs/tags", "refs/remotes")...)
	var objects []string
	for line := range strings.Lines(refs) {
		if object, ref, _ := strings.Cut(line, " "); !strings.HasPrefix(ref, "refs/heads/glmflow/") {
			objects = append(objects, object)
		}
	}
	detached, _ := h.users(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // A new repository has none.
	return joinLines("^", append(objects, detached)...), err
}

// firstCommit returns the user's commit that the branch starts from, or a stand-in if its history is lost.
func (h *history) firstCommit(ctx context.Context, users string) (string, error) {
	if h.of.head == "" {
		return "", nil
	}
	if _, err := listObjects(ctx, h.recorder(), h.of.head+"\n"+users); workspace.GitExitCode(err) == 0 {
		return h.of.head, err
	}
	h.isDetached = true
	return h.standIn(ctx, h.of.head)
}

// commitEdits returns the commit with the user's edits. It has its parent's date, so that it is the
// same commit when the branch is made again with more work.
func (h *history) commitEdits(ctx context.Context, parent, tree string) (string, error) {
	date := "0"
	if parent != "" {
		line, err := h.ask(ctx, "", "rev-list", "--no-walk", "--timestamp", parent)
		if err != nil {
			return "", err
		}
		date, _, _ = strings.Cut(line, " ")
	}
	message := "The workspace as " + h.role + " found it\n\nThese edits were not committed then, and are not its work."
	return h.commitIfChanged(ctx, parent, tree, message,
		"GIT_AUTHOR_DATE=@"+date+" +0000", "GIT_COMMITTER_DATE=@"+date+" +0000")
}

// commitIfChanged returns a commit of a tree, which is its parent if that has the tree already. An
// empty parent means none. env is added to git's environment.
func (h *history) commitIfChanged(ctx context.Context, parent, tree, message string, env ...string) (string, error) {
	present, err := h.ask(ctx, "", "rev-parse", h.treeOf(parent)+"^{tree}")
	if err != nil || present == tree {
		return parent, err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	env = append(ownIdentity(), env...)
	commit, err := h.execute(ctx, workspace.Command{Args: args, Stdin: message + "\n", Env: env})
	return strings.TrimSpace(commit), err
}

// ownIdentity returns the variables that name glmflow as the maker of a commit.
func ownIdentity() []string {
	return []string{
		"GIT_AUTHOR_NAME=glmflow", "GIT_AUTHOR_EMAIL=glmflow@localhost",
		"GIT_COMMITTER_NAME=glmflow", "GIT_COMMITTER_EMAIL=glmflow@localhost",
	}
}

// export copies a commit to the user's repository. It goes as a pack: a fetch would also touch
// FETCH_HEAD, and could start git gc.
func (h *history) export(ctx context.Context, commit, users string) error {
	file := filepath.Join(h.home, "branch.pack")
	err := fill(file, func(w io.Writer) error {
		objects, err := h.ask(ctx, commit+"\n"+users, "rev-list", "--objects", "--missing=allow-any", "--stdin")
		if err != nil {
			return err
		}
		_, err = h.execute(ctx, workspace.Command{
			Args:   []string{"pack-objects", "--window=0", "--stdout", "--quiet"},
			Stdin:  joinLines("", objects),
			Stdout: w,
		})
		return err
	})
	if err != nil {
		return err
	}
	return unpack(ctx, file, h.w.Git)
}

// notes tells the user what is special about the branch that was written.
func (h *history) notes() (notes []string) {
	if len(h.taken) > 0 {
		notes = append(notes, "a commit of its own holds what the workspace had not committed in "+h.names(h.taken))
	}
	if len(h.mixed) > 0 {
		notes = append(notes, "the role's work is mixed with what the workspace had not committed in "+h.names(h.mixed))
	}
	if len(h.left) > 0 {
		notes = append(notes, "it leaves out what the workspace had not committed in "+h.names(h.left))
	}
	if len(h.inherited) > 0 {
		notes = append(notes, "copies of filtered files stay filtered, though no attribute says so: "+
			listed(slices.Sorted(maps.Keys(h.inherited))))
	}
	if h.isDetached {
		const gone = "the history before %.12s is gone, so it starts from those files alone"
		notes = append(notes, fmt.Sprintf(gone, h.of.head))
	}
	return notes
}
