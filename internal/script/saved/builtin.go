package saved

import (
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/examples"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/spelling"
)

// builtInPrefix before a name asks for the built-in workflow, even where another hides it.
const builtInPrefix = OfProgram + ":"

// A BuiltIn is a workflow that comes with the program. Any file or saved workflow of its name hides it.
type BuiltIn struct {
	// Name is the one that it is usually run by.
	Name string
	// Text is its source.
	Text string
}

// FullName is the name that nothing else hides, and what messages and stored runs call it.
func (b BuiltIn) FullName() string { return builtInPrefix + b.Name }

// BuiltIns returns them all, in the order of their names.
func BuiltIns() (all []BuiltIn) {
	files, _ := fs.ReadDir(examples.Scripts, ".") // What is embedded can always be read.
	for _, file := range files {
		text, _ := fs.ReadFile(examples.Scripts, file.Name())
		all = append(all, BuiltIn{Name: nameOfTyped(file.Name()), Text: string(text)})
	}
	return all
}

// FindBuiltIn returns the one with that Name or FullName.
func FindBuiltIn(name string) (BuiltIn, bool) {
	for _, builtIn := range BuiltIns() {
		if name == builtIn.Name || name == builtIn.FullName() {
			return builtIn, true
		}
	}
	return BuiltIn{}, false
}

// Suggest returns a question such as "did you mean review? " for a name that no workflow has, or "" if
// none is near. It considers the workflows in the folders and the built-in ones.
func (f Folders) Suggest(name string) string {
	const mostNames, shortestPart = 4, 3
	var known []string
	for _, entry := range f.List("") {
		known = append(known, entry.Name)
	}
	for _, builtIn := range BuiltIns() {
		ordered.AddOnce(&known, builtIn.Name)
	}
	stem := strings.TrimSuffix(filepath.Base(strings.TrimPrefix(name, builtInPrefix)), ".ts")
	near := spelling.Near(stem, known)
	for _, other := range known {
		if len(stem) >= shortestPart && strings.Contains(other, stem) {
			ordered.AddOnce(&near, other)
		}
	}
	if len(near) == 0 || near[0] == name {
		return ""
	}
	return "did you mean " + strings.Join(near[:min(len(near), mostNames)], " or ") + "? "
}
