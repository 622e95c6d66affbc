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
)

const (
	maxEditBytes = 16 << 20
	maxLockWait  = 30 * time.Second
)

func (w workbench) writeTool() tool {
	t := newTool("write_file",
		"Create a file and its folders, or replace all of a file. To change part of one, use edit_file.",
		w.write,
		param{name: "path", kind: "string", about: "The file, relative to the workspace.", required: true},
		param{name: "content", kind: "string", about: "The whole text of the file.", required: true},
	)
	t.mend = contentAsText
	return t
}

// contentAsText serves a model that gives the content of a JSON file as JSON, and not in a string.
func contentAsText(arguments string) string {
	fields, _ := plainjson.ParseObject([]byte(arguments))
	path, _ := plainjson.Unquote(fields.Get("path"))
	content := fields.Get("content")
	var text bytes.Buffer
	if !strings.HasSuffix(path, ".json") || content == nil || content[0] != '{' && content[0] != '[' || json.Indent(&text, content, "", "  ") != nil {
		return arguments
	}
	fields.Set("content", text.String()+"\n")
	return plainjson.Text(fields)
}

func (w workbench) write(ctx context.Context, args arguments) (string, error) {
	path, content := args.text("path"), args.text("content")
	abs, err := w.Resolve(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(abs), 0o777); err != nil {
		return "", fmt.Errorf("make the folder of %s: %w", path, err)
	}
	defer lockFolder(ctx, abs)()
	old, unread := w.ReadFile(path, maxEditBytes)
	if err := args.checkSeen(w.Rel(abs), old); err != nil && unread == nil {
		return "", err
	}
	// read_file shows no line endings, so the model cannot know that it should keep them.
	note := ""
	if usesCRLF(string(old)) && !strings.Contains(content, "\r") {
		content, note = strings.ReplaceAll(content, "\n", "\r\n"), ", keeping its CRLF line endings"
	}
	if err := replaceFile(abs, content); err != nil {
		return "", fmt.Errorf("write %s: %w", path, err)
	}
	args.wrote(w.Rel(abs), content)
	return fmt.Sprintf("Wrote %d bytes to %s%s.", len(content), w.Rel(abs), note), nil
}

// usesCRLF reports whether most lines of a text end with CRLF.
func usesCRLF(text string) bool { return 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") }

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

// replaceFile keeps the file's mode. A kill leaves the old text or the new.
func replaceFile(path, content string) error {
	old, err := writableFile(path)
	if err != nil {
		return err
	}
	opts := atomicfile.Options{Mode: 0o666, Flush: true}
	if old != nil {
		opts.Mode, opts.Exact = old.Mode(), true
	}
	return atomicfile.Write(path, []byte(content), opts)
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
