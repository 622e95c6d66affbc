package memory

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	// maxSources bounds the files that one note records.
	maxSources = 500
	// maxDigestBytes is how much of a file is read for its digest, which covers its size too.
	maxDigestBytes = 16 << 20
)

// DigestOf returns that of the file with a name below root. It is the same in every checkout that has the same
// content, and is empty if there is no such file to read. The name is spelled as in a facade.Footprint.
func DigestOf(root, name string) string {
	name = filepath.FromSlash(workspace.Unspell(name))
	info, err := os.Stat(filepath.Join(root, name))
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.OpenInRoot(root, name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, info.Size()) // A hash takes all that it is given.
	if _, err := io.Copy(hash, io.LimitReader(file, maxDigestBytes)); err != nil {
		return ""
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// filesOf returns the sources of a note by their paths in the checkout. If they are too many, those that its text
// names come first.
func (s *Store) filesOf(note facade.Note) map[string]string {
	var named, others []string
	for _, name := range slices.Sorted(maps.Keys(note.Sources)) {
		if strings.Contains(note.Text, path.Base(name)) {
			named = append(named, name)
		} else {
			others = append(others, name)
		}
	}
	names := slices.Concat(named, others)
	files := map[string]string{}
	for _, name := range names[:min(len(names), maxSources)] {
		files[path.Join(s.inner, name)] = note.Sources[name]
	}
	return files
}

// digests holds those of a checkout's files as they are now, so that each is read once for all notes.
type digests struct {
	// top is the root of the checkout.
	top string
	// known holds those that have been taken, by path.
	known map[string]string
}

// changedAmong returns the files that no longer have the given digests, in order.
func (d digests) changedAmong(files map[string]string) (changed []string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, isKnown := d.known[name]; !isKnown {
			d.known[name] = DigestOf(d.top, name)
		}
		if d.known[name] != files[name] {
			changed = append(changed, name)
		}
	}
	return changed
}

// whyStale puts the changed files of a note in a few words.
func whyStale(changed []string) string {
	const listed = 3
	switch {
	case len(changed) == 0:
		return ""
	case len(changed) == 1:
		return oneLine(changed[0]) + " has changed"
	case len(changed) <= listed:
		return oneLine(strings.Join(changed, ", ")) + " have changed"
	}
	return fmt.Sprintf("%s and %d more have changed", oneLine(strings.Join(changed[:listed], ", ")), len(changed)-listed)
}
