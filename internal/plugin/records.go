package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/internal/atomicfile"
)

const maxRecords = 200

// A Record says which version of a plugin is installed, and where it came from.
type Record struct {
	// Name and Version are the plugin's own.
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Listing is name@marketplace, if it was installed by that. An update looks it up again.
	Listing string `json:"listing,omitempty"`
	Location
	// Commit is the one that its files came from. It is empty for a folder that is in no repository.
	Commit string `json:"commit,omitempty"`
	// Digest is that of its files.
	Digest string `json:"digest"`
	// Entry holds what its marketplace says of its parts, or else its name.
	Entry map[string]any `json:"entry"`
}

// listFile returns the path of a scope's list. A project's is the nearest in its repository, or else a new one
// in the workspace.
func (s Store) listFile(scope string) string {
	if scope == User {
		return s.path("installed.json")
	}
	const name = ".glmflow/plugins.json"
	var above []string
	for dir := s.Workspace; dir != filepath.Dir(dir) && dir != s.Settings.HomeDir; dir = filepath.Dir(dir) {
		if above = append(above, dir); hasAny(dir, ".git") {
			if i := slices.IndexFunc(above, func(dir string) bool { return hasAny(dir, name) }); i >= 0 {
				return filepath.Join(above[i], name)
			}
			break
		}
	}
	return filepath.Join(s.Workspace, name)
}

// projectRoot returns the folder that the paths in a project's list start from.
func (s Store) projectRoot() string { return filepath.Dir(filepath.Dir(s.listFile(Project))) }

// Records returns the plugins that are installed in a scope, by name.
func (s Store) Records(scope string) ([]Record, error) { return readRecords(s.listFile(scope)) }

type recordList struct {
	Plugins []Record `json:"plugins"`
}

func readRecords(path string) ([]Record, error) {
	var list recordList
	if err := readList(path, &list); err != nil {
		return nil, err
	}
	if len(list.Plugins) > maxRecords {
		return nil, fmt.Errorf("%s: a list may have %d plugins", path, maxRecords)
	}
	for _, record := range list.Plugins {
		if err := checkName(record.Name); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return list.Plugins, nil
}

// readList decodes a file of glmflow's own. One that is missing is empty.
func readList(path string, list any) error {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return nil
	}
	if err := folder(dir).readJSON(filepath.Base(path), list); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("in %s, %w; mend or delete that file", dir, err)
	}
	return nil
}

func writeList(path string, list any) error {
	data, err := json.MarshalIndent(list, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), atomicfile.Options{Mode: 0o644, Flush: true})
}

// locked keeps other processes from changing any list while change runs.
func (s Store) locked(change func() error) error {
	if err := os.MkdirAll(s.path(), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	return change()
}

// setRecord replaces the record with a name. Nil removes it.
func (s Store) setRecord(scope, name string, record *Record) error {
	return s.locked(func() error {
		records, err := s.Records(scope)
		if err != nil {
			return err
		}
		records = slices.DeleteFunc(records, func(other Record) bool { return other.Name == name })
		if record != nil {
			records = append(records, *record)
		}
		if len(records) > maxRecords {
			return fmt.Errorf("there may be %d plugins; remove one first", maxRecords)
		}
		slices.SortFunc(records, func(a, b Record) int { return strings.Compare(a.Name, b.Name) })
		return errors.Join(s.noteProject(scope), writeList(s.listFile(scope), recordList{records}))
	})
}

// noteProject lets prune find the list of a project.
func (s Store) noteProject(scope string) error {
	if scope == User {
		return nil
	}
	return errors.Join(os.MkdirAll(s.path("projects"), 0o700),
		os.WriteFile(s.path("projects", s.scopeDir(scope)), []byte(s.listFile(scope)), 0o600))
}
