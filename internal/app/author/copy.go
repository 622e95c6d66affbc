package author

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
)

// Copy writes a built-in workflow among the saved ones of a scope, where it can be edited. It replaces nothing.
func Copy(env *prepare.Env, name, scope string) (saved.Entry, error) {
	builtIn, found := saved.FindBuiltIn(name)
	if !found {
		return saved.Entry{}, refusal.New(refusal.WorkflowNotFound,
			"there is no built-in workflow %q; %slist the names with: glmflow workflows", name, saved.Folders{}.Suggest(name))
	}
	taken := func(path string) error {
		return fmt.Errorf("%s exists, and is left as it is; edit it, or move it away and copy again", env.ShortPath(path))
	}
	if entry, found := env.Folders().Find(builtIn.Name, scope); found {
		return saved.Entry{}, taken(entry.Path)
	}
	entry, err := env.Folders().Place(builtIn.Name, scope)
	if err != nil {
		return entry, err
	}
	entry.Path = strings.TrimSuffix(entry.Path, ".dwf.ts") + ".ts"
	path := entry.Path
	if scope == saved.Project {
		if path, err = env.Resolve(path); err != nil {
			return entry, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return entry, err
	}
	if err = createFile(path, builtIn.Text); errors.Is(err, fs.ErrExist) {
		return entry, taken(entry.Path)
	}
	return entry, err
}
