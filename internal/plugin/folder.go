package plugin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/textfile"
)

// maxJSONBytes bounds a manifest, a marketplace's list, and a file of hooks or servers.
const maxJSONBytes = 8 << 20

// A folder is the absolute path of a plugin or a marketplace, with its links resolved. Its methods
// reach nothing outside it.
type folder string

func openFolder(dir string) (folder, error) {
	path, err := filepath.Abs(dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", fmt.Errorf("%s: there is no such folder", dir)
	}
	if !isFolder(path) {
		return "", fmt.Errorf("%s is a file; name the folder of the plugin", dir)
	}
	return folder(path), nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// resolve returns where a path from the folder leads. For one that does not exist, the error is an fs.ErrNotExist.
func (f folder) resolve(name string) (string, error) {
	if !filepath.IsLocal(filepath.Clean(filepath.FromSlash(name))) {
		return "", fmt.Errorf("the path %.200q leads out of its folder", name)
	}
	path, err := filepath.EvalSymlinks(filepath.Join(string(f), filepath.FromSlash(name)))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return "", fmt.Errorf("%.200s: %w", name, fs.ErrNotExist)
	case err != nil:
		return "", fmt.Errorf("%.200s: %w", name, err)
	case !sandbox.Holds(string(f), path):
		return "", fmt.Errorf("%s is a link that leads out of its folder", name)
	}
	return path, nil
}

// readJSON decodes the file at a path from the folder.
func (f folder) readJSON(name string, value any) error {
	path, err := f.resolve(name)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	text, err := textfile.Read(path, maxJSONBytes)
	if err != nil {
		return err
	}
	return decode(name, []byte(text), value)
}

// decode is json.Unmarshal with errors for people. place names the text in them.
func decode(place string, data []byte, value any) error {
	err := json.Unmarshal(data, value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		return fmt.Errorf("%s:%d: this is not valid JSON: %w", place, line, err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mistyped.Field == "" {
			return fmt.Errorf("%s: it must hold a JSON object", place)
		}
		return fmt.Errorf("%s: %s cannot be a JSON %s", place, mistyped.Field, mistyped.Value)
	}
	return err
}

// declared reads what manifests have under a key: a path, an object, or a list of those. The paths come back
// resolved.
func (f folder) declared(key string, values ...json.RawMessage) (paths []string, objects []json.RawMessage, err error) {
	for _, value := range values {
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil && value != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			var name string
			if item[0] == '{' {
				objects = append(objects, item)
				continue
			}
			if json.Unmarshal(item, &name) != nil || name == "" {
				return nil, nil, fmt.Errorf("the manifest's %s must be a path, or a list of paths", key)
			}
			path, err := f.resolve(withoutRootVariable(name))
			if err != nil {
				return nil, nil, fmt.Errorf("the manifest's %s: %w; name a path in the plugin", key, err)
			}
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths, objects, nil
}

func withoutRootVariable(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, "${CLAUDE_PLUGIN_ROOT}/"), "${ZCODE_PLUGIN_ROOT}/")
}

// A document is one JSON object of hooks or servers.
type document struct {
	// place is its file's path from the plugin's folder.
	place string
	data  json.RawMessage
}

// documents returns the usual file if it exists, and then all else that manifests have under a key.
func (f folder) documents(key, usual string, values ...json.RawMessage) (documents []document, err error) {
	paths, objects, err := f.declared(key, values...)
	if err != nil {
		return nil, err
	}
	if path, err := f.resolve(usual); err == nil && !slices.Contains(paths, path) {
		paths = slices.Insert(paths, 0, path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, path := range paths {
		if isFolder(path) {
			path = filepath.Join(path, filepath.Base(usual))
		}
		name, _ := filepath.Rel(string(f), path) // It lies in the folder.
		d := document{place: filepath.ToSlash(name)}
		if slices.ContainsFunc(documents, func(other document) bool { return other.place == d.place }) {
			continue
		}
		if err := f.readJSON(name, &d.data); err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	for _, object := range objects {
		documents = append(documents, document{"the manifest's " + key, object})
	}
	return documents, nil
}

// members returns those of a document's object, or of the object that it has under key.
func (d document) members(key string) (map[string]json.RawMessage, error) {
	var members map[string]json.RawMessage
	if err := decode(d.place, d.data, &members); err != nil || members[key] == nil {
		delete(members, "$schema")
		delete(members, "description")
		return members, err
	}
	var inner map[string]json.RawMessage
	return inner, decode(d.place+": "+key, members[key], &inner)
}
