package memory

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/glmflow/glmflow/internal/plainjson"
)

const (
	valuesFolder = "values"
	// maxValues bounds the keys of a project.
	maxValues = 10_000
)

// ErrRefused starts the error for what memory will not take. Any other error is the machine's.
var ErrRefused = errors.New("memory does not take this")

// A Value is what a script has kept under a key.
type Value struct {
	// Key is the script's.
	Key string `json:"key"`
	// Value is any JSON.
	Value json.RawMessage `json:"value"`
}

// valueFile returns the file of a key. It is named by a digest, since a key may hold any character.
func valueFile(key string) string {
	return path.Join(valuesFolder, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(key))))
}

// keyIn returns the key in the first of some texts of a value's file that has one.
func keyIn(texts ...string) string {
	for _, text := range texts {
		var v Value
		if json.Unmarshal([]byte(text), &v) == nil {
			return v.Key
		}
	}
	return ""
}

func (s *Store) readValue(file string) (v Value, err error) {
	text, err := s.read(file, maxFileBytes)
	if err != nil || text == "" {
		return v, err
	}
	if json.Unmarshal([]byte(text), &v) != nil || v.Value == nil {
		return v, fmt.Errorf(`%s is not the JSON of {"key": ..., "value": ...}; mend it or delete it`,
			filepath.Join(s.Folder, file))
	}
	return v, nil
}

// Get returns the value of a key, or nil.
func (s *Store) Get(key string) (json.RawMessage, error) {
	v, err := s.readValue(valueFile(key))
	return v.Value, err
}

// Set stores a value that a run has for a key. Nil deletes the key.
func (s *Store) Set(run, key string, value json.RawMessage) error {
	file, text := valueFile(key), ""
	if value != nil {
		text = plainjson.Text(Value{Key: key, Value: value}) + "\n"
	}
	if s.redact(text) != text { // Blanking it would change what the value means.
		return fmt.Errorf("%w: it holds a provider's key", ErrRefused)
	}
	return s.locked(func() error {
		if _, err := os.Stat(filepath.Join(s.Folder, file)); err != nil && value != nil {
			if err := s.requireRoomForKey(); err != nil {
				return err
			}
		}
		_, _, err := s.revise(file, func(h history) history { return h.with(run, text) })
		return err
	})
}

func (s *Store) requireRoomForKey() error {
	files, err := s.filesIn(valuesFolder, ".json")
	if err == nil && len(files) >= maxValues {
		err = fmt.Errorf("%w: the project has %d keys, which is the limit; set some to undefined", ErrRefused, maxValues)
	}
	return err
}

// Values returns all that there are, in the order of their keys.
func (s *Store) Values() ([]Value, error) {
	files, err := s.filesIn(valuesFolder, ".json")
	if err != nil {
		return nil, err
	}
	values := []Value{}
	for _, file := range files {
		v, err := s.readValue(path.Join(valuesFolder, file))
		if err != nil {
			return nil, err
		}
		if v.Value != nil {
			values = append(values, v)
		}
	}
	slices.SortFunc(values, func(a, b Value) int { return cmp.Compare(a.Key, b.Key) })
	return values, nil
}

// ForgetValue deletes a key for good, and reports whether there was one.
func (s *Store) ForgetValue(key string) (bool, error) {
	if _, err := os.Stat(filepath.Join(s.Folder, valueFile(key))); errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return true, s.locked(func() error { return s.erase(valueFile(key)) })
}
