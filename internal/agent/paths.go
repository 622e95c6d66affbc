package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// withPathHint adds a next step to the error for a path that leads nowhere. Models often put a
// folder of their own invention before the right name.
func (w workbench) withPathHint(path string, err error) error {
	if errors.Is(err, workspace.ErrFolder) {
		return fmt.Errorf("%w. Give the path of a file. To list the folder, use glob with the pattern %s",
			err, filepath.ToSlash(filepath.Join(path, "*")))
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, workspace.ErrOutside) {
		return err
	}
	parts := strings.Split(strings.Trim(filepath.ToSlash(path), "/"), "/")
	for i := range parts {
		rest := strings.Join(parts[i:], "/")
		abs, unresolved := w.Resolve(rest)
		if unresolved != nil {
			continue
		}
		if info, missing := os.Stat(abs); missing == nil && info.Mode().IsRegular() {
			return fmt.Errorf("%w. If you mean the file %s, give just that as the path", err, rest)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w. To find it, use glob with the pattern **/%s", err, filepath.Base(path))
	}
	return err
}
