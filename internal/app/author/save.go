package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/workflow"
)

// Save checks a script, and stores it under a name with header in place of its own. It says
// whether that replaced a workflow.
func Save(
	ctx context.Context, env *prepare.Env, name, scope string, header saved.Header, script prepare.Script,
) (entry saved.Entry, replaced bool, err error) {
	if entry, err = env.Folders().Place(name, scope); err != nil {
		return entry, false, err
	}
	program, err := env.Check(ctx, script, workflow.CheckOptions{})
	if err != nil {
		return entry, false, err
	}
	_, body, err := saved.Parse(program.Source)
	if err != nil {
		return entry, false, err
	}
	text, err := header.Format()
	if err != nil {
		return entry, false, err
	}
	path := entry.Path
	if scope == saved.Project {
		if path, err = env.Resolve(path); err != nil {
			return entry, false, err
		}
	}
	_, missing := os.Stat(path)
	return entry, missing == nil, atomicfile.WriteWithFolders(path, []byte(text+strings.TrimRight(body, "\n")+"\n"),
		0o644, time.Time{})
}

// SaveDraft keeps a script that failed the check in a folder that git ignores, so that it can be
// edited there. It returns the path from the workspace.
func SaveDraft(env *prepare.Env, name, text string) (string, error) {
	const folder, mostDrafts = ".glmflow/workflow-drafts", 1000
	dir, err := env.Resolve(folder)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := createFile(filepath.Join(dir, ".gitignore"), "*\n"); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	slug := strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "-"), "-")
	slug = cmp.Or(slug[:min(len(slug), 48)], "workflow")
	for n := 1; n < mostDrafts; n++ {
		file := numbered(slug, n) + ".dwf.ts"
		if err := createFile(filepath.Join(dir, file), text); !errors.Is(err, fs.ErrExist) {
			return folder + "/" + file, err
		}
	}
	return "", fmt.Errorf("%s holds too many drafts; remove some", folder)
}

// numbered returns the nth name to try: stem, stem-2, stem-3 and so on.
func numbered(stem string, n int) string {
	if n == 1 {
		return stem
	}
	return fmt.Sprintf("%s-%d", stem, n)
}

// createFile writes a file that must not exist yet.
func createFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
