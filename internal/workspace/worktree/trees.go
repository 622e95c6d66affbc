package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // git names objects by it.
	"crypto/sha256"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// The modes of git's entries. One that is missing has none.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	// modeOther is for a folder, a submodule or a device, which no merge changes.
	modeOther = "160000"
)

// An entry names a content in the store. Its JSON is stored, as part of a merge's intent.
type entry workspace.TreeEntry

func (e entry) isFile() bool { return e.Mode == modeFile || e.Mode == modeExecutable }

// A change is a path at which two trees differ.
type change struct {
	// path is relative to the top of the repository.
	path string
	// from is what the first tree has there.
	from entry
	// to is what the second has.
	to entry
}

func (c change) isOfSubmodule() bool { return c.from.Mode == modeOther || c.to.Mode == modeOther }

func pathsOf(changes []change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

// changes lists how a state differs from its base.
func (s *Store) changes(ctx context.Context, of state) ([]change, error) {
	return s.compare(ctx, of.base, of.tree)
}

// compare lists how two trees of the store differ.
func (s *Store) compare(ctx context.Context, from, to string) ([]change, error) {
	return changesIn(ctx, s.recorder(), from, to)
}

// entriesOf lists all that a tree or a commit has, each as an addition. An empty name has none.
func (s *Store) entriesOf(ctx context.Context, tree string) ([]change, error) {
	return s.compare(ctx, s.treeOf(""), s.treeOf(tree))
}

func changesIn(ctx context.Context, recorder workspace.Recorder, from, to string) (changes []change, err error) {
	if from == to {
		return nil, nil
	}
	found, err := recorder.Changes(ctx, from, to)
	for _, file := range found {
		changes = append(changes, change{path: file.Path, from: entry(file.From), to: entry(file.To)})
	}
	return changes, err
}

// editTree stores a tree that is another with changes made to it. A file takes the place of a
// folder of its name, and the reverse.
func (s *Store) editTree(ctx context.Context, tree string, changes []change) (string, error) {
	scratch := s.indexOf(s.dir, filepath.Join(s.dir, "index-"+rand.Text()))
	defer func() { _ = os.Remove(scratch.Index) }()
	if _, err := scratch.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if _, err := scratch.Git(ctx, s.putInIndex(changes)); err != nil {
		return "", err
	}
	return scratch.adding.WriteTree(ctx)
}

// putInIndex returns the git command that gives each path its new entry in an index.
func (s *Store) putInIndex(changes []change) workspace.Command {
	var removals, additions strings.Builder
	for _, c := range changes {
		if c.to.Mode == "" {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", 2*s.newHash().Size()), c.path)
		} else {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", c.to.Mode, c.to.Blob, c.path)
		}
	}
	return workspace.Command{
		Args:  []string{"update-index", "-z", "--index-info"},
		Stdin: removals.String() + additions.String(),
	}
}

// newHash returns the hash by which git names the objects.
func (s *Store) newHash() hash.Hash {
	if s.format == "sha256" {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // git names objects by it.
}

// treeOf returns what stands for a commit's tree in a git command. With no commit it is the empty tree.
func (s *Store) treeOf(commit string) string {
	if commit != "" {
		return commit
	}
	empty := s.newHash()
	empty.Write([]byte("tree 0\x00"))
	return fmt.Sprintf("%x", empty.Sum(nil))
}

// pristineTree returns the working files of a state's head.
func (s *Store) pristineTree(of state) string { return cmp.Or(of.pristine, s.treeOf(of.head)) }

// name returns a path in the repository as scripts and surveys know it: relative to the workspace.
func (s *Store) name(path string) string {
	name, _ := filepath.Rel(s.w.Root(), filepath.Join(s.git.Top, path)) // Both are absolute.
	return workspace.Spell(filepath.ToSlash(name))
}

// names lists the files of some changes, for a message.
func (s *Store) names(changes []change) string {
	var names []string
	for _, c := range changes {
		names = append(names, s.name(c.path))
	}
	return listed(names)
}

// listed names the first few of some paths, for a message.
func listed(paths []string) string {
	const most = 8
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
