package app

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

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/workflow"
)

// resolve returns where path leads, if that is inside the workspace.
func (a *App) resolve(path string) (string, error) {
	w, err := workspace.Open(a.workspace, nil)
	if err != nil {
		return "", err
	}
	return w.Resolve(path)
}

// Save checks a script, and stores it under a name with header in place of its own. It says
// whether that replaced a workflow.
func (a *App) Save(ctx context.Context, name, scope string, header saved.Header, script Script) (entry saved.Entry, replaced bool, err error) {
	if entry, err = a.folders().Place(name, scope); err != nil {
		return entry, false, err
	}
	program, err := a.check(ctx, script, workflow.CheckOptions{})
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
		if path, err = a.resolve(path); err != nil {
			return entry, false, err
		}
	}
	_, missing := os.Stat(path)
	return entry, missing == nil, replaceFile(path, []byte(text+strings.TrimRight(body, "\n")+"\n"), 0o644, time.Time{})
}

// SaveDraft keeps a script that failed the check in a folder that git ignores, so that it can be
// edited there. It returns the path from the workspace.
func (a *App) SaveDraft(name, text string) (string, error) {
	const folder, mostDrafts = ".glmflow/workflow-drafts", 1000
	dir, err := a.resolve(folder)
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
	for n, file := 2, slug+".dwf.ts"; n <= mostDrafts; n, file = n+1, fmt.Sprintf("%s-%d.dwf.ts", slug, n) {
		if err := createFile(filepath.Join(dir, file), text); !errors.Is(err, fs.ErrExist) {
			return folder + "/" + file, err
		}
	}
	return "", fmt.Errorf("%s holds too many drafts; remove some", folder)
}

func createFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// LoadInside reads the script at a path that must stay inside the workspace.
func (a *App) LoadInside(path string) (Script, error) {
	w, err := workspace.Open(a.workspace, nil)
	if err != nil {
		return Script{}, err
	}
	file, err := w.OpenFile(path)
	if err != nil {
		return Script{}, fmt.Errorf("%w; name a script's file by its path in the workspace", err)
	}
	defer func() { _ = file.Close() }()
	text, err := textfile.ReadFrom(file, workflow.MaxScriptBytes)
	if err != nil {
		return Script{}, fmt.Errorf("%s: %w", path, err)
	}
	return Script{path, text, path}, nil
}

// LoadSaved reads the nearest saved workflow of a name. An empty scope means any.
func (a *App) LoadSaved(name, scope string) (Script, error) {
	entry, found := a.folders().Find(name, scope)
	switch {
	case !found:
		return Script{}, refusal.New(refusal.WorkflowNotFound, "there is no saved workflow %q; list them with ListSavedWorkflows", name)
	case entry.Scope == saved.Project:
		return a.LoadInside(strings.TrimPrefix(entry.Path, a.workspace+string(filepath.Separator)))
	}
	text, err := textfile.Read(entry.Path, workflow.MaxScriptBytes)
	return Script{entry.Path, text, entry.Path}, err
}
