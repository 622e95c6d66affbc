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
// content, and is empty if there is no such file to read. That of a link is of where it points. The name is
// spelled as in a facade.Footprint.
func DigestOf(root, name string) string {
	name = filepath.FromSlash(workspace.Unspell(name))
	if target, err := os.Readlink(filepath.Join(root, name)); err == nil {
		return fmt.Sprintf("%.12x", sha256.Sum256([]byte("link "+target)))
	}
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

// filesOf returns the files that a note records when it is written in place of old, which may be empty. If they
// are too many, those that keep it stale come first, and then those that its text names.
func (s *Store) filesOf(note facade.Note, old Note) map[string]string {
	read := map[string]string{}
	for name, digest := range note.Sources {
		read[path.Join(s.inner, name)] = digest
	}
	unchecked := s.unchecked(old, read)
	known := map[string]string{}
	for name, digest := range old.Files {
		isInherited := (len(read) == 0 || sharesLine(old.Text, note.Text)) && !slices.Contains(old.Changed, name)
		if isInherited || slices.Contains(unchecked, name) {
			known[name] = digest
		}
	}
	maps.Copy(known, read)

	var named, others []string
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if strings.Contains(note.Text, path.Base(name)) {
			named = append(named, name)
		} else {
			others = append(others, name)
		}
	}
	files := map[string]string{}
	for _, name := range slices.Concat(unchecked, named, others) {
		if len(files) < maxSources {
			files[name] = known[name]
		}
	}
	return files
}

// unchecked returns the changed files by which a note stays stale, although a writer who has read some files replaces it.
func (s *Store) unchecked(old Note, read map[string]string) []string {
	wasRead := func(name string) bool { _, ok := read[name]; return ok }
	switch {
	case len(read) == 0:
		return old.Changed
	case slices.ContainsFunc(old.Changed, wasRead):
		return nil
	}
	// Nobody can read one that is gone.
	return slices.DeleteFunc(slices.Clone(old.Changed), func(name string) bool { return DigestOf(s.top, name) == "" })
}

// sharesLine reports whether a text still has one of the lines of an older one.
func sharesLine(old, text string) bool {
	for line := range strings.Lines(old) {
		if line = strings.TrimSpace(line); line != "" && strings.Contains(text, line) {
			return true
		}
	}
	return false
}

// inWorkspace returns those of the checkout's paths that are in the workspace, as paths from there.
func (s *Store) inWorkspace(paths []string) (inside []string) {
	for _, name := range paths {
		if name, isInside := strings.CutPrefix(name, s.inner+"/"); isInside || s.inner == "." {
			inside = append(inside, name)
		}
	}
	return inside
}

// digests holds those of a checkout's files as they are now, so that each is read once for all notes.
type digests struct {
	// top is the root of the checkout.
	top string
	// known holds those that have been taken, by path.
	known map[string]string
}

func (s *Store) newDigests() digests { return digests{top: s.top, known: map[string]string{}} }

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
