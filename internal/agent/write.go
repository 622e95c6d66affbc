package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	maxEditBytes = 16 << 20
	maxLockWait  = 30 * time.Second
	// maxKeptPatchBytes bounds what a conversation keeps of how a file was replaced.
	maxKeptPatchBytes = 64 << 10
)

type writeInput struct {
	// Path need not exist, nor need its folders.
	Path string `json:"path" jsonschema:"The file, relative to the workspace."`
	// Content is empty for an empty file.
	Content string `json:"content" jsonschema:"The whole text of the file."`
}

func (w workbench) writeTool() tool {
	const description = "Create a file and its folders, or replace all of a file. To change part of one, use edit_file."
	t := previewing(w, newTool("write_file", description, w.write), w.planWrite)
	t.mend = contentAsText
	return w.withPaths(t, "path")
}

// contentAsText serves a model that gives the content of a JSON file as JSON, and not in a string.
func contentAsText(arguments string) string {
	fields, _ := plainjson.ParseObject([]byte(arguments))
	path, _ := plainjson.Unquote(fields.Get("path"))
	content := fields.Get("content")
	isStructure := content != nil && (content[0] == '{' || content[0] == '[')
	if !strings.HasSuffix(path, ".json") || !isStructure {
		return arguments
	}
	var text bytes.Buffer
	if err := json.Indent(&text, content, "", "  "); err != nil {
		return arguments
	}
	fields.Set("content", text.String()+"\n")
	return plainjson.Text(fields)
}

func (w workbench) write(ctx context.Context, in writeInput, call invocation) (string, error) {
	path := in.Path
	w.NoteLinks(call.touched, path)
	abs, err := w.Resolve(path)
	if err != nil {
		return "", withAccessHint(err)
	}
	if err := w.checkNewFolders(path, abs); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(abs), 0o777); err != nil {
		return "", fmt.Errorf("make the folder of %s: %w", path, err)
	}
	defer lockFolder(ctx, abs)()
	c, err := w.planWrite(in, call)
	if err != nil {
		return "", err
	}
	if err := w.replaceFile(c.abs, c.after); err != nil {
		return "", fmt.Errorf("write %s: %w", path, err)
	}
	call.wrote(w.Rel(c.abs), c.after)
	if !c.isNew {
		call.result.Patch = w.patchOf(c)
	}
	if len(call.result.Patch) > maxKeptPatchBytes {
		call.result.Patch = textfile.Clip(call.result.Patch, maxKeptPatchBytes) + "\n(the rest of the change is not kept)\n"
	}
	return c.report, nil
}

// planWrite works out what a write would do, and changes nothing.
func (w workbench) planWrite(in writeInput, call invocation) (change, error) {
	abs, err := w.Resolve(in.Path)
	if err != nil {
		return change{}, withAccessHint(err)
	}
	name := w.Rel(abs)
	old, err := w.ReadFile(in.Path, maxEditBytes)
	if errors.Is(err, workspace.ErrTooLarge) {
		return change{}, fmt.Errorf("%w, and nothing was written; to replace it, remove it first", err)
	}
	c := change{path: in.Path, abs: abs, isNew: err != nil, before: old, after: []byte(in.Content)}
	var kept []string
	if !c.isNew {
		if err := call.checkSeen(name, old); err != nil {
			return change{}, err
		}
		c.after, kept, err = w.rewritten(in.Path, old, in.Content, name, call.known)
		if err != nil {
			return change{}, err
		}
	}
	c.report = fmt.Sprintf("Wrote %d bytes to %s", len(c.after), name)
	if kept != nil {
		c.report += ", keeping " + strings.Join(kept, ", and ")
	}
	if w.surroundings.IsTmpPrivate && sandbox.Holds(w.surroundings.Temp, abs) {
		c.report += ". That is your temporary folder, which the user does not see, and which goes when the run ends"
	}
	c.report += "."
	return c, nil
}

// lockFolder keeps two agents that edit one file from losing each other's change. It locks the
// folder, because each write makes the file a new one. Where a folder cannot be locked, as on
// Windows, the write goes ahead without.
func lockFolder(ctx context.Context, file string) (unlock func()) {
	ctx, cancel := context.WithTimeout(ctx, maxLockWait)
	defer cancel()
	// Opening a pipe would block.
	if info, err := os.Stat(filepath.Dir(file)); err != nil || !info.IsDir() {
		return func() {}
	}
	lock := flock.New(filepath.Dir(file), flock.SetFlag(os.O_RDONLY))
	_, _ = lock.TryLockContext(ctx, 2*time.Millisecond)
	return func() { _ = lock.Close() }
}

// replaceFile keeps all that a file has besides its content. A kill leaves the old text or the new, unless the
// file has to be written in place: because it has several names, or an owner that a new file cannot be given.
func (w workbench) replaceFile(path string, data []byte) error {
	old, err := writableFile(path)
	if err != nil {
		return err
	}
	opts := atomicfile.Options{Mode: 0o666, Flush: true}
	if old != nil {
		opts.Mode = old.Mode()
		opts.Exact = true
		opts.Like = path
	}
	err = w.drafts.With(filepath.Dir(path), func(draft string) error {
		opts.Draft = draft
		return atomicfile.Write(path, data, opts)
	})
	if errors.Is(err, atomicfile.ErrUnlike) {
		return os.WriteFile(path, data, opts.Mode)
	}
	return err
}

// writableFile returns nil for a new file. It refuses one that may not be written, which a rename
// would replace all the same.
func writableFile(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a folder or a device, not a file")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, errors.New("it is read-only")
	}
	if err == nil {
		_ = file.Close()
	}
	return info, nil
}
