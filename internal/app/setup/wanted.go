package setup

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// A wantedFile is a file that Init looks after.
type wantedFile struct {
	// path is relative to the workspace.
	path string
	// revise gives the file's new content, or nil to keep it as it is, and the File's note.
	revise func(old existing) (content []byte, note string, err error)
	// byHand is what the user must add if Init cannot. A file without it is one that Init can do without.
	byHand string
}

func (w wantedFile) plan(ws *workspace.Workspace) (File, *write, error) {
	old, err := readExisting(filepath.Join(ws.Root(), w.path))
	if err != nil {
		return File{}, nil, err
	}
	content, note, err := w.revise(old)
	switch {
	case err != nil:
		return File{}, nil, err
	case content == nil:
		return File{w.path, Kept, note}, nil, nil
	case old.holds(content):
		return File{w.path, Unchanged, ""}, nil, nil
	}
	target, err := ws.Resolve(w.path)
	if errors.Is(err, workspace.ErrOutside) {
		err = errors.New("a link leads it outside the workspace")
	} else if err == nil && w.byHand == "" && filepath.Base(target) != filepath.Base(w.path) {
		err = fmt.Errorf("it is a link to %s", ws.Rel(target))
	}
	switch {
	case err != nil && w.byHand == "":
		return File{w.path, Skipped, err.Error()}, nil, nil
	case err != nil:
		return File{}, nil, err
	}
	file := File{w.path, Created, note}
	if old.found {
		file.Action = Updated
	}
	return file, &write{path: filepath.FromSlash(ws.Rel(target)), content: content, old: old}, nil
}

func (w wantedFile) refusal(root string, err error) error {
	advice := "Nothing was written."
	if w.byHand != "" {
		advice += " Mend the file, or add this entry by hand, and run glmflow init again:\n\n" +
			strings.TrimSpace(w.byHand)
	}
	return fmt.Errorf("%s: %w\n%s", filepath.Join(root, w.path), withoutPath(err), advice)
}
