package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/workspace/versions"
)

// NoteRead adds to a footprint all that decides what reading a path gives: each link on the way, and the
// file at the end, which may be missing or outside the workspace.
func (w *Workspace) NoteRead(footprint *facade.Footprint, path string) {
	abs, plain, err := w.resolve(path)
	if plain == nil { // Otherwise it is known that there are no links.
		w.NoteLinks(footprint, path)
	}
	if err != nil {
		return
	}
	if w.isInside(abs) {
		footprint.Read = append(footprint.Read, w.nameOf(abs))
	} else {
		ordered.AddOnce(&footprint.Facts, FactOfFile(abs))
	}
}

// NoteLinks adds to a footprint each link on the way to a path, wherever that ends.
func (w *Workspace) NoteLinks(footprint *facade.Footprint, path string) {
	for _, link := range w.linksTo(path) {
		if w.isInside(link) {
			ordered.AddOnce(&footprint.Via, w.nameOf(link))
		} else {
			ordered.AddOnce(&footprint.Facts, FactOfFile(link))
		}
	}
}

// FactOfFile returns the fact of what is at an absolute path now. It does not follow a link at the end.
func FactOfFile(abs string) facade.Fact {
	fact := facade.Fact{Kind: facade.FactFile, Name: abs}
	info, err := os.Lstat(abs)
	if err == nil && !info.IsDir() {
		version, _ := versions.Read(abs, info) // One that cannot be kept has a digest too.
		fact.Digest = version.Digest()
	}
	return fact
}

// FactOfNamedFile returns the fact of the file that a path leads to, wherever that is, and whether it is a file.
func (w *Workspace) FactOfNamedFile(path string) (fact facade.Fact, isFile bool) {
	abs, err := w.Beyond(Anywhere).Resolve(path)
	if err != nil {
		return fact, false
	}
	info, err := os.Stat(abs)
	if err != nil || !info.Mode().IsRegular() {
		return fact, false
	}
	digest := DigestOfTexts(fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
	return facade.Fact{Kind: facade.FactNamedFile, Name: w.Rel(abs), Digest: digest}, true
}

// isInside reports whether an absolute path lies in the workspace. It follows no link.
func (w *Workspace) isInside(abs string) bool { return !filepath.IsAbs(w.Rel(abs)) }

// linksTo returns the absolute paths of the links that a path leads through, in order.
func (w *Workspace) linksTo(path string) (links []string) {
	const separator = string(filepath.Separator)
	// reached has no link in it, and rest is the way on from there.
	reached, rest := w.root, strings.TrimPrefix(filepath.Clean(path), w.root+separator)
	for rest != "" && len(links) <= maxLinks {
		if filepath.IsAbs(rest) {
			reached = filepath.VolumeName(rest) + separator
			rest = strings.TrimLeft(rest[len(reached):], separator)
		}
		name, after, _ := strings.Cut(rest, separator)
		rest = strings.TrimLeft(after, separator)
		next := filepath.Join(reached, name)
		info, err := os.Lstat(next)
		if err != nil {
			break
		}
		if info.Mode().Type() != fs.ModeSymlink {
			reached = next
			continue
		}
		links = append(links, next)
		target, err := os.Readlink(next)
		if err != nil {
			break
		}
		rest = filepath.FromSlash(target) + separator + rest
	}
	return links
}
