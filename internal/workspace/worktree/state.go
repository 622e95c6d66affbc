package worktree

import (
	"cmp"
	"slices"
	"strings"
)

// A state is what a checkout holds at one moment. Journals store its text, which is the fields in
// this order, parted by colons, without the empty ones at the end.
//
// Its trees hold the bytes of working files, which no filter or line-ending rule has changed.
type state struct {
	// head is the user's commit that the checkout is on. Empty means that there was none.
	head string
	// base is the tree that the files are compared with: the work to merge is how they differ from it.
	base string
	// tree holds the files.
	tree string
	// pristine holds the working files of head. So the user's uncommitted edits are how base differs
	// from it. Empty means that it is head's own tree.
	pristine string
	// start is base without the work that the role has merged. Empty means that it has merged none.
	start string
	// tip is the commit that the checkout's own git is on. Empty means head.
	tip string
	// merged is what tip was at the last merge.
	merged string
	// earlier is a tree that keeps the workspace as the role had it before each sync. The role's files and
	// commits may still hold parts of that. Empty means that there was no sync.
	earlier string
	// mixed is a tree that names the files in which others have edited the role's merged work, so that a sync
	// could not take that work out of start. There, start has the committed version. Empty means none.
	mixed string
}

func (s *state) fields() []*string {
	return []*string{&s.head, &s.base, &s.tree, &s.pristine, &s.start, &s.tip, &s.merged, &s.earlier, &s.mixed}
}

func parseState(text string) (s state) {
	for _, field := range s.fields() {
		*field, text, _ = strings.Cut(text, ":")
	}
	return s
}

// objects returns the values of all fields.
func (s state) objects() (names []string) {
	for _, field := range s.fields() {
		names = append(names, *field)
	}
	return names
}

func (s state) String() string {
	if s.tree == "" {
		return ""
	}
	return strings.TrimRight(strings.Join(s.objects(), ":"), ":")
}

// commit returns the one that the checkout's own git is on, or "".
func (s state) commit() string { return cmp.Or(s.tip, s.head) }

// origin returns the tree from which the files differ by all of the role's work, merged or not.
func (s state) origin() string { return cmp.Or(s.start, s.base) }

// Trees returns the files of a state and their base, or false if it is no state.
func Trees(of string) (base, tree string, ok bool) {
	s := parseState(of)
	isMalformed := func(name string) bool { return name != "" && !IsObject(name) }
	return s.base, s.tree, s.base != "" && s.tree != "" && !slices.ContainsFunc(s.objects(), isMalformed)
}

// ForWorker returns the part of a state that another machine needs.
func ForWorker(of string) string {
	s := parseState(of)
	return state{head: s.head, base: s.base, tree: s.tree}.String()
}

// IsObject reports whether text is the whole name of a git object.
func IsObject(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}
