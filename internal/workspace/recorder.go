package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/atomicfile"
)

// MaxRecorderOutput is the most that a Recorder reads from one git command.
const MaxRecorderOutput = 16 * maxGitOutput

// plainAttributes makes git store files byte for byte. Filters would change the bytes, and could
// run a program that the checkout names.
const plainAttributes = "* -text -filter -ident -working-tree-encoding\n"

// A Recorder keeps states of a folder as trees in a private git repository, and compares them. It
// changes neither the index nor the refs of the user's repository.
//
// Its callers choose which files count, by what they put in the index: Snapshots for goals, and
// package worktree for isolated roles.
type Recorder struct {
	// Workspace runs git, and gives it its environment.
	Workspace *Workspace
	// GitDir is the private repository.
	GitDir string
	// Folder holds the files to record. Empty means that only the repository's objects are used.
	Folder string
	// Index is the file in which git notes what Folder held, so that it reads only what has changed.
	// One process at a time may use it.
	Index string
	// Durable puts each new object on the disk before git returns.
	Durable bool
	// Env is added to git's environment.
	Env []string
}

// Prepare makes GitDir ready for git init, whether it is new or was in use when a process was
// killed. Nobody else may be preparing it.
func (r Recorder) Prepare() error {
	attributes := filepath.Join(r.GitDir, "info", "attributes")
	if err := os.MkdirAll(filepath.Dir(attributes), 0o700); err != nil {
		return err
	}
	for _, lock := range []string{"config.lock", "HEAD.lock"} {
		_ = os.Remove(filepath.Join(r.GitDir, lock)) // A kill may have left it.
	}
	if present, _ := os.ReadFile(attributes); string(present) == plainAttributes {
		return nil
	}
	return atomicfile.Write(attributes, []byte(plainAttributes), atomicfile.Options{Mode: 0o600, Flush: r.Durable})
}

// Git runs a git command in the repository, and returns its output unless the command has a Stdout.
func (r Recorder) Git(ctx context.Context, command Command) (string, error) {
	if r.Folder != "" {
		_ = os.Remove(r.Index + ".lock") // A kill may have left it.
	}
	return r.run(ctx, command, MaxRecorderOutput)
}

// run returns the first limit bytes of the output, also with an error.
func (r Recorder) run(ctx context.Context, command Command, limit int) (string, error) {
	// Above the threshold, git streams a file instead of holding it in memory.
	options := []string{"--git-dir", r.GitDir, "-c", "core.bigFileThreshold=32m"}
	command.Env = slices.Concat(r.Env, command.Env)
	if r.Folder != "" {
		// The user's own settings must not make the index partial, or spread it over several files.
		options = append(options, "-C", r.Folder, "--work-tree", r.Folder,
			"-c", "core.bare=false", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
		command.Env = slices.Concat(command.Env, []string{"GIT_INDEX_FILE=" + r.Index})
	}
	if r.Durable {
		options = append(options, "-c", "core.fsync=loose-object", "-c", "core.fsyncMethod=batch")
	}
	stdout := &Capped{Limit: limit}
	command.Args = append(options, command.Args...)
	if command.Stdout == nil {
		command.Stdout = stdout
	}
	err := r.Workspace.runGit(ctx, command)
	return stdout.String(), err
}

// WriteTree stores what the index holds, and returns the name of that tree. It may name objects
// that only another repository has.
func (r Recorder) WriteTree(ctx context.Context) (string, error) {
	tree, err := r.Git(ctx, Command{Args: []string{"write-tree", "--missing-ok"}})
	return strings.TrimSpace(tree), err
}

// A TreeEntry is what a tree has at one path. The zero value stands for nothing.
type TreeEntry struct {
	// Mode is git's, such as 100644 for a file.
	Mode string
	// Blob names the content in the repository.
	Blob string
}

// A TreeChange is a path at which two trees differ.
type TreeChange struct {
	// Path is relative to the recorded folder, with forward slashes.
	Path string
	// Status is git's letter: A for added, M for modified, D for deleted, or T for another type.
	Status string
	// From is what the first tree has there.
	From TreeEntry
	// To is what the second tree has there.
	To TreeEntry
}

// Changes lists the files in which two trees differ. A file that moved is deleted and added.
func (r Recorder) Changes(ctx context.Context, from, to string) ([]TreeChange, error) {
	args := []string{"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to}
	out, err := r.run(ctx, Command{Args: args}, MaxRecorderOutput)
	var changes []TreeChange
	// Each change is two items: ":MODE MODE BLOB BLOB STATUS", and the path.
	for items := splitNUL(out); len(items) >= 2; items = items[2:] {
		fields := strings.Fields(strings.TrimPrefix(items[0], ":"))
		if len(fields) < 5 {
			continue
		}
		changes = append(changes, TreeChange{
			Path:   items[1],
			Status: fields[4],
			From:   treeEntry(fields[0], fields[2]),
			To:     treeEntry(fields[1], fields[3]),
		})
	}
	return changes, err
}

func treeEntry(mode, blob string) TreeEntry {
	const missing = "000000"
	if mode == missing {
		return TreeEntry{}
	}
	return TreeEntry{Mode: mode, Blob: blob}
}

// Patch returns the patch between two trees. options are further ones of git diff-tree. Of a patch
// that is longer than limit bytes it returns the start, with an error that matches ErrTooLarge.
func (r Recorder) Patch(ctx context.Context, from, to string, limit int, options ...string) (string, error) {
	args := []string{"diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv"}
	return r.run(ctx, Command{Args: slices.Concat(args, options, []string{from, to})}, limit)
}
